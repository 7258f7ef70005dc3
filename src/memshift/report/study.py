"""Gathers all that a report shows, from a campaign or from a bare phase table."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.analysis import limits, marks, warnings
from memshift.analysis.contest import GROUP, scorable, without_controls
from memshift.analysis.objectives import objective_named
from memshift.analysis.objectives.base import Objective
from memshift.analysis.phase_table import read_phase_table
from memshift.analysis.scores import SCORES, score, score_trials, with_slack
from memshift.errors import BadInput
from memshift.records import Index, PolicyEntry, Row
from memshift.report.comparison.kernels import SideBySide, within_campaign
from memshift.report.text import for_json, printable
from memshift.results.campaign import Results

PARTS = {"mean": "", "low": "_low", "high": "_high", "worst": "_worst"}
COUNTS = ("collapses", "oom_kills", "policy_kills", *marks.LOST)


@dataclass(frozen=True)
class Group:
    """One schedule on one kernel. What a bare phase table cannot supply is empty."""

    schedule: str
    kernel: str
    index: Index
    scores: pd.DataFrame
    trial_scores: pd.DataFrame
    phases: pd.DataFrame
    trials: pd.DataFrame
    results: Results | None = field(default=None, repr=False)

    @property
    def title(self) -> str:
        return " on ".join(name for name in (self.schedule, self.kernel) if name) or "Scores"

    @property
    def spec(self) -> Row:
        """The resolved schedule."""
        return self.index.schedules.get(self.schedule, {})

    @property
    def objective(self) -> type[Objective]:
        return objective_named(str(self.scores["objective"].max()))

    @property
    def warnings(self) -> list[str]:
        return warnings.about_scores(self.scores, self.trials, self.spec)

    @cached_property
    def within_limits(self) -> pd.DataFrame:
        """The share of time within limits, with a row for each trial and each tenant that has a limit."""
        if not (self.results and limits.limits_of(self.spec)):
            return pd.DataFrame(columns=["trial", "tenant", "seconds", "share", "policy"])
        samples = self.results.samples_of(self.trials["trial"], limits.SAMPLED)
        return limits.time_within_limits(samples, self.spec).merge(self.trials[["trial", "policy"]])

    def policy(self, name: str) -> PolicyEntry:
        return self.index.policies.get(name, PolicyEntry())

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        return _select(table, self.schedule, self.kernel)


@dataclass(frozen=True)
class Study:
    source: Path
    scores: pd.DataFrame
    groups: list[Group]
    unfinished: str = ""
    """What to tell the reader of an interrupted campaign."""
    results: Results | None = field(default=None, repr=False)

    @property
    def unscored(self) -> str:
        """Names the schedules that the scores leave out, if there are any."""
        lacking = sorted(without_controls(self.results.index)) if self.results else []
        names = ", ".join(f"{schedule} on {kernel}" for schedule, kernel in lacking)
        return (
            f"These did not run under both partition and ample, and have no scores: {names}." if names else ""
        )

    @cached_property
    def kernels(self) -> SideBySide | None:
        """The comparison of a campaign's kernels, if it has several."""
        return within_campaign(self.results)


def open_study(source: Path, slack_ms: float | None = None, update: bool = False) -> Study:
    """Score a campaign's folder or a CSV file. `update` stores the figures that had to be derived again."""
    if source.is_dir():
        return from_results(Results(source, update=update), slack_ms)
    phases = with_slack(read_phase_table(source), slack_ms)
    scores = _score(source, phases)
    groups = _groups(scores, marks.scored_rows(phases), marks.listed_trials(phases), Index(trials=[]))
    return Study(source, scores, groups)


def from_results(results: Results, slack_ms: float | None = None) -> Study:
    unfinished = "".join(warnings.about_campaign(results.index, results.trials))
    phases, trials = (scorable(table, results.index) for table in (results.phases, results.trials))
    phases = with_slack(phases, slack_ms)
    scores = _score(results.folder, phases, trials, unfinished)
    groups = _groups(scores, phases, trials, results.index, results)
    return Study(results.folder, scores, groups, unfinished, results)


def _score(
    source: Path, phases: pd.DataFrame, trials: pd.DataFrame | None = None, note: str = ""
) -> pd.DataFrame:
    try:
        return score(phases, trials)
    except BadInput as error:
        lines = f"{source}: {error}\n{note}".rstrip().split("\n")
        raise BadInput("\n".join(map(printable, lines))) from error


def _groups(
    scores: pd.DataFrame,
    phases: pd.DataFrame,
    trials: pd.DataFrame,
    index: Index,
    results: Results | None = None,
) -> list[Group]:
    tables = {"scores": scores, "trial_scores": score_trials(phases), "phases": phases, "trials": trials}
    groups = []
    for schedule, kernel in scores[GROUP].drop_duplicates().to_numpy():
        own = {name: _select(table, schedule, kernel) for name, table in tables.items()}
        groups.append(Group(schedule, kernel, index, results=results, **own))
    return groups


def _select(table: pd.DataFrame, schedule: str, kernel: str) -> pd.DataFrame:
    """Return the rows of one schedule on one kernel. A bare phase table may lack either column."""
    for column, name in zip(GROUP, (schedule, kernel), strict=True):
        if column in table:
            table = table[table[column] == name]
    return table


def as_document(study: Study) -> Row:
    """Return what `memshift score --json` prints."""
    found = [f"{group.title}: {warning}" for group in study.groups for warning in group.warnings]
    return {
        "scores": [_entry(row) for row in study.scores.to_dict("records")],
        "complete": not study.unfinished,
        "warnings": [*filter(None, (study.unfinished, study.unscored)), *found],
    }


def _entry(row: dict[Any, Any]) -> Row:
    known = for_json({**row, **{key: int(row[key]) for key in COUNTS if pd.notna(row.get(key))}})
    scores = {name: {part: known.pop(name + end) for part, end in PARTS.items()} for name in SCORES}
    return {**{key: known.pop(key) for key in ("schedule", "kernel", "policy", "trials")}, **scores, **known}
