"""Measures of any trial: its samples, and their plain summaries."""

from functools import cache
from itertools import pairwise

import pandas as pd

from memshift.analysis.measures.base import TrialData, define, measure
from memshift.spec.catalogue import Kind, entries
from memshift.spec.units import MIB
from memshift.spec.workload import load_workload

CELL = ["phase", "tenant"]

define("offered", "Offered (op/s)", TrialData.sampled, "offered")
define("throughput", "Throughput (op/s)", TrialData.sampled, "throughput")
define("goodput", "Goodput (op/s)", TrialData.sampled, "goodput")
define("reads", "Disk reads/s", TrialData.sampled, "read_ops")
define("read_speed", "Reads (MiB/s)", TrialData.sampled, "read_bytes", MIB)
define("refaults", "Refaults/s", TrialData.sampled, "refaults")
define("pglost", "Pages lost/s", TrialData.sampled, "pglost")
define("pgstolen", "Pages stolen/s", TrialData.sampled, "pgstolen")
define("cpu", "CPU (cores)", TrialData.sampled, "cpu_s")
define("allocated", "Allocated (MiB)", TrialData.sizes, "data")


def _level(trial: TrialData, column: str) -> pd.DataFrame:
    """`of_phase` is used wherever time is not a dimension, so that figures agree with the phase table."""
    seconds = trial.samples[column]
    return pd.DataFrame({"value": seconds, "of_phase": trial.of_phase(column).fillna(seconds)}) / MIB


def _mean_latency(trial: TrialData) -> pd.DataFrame:
    """`operations` weighs the seconds, since a slow one holds fewer requests."""
    seconds = trial.samples["mean_ms"]
    columns = {"value": seconds, "of_phase": trial.of_phase("mean_ms").fillna(seconds)}
    return pd.DataFrame(columns | {"operations": trial.samples["throughput"]})


def _percentile(trial: TrialData, column: str) -> pd.DataFrame:
    """A phase's percentile cannot be made from its seconds'. `percentile` says where it comes from."""
    columns = {"value": trial.samples[column], "of_phase": trial.of_phase(column)}
    return pd.DataFrame(columns | {"percentile": trial.of_phase("percentiles_from")})


define("footprint", "Footprint (MiB)", _level, "footprint_bytes")
define("anonymous", "Anonymous (MiB)", _level, "anon_bytes")
define("page_cache", "Page cache (MiB)", _level, "file_bytes")
define("swap", "Swap (MiB)", _level, "swap_bytes")
define("mean_latency", "Latency, mean (ms)", _mean_latency, additive=False)
for _name in ("p50", "p95", "p99"):
    define(f"{_name}_latency", f"Latency, {_name} (ms)", _percentile, f"{_name}_ms", additive=False)


def _median(trial: TrialData, column: str) -> pd.Series:
    return trial.scored[column].groupby(CELL, sort=False).median()


define("median_throughput", "Median (op/s)", _median, "throughput")
define("median_goodput", "Median (op/s)", _median, "goodput")


@cache
def _keeps_its_client(workload: str) -> bool:
    """Return whether one client serves all phases of a load, which is known only for the catalogue."""
    return workload in entries(Kind.WORKLOADS) and not load_workload(workload).definition.load.queues


@measure("Lowest (op/s)")
def lowest_throughput(trial: TrialData) -> pd.Series:
    """A new client's first second is left out, since it loses part of it under every policy."""
    unchanged = {
        (phase["name"], tenant)
        for before, phase in pairwise(trial.schedule["phases"])
        for tenant, load in phase["load"].items()
        if load == before["load"][tenant] and _keeps_its_client(trial.schedule["tenants"][tenant]["workload"])
    }
    seconds = trial.scored["throughput"]
    going_on = [(phase, tenant) in unchanged for _, phase, _, tenant in seconds.index]
    counted = (seconds.groupby(CELL).cumcount() > 0) | pd.Series(going_on, seconds.index)
    return seconds[counted].groupby(CELL, sort=False).min()


@measure("Work (million op)")
def work(trial: TrialData) -> pd.Series:
    return trial.scored["throughput"].groupby("tenant", sort=False).sum() / 1e6


@measure("Stalled (s)")
def stall(trial: TrialData) -> pd.Series:
    """A missed sample leaves a gap, which takes the mean of the other seconds."""
    seconds = trial.scored["pressure_some_s"].groupby("tenant", sort=False)
    return seconds.mean() * seconds.size()


@measure("Demand (MiB)")
def demand(trial: TrialData) -> pd.Series:
    """The part of its data that the schedule has each tenant use."""
    index, sizes = trial.samples.index, trial.sizes("data")
    loads = ((trial.loads[phase][tenant], sizes[tenant]) for _, phase, _, tenant in index)
    used = [size * load["working_set"] if load["state"] == "active" else 0 for load, size in loads]
    return pd.Series(used, index)


@measure("Footprint / demand")
def tracking(trial: TrialData) -> float:
    held = trial.scored["footprint_bytes"].groupby("tenant").mean().sum(skipna=False) / MIB
    return float(held / demand(trial)[trial.scored.index].groupby("tenant").mean().sum())
