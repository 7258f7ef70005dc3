"""Checks that a claim could be tested at all in the trials that were run."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from memshift.papers.definition import Claim, Paper, Precondition, Scale
from memshift.papers.design import as_fraction, scale
from memshift.papers.evidence import Reproduction
from memshift.papers.findings import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    NOT_RUN,
    NOT_TESTABLE,
    REPRODUCED,
    THINNED,
    combine,
    corrected,
    find_stored,
)
from memshift.papers.parts import experiments_of, parts, swapped
from memshift.report.text import with_interval

HOLDS = "holds"
FULL_SIZE = "the profile paper, on lab hardware"


class Condition(NamedTuple):
    that: str
    state: str  # HOLDS, or else the verdict that it gives its claim
    seen: str = ""
    needs: str = ""

    def __str__(self) -> str:
        opening = {HOLDS: "met", NOT_TESTABLE: "not met"}.get(self.state, "not known")
        seen = f" ({self.seen})" if self.seen else ""
        needs = f"; it needs {self.needs}" if self.needs and self.state == NOT_TESTABLE else ""
        return f"{opening}: {self.that}{seen}{needs}"


def conditions(paper: Paper, name: str, stored: Reproduction, trials: pd.DataFrame) -> Iterator[Condition]:
    """Yield each of a claim's preconditions. `trials` are those of its own parts."""
    claim, ran = paper.statements[name], trials[trials["status"] == "ok"]
    if (least := paper.claims_file.least_scale) and name in paper.claims:
        for experiment in sorted(experiments_of(paper, name)):
            if experiment in stored.setups:
                yield _large_enough(experiment, stored.setups[experiment], least)
            elif stored.record.get("profile") == "quick":
                # Nobody should spend hours on trials that could decide nothing.
                yield _large_enough(experiment, {"scale": scale(paper, experiment)}, least)
    if claim.cpus > 1:
        yield _enough_cpus(claim, stored, ran)
    if claim.may_rest is not True and len(ran):
        yield from _acted(ran[~ran["policy"].isin(claim.may_rest or [])], stored.decided_early)
    for precondition in claim.requires:
        yield _required(paper, name, precondition, stored)
    if claim.swap:
        yield _could_fail(paper, name, stored)


def _large_enough(experiment: str, setup: dict[str, Any], least: Scale) -> Condition:
    that = f"{experiment} keeps {least.memory:.0%} of the published memory and {least.time:.0%} of the time"
    if kept := setup.get("scale"):
        seen = f"it keeps {as_fraction(kept['memory'])} and {as_fraction(kept['time'])}"
        is_large = kept["memory"] >= least.memory and kept["time"] >= least.time
        return Condition(that, HOLDS if is_large else NOT_TESTABLE, seen, FULL_SIZE)
    if setup["scaling"]:
        return Condition(that, NOT_TESTABLE, "memshift 0.1.0 ran it far smaller", FULL_SIZE)
    return Condition(that, HOLDS)


def _enough_cpus(claim: Claim, stored: Reproduction, ran: pd.DataFrame) -> Condition:
    that = f"the machine has {claim.cpus} CPUs"
    if len(ran):
        fewest = ran["cpus"].min()
        return Condition(
            that, HOLDS if fewest >= claim.cpus else NOT_TESTABLE, f"it has {fewest:.0f}", FULL_SIZE
        )
    if stored.record.get("profile") == "quick":
        return Condition(that, NOT_TESTABLE, "quick runs on one", FULL_SIZE)
    return Condition(that, NOT_RUN, f"{claim.experiment} has not been run")


def _acted(ran: pd.DataFrame, decided_early: set[str]) -> Iterator[Condition]:
    for policy, own in ran.dropna(subset="actions").groupby("policy", sort=False):
        acted = int(((own["actions"] > 0) & ~own["trial"].isin(decided_early)).sum())
        state = HOLDS if acted > len(own) / 2 else NOT_TESTABLE
        yield Condition(
            f"{policy} sets its knobs at the start or acts in a scored phase",
            state,
            f"it did in {acted} of {len(own)} trials",
        )


def _required(paper: Paper, name: str, precondition: Precondition, stored: Reproduction) -> Condition:
    findings = corrected([find_stored(part, stored) for part in parts(paper, name, precondition)])
    verdict, seen, _ = combine(findings)
    if found := next((each for each in findings if each.verdict == verdict and each.trials), None):
        case = f" for {found.part.case}" if found.part.case else ""
        seen = f"{with_interval(found.estimate, found.low, found.high)}{case}"
    state = {REPRODUCED: HOLDS, NOT_REPRODUCED: NOT_TESTABLE}.get(verdict, verdict)
    return Condition(precondition.that, state, seen, precondition.needs)


def _could_fail(paper: Paper, name: str, stored: Reproduction) -> Condition:
    swaps = (pair for levels in paper.statements[name].swap.values() for pair in levels.items())
    that = "the claim is not upheld with " + ", ".join(f"{new} in place of {old}" for old, new in swaps)
    findings = [find_stored(part, stored) for part in swapped(paper, name)]
    if any(each.part.outcome(each.estimate, each.estimate) is False for each in findings):
        return Condition(that, HOLDS)
    if not (left := [each for each in findings if each.verdict != THINNED]):
        return Condition(that, NOT_RUN, "this profile leaves that out")
    if lacking := next((each for each in left if each.verdict == NOT_RUN), None):
        return Condition(that, NOT_RUN, lacking.reason)
    return Condition(that, NOT_TESTABLE, "it passes then too", "a load under which the baseline does worse")


def obstacle(found: list[Condition]) -> Condition | None:
    """Return the precondition that keeps a claim from being decided, if one does."""
    ordered = (
        each for state in (NOT_TESTABLE, NOT_RUN, INCONCLUSIVE) for each in found if each.state == state
    )
    return next(ordered, None)
