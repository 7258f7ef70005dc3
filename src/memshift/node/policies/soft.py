"""cgroup v1's soft limit at each share. The kernel heeds it under whole-machine pressure only."""

from dataclasses import dataclass, field
from pathlib import Path

from memshift.node.cgroups import Cgroup, keyed
from memshift.node.outcomes import Unsupported
from memshift.node.policies.base import Arena, Policy

SOFT_LIMIT = "memory.soft_limit_in_bytes"
# Logs and metadata stay below this.
MAX_DIRTY = 1 << 20


def pages_taken_by_cgroup(vmstat: dict[str, int]) -> int:
    """Count the pages that soft limit reclaim took, for which the kernel has no counter.

    With no hard limit set, they are all reclaimed pages less those of whole-machine reclaim.
    """
    whole_machine = sum(vmstat.get(f"pgsteal_{by}", 0) for by in ("kswapd", "direct", "khugepaged"))
    return vmstat["pgsteal_anon"] + vmstat["pgsteal_file"] - whole_machine


@dataclass
class Soft(Policy):
    legacy_memory = True
    remedy = "use the kernel debian-5.10"
    totals: dict[str, int] = field(default_factory=dict, init=False)

    def knobs(self) -> set[str]:
        return {SOFT_LIMIT}

    def kernel_needs(self) -> set[str]:
        return {"MEMCG_V1"}

    def tick_period(self) -> float:
        return 1.0

    def start(self, arena: Arena) -> None:
        for tenant in arena.tenants.values():
            arena.set(tenant, SOFT_LIMIT, tenant.share)
        self._newly_taken()

    def on_tick(self, arena: Arena) -> None:
        for tenant in arena.tenants.values():
            capped = _is_capped(arena.pool) or _is_capped(tenant.cgroup)
            if capped and keyed(tenant.cgroup.read("memory.stat"))["dirty"] > MAX_DIRTY:
                raise Unsupported(f"on cgroup v1, the writes of {tenant.name!r} would escape the disk cap")
        if arena.pressure == "machine" and (pages := self._newly_taken()) > 0:
            arena.acted(None, f"takes {pages} pages from tenants above their soft limits")

    def finish(self, arena: Arena) -> None:
        self.on_tick(arena)

    def _newly_taken(self) -> int:
        return self._growth("taken", pages_taken_by_cgroup(keyed(Path("/proc/vmstat").read_text())))

    def _growth(self, key: str, total: int) -> int:
        before, self.totals[key] = self.totals.get(key, 0), total
        return total - before


def _is_capped(group: Cgroup) -> bool:
    return group.file("io.max").exists() and bool(group.read("io.max"))
