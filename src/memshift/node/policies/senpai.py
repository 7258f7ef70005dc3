"""Senpai: lowers `memory.high` until the tenant begins to stall, and raises it when it stalls too much."""

from dataclasses import dataclass

from memshift.node.cgroups import whole_pages
from memshift.node.policies import ranges
from memshift.node.policies.base import Bytes, Fraction, Seconds
from memshift.node.policies.controller import Action, Set
from memshift.node.policies.pressure import HIGH, Files, PressureController


@dataclass(frozen=True)
class Sample:
    usage: int
    high: int | None
    stall_us: int


@dataclass(frozen=True)
class Tracked:
    limit: int
    stall_us: int  # the total at the last change
    countdown: int


@dataclass
class SenpaiLaw(PressureController):
    """The constants and the two curves that Senpai and oomd's plugin have in common."""

    min_size: Bytes = Bytes(100 << 20)
    interval: int = 6
    pressure: Seconds = Seconds(0.01)
    max_probe: Fraction = Fraction(0.01)
    max_backoff: float = 1.0
    coeff_probe: float = 10.0
    coeff_backoff: float = 20.0

    def __post_init__(self) -> None:
        super().__post_init__()
        ranges.positive(self, "interval", "max_backoff", "coeff_probe", "coeff_backoff")
        ranges.share(self, "max_probe")
        ranges.within(self, "min_size", 0)
        if self.target_us < 1:
            raise ValueError(f"pressure over speedup must be at least 1 µs, not {self.target_us:g} µs")

    @property
    def target_us(self) -> float:
        """The target shrinks with the interval, so that the share of time stalled stays the same."""
        return self.pressure * 1e6 / self.speedup

    def backoff(self, times_over: float) -> float:
        return self.max_backoff * min(1.0, (times_over / self.coeff_backoff) ** 2)

    def probe(self, times_under: float) -> float:
        return -self.max_probe * min(1.0, (times_under / self.coeff_probe) ** 2)


@dataclass
class Senpai(SenpaiLaw):
    writes = (HIGH,)
    max_size: Bytes = Bytes(100 << 30)

    def __post_init__(self) -> None:
        super().__post_init__()
        ranges.positive(self, "max_size")
        ranges.within(self, "max_size", self.min_size)

    def read(self, files: Files, t: float) -> Sample:
        return Sample(files.usage(), files.size(HIGH), files.stall_us("memory"))

    def step(self, tenant: str, now: Sample, past: Tracked | None) -> tuple[list[Action], Tracked]:
        if past is None:
            return self._change(tenant, now, now.usage, 0, "it starts at its usage", self.interval)
        stalled = now.stall_us - past.stall_us
        if stalled > self.target_us:
            factor, why = self.backoff(stalled / self.target_us), "it stalled more than the target"
        elif past.countdown:
            return [], Tracked(past.limit, past.stall_us, past.countdown - 1)
        else:
            factor, why = self.probe(self.target_us / max(stalled, 1)), "it stalled less than the target"
        limit = past.limit * (1 + factor)
        if now.high != past.limit:
            limit, why = now.usage, "something else changed the limit"
        return self._change(tenant, now, limit, stalled, why, self.interval - 1)

    def _change(
        self, tenant: str, now: Sample, wanted: float, stalled: int, why: str, countdown: int
    ) -> tuple[list[Action], Tracked]:
        limit = whole_pages(max(self.min_size / self.shrink, min(self.max_size / self.shrink, wanted)))
        inputs = {"usage": now.usage, "high": now.high, "stall_us": stalled, "target_us": self.target_us}
        return [Set(tenant, HIGH, limit, why=why, inputs=inputs)], Tracked(limit, now.stall_us, countdown)
