"""How SSH reaches the deployed nodes, written as an ordinary Ansible inventory."""

import json
import subprocess
from pathlib import Path

from memshift.errors import CannotRun
from memshift.files import write_whole
from memshift.images.commands import program
from memshift.spec.digest import digest
from memshift.targets.grid5000.profile import Profile
from memshift.targets.lab.inventory import first_use_options


def check_gateway(jump: str) -> None:
    """Check that the jump host can be reached with the user's own SSH settings and known hosts."""
    command = [program("ssh"), "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", f"ssh://{jump}", "true"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CannotRun(
            f"the nodes would be out of reach, since `ssh ssh://{jump}` fails: {done.stderr.strip()} "
            "Log in once yourself to accept its host key, and load your key into ssh-agent"
        )


def known_hosts(folder: Path, node: str) -> Path:
    """Return a node's own known_hosts file, since each deployment gives it a new key."""
    return folder / f"known_hosts-{digest(node)[:12]}"


def write_inventory(
    private: Path, folder: Path, profile: Profile, jump: str | None, nodes: list[str]
) -> Path:
    """Write the inventory in `private`, away from the results, since its variables may hold secrets."""
    hosts = {
        node: {"ansible_ssh_common_args": first_use_options(known_hosts(folder, node), {"ProxyJump": jump})}
        for node in nodes
    }
    variables = {"ansible_user": "root", "ansible_ssh_private_key_file": str(profile.private_key())}
    inventory = private / "inventory.yml"
    write_whole(inventory, json.dumps({"all": {"hosts": hosts, "vars": variables | profile.vars}}, indent=1))
    return inventory
