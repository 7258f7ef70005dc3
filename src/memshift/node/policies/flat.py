"""All tenants in one memory cgroup. Each keeps its own disk cap."""

from memshift.node.policies.base import Policy


class Flat(Policy):
    decides = False
    shared_memory = True
