"""Carver's nested soft limit, at each tenant's share."""

from memshift.node.policies.base import Arena
from memshift.node.policies.victim_stack import SOFT_LIMIT, VictimStack, keep_soft_limits, shares


class SoftNested(VictimStack):
    tenant_knobs = (SOFT_LIMIT,)

    def stack(self) -> str:
        return "soft"

    def on_tenants(self, arena: Arena) -> None:
        keep_soft_limits(arena, shares(arena))
