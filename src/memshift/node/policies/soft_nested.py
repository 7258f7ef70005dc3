"""Carver's nested soft limit, at each tenant's share."""

from memshift.node.policies.base import Arena
from memshift.node.policies.victim_stack import SOFT_LIMIT, VictimStack, keep_soft_limits


class SoftNested(VictimStack):
    stack = "soft"
    tenant_knobs = (SOFT_LIMIT,)

    def on_tenants(self, arena: Arena) -> None:
        keep_soft_limits(arena, arena.shares)
