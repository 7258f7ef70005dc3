"""Gives tenants and load generators the cores that the target chose for them, if it chose any."""

import json
import os

from memshift.node.cgroups import Cgroup
from memshift.node.outcomes import Unsupported

# CPU numbers for `agent`, `clients` and each tenant's slot. They differ by node, so no spec holds them.
VARIABLE = "MEMSHIFT_CORES"


def pin(parents: list[Cgroup], groups: list[Cgroup]) -> None:
    if not (shares := json.loads(os.environ.get(VARIABLE, "{}"))):
        return
    for parent in parents:
        parent.delegate("cpuset")
    for group in groups:
        confine(group, shares.get(group.path.name, shares["agent"]))


def confine(group: Cgroup, wanted: list[int]) -> str:
    """Confine a cgroup to these CPUs, and return them in the kernel's notation."""
    group.write("cpuset.cpus", ",".join(map(str, wanted)))
    found = group.read("cpuset.cpus.effective")
    if _numbers(found) != wanted:
        raise Unsupported(f"the kernel ignores cpuset.cpus: wrote {wanted}, read back {found}")
    return found


def _numbers(cpu_list: str) -> list[int]:
    spans = [list(map(int, span.split("-"))) for span in cpu_list.split(",") if span]
    return [cpu for span in spans for cpu in range(span[0], span[-1] + 1)]
