"""Derives each batch job's ending, times, counters and memory, and the five metrics of Nicodemus (2020)."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from memshift.derive import raw as raw_files
from memshift.node.spec import HOLDING, TrialSpec
from memshift.records import Row
from memshift.spec.units import PAGE

COLUMNS = ("tenant", "phase", "start_s", "deadline_s", "outcome", "elapsed_s")
JOB_COLUMNS = ("admitted_s", "pauses", "suspensions", "usage_page_s", "reserved_page_s", "utilisation")
METRICS = ("tset_s", "ajtt_s", "mem_util", "tmtp_page_s", "ahmu")
HOUR = 3600


@dataclass
class Life:
    # The start and end of each time that the job held memory.
    spans: list[list[float]] = field(default_factory=list)
    readings: list[Row] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)


def jobs(spec: TrialSpec, raw: Path) -> list[Row]:
    """Return a row for each job of the schedule, even one that never started."""
    lived = lives(raw)
    runs = {(row["tenant"], row["start"]): row for row in raw_files.rows(raw, "runs")}
    rows = []
    for tenant in spec.tenants:
        for load_run in tenant.program.load_runs if tenant.program.batch else ():
            run = runs.get((tenant.name, load_run.start))
            outcome = _outcome(run)
            start = tenant.job.arrives if tenant.job else load_run.start
            elapsed = round(run["ended"] - start, 3) if run and outcome == "finished" else None
            phase = next(phase.name for phase in spec.phases if start < phase.end)
            figures = (tenant.name, phase, start, load_run.end, outcome, elapsed)
            counters = _counters(raw, run, tenant.program.parser) if run and elapsed else {}
            life = of_job(lived[tenant.name], tenant.job.most) if tenant.job else {}
            rows.append(dict(zip(COLUMNS, figures, strict=True)) | life | {"counters": counters})
    return rows


def speed(rows: list[Row], tenant: str, second: int, until: int | None = None) -> float | None:
    """Return the speed, in jobs an hour, of the job in these seconds. An unfinished job has 0."""
    for row in rows:
        if row["tenant"] == tenant and row["start_s"] < (until or second + 1) and second < row["deadline_s"]:
            return round(HOUR / row["elapsed_s"], 6) if row["elapsed_s"] else 0.0
    return None


def _outcome(run: Row | None) -> str:
    if run is None:
        return "not started"
    return "unfinished" if run["lasted"] else str(run["cut_short_by"] or "finished")


def _counters(raw: Path, run: Row, parser: str) -> dict[str, float]:
    """Sum the tool's counters, since one program can run several MapReduce jobs."""
    totals: Counter[str] = Counter()
    for report in raw_files.reports(raw, run, parser):
        totals.update(report.counters)
    return {name: total for name, total in totals.items() if name not in (*COLUMNS, *JOB_COLUMNS)}


def readings(log: list[Row]) -> list[Row]:
    return [
        {"t": row["t"], "tenant": job, "usage_bytes": usage, "limit_bytes": limit}
        for row in log
        for job, (usage, limit) in row["jobs"].items()
    ]


def lives(raw: Path) -> dict[str, Life]:
    """Return each job's life, which is empty for one that never started."""
    found: dict[str, Life] = defaultdict(Life)
    holding: set[str] = set()
    for event in raw_files.rows(raw, "events"):
        if event["kind"] != "job":
            continue
        job, spans = event["tenant"], found[event["tenant"]].spans
        if job in holding:
            spans[-1][1] = event["t"]
        elif event["detail"] in HOLDING:
            spans.append([event["t"], event["t"]])
        (holding.add if event["detail"] in HOLDING else holding.discard)(job)
    for reading in readings(raw_files.rows(raw, "job-memory")):
        found[reading["tenant"]].readings.append(reading)
    for timing in raw_files.rows(raw, "timings"):
        if timing["tenant"]:
            found[timing["tenant"]].operations.append(timing["operation"])
    return found


def of_job(life: Life, most: int) -> Row:
    """Return a job's columns. One without a limit is counted as having reserved its maximum."""
    row: Row = dict.fromkeys(JOB_COLUMNS)
    row |= {"pauses": life.operations.count("pause"), "suspensions": life.operations.count("suspend")}
    row["admitted_s"] = life.spans[0][0] if life.spans else None
    held = sum(end - start for start, end in life.spans)
    ordered = sorted(life.readings, key=lambda reading: reading["t"])
    if not held or not ordered or any(reading["usage_bytes"] is None for reading in ordered):
        return row
    times, usage = (np.array([reading[key] for reading in ordered], float) for key in ("t", "usage_bytes"))
    limit = np.array([reading["limit_bytes"] or most for reading in ordered], float)

    def integral(values: Any) -> float:
        return sum(_area(times, values, start, end) for start, end in life.spans)

    row |= {"usage_page_s": round(integral(usage) / PAGE), "reserved_page_s": round(integral(limit) / PAGE)}
    return row | {"utilisation": round(integral(usage / limit) / held, 6)}


def _area(times: Any, values: Any, start: float, end: float) -> float:
    """Integrate one span by the trapezoidal rule, holding its first and last readings to its ends."""
    inside = (times >= start) & (times <= end)
    if not inside.any():
        return 0.0
    grid = np.concatenate([[start], times[inside], [end]])
    heights = np.interp(grid, times[inside], values[inside])
    return float((np.diff(grid) * (heights[1:] + heights[:-1]) / 2).sum())


def of_trial(jobs: list[Row], memory: int) -> Row:
    """Return the five metrics, which are unknown unless every job finished. `memory` is the total."""
    jobs = [job for job in jobs if "admitted_s" in job]
    metrics: Row = dict.fromkeys(METRICS)
    if not jobs or any(job["outcome"] != "finished" for job in jobs):
        return metrics
    span = max(job["start_s"] + job["elapsed_s"] for job in jobs) - min(job["start_s"] for job in jobs)
    metrics |= {"tset_s": round(span, 3), "ajtt_s": round(fmean(job["elapsed_s"] for job in jobs), 3)}
    if all(job["utilisation"] is not None for job in jobs):
        metrics["mem_util"] = round(fmean(job["utilisation"] for job in jobs), 6)
        metrics["tmtp_page_s"] = sum(job["reserved_page_s"] for job in jobs)
        metrics["ahmu"] = round(sum(job["usage_page_s"] for job in jobs) * PAGE / span / memory, 6)
    return metrics


def for_scoring(jobs: list[Row], tenant: str, memory: int) -> Row:
    """Return what the objective `makespan` needs in a job's rows of the phase table."""
    for job in jobs:
        if job["tenant"] == tenant and "admitted_s" in job:
            times = {"arrives_s": job["start_s"], "deadline_s": job["deadline_s"]}
            metrics = {key: of_trial(jobs, memory)[key] for key in ("mem_util", "tmtp_page_s", "ahmu")}
            return times | {"turnaround_s": job["elapsed_s"]} | metrics
    return {}
