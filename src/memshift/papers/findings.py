"""Estimates the parts of a claim, and decides each of them."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from memshift.analysis import measures, tidy
from memshift.analysis.statistics import FEWEST_TRIALS, ONE_TAIL, Floats, Ratio, holm
from memshift.papers.evidence import Evidence, Reproduction
from memshift.papers.parts import Cell, Part

VERDICTS = ("reproduced", "not reproduced", "not testable here", "inconclusive", "not run")
REPRODUCED, NOT_REPRODUCED, NOT_TESTABLE, INCONCLUSIVE, NOT_RUN = VERDICTS
THINNED = "not in this profile"
MAX_NEEDED = 10_000
# An effect below this share of the published one counts as absent.
SLIGHT = 1 / 3


@dataclass(frozen=True)
class Finding:
    """One part of a claim."""

    part: Part
    verdict: str
    published: float = math.nan
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    trials: int = 0  # in its smallest arm
    needed: float = math.nan  # for each arm, to decide it
    reason: str = ""
    ratio: Ratio | None = field(default=None, repr=False, compare=False)

    @property
    def effect(self) -> float:
        return self.share(self.estimate)

    def share(self, value: float) -> float:
        """Return an effect as a share of the published one, or NaN if the paper shows none."""
        if not self.part.outcome(self.published, self.published):
            return math.nan
        return (value - self.part.null) / (self.published - self.part.null)

    def failure(self, low: float, high: float) -> str:
        """Say why this interval refutes the part, if it does."""
        if (outcome := self.part.outcome(low, high)) is False:
            return "the interval lies beyond the bound"
        is_slight = outcome is None and self.share(low) < SLIGHT and self.share(high) < SLIGHT
        return "the effect is under a third of the published one" if is_slight else ""

    def fails_at(self, error: float) -> bool:
        if not self.ratio or self.verdict != INCONCLUSIVE:
            return False
        return bool(self.failure(*self.ratio.interval(error=error)))


class NoValue(Exception):
    """The evidence has no value for a cell."""


def cell_values(evidence: Evidence, cell: Cell) -> pd.Series:
    """Return the cell's value in each trial, or NaN where a trial gives none."""
    table = evidence.table(cell.experiment, cell.measure)
    if not table.empty and not cell.where.keys() - {*table}:
        values = tidy.per_trial(table, cell.where, [], measures.find(cell.measure).additive)
        if values["value"].notna().any():
            return values.set_index("trial")["value"]
    raise NoValue(f"no trial gives a value for {cell}")


def estimate(part: Part, evidence: Evidence) -> Ratio:
    """Estimate a part's formula. Cells from the same trials stay paired, even across experiments."""
    columns = {name: cell_values(evidence, cell) for name, cell in part.cells.items()}
    groups: list[pd.DataFrame] = []
    for name, values in columns.items():
        same = [index for index, group in enumerate(groups) if len(group.index.intersection(values.index))]
        if same:
            groups[same[0]] = groups[same[0]].join(values.rename(name), how="outer")
        else:
            groups.append(values.to_frame(name))
    groups = [group.dropna() for group in groups]
    if any(group.empty for group in groups):
        raise NoValue(f"no trial gives all the values of {part.test}")

    def fraction(means: Sequence[Floats]) -> tuple[float, float]:
        named = (zip(group, row, strict=True) for group, row in zip(groups, means, strict=True))
        return part.fraction({str(name): float(value) for pairs in named for name, value in pairs})

    return Ratio(fraction, [group.to_numpy(float) for group in groups], part.signed)


def published_value(part: Part, published: Evidence) -> float:
    try:
        return estimate(part, published).value
    except NoValue:
        return math.nan


def find(part: Part, evidence: Evidence, published: float = math.nan) -> Finding:
    """Estimate a part. It is upheld here, but only `corrected` refutes it."""
    try:
        ratio = estimate(part, evidence)
    except NoValue as error:
        return Finding(part, NOT_RUN, published, reason=str(error))
    if math.isnan(ratio.value):
        return Finding(part, NOT_RUN, published, reason=f"{part.test} divides by 0")
    low, high = ratio.interval()
    verdict, trials = REPRODUCED if part.outcome(low, high) else INCONCLUSIVE, min(ratio.counts)
    reason = f"an interval needs {FEWEST_TRIALS} trials" if trials < FEWEST_TRIALS else ""
    return Finding(part, verdict, published, ratio.value, low, high, trials, reason=reason, ratio=ratio)


