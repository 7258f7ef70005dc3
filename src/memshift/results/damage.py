"""Finds what is cut short or altered in a campaign's folder. It only reads."""

import csv
import io
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd

from memshift.derive import raw as raw_files
from memshift.errors import BadInput
from memshift.files import read_json
from memshift.records import Entry
from memshift.results import checksums
from memshift.results.checksums import CHECKSUMS, RECORD
from memshift.results.folder import CampaignFolder, Damaged, read_record


def trial_fault(folder: CampaignFolder, trial_id: str, entry: Entry | None = None) -> str | None:
    """Say what is wrong with a stored trial. Without checksums, its files must at least fit together."""
    trial = folder.trial(trial_id)
    try:
        record = read_record(trial)
    except Damaged as error:
        return error.fault
    if record.trial != trial_id or (entry and record.labels != entry.labels):
        return f"{RECORD} is another trial's"
    if checksums.has_checksums(trial) or record.checksums == CHECKSUMS:
        return checksums.fault(trial)
    if record.status == "ok" and "phases" not in record.model_fields_set:
        return f"{RECORD} was altered"
    return _unreadable(trial) if record.status == "ok" else None


def _unreadable(trial: Path) -> str | None:
    try:
        pd.read_parquet(trial / "samples.parquet")
    except (OSError, ValueError):
        return "samples.parquet is missing, cut short or altered"
    raw = trial / "raw"
    if {file.name for file in raw.glob("*")} <= {"events.jsonl"} and _is_pruned(trial):
        return None
    if not raw_files.node_report(raw):
        return "raw/node.json is missing, cut short or altered"
    for log in sorted({raw / "counters.jsonl", *raw.glob("*.jsonl")}):
        try:
            rows = raw_files.rows(raw, log.stem)
            whole = len(rows) == len(log.read_bytes().splitlines())
            outputs = [row["file"] for row in rows] if log.stem == "runs" else []
        except (OSError, ValueError, KeyError, TypeError):
            whole = False
        if not whole:
            return f"raw/{log.name} is missing, cut short or altered"
        if missing := [name for name in outputs if not (raw / name).is_file()]:
            return f"raw/{missing[0]} is missing"
    return None


def _is_pruned(trial: Path) -> bool:
    """Say whether it lies in HISTORY/nights/NUMBER/campaigns/NAME/trials, and that night was pruned."""
    with suppress(BadInput, IndexError, KeyError, TypeError, ValueError):
        night = trial.resolve().parents[3]
        return bool(read_json(night.parents[1] / "history.json")["nights"][int(night.name) - 1]["pruned"])
    return False


def table_fault(file: Path, right_text: str) -> str | None:
    """Say how a CSV file disagrees with the trials. A column that one release lacks is no fault."""
    stored, right = _rows(read_table(file)), _rows(right_text)
    if stored and "status" not in stored[0]:  # such a phase table has no rows for lost trials
        right = [row for row in right if row.get("status", "ok") == "ok"]
    columns = [column for column in stored[0] if column in right[0]] if stored and right else []
    found, wanted = (Counter(tuple(map(row.get, columns)) for row in rows) for rows in (stored, right))
    if found - wanted or (stored and "trial" not in columns):
        return "it does not agree with the trials"
    return "it lacks rows of finished trials" if wanted - found else None


def read_table(file: Path) -> str:
    return file.read_bytes().decode("utf-8-sig", errors="replace")


def _rows(text: str) -> list[dict[str, str]]:
    try:
        return list(csv.DictReader(io.StringIO(text, newline="")))
    except csv.Error:
        return [{}]
