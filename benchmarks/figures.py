"""What a benchmark is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.timing import Cost

T = TypeVar("T")

_ROW = "{:48} {:>12} {:>12} {:>12} {:>6}  {}"
HEADER = _ROW.format("benchmark", "goal", "measured", "by CPU time", "load", "").rstrip()
# With this many cores taken by other programs, a wall time says little about memshift.
BUSY_CORES = 0.25


@dataclass
class Bench:
    folder: Path
    _made: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def once(self, make: Callable[..., T], *arguments: Any) -> T:
        """Several figures rest on the same run."""
        if (key := (make, *arguments)) not in self._made:
            self._made[key] = make(self, *arguments)
        made: T = self._made[key]
        return made


@dataclass(frozen=True)
class Figure:
    what: str
    unit: str
    goal: float
    value: float
    cost: Cost
    by_cpu: float | None = None  # for a figure of wall time, the same from CPU time
    at_least: bool = False

    @property
    def holds(self) -> bool:
        return self.value >= self.goal if self.at_least else self.value <= self.goal

    @property
    def disturbed(self) -> bool:
        """Whether this is a wall time that other programs may have stretched."""
        return self.by_cpu is not None and self.cost.other_cores > BUSY_CORES

    def __str__(self) -> str:
        verdict = "holds" if self.holds else "MISSED"
        if self.disturbed:
            verdict += f", while other programs took {self.cost.other_cores:.1f} cores"
        goal = f"{'>=' if self.at_least else '<='} {self.goal:g} {self.unit}"
        value, by_cpu = ("" if x is None else f"{x:.4g} {self.unit}" for x in (self.value, self.by_cpu))
        return _ROW.format(self.what, goal, value, by_cpu, f"{self.cost.load:.1f}", verdict)


def duration(what: str, goal: float, cost: Cost) -> Figure:
    return Figure(what, "s", goal, cost.wall, cost, cost.cpu)


def ratio(what: str, goal: float, cost: Cost, base: Cost, at_least: bool = False) -> Figure:
    return Figure(what, "x", goal, cost.wall / base.wall, cost + base, cost.cpu / base.cpu, at_least)
