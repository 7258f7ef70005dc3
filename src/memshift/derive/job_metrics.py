"""Derives the memory that jobs held and reserved, and from it the five metrics of Nicodemus (2020)."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from memshift.derive import raw as raw_files
from memshift.node.spec import HOLDING
from memshift.records import Row
from memshift.spec.units import PAGE

JOB_COLUMNS = ("admitted_s", "pauses", "suspensions", "usage_page_s", "reserved_page_s", "utilisation")
METRICS = ("tset_s", "ajtt_s", "mem_util", "tmtp_page_s", "ahmu")


@dataclass
class Life:
    # The start and end of each time that the job held memory.
    spans: list[list[float]] = field(default_factory=list)
    readings: list[Row] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)


def readings(log: list[Row]) -> list[Row]:
    return [
        {"t": row["t"], "tenant": job, "usage_bytes": usage, "limit_bytes": limit}
        for row in log
        for job, (usage, limit) in row["jobs"].items()
    ]


def lives(raw: Path) -> dict[str, Life]:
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


def of_job(life: Life | None, most: int) -> Row:
    """Return a job's columns. One without a limit is counted as having reserved its maximum."""
    life = life or Life()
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
            times = {
                "arrives_s": job["start_s"],
                "deadline_s": job["deadline_s"],
                "turnaround_s": job["elapsed_s"],
            }
            return times | {key: of_trial(jobs, memory)[key] for key in ("mem_util", "tmtp_page_s", "ahmu")}
    return {}