def find_stored(part: Part, stored: Reproduction, published: float = math.nan) -> Finding:
    """Estimate a part, unless one of its arms is left out, has not run, or has crashed."""
    arms = {cell: stored.arm(cell.experiment, dict(cell.arm)) for cell in part.cells.values()}
    present = {cell: trials for cell, trials in arms.items() if trials is not None}
    if len(present) < len(arms):
        return Finding(part, THINNED, published)
    if lacking := next(filter(None, map(_why_none, present, present.values())), ""):
        return Finding(part, NOT_RUN, published, reason=lacking)
    finding, trials = find(part, stored, published), pd.concat(present.values())
    crashed = trials[trials["status"] == "crashed"]
    if crashed.empty or finding.verdict == NOT_RUN:
        return finding
    reason = f"a trial of {crashed['policy'].iloc[0]} crashed, so its remaining trials are a biased sample"
    return replace(finding, verdict=INCONCLUSIVE, reason=reason, ratio=None)


def _why_none(cell: Cell, trials: pd.DataFrame) -> str:
    if trials.empty:
        return f"{cell.experiment} has not been run" + (" in full" if "reason" in trials else "")
    if (trials["status"] == "ok").any():
        return ""
    first = trials.iloc[0]
    return f"no trial of {first['policy']} ran to its end ({first['status']}: {first['reason']})"


def corrected(findings: Sequence[Finding]) -> list[Finding]:
    """Refute the parts that fail after Holm's correction, and say what the undecided ones need."""
    tested = [at for at, each in enumerate(findings) if each.verdict != THINNED]
    refuted = {tested[at] for at in holm([findings[at].fails_at for at in tested])}
    decided = list(findings)
    for at, each in enumerate(findings):
        if at in refuted:
            decided[at] = replace(each, verdict=NOT_REPRODUCED, reason=each.failure(each.low, each.high))
        elif each.ratio and each.verdict == INCONCLUSIVE:
            needed = _needed(each, each.ratio, len(tested) - len(refuted))
            reason = (
                "a part fails alone, but not after Holm's correction"
                if each.fails_at(ONE_TAIL)
                else each.reason
            )
            decided[at] = replace(each, needed=needed, reason=reason)
    return decided


def _needed(finding: Finding, ratio: Ratio, rivals: int) -> float:
    """Return the trials that would decide a part about half the time, if its estimate and spread stay."""
    if min(ratio.counts) < FEWEST_TRIALS:
        return FEWEST_TRIALS

    def decides(count: int) -> bool:
        fails = finding.failure(*ratio.interval(count, ONE_TAIL / rivals))
        return bool(fails or finding.part.outcome(*ratio.interval(count)))

    counts = range(min(ratio.counts) + 1, MAX_NEEDED + 1)
    at = bisect_left(counts, True, key=decides)
    return counts[at] if at < len(counts) else math.inf


def combine(findings: Sequence[Finding]) -> tuple[str, str, float]:
    """Return the parts' joint verdict, its reason and the trials still needed. It holds if all of them do."""
    verdicts = {finding.verdict for finding in findings}
    gravest_first = (NOT_REPRODUCED, NOT_RUN, INCONCLUSIVE, REPRODUCED)
    if not (verdict := next(filter(verdicts.__contains__, gravest_first), "")):
        return NOT_RUN, "this profile leaves out all that it tests", math.nan
    deciding = [finding for finding in findings if finding.verdict == verdict]
    reason = next((finding.reason for finding in deciding if finding.reason), "")
    if verdict != INCONCLUSIVE:
        return verdict, reason, math.nan
    # One part that fails decides the claim, but it takes all of them to uphold it.
    failing = [each.needed for each in deciding if each.failure(each.estimate, each.estimate)]
    is_measured = all(each.ratio and each.trials >= FEWEST_TRIALS for each in deciding)
    needed = min(failing) if failing and is_measured else max(each.needed for each in deciding)
    return verdict, reason or "the interval spans the threshold", needed
