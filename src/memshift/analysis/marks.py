"""Takes the rows out of a phase table that its own columns mark as not to be scored."""

from collections.abc import Mapping

import pandas as pd

from memshift.errors import BadInput

LOST = ("crashed", "unsupported", "failed")
YES = ("true", "yes", "y", "t", "1", "1.0")
NO = ("false", "no", "n", "f", "0", "0.0")
STATUSES = {"ok": "ok"} | {name: name for name in LOST}
STATUSES |= dict.fromkeys(("success", "passed", "done", "finished", "completed"), "ok")
TRIAL_KEY = ["schedule", "kernel", "policy", "repeat"]


def words(table: pd.DataFrame, column: str) -> pd.Series:
    """Return a column in lower case. It is empty where the table has no value, or lacks the column."""
    written = table.reindex(columns=[column])[column].astype(object)
    return written.where(written.notna(), "").astype(str).str.strip().str.casefold()


def statuses(table: pd.DataFrame) -> pd.Series:
    """Return each row's status, from the columns `status` and `crashed`."""
    status = _read(table, "status", STATUSES | {"": "ok"}, f"ok, {', '.join(LOST)}")
    crashed = _read(table, "crashed", dict.fromkeys(YES, True) | dict.fromkeys((*NO, ""), False))
    return status.mask(crashed.astype(bool), "crashed")


def scored_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table without its unscored rows, and without any row of a lost trial."""
    if table.columns.intersection(["status", "crashed", "scored"]).empty:
        return table
    lost = statuses(table) != "ok"
    if lost.any():
        trial = pd.MultiIndex.from_frame(table[table.columns.intersection(TRIAL_KEY)])
        table = table[~trial.isin(trial[lost.to_numpy()])]
    if (words(table, "scored") == "").all():
        return table
    # Beside filled cells, an empty one might mean either.
    return table[_read(table, "scored", dict.fromkeys(YES, True) | dict.fromkeys(NO, False)).astype(bool)]


def listed_trials(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each trial with its status and reason, or no rows if the table states no status."""
    if all((words(table, column) == "").all() for column in ("status", "crashed")):
        return pd.DataFrame()
    rows = table.reindex(columns=[*TRIAL_KEY, "reason"]).assign(status=statuses(table))
    rows = rows.astype({"schedule": object, "kernel": object, "reason": object})
    for column in ("schedule", "kernel"):
        rows[column] = rows[column].astype(str) if column in table else ""
    lost_first = rows.sort_values("status", key=lambda status: status == "ok", kind="stable")
    return lost_first.drop_duplicates(TRIAL_KEY).astype({"policy": str}).reset_index(drop=True)


def _read(
    table: pd.DataFrame, column: str, meanings: Mapping[str, object], allowed: str = "true or false"
) -> pd.Series:
    written = words(table, column)
    if len(unknown := table[~written.isin(meanings)]):
        raise BadInput(
            f"{table.index.name or 'row'} {unknown.index[0]}: {column} is '{unknown[column].iloc[0]}'. "
            f"Write {allowed}, or rename the column if it does not say which rows to score."
        )
    return written.map(meanings)
