"""A campaign's trials as tables."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.derive import cache, job_metrics, jobs
from memshift.derive import raw as raw_files
from memshift.derive.measure import METRICS, SUMMARY
from memshift.files import csv_text
from memshift.results.derived import TABLE
from memshift.results.folder import CampaignFolder

NAMES = ("schedule", "kernel", "policy", "repeat")
TRIAL_TEXT = ("status", "reason", "clock", "node", "accelerator", "kernel_release", "lru")
SET_UP = ("huge_pages", "disk")
TRIAL_FIGURES = ("cpus", "machine_memory_bytes", *SUMMARY, "actions", "wall_s")
SAMPLE_COLUMNS = ("trial", *NAMES, "t", "phase", "scored", "tenant", "offered", "goodput", *METRICS)

Record = dict[str, Any]


def stored_records(folder: CampaignFolder, campaign: dict[str, Any]) -> list[Record]:
    return [record for planned in campaign["trials"] if (record := folder.record(planned["trial"]))]


def trials_table(records: list[Record]) -> pd.DataFrame:
    table = pd.DataFrame(records, columns=["trial", *NAMES, "seed", *TRIAL_TEXT, *TRIAL_FIGURES, *SET_UP])
    processors = [record.get("hardware", {}).get("cpu_model", record.get("host_cpu")) for record in records]
    table["cpu_model"] = pd.Series(processors, dtype=object)
    for key in ("cautions", "policy_cautions"):
        table[key] = pd.Series(["\n".join(record.get(key, ())) or None for record in records], dtype=object)
    for key in (key for key in cache.SUMMARY if any(key in record for record in records)):
        table[key] = pd.Series([record.get(key) for record in records], dtype=float)
    if any("cache_faults" in record for record in records):
        faults = ["\n".join(record.get("cache_faults", ())) or None for record in records]
        table["cache_faults"] = pd.Series(faults, dtype=object)
    return table.astype(dict.fromkeys(TRIAL_FIGURES, float))


def phases_table(records: list[Record], schedules: Record | None = None) -> pd.DataFrame:
    """`schedules` are campaign.json's. They supply the latency limits that a stored row may lack."""
    labels = (*NAMES, "seed", "node", "trial")
    rows = [
        {key: record[key] for key in labels}
        | _latency_limit((schedules or {}).get(record["schedule"], {}), row["tenant"])
        | row
        for record in records
        for row in record.get("phases", [])
    ]
    columns = [*NAMES, "phase", "tenant", "offered", "achieved", "seed", "node", "trial", *METRICS]
    columns = list(
        dict.fromkeys([*columns, *(key for row in rows for key in row)])
    )  # and the objective's own
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(("offered", "achieved", *METRICS), float))


def phases_with_lost_trials(records: list[Record]) -> pd.DataFrame:
    """With a row for each trial that has no phases, so that no reader ranks a policy on its survivors."""
    listed = []
    for record in records:
        ending = {key: record.get(key) for key in ("status", "reason")}
        rows = record.get("phases") or [{"tenant": None}]
        listed.append(record | {"phases": [row | ending for row in rows]})
    return phases_table(listed)


def _latency_limit(schedule: Record, tenant: str) -> Record:
    if schedule.get("objective") != "slo":
        return {}
    limit = (schedule["tenants"][tenant]["slo"] or {}).get("latency")
    return {"latency_limit_ms": limit * 1000} if limit else {}


def jobs_table(records: list[Record]) -> pd.DataFrame:
    """Each counter of a job's tool is a column."""
    labels = (*NAMES, "seed", "trial")
    ran = [(record, job) for record in records for job in record.get("jobs", [])]
    lives = [name for name in job_metrics.JOB_COLUMNS if any(name in job for _, job in ran)]
    columns = dict.fromkeys(
        [*labels, *jobs.COLUMNS, *lives, *(name for _, job in ran for name in job["counters"])]
    )
    rows = [job["counters"] | {key: record[key] for key in labels} | job for record, job in ran]
    return pd.DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(["elapsed_s", *lives], float))


def samples_table(folder: CampaignFolder, records: list[Record]) -> pd.DataFrame:
    tables = [
        pd.read_parquet(folder.checked(record["trial"], "samples.parquet")).assign(
            **{key: record[key] for key in ("trial", *NAMES)}
        )
        for record in records
        if record["status"] == "ok"
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    occasional = [column for column in ("machine", *cache.COLUMNS) if column in table]
    return table.reindex(columns=[*SAMPLE_COLUMNS, *occasional])


def events_table(folder: CampaignFolder, records: list[Record]) -> pd.DataFrame:
    rows = [
        {"trial": record["trial"]} | event
        for record in records
        for event in raw_files.rows(folder.checked(record["trial"], "raw/events.jsonl").parent, "events")
    ]
    return pd.DataFrame(rows, columns=["trial", "t", "kind", "tenant", "detail", "count", "inputs"])


def timings_table(folder: CampaignFolder, records: list[Record]) -> pd.DataFrame:
    figures = ("t", "seconds", "usage_bytes", "containers")
    table = _raw_table(folder, records, "timings", lambda raw: raw_files.rows(raw, "timings"))
    columns = ["trial", *NAMES, "operation", "tenant", *figures]
    return table.reindex(columns=columns).astype(dict.fromkeys(figures, float))


def job_memory_table(folder: CampaignFolder, records: list[Record]) -> pd.DataFrame:
    figures = ("t", "usage_bytes", "limit_bytes")
    table = _raw_table(folder, records, "job-memory", job_metrics.readings)
    return table.reindex(columns=["trial", *NAMES, "tenant", *figures]).astype(dict.fromkeys(figures, float))


def _raw_table(
    folder: CampaignFolder, records: list[Record], stream: str, read: Callable[[Path], list[Record]]
) -> pd.DataFrame:
    return pd.DataFrame(
        {key: record[key] for key in ("trial", *NAMES)} | row
        for record in records
        for row in read(folder.checked(record["trial"], f"raw/{stream}.jsonl").parent)
    )


def table_texts(records: list[Record]) -> dict[str, str]:
    tables = {"trials.csv": trials_table, "phases.csv": phases_with_lost_trials, "jobs.csv": jobs_table}
    return {name: csv_text(table(records)) for name, table in tables.items()}


def write_tables(folder: CampaignFolder, records: list[Record]) -> None:
    TABLE.write({folder.path / name: text for name, text in table_texts(records).items()})
