"""Runs site.yml."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memshift.targets.lab.ansible import play
from memshift.targets.lab.bundles import by_names
from memshift.targets.lab.checks import with_remedy
from memshift.targets.lab.inventory import read_inventory


@dataclass(frozen=True)
class Outcome:
    changed: dict[str, int]  # The number of tasks that changed something, on each host that did not fail.
    failed: dict[str, str]


def provision(
    inventory: Path,
    limit: str | None = None,
    *,
    schedules: Sequence[str] = (),
    kernels: Sequence[str] = (),
    restore: bool = False,
    this_machine: bool = False,
    guests: bool = False,
) -> Outcome:
    """Provision or restore the nodes. One that fails stops no other."""
    read_inventory(inventory, limit, local_too=this_machine)
    by_names(list(schedules), list(kernels))  # Build here, where progress and errors can be shown.
    variables: dict[str, object] = {"memshift_restore": restore, "memshift_this_machine": this_machine}
    variables |= {"memshift_guests": True} if guests else {}
    for name, wanted in (("memshift_schedules", schedules), ("memshift_kernels", kernels)):
        variables |= {name: [{"__ansible_unsafe": each} for each in wanted]} if wanted else {}
    hosts = play("site.yml", inventory, limit, variables, show=True)
    failed = {name: host["failed"] for name, host in hosts.items() if "failed" in host}
    return Outcome(
        {name: host["changed"] for name, host in hosts.items() if name not in failed},
        {name: with_remedy(why) if "via ssh" in why else why for name, why in failed.items()},
    )
