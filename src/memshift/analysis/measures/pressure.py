"""Prashanth's measures, for a pool that shrinks. A pair is two tenants named NAME-low and NAME-high."""

import math
from collections.abc import Callable

import pandas as pd

from memshift.analysis.measures.base import TrialData, define, measure, share
from memshift.spec.units import MIB, PAGE

IDEAL_RATIO = 2
NEARLY_WHOLE = 0.9
NEARLY_EMPTY = 0.25


def _stages(trial: TrialData) -> tuple[list[int], list[int]]:
    """The scored seconds before the pool first shrinks, and those in which it is smaller than the data."""
    first = size = trial.schedule["pool"]["memory"]
    data = sum(tenant["data"] for tenant in trial.schedule["tenants"].values())
    calm: list[int] = []
    squeezed: list[int] = []
    shrunk = False
    for phase in trial.schedule["phases"]:
        size = phase.get("pool") or size
        shrunk |= size < first
        seconds = range(phase["start"] + 1, phase["start"] + phase["duration"] + 1) if phase["scored"] else ()
        calm += seconds if not shrunk else ()
        squeezed += seconds if size < data else ()
    return calm, squeezed


def _usage(trial: TrialData) -> pd.DataFrame:
    return trial.by_tenant("footprint_bytes") / MIB


def _excess(trial: TrialData) -> pd.DataFrame:
    return _usage(trial) - trial.sizes("share")


def _pairs(table: pd.DataFrame, join: Callable[[pd.Series, pd.Series], pd.Series]) -> pd.DataFrame:
    names = [name.removesuffix("-high") for name in table.columns if name.endswith("-high")]
    joined = {name: join(table[f"{name}-high"], table[f"{name}-low"]) for name in names}
    return pd.DataFrame(joined).rename_axis(columns="pair")


def _ratios(table: pd.DataFrame) -> pd.DataFrame:
    return _pairs(table, lambda high, low: high / low.where(low > 0))


@measure("Excess (MiB)")
def excess(trial: TrialData) -> pd.Series:
    return trial.in_phases(_excess(trial).clip(lower=0))


@measure("Usage, high / low")
def usage_ratio(trial: TrialData) -> pd.Series:
    return trial.in_phases(_ratios(_usage(trial)))


@measure("Distance from 1:2")
def ratio_error(trial: TrialData) -> pd.Series:
    return (_ratios(_usage(trial)).reindex(_stages(trial)[1]) - IDEAL_RATIO).abs().mean()


def _median_in_excess(trial: TrialData, of: Callable[[TrialData], pd.DataFrame]) -> pd.Series:
    """Return the median ratio over the seconds in which both tenants of a pair exceed their soft limits."""
    both = _pairs(_excess(trial), lambda high, low: (high > 0) & (low > 0))
    ratios, (calm, squeezed) = _ratios(of(trial)).where(both), _stages(trial)
    medians = {"calm": ratios.reindex(calm).median(), "squeezed": ratios.reindex(squeezed).median()}
    return pd.Series(pd.concat(medians, names=["stage"]))


define("median_usage_ratio", "Usage, high / low", _median_in_excess, _usage)
define("median_excess_ratio", "Excess, high / low", _median_in_excess, _excess)


@measure("Throughput (op/s)")
def squeezed_throughput(trial: TrialData) -> pd.Series:
    return trial.by_tenant("throughput").reindex(_stages(trial)[1]).mean()


@measure("Unevenness")
def unevenness(trial: TrialData) -> float:
    usage = _usage(trial).reindex(_stages(trial)[1]).dropna()
    return float(((usage.max(axis=1) - usage.min(axis=1)) / usage.sum(axis=1)).mean())


@measure("Share of its memory kept")
def gold_kept(trial: TrialData) -> float:
    """The share that the heaviest tenant has kept when the others first fall to a quarter of what they had.

    If they never do, it is what it kept to the end. That says nothing if it has lost next to nothing.
    """
    tenants, usage, calm = trial.schedule["tenants"], _usage(trial).dropna(), _stages(trial)[0]
    gold = usage[max(tenants, key=lambda name: tenants[name]["weight"])]
    silver, before = usage.sum(axis=1) - gold, usage.index.intersection(calm).max()
    emptied = silver.index[(silver.index > before) & (silver <= NEARLY_EMPTY * silver[before])]
    kept = float(gold[emptied[0] if len(emptied) else gold.index[-1]] / gold[before])
    return kept if len(emptied) or kept < NEARLY_WHOLE else math.nan


def _total_so_far(trial: TrialData, name: str) -> pd.Series:
    """A reading that comes late leaves one second with none, and another with two."""
    pages = trial.readings(name).groupby(["t", "tenant"]).sum().unstack("tenant")
    return trial.in_phases(pages.reindex(trial.seconds["t"]).fillna(0).cumsum() * PAGE / MIB)


define("soft_reclaimed", "Soft limit reclaim (MiB)", _total_so_far, "soft_pages")
define("global_reclaimed", "Global reclaim (MiB)", _total_so_far, "global_pages")
define("lost", "Lost so far (MiB)", _total_so_far, "uncharged_pages")


def _soft_share(trial: TrialData, only_in_excess: bool) -> float:
    soft, other = (trial.readings(f"{kind}_pages").groupby("t").sum() for kind in ("soft", "global"))
    # A reading logged just after second t covers the second up to t.
    exceeding = (_excess(trial) > 0).all(axis=1).shift(1).reindex(soft.index).eq(True)
    counted = exceeding | (not only_in_excess)
    return share(soft[counted].sum(), (soft + other)[counted].sum())


define("soft_share", "Soft share of reclaim", _soft_share, False)
define("soft_share_in_excess", "Soft share of reclaim", _soft_share, True)


@measure("Least lost / most lost")
def loss_balance(trial: TrialData) -> float:
    totals = trial.readings("uncharged_pages").groupby("tenant").sum()
    return share(totals.min(), totals.max())


@measure("Freed per request (MiB)")
def request_size(trial: TrialData) -> float:
    pages, count = (trial.readings(name).sum() for name in ("soft_call_pages", "soft_calls"))
    return share(pages * PAGE / MIB, count)
