"""Judges each row, with one budget of false alarms for all of them. docs/compare.md gives the reasons."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from memshift.analysis.comparison.differences import Difference, Rates, Sample
from memshift.analysis.comparison.metrics import COSTS, LOSSES, METRICS, Key
from memshift.analysis.comparison.side import Group, Side
from memshift.analysis.scores import SCORES
from memshift.analysis.statistics import FEWEST_TRIALS, Estimate, chance_of_at_least
from memshift.spec.controls import CONTROLS

# The chance of a false `regressed`, for each family of rows; a family's rows share it equally.
# The few rows that answer "did any policy get slower?" get the most, so more metrics cost them nothing.
BUDGET = {"policy": 0.02, "tenant": 0.01, "other": 0.01}
# `unchanged` needs every goodput row to rule a drop out, so its rows need not share their error.
RULING_OUT_ERROR = 0.025
RULED_OUT_DROP = 0.05
# A few trials can all collapse on one side and none on the other, which looks like a change without noise.
USUAL_COLLAPSE_RATE = 0.2
COINCIDENCE = 0.025
FINDINGS = ("regressed", "improved")


@dataclass(frozen=True)
class Change:
    """One row. From `change` on, values are shares of `base`, or differences for scores and rates."""

    key: Key
    base: float
    new: float
    base_trials: int
    new_trials: int
    change: float
    low: float
    high: float
    threshold: float
    detectable: float
    ruled_out: float
    """A worsening of more than this is ruled out."""
    verdict: str
    note: str = ""


def judge(base: Side, new: Side, thresholds: Mapping[str, float], share: float) -> list[Change]:
    differences = dict(_differences(base, new))
    live = Counter(_family(key) for key, each in differences.items() if each.enough and not each.constant)
    changes = {}
    for key, difference in differences.items():
        error = share * BUDGET[_family(key)] / max(1, live[_family(key)])
        threshold = thresholds.get(key.metric, METRICS[key.metric].threshold)
        changes[key] = _outright(_change(key, difference, threshold, error, share))
    judged = _withhold_coincidences([_excuse_costs(change, changes) for change in changes.values()])
    order = list(METRICS)
    return sorted(judged, key=lambda each: (each.key.group, order.index(each.key.metric), each.key.tenant))


def _family(key: Key) -> str:
    return "other" if key.metric != "goodput" else "tenant" if key.tenant else "policy"


def _differences(base: Side, new: Side) -> Iterator[tuple[Key, Difference]]:
    for key, values in base.samples.items():
        if key in new.samples:
            metric = METRICS[key.metric]
            kind = Rates if metric.scale == "rate" else Difference
            yield key, kind(metric, Sample.of(values), Sample.of(new.samples[key]))
    for group in base.scores.keys() & new.scores.keys():
        yield Key(*group, "", "collapses"), _collapses(base, new, group)
        for name in SCORES if group[2] not in CONTROLS else ():  # theirs are fixed by their definition
            before, after = (Estimate.of(side.scores[group], name) for side in (base, new))
            if not math.isnan((move := after - before).value):
                samples = _sample(base, group, before), _sample(new, group, after)
                yield Key(*group, "", name), Difference(METRICS[name], *samples, max(move.below, move.above))


def _sample(side: Side, group: Group, score: Estimate) -> Sample:
    trials = min(side.groups[(*group[:2], policy)] for policy in (group[2], *CONTROLS))
    return Sample.of_score(score, trials)


def _collapses(base: Side, new: Side, group: Group) -> Rates:
    """Count collapses against a common `partition` too, as noise in a side's own can tip every trial."""
    metric, sides = METRICS["collapses"], (base, new)
    own = [np.arange(row["trials"]) < row["collapses"] for row in (side.scores[group] for side in sides)]
    reference = np.concatenate([side.reference(group[:2]) for side in sides], axis=1)
    before, after = (Sample.of(side.collapses_against(group, reference)) for side in sides)
    return Rates(metric, Sample.of(own[0] * 1.0), Sample.of(own[1] * 1.0), also=Rates(metric, before, after))


def _change(key: Key, difference: Difference, threshold: float, error: float, share: float) -> Change:
    better = difference.metric.better
    low, high = difference.interval(error)
    gain = round(better * difference.change, 12)
    ruled_out = -min(better * end for end in difference.interval(share * RULING_OUT_ERROR))
    tolerated = RULED_OUT_DROP if key.metric == "goodput" else threshold
    if (low > 0 or high < 0) and abs(gain) >= threshold and gain:
        verdict = "improved" if gain > 0 else "regressed"
    else:
        verdict = "unchanged" if round(ruled_out, 12) < tolerated else "inconclusive"
    base, new = difference.base, difference.new
    measured = base.mean, new.mean, base.trials, new.trials, difference.change, low, high
    limits = float(np.maximum(difference.detectable(error), threshold)), float(np.maximum(ruled_out, 0))
    note = "" if difference.enough else f"an interval needs {FEWEST_TRIALS} trials a side"
    return Change(key, *measured, threshold, *limits, verdict, note)


def _outright(change: Change) -> Change:
    """Count it as a change when a policy always ran on one side and never on the other."""
    if change.key.metric not in LOSSES or abs(change.change) < 1:
        return change
    # A probe of a knob gives the same answer every time, whereas a crash may be bad luck.
    if change.key.metric == "crashes" and change.new_trials < FEWEST_TRIALS:
        return change
    verdict, side = ("regressed", "new") if change.change > 0 else ("improved", "base")
    ending = "crashed" if change.key.metric == "crashes" else "was unsupported"
    return replace(change, verdict=verdict, note=f"every trial on the {side} side {ending}")


def _excuse_costs(change: Change, changes: Mapping[Key, Change]) -> Change:
    """Withhold a finding about memory or I/O that moved in step with the tenant's work."""
    goodput = changes.get(change.key._replace(metric="goodput"))
    if change.key.metric not in COSTS or change.verdict not in FINDINGS or goodput is None:
        return change
    # A gain must be sure to excuse a cost, whereas a suspected loss is enough to spoil a saving.
    moved = abs(goodput.change) >= goodput.threshold and (goodput.change < 0 or goodput.ruled_out == 0)
    if moved and goodput.change * change.change > 0:
        return replace(change, verdict="inconclusive", note="it moved with the tenant's goodput")
    return change


def _withhold_coincidences(changes: list[Change]) -> list[Change]:
    """Withdraw the findings that a chance run of collapses could explain, among this many policies."""
    chances = {
        change.key.group: _chance_of_a_clean_split(change)
        for change in changes
        if change.key.metric == "goodput" and not math.isnan(change.low)
    }

    def widespread(verdict: str) -> bool:
        # Scores share their controls, so only goodput is independent evidence.
        found = {c.key.group for c in changes if c.verdict == verdict and c.key.metric == "goodput"}
        return len(found) > 1 and chance_of_at_least(len(found), sum(chances.values())) < COINCIDENCE / 10

    def may_be_chance(change: Change) -> bool:
        likely = _chance_of_a_clean_split(change) * len(chances) > COINCIDENCE
        return likely and change.verdict in isolated and change.key.metric not in LOSSES

    isolated = [verdict for verdict in FINDINGS if not widespread(verdict)]
    note = "with so few trials and so many policies, this can happen by chance: run more"
    return [replace(c, verdict="inconclusive", note=note) if may_be_chance(c) else c for c in changes]


def _chance_of_a_clean_split(change: Change) -> float:
    return (USUAL_COLLAPSE_RATE * (1 - USUAL_COLLAPSE_RATE)) ** min(change.base_trials, change.new_trials)
