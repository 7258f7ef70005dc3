"""Memory for everyone: the pool grows to its `ample` size."""

from memshift.node.policies.base import Policy


class Ample(Policy):
    decides = False
    ample_memory = True
