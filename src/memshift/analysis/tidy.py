"""Tidy tables of measures: a row for each value, with its trial and what it is a value of."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from memshift.analysis.statistics import mean_margin
from memshift.spec.document import unknown

Selection = Mapping[str, Sequence[str]]

# A measure of each second may bring more columns, which `measures.general` describes.
INTERVAL = ["score_low", "score_high"]
BOOKKEEPING = ("trial", "scored", "value", "of_phase", "operations", "percentile", "label", *INTERVAL)


def select(table: pd.DataFrame, where: Selection) -> pd.DataFrame:
    for name, wanted in where.items():
        table = table[table[name].astype(str).isin(wanted)]
    return table


def per_trial(table: pd.DataFrame, where: Selection, keep: Sequence[str], additive: bool) -> pd.DataFrame:
    """Return a value for each trial and each combination of `keep`.

    Tenants are summed where that makes sense, and all else is averaged: a mean latency by its operations.
    Of several percentiles the highest is taken, since their mean is not one. Warm-up counts only in a
    timeline, or where its phase is asked for.
    """
    dimensions = [column for column in table.columns if column not in BOOKKEEPING]
    if strays := [name for name in (*where, *keep) if name not in dimensions]:
        raise ValueError(unknown("dimension", strays[0], dimensions))
    table = _chosen(table, where, keep).drop(columns="of_phase", errors="ignore")
    by = ["trial", *keep]
    if "percentile" in table:
        return table.groupby(by, sort=False, dropna=False)["value"].max().reset_index()
    if "operations" in table:
        weights = table["operations"].where(table["value"].notna(), 0)
        weighted = table.assign(value=table["value"] * weights, operations=weights)
        sums = weighted.groupby(by, sort=False, dropna=False)[["value", "operations"]].sum()
        return (sums["value"] / sums["operations"]).rename("value").reset_index()
    if additive and "tenant" in table and "tenant" not in keep:
        others = [column for column in table if column not in ("tenant", "value")]
        groups = table.groupby(others, sort=False, dropna=False)["value"]
        table = groups.sum().where(groups.count() == groups.size()).reset_index()
    return table.groupby(by, sort=False, dropna=False)["value"].mean().reset_index()


def percent_of(values: pd.DataFrame, base: Mapping[str, str], dimensions: Sequence[str]) -> pd.DataFrame:
    """Divide each value by the mean of the `base` levels, where the other dimensions are the same."""
    is_base = values.index.isin(select(values, {name: [level] for name, level in base.items()}).index)
    others = [values[name] for name in dimensions if name not in base]
    means = values["value"].where(is_base).groupby(others, dropna=False).transform("mean")
    scaled = values.filter(["value", *INTERVAL]).div(means.where(means > 0), axis="index") * 100
    return values.assign(**{str(name): column for name, column in scaled.items()})


def percentile_name(table: pd.DataFrame, where: Selection, keep: Sequence[str]) -> str:
    """Describe what `per_trial` gives for a percentile, with a place for its name, as in "highest {}"."""
    chosen = _chosen(table, where, keep).dropna(subset="value")
    by_second = _by_second(where, keep)
    name = "{} of a second" if by_second else "{}"
    if not by_second and (chosen["percentile"] == "seconds").any():
        name = "mean of each second's {}"
    merged = [each for each in ("phase", "tenant", "t" if by_second else "phase") if each not in keep]
    points = chosen.drop_duplicates(["trial", *keep, *merged])
    return f"highest {name}" if points.duplicated(["trial", *keep]).any() else name


def _by_second(where: Selection, keep: Sequence[str]) -> bool:
    return "t" in keep or "t" in where


def _chosen(table: pd.DataFrame, where: Selection, keep: Sequence[str]) -> pd.DataFrame:
    table = select(table, where)
    if "scored" in table and "t" not in keep and "phase" not in where:
        table = table[table["scored"].astype(bool)]
    if "of_phase" in table and not _by_second(where, keep):
        table = table.assign(value=table["of_phase"])
    return table


def summarise(values: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return means over trials, with Student's intervals. `missing` counts the trials without a value."""
    groups = values.groupby(list(by), sort=False, dropna=False)["value"]
    count, mean = groups.count(), groups.mean()
    margin = mean_margin(groups.var(), count)
    # No measure is negative, though a published number may be.
    low = (mean - margin).clip(lower=np.where(groups.min() < 0, -np.inf, 0))
    ends = {"mean": mean, "low": low, "high": mean + margin}
    if INTERVAL[0] in values:  # A score brings its own interval.
        own = values.groupby(list(by), sort=False, dropna=False)[INTERVAL].first()
        ends |= {end: own[f"score_{end}"].fillna(ends[end]) for end in ("low", "high")}
    return pd.DataFrame({**ends, "trials": count, "missing": groups.size() - count}).reset_index()
