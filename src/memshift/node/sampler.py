"""Reads every counter at each sample time, from outside the pool."""

from memshift.node import host
from memshift.node.hierarchy import Hierarchy
from memshift.node.policies import daemon
from memshift.node.record import Record

# A later reading belongs to the next second as much as to its own.
MAX_DELAY = 0.5


def sample(groups: Hierarchy, device: str, record: Record, second: int) -> None:
    """Log the counters for this second. A late sample is left out, and so counts as missed."""
    row = {
        "second": second,
        "tenants": {name: group.counters(device) for name, group in groups.tenants.items()},
        "pool": groups.pool.memory_counters(),
        "idle_cpu_s": host.idle_seconds(),
        "policy_cpu_s": groups.policy.cpu_seconds() + daemon.cpu_seconds(),
        "agent_cpu_s": groups.agent.cpu_seconds(),
        "t": record.clock.now(),
    }
    if record.clock.now() - second <= MAX_DELAY:
        record.log("counters", row)
