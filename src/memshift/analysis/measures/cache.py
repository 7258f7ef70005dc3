"""Measures of a host cache, and of the throughput targets that it is partitioned for."""

import math

import pandas as pd

from memshift.analysis.measures.base import TrialData, define, measure
from memshift.node.host_cache import prices
from memshift.node.policies.doubledecker import UPPER, promotion_gap
from memshift.spec.units import MIB, PAGE

PRICES = dict(zip(("page cache", "memory", "SSD", "disk"), prices.PRICES, strict=True))
HELD, MOVED = ("container", "memory", "ssd"), ("demotions", "promotions")
ACCOUNT = ("puts", "gets", *HELD, "evictions", "flushes", "all", *MOVED)

define("in_cache_memory", "In the cache's memory (MiB)", TrialData.sampled, "cache_memory_bytes", MIB)
define("on_cache_ssd", "On the cache's SSD (MiB)", TrialData.sampled, "cache_ssd_bytes", MIB)
define("memory_hits", "Memory hits/s", TrialData.sampled, "cache_memory_gets")
define("ssd_hits", "SSD hits/s", TrialData.sampled, "cache_ssd_gets")
define("cache_misses", "Cache misses/s", TrialData.sampled, "cache_misses")
define("cache_imbalance", "Imbalance (%)", TrialData.recorded, "cache_imbalance", 0.01)


@measure("Read of a page (µs)", additive=False)
def price(trial: TrialData) -> pd.Series:
    prices = {source: trial.record.get(key, math.nan) for source, key in PRICES.items()}
    return pd.Series(prices).rename_axis("served_by").dropna()


@measure("Goodput (op/s)")
def steady_goodput(trial: TrialData) -> pd.Series:
    """Mean goodput without each phase's first second, of which a new client loses a varying part."""
    seconds = trial.scored["goodput"]
    return seconds[seconds.groupby(["phase", "tenant"]).cumcount() > 0].groupby("tenant", sort=False).mean()


@measure("Goodput / target", additive=False)
def attainment(trial: TrialData) -> pd.Series:
    slos = {name: tenant["slo"] or {} for name, tenant in trial.schedule["tenants"].items()}
    targets = pd.Series({name: slo.get("throughput") for name, slo in slos.items()}, dtype=float)
    reached: pd.Series = steady_goodput(trial) / targets
    return reached.rename_axis("tenant")


@measure("Lowest goodput / target")
def worst_attainment(trial: TrialData) -> float:
    return float(attainment(trial).min())


@measure("Observed (MiB)")
def cache_account(trial: TrialData) -> pd.Series:
    """The rows of Prashanth's Table 5.1, at the trial's end. A missed sample leaves the totals unknown."""

    def total(*names: str) -> float:
        return float(sum(trial.sampled(f"cache_{name}").sum(skipna=False) for name in names)) * PAGE

    held = [_last(trial, name) for name in ("footprint_bytes", "cache_memory_bytes", "cache_ssd_bytes")]
    puts, gets, evictions, flushes = (
        total(f"memory_{name}", f"ssd_{name}") for name in ("puts", "gets", "evictions", "flushes")
    )
    moves = total("demotions"), total("promotions")
    return _account(puts, gets, *held, evictions, flushes, sum(held) + evictions, *moves)


@measure("Predicted (MiB)")
def predicted_account(trial: TrialData) -> pd.Series:
    """The same rows as predicted for one read of all data, with the thesis's limits and thresholds."""
    caches = [phase["cache"] for phase in trial.schedule["phases"] if "cache" in phase]
    if not caches:
        return _account(*[math.nan] * len(ACCOUNT))
    data, limit = (sum(each[key] for each in trial.schedule["tenants"].values()) for key in ("data", "share"))
    need = data + _last(trial, "footprint_bytes") - _last(trial, "file_bytes")
    puts = max(0, need - limit)
    memory = min(puts, UPPER * caches[0]["memory"])
    ssd = min(puts - memory, UPPER * caches[0]["ssd"])
    demotions = puts - memory if caches[0]["memory"] and caches[0]["ssd"] else 0
    size = caches[-1]["memory"]
    promotions = min(ssd, max(0, size - promotion_gap(size) - memory))
    held = (need - puts, memory + promotions, ssd - promotions)
    return _account(puts, 0, *held, puts - memory - ssd, 0, need, demotions, promotions)


def _last(trial: TrialData, name: str) -> float:
    return float(trial.sampled(name).groupby("t").sum(min_count=1).iloc[-1])


def _account(*values: float) -> pd.Series:
    return pd.Series(values, pd.Index(ACCOUNT, name="counter")) / MIB
