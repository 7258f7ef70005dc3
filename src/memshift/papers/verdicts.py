"""Judges each claim on its preconditions and its parts."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from memshift.analysis.warnings import about_trials
from memshift.papers import findings
from memshift.papers.definition import Claim, Paper
from memshift.papers.evidence import Published, Reproduction
from memshift.papers.findings import NOT_RUN, NOT_TESTABLE, THINNED, Finding, NoValue
from memshift.papers.parts import Cell, experiments_of, parts
from memshift.papers.plan import tests_digest
from memshift.papers.preconditions import Condition, conditions, obstacle


@dataclass(frozen=True)
class Judgement:
    id: str
    claim: Claim
    verdict: str
    reason: str = ""
    findings: list[Finding] = field(default_factory=list)
    needed: float = math.nan
    conditions: list[Condition] = field(default_factory=list)
    acted: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def effect(self) -> float:
        """Our effect as a share of the published one: the median over the parts that have both."""
        if self.verdict in (NOT_TESTABLE, NOT_RUN):
            return math.nan
        return float(pd.Series([each.effect for each in self.findings], dtype=float).dropna().median())

    @property
    def deciding(self) -> Finding | None:
        """The first part that has the claim's own verdict, and if any has a reason, the first of those."""
        own = [each for each in self.findings if each.verdict == self.verdict]
        is_own = not obstacle(self.conditions)
        return next((each for each in own if each.reason), own[0]) if own and is_own else None


@dataclass(frozen=True)
class Account:
    """What the stored trials say of one paper."""

    paper: Paper
    stored: Reproduction

    @cached_property
    def claims(self) -> list[Judgement]:
        return judge(self.paper, self.stored)

    @cached_property
    def checks(self) -> list[Judgement]:
        return judge(self.paper, self.stored, checks=True)


def judge(paper: Paper, stored: Reproduction, checks: bool = False) -> list[Judgement]:
    published, names = Published(paper), paper.claims_file.checks if checks else paper.claims
    return [_judge(paper, name, stored, published) for name in names]


def _judge(paper: Paper, name: str, stored: Reproduction, published: Published) -> Judgement:
    claim, full_name = paper.statements[name], f"{paper.name}/{name}"
    if claim.not_run:
        return Judgement(full_name, claim, NOT_RUN, claim.not_run)
    own = parts(paper, name)
    found = [findings.find_stored(part, stored, findings.published_value(part, published)) for part in own]
    found = findings.corrected(found)
    cells = (cell for each in found if each.verdict != THINNED for cell in each.part.cells.values())
    arms = {cell: stored.arm(cell.experiment, dict(cell.arm)) for cell in cells}
    used = {cell: trials for cell, trials in arms.items() if trials is not None and len(trials)}
    rows = pd.concat(used.values()).drop_duplicates("trial") if used else stored.trials("")
    checked = list(conditions(paper, name, stored, rows))
    verdict, reason, needed = findings.combine(found)
    if (first := obstacle(checked)) and (verdict != NOT_RUN or first.state == NOT_TESTABLE):
        verdict, reason, needed = first.state, str(first), math.nan
    if not used:
        why = stored.setups.get(claim.experiment, {}).get("notes", [])
        return Judgement(full_name, claim, verdict, reason, found, conditions=checked, warnings=why)
    # A claim's warnings are joined into one sentence.
    warnings = [*(each.rstrip(".") for each in about_trials(rows)), *_gaps(used, stored)]
    warnings += _departures(paper, name, stored)
    if killed := (rows["oom_kills"] > 0).sum():
        warnings.append(f"{killed} of {len(rows)} trials had an OOM kill")
    if unfinished := rows["trial"].isin(stored.with_unfinished_jobs).sum():
        warnings.append(f"in {unfinished} of {len(rows)} trials a job did not finish")
    if claim.quick_caution and stored.record["profile"] == "quick":
        warnings.append(claim.quick_caution)
    if thinned := sum(each.verdict == THINNED for each in found):
        warnings.append(f"this profile leaves out {thinned} of its {len(found)} parts")
    acted = list(_acted(rows, stored.decided_early))
    return Judgement(full_name, claim, verdict, reason, found, needed, checked, acted, warnings)


def _departures(paper: Paper, name: str, stored: Reproduction) -> Iterator[str]:
    """Say where the trials were not those of a design that was fixed before them."""
    setups = {
        each: stored.setups[each] for each in sorted(experiments_of(paper, name) & stored.setups.keys())
    }
    if any(setup.get("tests", {}).get(name) != tests_digest(paper, name) for setup in setups.values()):
        yield "its tests were written or changed after its trials were planned"
    for experiment, setup in setups.items():
        if not setup.get("as_designed", True):
            yield f"{experiment} ran with another seed, target or clock than its design has"
        if (designed := setup.get("designed_repeats", setup["repeats"])) != setup["repeats"]:
            yield f"{experiment} ran {setup['repeats']} trials for each arm, and its design has {designed}"


def _acted(trials: pd.DataFrame, decided_early: set[str]) -> Iterator[str]:
    for policy, own in trials.dropna(subset="actions").groupby("policy", sort=False):
        early = own["trial"].isin(decided_early).sum()
        but = f", but in {early} it decided only before the scored phases" if early else ""
        yield f"{policy} in {(own['actions'] > 0).sum()} of {len(own)} trials{but}"


def _gaps(used: dict[Cell, pd.DataFrame], stored: Reproduction) -> Iterator[str]:
    for cell, trials in used.items():
        ended = int((trials["status"] == "ok").sum())
        with suppress(NoValue):
            if (missing := ended - findings.cell_values(stored, cell).count()) > 0:
                yield f"{missing} of {ended} trials give no value for {cell}, and are left out"
