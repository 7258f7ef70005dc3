"""Compares each variant with the baseline. A conclusion changes, holds, or is left unsettled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from memshift.analysis.scores import SCORES
from memshift.analysis.statistics import FEWEST_TRIALS, Estimate
from memshift.report.text import Row, number, plural
from memshift.sensitivity.design import BASELINE

# A score that moves by more than this changes the conclusion.
TOLERANCE = 0.1
# Trials in virtual time can agree so closely that any difference is beyond noise.
MIN_LEAD = 0.02

CHANGES, UNSETTLED, NOT_RUN, HOLDS = VERDICTS = ("changes", "unsettled", "not run", "holds")


@dataclass(frozen=True)
class Finding:
    variant: str
    policies: tuple[str, ...]
    verdict: str
    text: str


def compare(table: pd.DataFrame) -> list[Finding]:
    """Return each conclusion that does not hold, from the table of `read_scores`."""
    variants: dict[str, dict[str, Row]] = {}
    for row in table.to_dict("records"):
        variants.setdefault(row["variant"], {})[row["policy"]] = row
    baseline = variants.pop(BASELINE)
    findings = []
    for name, rows in variants.items():
        for policy, own in rows.items():
            findings += [Finding(name, (policy,), *each) for each in _of_policy(baseline[policy], own)]
        for pair in combinations(rows, 2):
            before, after = ([side[policy] for policy in pair] for side in (baseline, rows))
            findings += [Finding(name, pair, *each) for each in _of_pair(before, after)]
    return findings


def verdict(findings: list[Finding], variant: str, policy: str) -> str:
    if variant == BASELINE:
        return ""
    found = {each.verdict for each in findings if each.variant == variant and policy in each.policies}
    return min(found, key=VERDICTS.index, default=HOLDS)


def _of_policy(before: Row, after: Row) -> Iterator[tuple[str, str]]:
    policy = after["policy"]
    crashed_before, crashes = (row["crashed"] > 0 for row in (before, after))
    if crashes and _is_scored(before):
        yield CHANGES, f"{policy} loses {plural(after['crashed'], 'trial')} ({after['reason']})."
    elif crashed_before and _is_scored(after):
        yield CHANGES, f"{policy} no longer loses trials, as it does in the baseline ({before['reason']})."
    elif not _is_scored(after):
        yield UNSETTLED if crashes else NOT_RUN, after["reason"]
    elif not _is_scored(before):
        yield UNSETTLED, f"{policy} has no scores in the baseline ({before['reason']})."
    else:
        if bool(before["collapses"]) != bool(after["collapses"]):
            now, then = (f"{row['collapses']:.0f} of {row['trials']}" for row in (after, before))
            verb = "now collapses" if after["collapses"] else "no longer collapses"
            yield CHANGES, f"{policy} {verb}: in {now} trials, against {then}."
        for score in SCORES:
            yield from _of_score(before, after, score)


def _is_scored(row: Row) -> bool:
    return not math.isnan(row["isolation"])


def _of_score(before: Row, after: Row, score: str) -> Iterator[tuple[str, str]]:
    subject = f"{after['policy']}'s {score}"
    lacking = [row for row in (before, after) if math.isnan(row[score])]
    if len(lacking) == 1:
        place = "in the baseline" if lacking[0] is before else "here"
        yield UNSETTLED, f"{subject} is not defined {place}: {lacking[0]['reason']}."
    if lacking:
        return
    move = Estimate.of(after, score) - Estimate.of(before, score)
    span = f"from {number(before[score], '.2f')} to {number(after[score], '.2f')}"
    if move.sign(TOLERANCE):
        yield CHANGES, f"{subject} {'rises' if move.value > 0 else 'falls'} {span}."
    elif math.isnan(move.below):
        if abs(move.value) > TOLERANCE:
            yield UNSETTLED, f"{subject} goes {span}."
        yield UNSETTLED, f"It takes {FEWEST_TRIALS} trials of each policy to tell a move from noise."
    elif max(map(abs, move.ends)) > TOLERANCE:
        ends = " to ".join(f"{end:+.2f}" for end in move.ends)
        yield UNSETTLED, f"{subject} goes {span}, and noise allows a move of {ends}."


def _of_pair(before: list[Row], after: list[Row]) -> Iterator[tuple[str, str]]:
    names = [row["policy"] for row in after]

    def standing(rows: list[Row], lead: int, score: str, verb: str) -> str:
        first, second = (1, 0) if lead < 0 else (0, 1)
        relation = f"{verb} ahead of" if lead else f"{verb} level with"
        values = " against ".join(number(rows[index][score], ".2f") for index in (first, second))
        return f"{names[first]} {relation} {names[second]} ({values})"

    for score in SCORES:
        old, new = (Estimate.of(one, score) - Estimate.of(other, score) for one, other in (before, after))
        was, now = old.sign(MIN_LEAD), new.sign(MIN_LEAD)
        # A lead that wider intervals hide has not changed, so the gap itself must have moved.
        if was != now and (was == -now or (new - old).sign(MIN_LEAD)):
            here, there = standing(after, now, score, "is"), standing(before, was, score, "was")
            yield CHANGES, f"On {score}, {here}. In the baseline, {there}."
        elif was and was * new.value < -MIN_LEAD:
            ahead, behind = names[::was]
            yield UNSETTLED, f"On {score}, {behind} may have overtaken {ahead}, but that is within noise."
