"""Finds what is cut short or altered in a campaign's folder. It only reads."""

import csv
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.store import checksums
from memshift.store import raw as raw_files
from memshift.store.checksums import CHECKSUMS, RECORD
from memshift.store.folder import LABELS, TABLES, CampaignFolder, Damaged
from memshift.store.tables import Record, write_tables

STATUSES = ("ok", "crashed", "unsupported", "failed")


def trial_fault(folder: CampaignFolder, entry: dict[str, Any]) -> str | None:
    """`entry` is the index's for a stored trial. Without checksums, its files must at least fit together."""
    trial = folder.trial(entry["trial"])
    try:
        record = folder.record(entry["trial"]) or {}
    except Damaged as error:
        return error.fault
    if any(record.get(key) != entry[key] for key in entry.keys() & {"trial", *LABELS}):
        return f"{RECORD} is another trial's"
    if checksums.is_sealed(trial) or record.get("checksums") == CHECKSUMS:
        return checksums.fault(trial)
    if record.get("status") not in STATUSES or (record["status"] == "ok" and "phases" not in record):
        return f"{RECORD} was altered"
    return _unreadable(trial) if record["status"] == "ok" else None


def _unreadable(trial: Path) -> str | None:
    try:
        pd.read_parquet(trial / "samples.parquet")
    except (OSError, ValueError):
        return "samples.parquet is missing, cut short or altered"
    raw = trial / "raw"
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
        for name in (name for name in outputs if not (raw / name).is_file()):
            return f"raw/{name} is missing"
    return None


def table_faults(folder: CampaignFolder, records: list[Record]) -> dict[str, str]:
    """The derived tables that do not say what the trials do. A column that one release lacks is no fault."""
    faults = {}
    with tempfile.TemporaryDirectory() as scratch:
        write_tables(CampaignFolder(Path(scratch)), records)
        for name in (name for name in TABLES if (folder.path / name).exists()):
            stored, right = _rows(folder.path / name), _rows(Path(scratch, name))
            columns = [column for column in stored[0] if column in right[0]] if stored and right else []
            found, wanted = (
                Counter(tuple(map(row.get, columns)) for row in rows) for rows in (stored, right)
            )
            if found - wanted or (stored and "trial" not in columns):
                faults[name] = "it does not agree with the trials"
            elif wanted - found:
                faults[name] = "it lacks rows of finished trials"
    return faults


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            return list(csv.DictReader(file))
        except csv.Error:
            return [{}]
