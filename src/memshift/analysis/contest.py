"""Checks a phase table, and splits it into contests: the groups that are scored apart."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memshift.analysis import marks
from memshift.analysis.statistics import Floats
from memshift.errors import BadInput
from memshift.records import Index
from memshift.spec.controls import CONTROLS

Rows = NDArray[np.intp]

GROUP = ["schedule", "kernel"]
TRIAL = ["policy", "repeat"]
CELL = ["phase", "tenant"]
RATES = ["offered", "achieved"]
REQUIRED = [*TRIAL, *CELL, *RATES]
# A tool that catches up after a stall can pass its offered rate in a cell, but totals pass it in most.
MAX_OVER_OFFERED = 10
USUALLY_OVER_OFFERED = 2
MAX_OVER_AMPLE = 5


@dataclass(frozen=True)
class Contest:
    """The trials of one schedule on one kernel."""

    schedule: str
    kernel: str
    table: pd.DataFrame
    """Its rows of the phase table, idle tenants included."""
    trials: pd.MultiIndex
    cells: pd.MultiIndex

    def __str__(self) -> str:
        return place(self.schedule, self.kernel)

    @cached_property
    def objectives(self) -> set[str]:
        return set(marks.words(self.table, "objective"))

    def matrix(self, column: str) -> Floats:
        """Return a column of the table, with a row for each trial and a column for each cell."""
        return self.spread(self.table.reindex(columns=[column])[column])

    def spread(self, column: pd.Series) -> Floats:
        """Return such a matrix from a value for each row of the table."""
        values = np.full((len(self.trials), len(self.cells)), np.nan)
        trial, cell = self._positions
        values[trial[cell >= 0], cell[cell >= 0]] = column.to_numpy(float)[cell >= 0]
        return values

    def where(self, column: str, word: str) -> NDArray[np.bool_]:
        """Return for each cell whether any trial has this word in this column."""
        return np.asarray((self.spread(marks.words(self.table, column) == word) > 0).any(axis=0))

    @cached_property
    def _positions(self) -> tuple[Rows, Rows]:
        trials, cells = (pd.MultiIndex.from_frame(self.table[key]) for key in (TRIAL, CELL))
        return self.trials.get_indexer(trials), self.cells.get_indexer(cells)

    @cached_property
    def goodput(self) -> Floats:
        # fmin passes over the NaN that stands for an unpaced load.
        return np.fmin(self.matrix("achieved"), self.matrix("offered"))

    @cached_property
    def deaths(self) -> pd.Series:
        """For each row of the table, whether its tenant was killed."""
        counts = self.table.reindex(columns=["killed", "oom_kills"]).apply(pd.to_numeric, errors="coerce")
        return pd.Series((counts > 0).any(axis="columns") | marks.words(self.table, "killed").isin(marks.YES))

    @cached_property
    def killed(self) -> NDArray[np.bool_]:
        return self.spread(self.deaths) > 0

    @cached_property
    def policies(self) -> dict[str, Rows]:
        """Each policy's rows in the matrices."""
        names = self.trials.get_level_values("policy")
        return {name: np.flatnonzero(names == name) for name in names.unique()}

    def cell_name(self, cell: int) -> str:
        phase, tenant = self.cells[cell]
        return f"tenant '{tenant}' in phase '{phase}'"

    def cell_names(self, chosen: NDArray[np.bool_]) -> list[str]:
        return [self.cell_name(int(cell)) for cell in np.flatnonzero(chosen)]


def place(schedule: str, kernel: str) -> str:
    """Return what a message calls a contest."""
    parts = (f"{kind} '{name}'" for kind, name in zip(GROUP, (schedule, kernel), strict=True) if name)
    return " on ".join(parts) or "the table"


def split(phases: pd.DataFrame) -> dict[tuple[str, str], Contest]:
    """Return the table's contests by schedule and kernel. Each trial must have every cell exactly once."""
    if (phases := marks.scored_rows(phases)).empty:
        return {}
    contests = {}
    for (schedule, kernel), table in _checked(phases).groupby(GROUP, sort=False):
        loaded = table[table["offered"] != 0]
        trials = pd.MultiIndex.from_frame(table[TRIAL].drop_duplicates().sort_values(TRIAL))
        cells = pd.MultiIndex.from_frame(loaded[CELL].drop_duplicates().sort_values(CELL))
        contest = Contest(str(schedule), str(kernel), table, trials, cells)
        _refuse_holes(contest)
        _refuse_totals(contest)
        contests[contest.schedule, contest.kernel] = contest
    return contests


def require_controls(where: str, policies: list[str]) -> None:
    missing = [control for control in CONTROLS if control not in policies]
    if not missing:
        return
    spellings = {name.casefold(): name for name in policies if name not in CONTROLS}
    hints = [
        f" If '{spellings[near]}' is that control, rename it to '{control}'."
        for control in missing
        for near in get_close_matches(control, spellings, n=1, cutoff=0.75)
    ]
    names = " or ".join(f"'{control}'" for control in missing)
    needed = "Scores need both 'partition' and 'ample'."
    raise BadInput(f"{where} has no trial of the control {names}. {needed}{''.join(hints)}")


