"""What scoring and the report ask of an objective."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memshift.analysis.contest import Contest, Rows
from memshift.analysis.isolation import EVERY, MAX_BACKLOG_S, SLACK_MS, Cells, least
from memshift.analysis.statistics import Floats
from memshift.errors import BadInput

COLLAPSE = 0.9
MIN_CONTENTION = 0.02


@dataclass(frozen=True)
class Words:
    """How the report speaks of the scores."""

    isolation: str
    consolidation: str
    measure: str  # what isolation compares, as in "its goodput under partition"
    gain: str  # with a place for the consolidation score
    no_gain: str
    loss: str
    consolidation_axis: str
    metrics: str = ""


@dataclass(frozen=True)
class Metric:
    """A value for each trial that is shown beside the scores, with its mean and interval."""

    key: str
    title: str
    form: str = ".3f"
    unit: str = ""
    scale: float = 1


class Objective(ABC):
    """Scores one contest. Methods return a row for each trial, against the given trials of the controls."""

    name: ClassVar[str]
    words: ClassVar[Words]
    reference: ClassVar[str] = "partition"  # the control that isolation is measured against
    metrics: ClassVar[tuple[Metric, ...]] = ()
    columns: ClassVar[tuple[str, ...]] = ()  # the phase table's further columns that it reads as numbers

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self.partition, self.ample = contest.policies["partition"], contest.policies["ample"]
        self.control = contest.policies[self.reference]
        slack = contest.matrix("slack_ms")
        self.cells = Cells(
            contest.goodput,
            contest.matrix("mean_ms"),
            np.where(np.isnan(slack), SLACK_MS, slack),
            paced=~np.isnan(contest.matrix("offered")).any(axis=0) & ~self.limited() & ~self.behind(),
            killed=contest.killed,
            control=self.control,
            ample=self.ample,
        )

    @abstractmethod
    def consolidation(self, partition: Rows, ample: Rows) -> Floats:
        """Return each trial's consolidation."""

    @abstractmethod
    def why_no_consolidation(self) -> str:
        """Return the reason why there is no consolidation score, or an empty string."""

    def scores(self, partition: Rows, ample: Rows) -> Floats:
        """Return isolation before its cap at 1, and consolidation."""
        isolation = least(self.ratios(partition if self.reference == "partition" else ample))
        if self.why_no_isolation():
            # Such cells can show a collapse, but never that a tenant was isolated.
            isolation[isolation >= COLLAPSE] = np.nan
        return np.column_stack([isolation, self.consolidation(partition, ample)])

    def ratios(self, control: Rows, of: Rows | slice = EVERY) -> Floats:
        """Return the goodput and latency ratios of the trials `of`, against these trials of the control."""
        return self.cells.ratios(self.cells.measured(control), of)

    def why_no_isolation(self) -> str:
        return "partition kills or starves the tenant in every cell" if self.cells.unjudged.all() else ""

    def behind(self) -> NDArray[np.bool_]:
        """Return the cells in which the control works off an earlier queue, which sets its latency."""
        return np.asarray((self.contest.matrix("backlog_s")[self.control] > MAX_BACKLOG_S).any(axis=0))

    def limited(self) -> NDArray[np.bool_]:
        """Return the cells where a latency limit is already part of goodput."""
        if "latency_limit_ms" not in self.contest.table:
            return self.contest.where("objective", "slo")
        return np.asarray(~np.isnan(self.contest.matrix("latency_limit_ms")).all(axis=0))

    def other_readings(self) -> Iterator[Self]:
        for cells in self.cells.other_readings():
            other = copy(self)
            other.cells = cells
            yield other

    def noise_floor(self) -> float:
        """Return the mean isolation of each trial of the control against its others, in the judged cells."""
        own, judged = self.control, ~self.cells.unjudged
        if len(own) < 2 or not judged.any():
            return np.nan
        alone = [least(self.ratios(own[own != trial], own[own == trial])[:, :, judged]) for trial in own]
        return float(np.minimum(alone, 1).mean())

    def cell_name(self, cell: int) -> str:
        return self.contest.cell_name(cell)

    def measure(self, partition: Rows, ample: Rows) -> Floats:
        """Return a column for each of `metrics`."""
        return np.empty((len(self.contest.trials), 0))

    def p99_ratios(self, control: Rows) -> Floats:
        """Return each trial's highest ratio of p99 latency to the control's mean for that cell."""
        latency = pd.DataFrame(self.contest.matrix("p99_ms"))
        usual = latency.iloc[control].mean()
        return (latency / usual.where(usual > 0)).max(axis="columns").to_numpy(float)

    def warnings(self, policy: str) -> Iterator[str]:
        return iter(())

    def refusal(self, problem: str) -> BadInput:
        return BadInput(f"{self.contest} has the objective {self.name}, but {problem}")
