"""The objective of batch jobs: how soon the last one ends, and whether any waits longer than it need."""

from collections.abc import Iterator

import numpy as np

from memshift.analysis.contest import Contest, Rows
from memshift.analysis.isolation import EVERY, MAX_HEADROOM
from memshift.analysis.objectives.base import MIN_CONTENTION, Metric, Objective, Words
from memshift.analysis.statistics import Floats

TIMES = ("arrives_s", "deadline_s", "turnaround_s")
# Whoever made the table works these out for each trial, and repeats them in its rows.
MEASURED = ("mem_util", "tmtp_page_s", "ahmu")


class Makespan(Objective):
    """A cell with `arrives_s` is a job's. Any other is a service's, which counts toward isolation."""

    name = "makespan"
    columns = (*TIMES, *MEASURED)
    words = Words(
        isolation="the speed of the worst-served job, from arrival to end, as a share of its speed under "
        "fixed limits",
        consolidation="the share of the makespan gap between partition and ample that the policy closes",
        measure="speed",
        gain="closed {:.0%} of the makespan gap between partition and ample",
        no_gain="ended no sooner than under fixed limits",
        loss="ended later than under fixed limits",
        consolidation_axis="0: partition's makespan, 1: ample's",
        metrics="Nicodemus's metrics: the time from the first arrival to the last end (TSET), the mean "
        "turnaround (AJTT), usage over limit (MemUtil), limits over time in million page-seconds (TMTP), and "
        "usage over the memory on offer (AHMU). A policy has them only if all its jobs finished.",
    )
    metrics = (
        Metric("tset_s", "TSET s", ".1f"),
        Metric("ajtt_s", "AJTT s", ".1f"),
        Metric("mem_util", "MemUtil %", ".1f", scale=0.01),
        Metric("tmtp_page_s", "TMTP", ".4g", scale=1e6),
        Metric("ahmu", "AHMU %", ".1f", scale=0.01),
    )

    def __init__(self, contest: Contest) -> None:
        super().__init__(contest)
        arrives, deadline, turnaround = map(self._times, TIMES)
        self.is_job = np.asarray(~np.isnan(arrives).all(axis=0))
        self.unfinished = self.is_job & np.isnan(turnaround)
        self._refuse_nonsense(arrives, deadline, turnaround)
        # An unfinished job took at least until the deadline.
        self.turnaround = np.where(self.unfinished, deadline - arrives, turnaround)
        self.makespan = np.nanmax(arrives + self.turnaround, axis=1) - np.nanmin(arrives, axis=1)

    def consolidation(self, partition: Rows, ample: Rows) -> Floats:
        slow, fast = self.makespan[partition].mean(), self.makespan[ample].mean()
        return np.asarray((slow - self.makespan) / (slow - fast if slow > fast else np.nan))

    def why_no_consolidation(self) -> str:
        slow, fast = self.makespan[self.partition].mean(), self.makespan[self.ample].mean()
        if self.unfinished[self.ample].any():
            return "a job did not finish even under ample"
        if round(1 - fast / slow, 12) < MIN_CONTENTION:
            return (
                f"the schedule has no contention: ample takes {fast:.1f} s and partition {slow:.1f} s, "
                f"and the score needs a gap of {MIN_CONTENTION:.0%}"
            )
        return ""

    def ratios(self, control: Rows, of: Rows | slice = EVERY) -> Floats:
        """A job's speed takes the place of goodput."""
        served, prompt = super().ratios(control, of)
        speed = np.minimum(self.turnaround[control].mean(axis=0) / self.turnaround[of], MAX_HEADROOM)
        return np.stack([np.where(self.unfinished[of], 0, np.where(self.is_job, speed, served)), prompt])

    def why_no_isolation(self) -> str:
        """A job's speed is always known, since one that does not finish runs to its deadline."""
        return ""

    def cell_name(self, cell: int) -> str:
        return f"job '{self.contest.cells[cell][1]}'" if self.is_job[cell] else super().cell_name(cell)

    def measure(self, partition: Rows, ample: Rows) -> Floats:
        # A job has a cell in each phase from its arrival on.
        once = self.is_job & ~self.contest.cells.get_level_values("tenant").duplicated()
        own = [self._times(column)[:, once.argmax()] for column in MEASURED]
        values = np.column_stack([self.makespan, self.turnaround[:, once].mean(axis=1), *own])
        return np.where(self.unfinished.any(axis=1, keepdims=True), np.nan, values)

    def warnings(self, policy: str) -> Iterator[str]:
        if count := self.unfinished[self.contest.policies[policy]].any(axis=1).sum():
            yield (
                f"A job did not finish in {count} of {policy}'s trials. "
                "There isolation is 0, and the makespan runs to the deadline."
            )
        if self.unfinished[self.partition].any():
            yield "The deadline cut partition short, so all scores depend on it. Give the jobs more time."

    def _times(self, column: str) -> Floats:
        try:
            return self.contest.matrix(column)
        except ValueError:
            raise self.refusal(f"its column {column} holds something that is not a number") from None

    def _refuse_nonsense(self, arrives: Floats, deadline: Floats, turnaround: Floats) -> None:
        if not self.is_job.any() or "turnaround_s" not in self.contest.table:
            raise self.refusal("no job: a job's rows have arrives_s, deadline_s and turnaround_s")
        sound = (arrives >= 0) & (deadline > arrives) & np.isfinite(deadline)
        sound &= self.unfinished | ((turnaround > 0) & (arrives + turnaround <= deadline + 0.01))
        for trial, cell in np.argwhere(self.is_job & ~sound)[:1]:
            policy, repeat = self.contest.trials[trial]
            raise self.refusal(
                f"in policy '{policy}', repeat {repeat}, job '{self.contest.cells[cell][1]}' does not have "
                "0 <= arrives_s < arrives_s + turnaround_s <= deadline_s, or an empty turnaround_s"
            )


OBJECTIVE = Makespan
