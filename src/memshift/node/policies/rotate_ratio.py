"""Carver's rotate ratio: the tenant with the most pages scanned for each one found in use loses first."""

import errno
import mmap
import time
from dataclasses import dataclass

from memshift.node.cgroups import Cgroup, keyed, whole_pages
from memshift.node.outcomes import Unsupported
from memshift.node.policies import ranges
from memshift.node.policies.base import Arena, Bytes
from memshift.node.policies.ranking import Figures, Order, Ranking

ROTATIONS, FORCE_SCAN = "memory.rotate_stat", "memory.force_scan"


def rotate_figures(stat: dict[str, int]) -> Figures:
    def ratio(*kinds: str) -> float:
        scanned, rotated = (sum(stat[f"recent_{verb}_{k}"] for k in kinds) for verb in ("scanned", "rotated"))
        return (scanned + 1) / (rotated + 1)

    by_kind = {f"rotate_ratio_{kind}": ratio(kind) for kind in ("anon", "file")}
    return {"rotate_ratio": ratio("anon", "file"), **by_kind, **stat}


@dataclass
class RotateRatio(Ranking):
    metric = "rotate_ratio"
    scan: Bytes = Bytes(1 << 20)
    shrink: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        ranges.positive(self, "shrink")
        if self.scan and (size := self.scan / self.shrink) < mmap.PAGESIZE:
            raise ValueError(f"scan over shrink must be 0 or at least a page, not {size:g} bytes")

    def scaling(self) -> dict[str, float]:
        return super().scaling() if self.scan else {}

    def knobs(self) -> set[str]:
        return super().knobs() | ({FORCE_SCAN} if self.scan else set())

    def kernel_needs(self) -> set[str]:
        return Order().kernel_needs()  # even a monitor reads the series' counters

    def start(self, arena: Arena) -> None:
        try:
            arena.pool.read(ROTATIONS)
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:
                raise
            raise Unsupported(f"{ROTATIONS} needs the classic LRU, but MGLRU is on") from None
        super().start(arena)

    def measure(self, arena: Arena) -> dict[str, Figures]:
        return {name: self._measure_one(tenant.cgroup) for name, tenant in arena.tenants.items()}

    def _measure_one(self, group: Cgroup) -> Figures:
        took = None
        if self.scan:
            began = time.thread_time()
            group.write(FORCE_SCAN, whole_pages(self.scan / self.shrink))
            took = round(time.thread_time() - began, 6)
        return rotate_figures(keyed(group.read(ROTATIONS))) | {"scan_s": took}
