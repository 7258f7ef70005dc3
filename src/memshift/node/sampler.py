"""Reads every counter at each sample time, from outside the pool."""

from memshift.node import host
from memshift.node.hierarchy import Hierarchy
from memshift.node.policies import daemon
from memshift.node.record import Record

# A later reading belongs to the next second as much as to its own.
MAX_DELAY = 0.5


class Sampler:
    def __init__(self, groups: Hierarchy, device: str, record: Record) -> None:
        self.groups = groups
        self.device = device
        self.record = record

    def sample(self, second: int) -> None:
        """Log the counters for this second. A late sample is left out, and so counts as missed."""
        row = {
            "second": second,
            "tenants": {name: group.counters(self.device) for name, group in self.groups.tenants.items()},
            "pool": self.groups.pool.memory_counters(),
            "idle_cpu_s": host.idle_seconds(),
            "policy_cpu_s": self.groups.policy.cpu_seconds() + daemon.cpu_seconds(),
            "agent_cpu_s": self.groups.agent.cpu_seconds(),
            "t": self.record.clock.now(),
        }
        if self.record.clock.now() - second <= MAX_DELAY:
            self.record.log("counters", row)
