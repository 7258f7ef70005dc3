"""What the policies of the patch series share: selecting a stack in the kernel, and logging what it did."""

import errno
from dataclasses import dataclass, field
from typing import ClassVar

from memshift.node.cgroups import Cgroup, keyed
from memshift.node.outcomes import Unsupported
from memshift.node.policies.base import CLASSIC_LRU, Arena, Policy

STACK = "memory.victim_policy"
RECLAIM_ORDER = "memory.reclaim_order"
SOFT_LIMIT = "memory.soft_limit"


def victim_stat(cgroup: Cgroup) -> dict[str, int]:
    return keyed(cgroup.read("memory.victim_stat"))


def keep_soft_limits(arena: Arena, sizes: dict[str, int]) -> None:
    """Set the soft limits. A tenant that is stopped or left out gets 0."""
    for name, tenant in arena.tenants.items():
        arena.keep(tenant, SOFT_LIMIT, sizes.get(name, 0) if tenant.running else 0)


@dataclass
class VictimStack(Policy):
    """A policy that runs in the kernel, so only the kernel's counters show that it acted."""

    remedy = "use the kernel memshift-6.12"
    stack = ""  # the names of the kernel's policies, in the order in which they apply
    tenant_knobs: ClassVar[tuple[str, ...]] = ()
    taken: dict[str, int] = field(default_factory=dict, init=False)

    def knobs(self) -> set[str]:
        return {STACK, *self.tenant_knobs}

    def kernel_needs(self) -> set[str]:
        return {"MEMCG_VICTIM", CLASSIC_LRU}

    def tick_period(self) -> float:
        return 1.0

    def start(self, arena: Arena) -> None:
        if not arena.pool.file(STACK).exists():
            raise Unsupported(f"the kernel has no {STACK}, which the patch series adds")
        try:
            arena.set(None, STACK, self.stack)
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:
                raise
            raise Unsupported(f"{STACK} needs the classic LRU, but MGLRU is on") from None

    def on_tick(self, arena: Arena) -> None:
        self._log_takings(arena)

    def finish(self, arena: Arena) -> None:
        self._log_takings(arena)
        counters = {name: count for name, count in victim_stat(arena.pool).items() if count}
        summary = ", ".join(f"{name} {count}" for name, count in counters.items())
        arena.record.event("counters", None, summary or "all 0", counters=counters)

    def _log_takings(self, arena: Arena) -> None:
        for name, tenant in arena.tenants.items():
            total = victim_stat(tenant.cgroup)["taken_bytes"]
            if new := total - self.taken.get(name, 0):
                arena.acted(tenant, f"takes {new / 2**20:.1f} MiB from it")
            self.taken[name] = total
