"""The hosts of an Ansible inventory, and the ssh command that reaches each."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memshift.errors import BadInput, naming
from memshift.images.commands import capture, program
from memshift.logins import without_logins
from memshift.targets.lab.ansible import play

SSH_CONNECTIONS = ("ssh", "ansible.builtin.ssh", "smart")


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    ssh: list[str]  # The program and its options. It is empty if Ansible would not use SSH.
    python: str = "/usr/bin/python3"
    boot_seconds: float = 600
    sudo_password: str = field(default="", repr=False)


def read_inventory(file: Path, limit: str | None = None, local_too: bool = False) -> list[Host]:
    hosts = []
    for name, outcome in sorted(play("inventory.yml", file, limit, {}, show=False).items()):
        with naming(f"{file}: host {name}"):
            if "failed" in outcome:
                raise BadInput(_cause(outcome["failed"]))
            hosts.append(_host(name, outcome["said"], local_too))
    return hosts


def first_use_options(known_hosts: Path, others: Mapping[str, str | None]) -> str:
    """Return ssh options that accept a new machine's key, and require it until `known_hosts` is removed."""
    escaped = str(known_hosts).replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"')
    options = {"UserKnownHostsFile": f'"{escaped}"', "StrictHostKeyChecking": "accept-new", **others}
    return shlex.join(word for name, value in options.items() if value for word in ("-o", f"{name}={value}"))


def _cause(failure: str) -> str:
    """Reword Ansible's error about a template, which would quote a password that holds braces."""
    if re.search(r"(?i)_pass|password", failure):
        return "Ansible cannot work out its password. Mark one that holds `{{` or `{%` as !unsafe"
    return without_logins(failure)


def _host(name: str, said: dict[str, Any], local_too: bool) -> Host:
    address = str(said["address"])
    if said["connection"] in ("local", "ansible.builtin.local"):
        if not local_too:
            raise BadInput("it is the machine that memshift runs on, which a campaign would reboot")
        return Host(name, address, [])
    if said["connection"] not in SSH_CONNECTIONS:
        raise BadInput(f"memshift reaches nodes by ssh, not by {said['connection']}")
    if str(said["has_password"]) == "True":
        raise BadInput("an unattended campaign cannot log in with a password: use a key or an agent")
    if said["become_method"].rpartition(".")[2] != "sudo":
        raise BadInput(f"memshift becomes root by sudo, not by {said['become_method']}")
    if not str(said["boot_seconds"]).isdigit() or not int(said["boot_seconds"]):
        raise BadInput(f"memshift_boot_seconds is {said['boot_seconds']!r}, not a positive whole number")

    # For each option ssh takes the first value. A shared connection would hide that a link has died.
    ssh = [program(said["program"]), "-T", "-o", "ControlPath=none", "-o", "BatchMode=yes"]
    for flag, key in (("-p", "port"), ("-l", "user"), ("-i", "key")):
        ssh += [flag, str(said[key])] if said[key] else []
    ssh += [word for options in said["options"] for word in shlex.split(options or "")]
    _require_host_keys(ssh, address)
    python = Host.python if said["python"].startswith("auto") else said["python"]
    return Host(name, address, ssh, python, int(said["boot_seconds"]), str(said["become_password"]))


def _require_host_keys(ssh: list[str], address: str) -> None:
    """Refuse options that turn off the check of host keys, including those in ssh's own config files."""
    done = capture(*ssh, "-G", "--", address)
    if done.returncode:
        raise BadInput(f"ssh refuses its options: {done.stderr.strip().partition('usage:')[0]}")
    config = dict(line.partition(" ")[::2] for line in done.stdout.splitlines())
    checking = config["stricthostkeychecking"]
    forgets = checking == "accept-new" and config.get("userknownhostsfile", "none") in ("/dev/null", "none")
    if checking == "false" or forgets:
        raise BadInput(
            "its ssh options turn off the check of host keys. To trust a new machine on first use, give "
            "StrictHostKeyChecking=accept-new and a real UserKnownHostsFile"
        )
