"""TMO (Weiner et al.): reclaims a small share of each tenant, and less as its pressure nears a threshold."""

import mmap
from dataclasses import dataclass

from memshift.node.policies import ranges
from memshift.node.policies.base import Bytes, Fraction, Seconds
from memshift.node.policies.controller import Action, Reclaim
from memshift.node.policies.pressure import PROC, RECLAIM, Files, PressureController


@dataclass(frozen=True)
class Sample:
    t: float
    usage: int
    stall_us: int = 0
    io_stall_us: int = 0
    swapped_out: int = 0  # by the whole machine, whose disk it wears


@dataclass(frozen=True)
class Tracked:
    last: Sample
    swap_excess: float = 0.0  # the bytes written beyond the limit


@dataclass
class Tmo(PressureController):
    writes = (RECLAIM,)
    period: Seconds = Seconds(6.0)
    reclaim_ratio: Fraction = Fraction(0.0005)
    max_step: Fraction = Fraction(0.01)
    memory_pressure: Fraction = Fraction(0.001)
    io_pressure: Fraction = Fraction(0.001)
    swap_limit: Bytes | None = None  # a second

    def __post_init__(self) -> None:
        super().__post_init__()
        ranges.share(self, "reclaim_ratio", "max_step", "memory_pressure", "io_pressure")
        ranges.positive(self, "swap_limit")

    def read(self, files: Files, t: float) -> Sample:
        pages = PROC.figures("vmstat", "pswpout")[0] if self.swap_limit else 0
        stalls = files.stall_us("memory"), files.stall_us("io")
        return Sample(t, files.usage(), *stalls, pages * mmap.PAGESIZE)

    def step(self, tenant: str, now: Sample, past: Tracked | None) -> tuple[list[Action], Tracked]:
        if past is None:
            return [], Tracked(now)
        seconds = now.t - past.last.t
        memory = (now.stall_us - past.last.stall_us) / 1e6 / seconds
        io = (now.io_stall_us - past.last.io_stall_us) / 1e6 / seconds
        slack = 1 - max(memory / self.memory_pressure, io / self.io_pressure)
        excess = 0.0
        if self.swap_limit:
            allowed = self.swap_limit / self.shrink * seconds * self.speedup
            excess = max(0.0, past.swap_excess + now.swapped_out - past.last.swapped_out - allowed)
        if slack <= 0 or excess:
            return [], Tracked(now, excess)
        size = now.usage * min(self.max_step, self.reclaim_ratio * slack)
        inputs = {"usage": now.usage, "memory": memory, "io": io}
        return [Reclaim(tenant, size, why="its pressure is low", inputs=inputs)], Tracked(now)
