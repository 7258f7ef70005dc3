"""Judges each claim on the evidence, and works out the same formulas from the paper's own numbers."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd

from memshift.analysis import measures, tidy
from memshift.analysis.statistics import FEWEST_TRIALS, Floats, Ratio
from memshift.analysis.warnings import about_trials
from memshift.papers.definition import Claim, Paper
from memshift.papers.evidence import Evidence, Published, Reproduction
from memshift.papers.parts import Cell, Part, parts

VERDICTS = ("reproduced", "not reproduced", "inconclusive", "not run")
REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, NOT_RUN = VERDICTS
THINNED = "not in this profile"
MAX_NEEDED = 10_000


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


@dataclass(frozen=True)
class Judgement:
    id: str
    claim: Claim
    verdict: str
    reason: str = ""
    findings: list[Finding] = field(default_factory=list)
    needed: float = math.nan
    acted: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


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
    try:
        ratio = estimate(part, evidence)
    except NoValue as error:
        return Finding(part, NOT_RUN, published, reason=str(error))
    if math.isnan(ratio.value):
        return Finding(part, NOT_RUN, published, reason=f"{part.test} divides by 0")
    low, high = ratio.interval()
    outcome, trials = part.outcome(low, high), min(ratio.counts)
    verdict = {True: REPRODUCED, False: NOT_REPRODUCED, None: INCONCLUSIVE}[outcome]
    needed = _needed(part, ratio) if outcome is None else math.nan
    reason = f"an interval needs {FEWEST_TRIALS} trials" if trials < FEWEST_TRIALS else ""
    return Finding(part, verdict, published, ratio.value, low, high, trials, needed, reason)


def _needed(part: Part, ratio: Ratio) -> float:
    """Return the trials that would decide a part about half the time, if its estimate and spread stay."""
    if min(ratio.counts) < FEWEST_TRIALS:
        return FEWEST_TRIALS
    counts = range(min(ratio.counts) + 1, MAX_NEEDED + 1)
    at = bisect_left(counts, True, key=lambda count: part.outcome(*ratio.interval(count)) is not None)
    return counts[at] if at < len(counts) else math.inf


def combine(findings: Sequence[Finding]) -> tuple[str, str, float]:
    """Return a claim's verdict, its reason and the trials still needed. It holds if all of its parts do."""
    verdicts = {finding.verdict for finding in findings}
    gravest_first = (NOT_REPRODUCED, NOT_RUN, INCONCLUSIVE, REPRODUCED)
    if not (verdict := next(filter(verdicts.__contains__, gravest_first), "")):
        return NOT_RUN, "this profile leaves out all that it tests", math.nan
    deciding = [finding for finding in findings if finding.verdict == verdict]
    reason = next((finding.reason for finding in deciding if finding.reason), "")
    if verdict != INCONCLUSIVE:
        return verdict, reason, math.nan
    # One part that fails decides the claim, but it takes all of them to uphold it.
    failing = [each.needed for each in deciding if not each.part.outcome(each.estimate, each.estimate)]
    needed = min(failing) if failing and not reason else max(each.needed for each in deciding)
    return verdict, reason or "the interval spans the threshold", needed


def judge(paper: Paper, stored: Reproduction) -> list[Judgement]:
    published = Published(paper)
    return [_judge(paper, name, stored, published) for name in paper.claims]


def _judge(paper: Paper, name: str, stored: Reproduction, numbers: Published) -> Judgement:
    claim, full_name = paper.claims[name], f"{paper.name}/{name}"
    if claim.not_run:
        return Judgement(full_name, claim, NOT_RUN, claim.not_run)
    findings = []
    used: dict[Cell, pd.DataFrame] = {}
    for part in parts(paper, name):
        published = published_value(part, numbers)
        if (trials := _trials(part, stored)) is None:
            findings.append(Finding(part, THINNED, published))
        elif lacking := next(filter(None, map(_why_none, trials, trials.values())), ""):
            findings.append(Finding(part, NOT_RUN, published, reason=lacking))
        else:
            findings.append(_unless_crashed(find(part, stored, published), pd.concat(trials.values())))
        used |= {cell: found for cell, found in (trials or {}).items() if len(found)}
    verdict, reason, needed = combine(findings)
    if not used:
        why = stored.setups.get(claim.experiment, {}).get("notes", [])
        return Judgement(full_name, claim, verdict, reason, findings, warnings=why)
    rows = pd.concat(used.values()).drop_duplicates("trial")
    # A claim's warnings are joined into one sentence.
    warnings = [*(each.rstrip(".") for each in about_trials(rows)), *_gaps(used, stored)]
    if killed := (rows["oom_kills"] > 0).sum():
        warnings.append(f"{killed} of {len(rows)} trials had an OOM kill")
    if claim.quick_caution and stored.record["profile"] == "quick":
        warnings.append(claim.quick_caution)
    if thinned := sum(finding.verdict == THINNED for finding in findings):
        warnings.append(f"this profile leaves out {thinned} of its {len(findings)} parts")
    acted = list(_acted(rows, stored.decided_early))
    return Judgement(full_name, claim, verdict, reason, findings, needed, acted, warnings)


def _unless_crashed(finding: Finding, trials: pd.DataFrame) -> Finding:
    """Make a finding inconclusive after a crash, since the trials that a policy survived are biased."""
    crashed = trials[trials["status"] == "crashed"]
    if crashed.empty or finding.verdict == NOT_RUN:
        return finding
    reason = f"a trial of {crashed['policy'].iloc[0]} crashed, so its remaining trials are a biased sample"
    return replace(finding, verdict=INCONCLUSIVE, reason=reason, needed=math.nan)


def _trials(part: Part, stored: Reproduction) -> dict[Cell, pd.DataFrame] | None:
    """Return each cell's trials, or None if the profile leaves out one of the part's arms."""
    found = {}
    for cell in part.cells.values():
        trials, arms = stored.trials(cell.experiment), stored.setups.get(cell.experiment, {}).get("arms", [])
        own = [index for index, arm in enumerate(arms) if arm["labels"] == dict(cell.arm)]
        if arms and not own:
            return None
        found[cell] = trials[trials["arm"].isin(own)]
    return found


def _why_none(cell: Cell, trials: pd.DataFrame) -> str:
    if trials.empty:
        return f"{cell.experiment} has not been run" + (" in full" if "reason" in trials else "")
    if (trials["status"] == "ok").any():
        return ""
    first = trials.iloc[0]
    return f"no trial of {first['policy']} ran to its end ({first['status']}: {first['reason']})"


def _acted(trials: pd.DataFrame, decided_early: set[str]) -> Iterator[str]:
    for policy, own in trials.dropna(subset="actions").groupby("policy", sort=False):
        early = own["trial"].isin(decided_early).sum()
        but = f", but in {early} it decided only before the scored phases" if early else ""
        yield f"{policy} in {(own['actions'] > 0).sum()} of {len(own)} trials{but}"


def _gaps(used: dict[Cell, pd.DataFrame], stored: Reproduction) -> Iterator[str]:
    for cell, trials in used.items():
        ended = int((trials["status"] == "ok").sum())
        with suppress(NoValue):
            if (missing := ended - cell_values(stored, cell).count()) > 0:
                yield f"{missing} of {ended} trials give no value for {cell}, and are left out"
