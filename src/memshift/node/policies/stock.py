"""One cgroup for each tenant, and no knob set."""

from memshift.node.policies.base import Policy


class Stock(Policy):
    decides = False