def _checked(phases: pd.DataFrame) -> pd.DataFrame:
    if missing := [column for column in REQUIRED if column not in phases]:
        raise BadInput(f"the phase table has no column {', '.join(missing)}")
    table = phases.assign(**{column: "" for column in GROUP if column not in phases})
    for column in [*GROUP, *TRIAL, *CELL]:
        if table[column].isna().any():
            raise BadInput(f"{_first(table[table[column].isna()])} has no {column}")
    table = table.astype(dict.fromkeys([*GROUP, "policy", *CELL], str))
    for column in RATES:
        rates = pd.to_numeric(table[column], errors="coerce").astype(float)
        wrong = table[table[column].notna() & ~(np.isfinite(rates) & (rates >= 0))]
        if len(wrong):
            raise BadInput(f"{_first(wrong)}: {column} is '{wrong[column].iloc[0]}', not a rate of 0 or more")
        table[column] = rates
    _refuse_duplicates(table)
    return table


def _first(rows: pd.DataFrame) -> str:
    return f"{rows.index.name or 'row'} {rows.index[0]}"


def _refuse_duplicates(table: pd.DataFrame) -> None:
    key = [*GROUP, *TRIAL, *CELL]
    again = table[table.duplicated(key)]
    if again.empty:
        return
    row = again.iloc[0]
    original = table[(table[key] == row[key]).all(axis="columns")]
    raise BadInput(
        f"{_first(again)} is a duplicate of {_first(original)}: both give tenant '{row['tenant']}' in phase "
        f"'{row['phase']}' for policy '{row['policy']}', repeat {row['repeat']}, of "
        f"{place(row['schedule'], row['kernel'])}. Remove one, or give each trial its own repeat."
    )


def _refuse_totals(contest: Contest) -> None:
    advice = "Both offered and achieved are rates: divide a phase's total by its seconds."
    table = contest.table
    paced = table[table["offered"] > 0]
    multiples = paced["achieved"] / paced["offered"]
    usual = multiples.groupby([paced[key] for key in TRIAL]).transform("quantile", 0.5, interpolation="lower")
    beyond_reach = (multiples > MAX_OVER_OFFERED) | (np.minimum(multiples, usual) > USUALLY_OVER_OFFERED)
    if len(over := paced[beyond_reach]):
        times = over["achieved"].iloc[0] / over["offered"].iloc[0]
        raise BadInput(
            f"{_first(over)}: achieved is {times:.3g} times offered. {advice} "
            "If the tool was catching up after a stall, cap each second at the offered rate."
        )
    # An unpaced load can only be checked against ample, which no policy beats by so much in every cell.
    # memshift's own tables, which have the column `throughput`, always hold rates.
    if "ample" in contest.policies and "throughput" not in table and table["offered"].fillna(0).eq(0).all():
        best = contest.goodput[contest.policies["ample"]].max(axis=0)
        beyond = np.flatnonzero((contest.goodput > MAX_OVER_AMPLE * best).all(axis=1))
        if len(beyond) and best.all():
            policy, repeat = contest.trials[beyond[0]]
            raise BadInput(
                f"{contest}: policy '{policy}', repeat {repeat}, achieved "
                f"over {MAX_OVER_AMPLE} times what ample did in every cell. {advice}"
            )


def _refuse_holes(contest: Contest) -> None:
    if contest.cells.empty:
        raise BadInput(f"{contest} has nothing to score: offered is 0 in every row")
    idle = contest.matrix("offered") == 0
    holes = np.argwhere(np.isnan(contest.matrix("achieved")) | idle)
    if not len(holes):
        return
    lines = []
    for trial, cell in holes[:5]:
        policy, repeat = contest.trials[trial]
        lacks = "is offered 0, unlike other trials, for" if idle[trial, cell] else "has no achieved rate for"
        lines.append(f"policy '{policy}', repeat {repeat}, {lacks} {contest.cell_name(cell)}")
    if len(holes) > len(lines):
        lines.append(f"and {len(holes) - len(lines)} more")
    # A misspelt name makes a cell of its own, which every other trial then lacks.
    lacking = np.bincount(holes[:, 1])
    if lacking.max() > len(contest.trials) / 2:
        rare = int(lacking.argmax())
        rows = contest.table[(contest.table[CELL] == list(contest.cells[rare])).all(axis="columns")]
        suspect = _first(rows[rows["offered"] != 0])
        lines.append(f"Most trials lack {contest.cell_name(rare)}. Is {suspect} mistyped?")
    raise BadInput("\n  ".join([f"{contest} has missing cells; every trial needs the same ones:", *lines]))


def without_controls(index: Index) -> set[tuple[str, str]]:
    """Return each schedule and kernel that was planned without both controls, as most of a paper's are."""
    planned = {(entry.schedule, entry.kernel, entry.policy) for entry in index.trials}
    contests = {names[:2] for names in planned}
    lacking = {each for each in contests if any((*each, name) not in planned for name in CONTROLS)}
    # If none has them, scoring says so.
    return lacking if lacking != contests else set()


def scorable(table: pd.DataFrame, index: Index) -> pd.DataFrame:
    lacking = without_controls(index)
    return table[~pd.MultiIndex.from_frame(table[GROUP]).isin(lacking)] if lacking else table
