"""Measures of batch jobs, and of what it costs to manage them (Nicodemus)."""

import math
from typing import Any

import pandas as pd

from memshift.analysis.measures.base import TrialData, define, measure, share
from memshift.node.policies import mechanism
from memshift.spec.units import MIB

# Readings fall at other moments in each trial, so they are put on a grid.
GRID_SECONDS = 0.5

define("makespan", "Makespan (s)", TrialData.recorded, "tset_s")
define("turnaround", "Turnaround (s)", TrialData.recorded, "ajtt_s")
define("limit_use", "Use of limits (%)", TrialData.recorded, "mem_util", 0.01)
define("reserved", "Reserved (million page-s)", TrialData.recorded, "tmtp_page_s", 1e6)
define("host_use", "Use of the host (%)", TrialData.recorded, "ahmu", 0.01)


@measure("Preemptions")
def preemptions(trial: TrialData) -> float:
    return float(trial.table("jobs")[["pauses", "suspensions"]].to_numpy(float).sum())


def _timings(trial: TrialData, operation: str) -> pd.DataFrame:
    timings = trial.table("timings")
    return timings[timings["operation"] == operation]


def _span(trial: TrialData, operation: str) -> float:
    """Return the time from the first container's start to the last one's end."""
    timings = _timings(trial, operation)
    return float(timings["t"].max() - (timings["t"] - timings["seconds"]).min())


def _mean_time(trial: TrialData, operation: str) -> float:
    return float(_timings(trial, operation)["seconds"].mean())


for _name in ("pause", "unpause", "suspend", "resume"):
    define(f"{_name}_time", f"{_name.capitalize()} (s)", _span, _name)
for _name in ("sweep", "cycle"):
    define(f"{_name}_time", f"{_name.capitalize()} (s)", _mean_time, _name)


def _share_of_period(trial: TrialData, operation: str, period: str) -> float:
    for part in trial.policy["mechanisms"]:
        if part["name"] == "vemoc":
            vemoc: Any = mechanism("vemoc")(**part["params"])
            return float(_mean_time(trial, operation) * vemoc.speedup / getattr(vemoc, period))
    return math.nan


define("cycle_share", "Cycle / its interval", _share_of_period, "cycle", "period")
define("sweep_share", "Sweep / its period", _share_of_period, "sweep", "sample_period")


def _over_time(trial: TrialData, column: str) -> pd.Series:
    readings = trial.table("job_memory")
    gridded = readings.assign(t=(readings["t"] / GRID_SECONDS).round() * GRID_SECONDS)
    return gridded.groupby(["t", "tenant"])[column].mean() / MIB


define("job_usage", "Usage (MiB)", _over_time, "usage_bytes")
define("job_limit", "Limit (MiB)", _over_time, "limit_bytes")


@measure("Usage at first swap (MiB)")
def usage_at_swap(trial: TrialData) -> float:
    """Anonymous and file pages, at the first sample in which every container has swapped."""
    swapping = (trial.by_tenant("swap_bytes") > 0).all(axis=1)
    usage = (trial.by_tenant("anon_bytes") + trial.by_tenant("file_bytes")).sum(axis=1, skipna=False)
    return float(usage[swapping].iloc[0] / MIB) if swapping.any() else math.nan


@measure("Usable share of limits (%)")
def usable_share(trial: TrialData) -> float:
    return 100 * share(usage_at_swap(trial), trial.sizes("share").sum())
