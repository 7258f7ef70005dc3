"""Runs a playbook on an inventory, under the user's own Ansible settings."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from memshift.errors import BadInput, CannotRun
from memshift.images.commands import dies_with_parent
from memshift.images.image import PLAYBOOKS
from memshift.logins import without_logins

FORKS = 50
# Ansible would only warn, and go on with fewer hosts.
_STRICT = {"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1", "ANSIBLE_INVENTORY_UNPARSED_FAILED": "1"}
_PLAIN = {"ANSIBLE_NOCOLOR": "1", "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "0", "LC_ALL": "C.UTF-8"}


def play(
    playbook: str, inventory: Path, limit: str | None, variables: dict[str, Any], show: bool
) -> dict[str, dict[str, Any]]:
    """Run a playbook, and return each host's outcome. With `show`, the tasks are printed as they run."""
    if not inventory.exists():
        raise BadInput(f"there is no inventory {inventory}")
    with tempfile.TemporaryDirectory() as scratch:
        outcome, log = Path(scratch, "outcome.json"), Path(scratch, "log")
        words = [f"--inventory={inventory.absolute()}", f"--extra-vars={json.dumps(variables)}"]
        words += [f"--forks={FORKS}", *([f"--limit={limit}"] if limit else [])]
        # What is not shown may hold a sudo password.
        unlogged = {} if show else {"ANSIBLE_LOG_PATH": os.devnull}
        with log.open("w") as errors:
            subprocess.run(
                dies_with_parent(
                    sys.executable, "-m", "ansible", "playbook", PLAYBOOKS / playbook, *words, by="TERM"
                ),
                stdin=subprocess.DEVNULL,
                stdout=2 if show else subprocess.DEVNULL,
                stderr=errors,
                env=os.environ | _STRICT | _PLAIN | unlogged | {"MEMSHIFT_OUTCOME": str(outcome)},
                start_new_session=True,  # Without a terminal, ssh cannot stop to ask a question.
                check=False,
            )
        hosts: dict[str, dict[str, Any]] = json.loads(outcome.read_text()) if outcome.exists() else {}
        if hosts:
            return hosts
        raise _why_no_hosts(
            inventory, limit, _without_secrets(log.read_text(errors="replace")), outcome.exists()
        )


def _without_secrets(said: str) -> str:
    """Remove the inventory's lines from Ansible's errors, since any of them may hold a password."""
    said = re.sub(r"(?m)^ *\d+ .*\n|^ *\^.*\n", "", said)
    said = re.sub(r"(?s)The offending line appears to be:.*?(?=\[WARNING\]|\Z)", "", said)
    said = re.sub(r"(?i)(got:|host definition|(?:pass|secret|token)\w*['\"]? *[=:]).*", r"\1 ...", said)
    return without_logins(said)


def _why_no_hosts(inventory: Path, limit: str | None, said: str, ended: bool) -> Exception:
    if "Failed to parse" in said or "failed to parse" in said:
        # Ansible tries each of its readers, and the one for the file's own form has the reason.
        reader = "yaml" if inventory.suffix in (".yml", ".yaml", ".json") else "ini"
        reason = re.search(rf"with '?{reader}'? plugin[:.]\s*(.*)", said)
        return BadInput(
            f"{inventory} is not an Ansible inventory: {reason[1] if reason else said.strip()[-400:]}"
        )
    if ended or "no hosts to target" in said:
        return BadInput(f"{inventory} has no host" + (f" that matches {limit!r}" if limit else ""))
    return CannotRun(f"Ansible failed: {said.strip()[-800:]}")
