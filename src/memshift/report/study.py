"""Gathers all that a report shows, from a campaign or from a bare phase table."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from memshift.analysis import marks, warnings
from memshift.analysis.contest import GROUP
from memshift.analysis.objectives import objective_named
from memshift.analysis.objectives.base import Objective
from memshift.analysis.phase_table import read_phase_table
from memshift.analysis.scores import score, score_trials, with_slack
from memshift.errors import BadInput
from memshift.records import Index, PolicyEntry, Row
from memshift.report.text import printable
from memshift.results.campaign import Results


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


def open_study(source: Path, slack_ms: float | None = None, update: bool = False) -> Study:
    """Score a campaign's folder or a CSV file. `update` stores the figures that had to be derived again."""
    if source.is_dir():
        return from_results(Results(source, update=update), slack_ms)
    phases = with_slack(read_phase_table(source), slack_ms)
    try:
        scores = score(phases)
    except BadInput as error:
        raise BadInput(_for_terminal(f"{source}: {error}")) from error
    groups = _groups(scores, marks.scored_rows(phases), marks.listed_trials(phases), Index(trials=[]))
    return Study(source, scores, groups)


def from_results(results: Results, slack_ms: float | None = None) -> Study:
    unfinished = "".join(warnings.about_campaign(results.index, results.trials))
    phases = with_slack(results.phases, slack_ms)
    try:
        scores = score(phases, results.trials)
    except BadInput as error:
        raise BadInput(_for_terminal(f"{results.folder}: {error}\n{unfinished}")) from error
    groups = _groups(scores, phases, results.trials, results.index)
    return Study(results.folder, scores, groups, unfinished, results)


def _for_terminal(message: str) -> str:
    return "\n".join(map(printable, message.rstrip().split("\n")))


def _groups(scores: pd.DataFrame, phases: pd.DataFrame, trials: pd.DataFrame, index: Index) -> list[Group]:
    tables = (scores, score_trials(phases), phases, trials)
    return [
        Group(schedule, kernel, index, *(_select(table, schedule, kernel) for table in tables))
        for schedule, kernel in scores[GROUP].drop_duplicates().to_numpy()
    ]


def _select(table: pd.DataFrame, schedule: str, kernel: str) -> pd.DataFrame:
    """Return the rows of one schedule on one kernel. A bare phase table may lack either column."""
    for column, name in zip(GROUP, (schedule, kernel), strict=True):
        if column in table:
            table = table[table[column] == name]
    return table
