"""Levels, such as a footprint, are read once a sampling period. This fills in the seconds between."""

from collections.abc import Sequence

import pandas as pd

LEVELS = [
    *("footprint_bytes", "anon_bytes", "file_bytes", "swap_bytes"),
    *(f"cache_{level}_{size}" for level in ("memory", "ssd") for size in ("bytes", "share_bytes")),
]


def bridged(samples: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Draw a straight line between the readings of each series, which the columns `by` tell apart.

    The rows are in the order of time. Before the first reading and after the last, a level stays unknown.
    """
    levels = samples[samples.columns.intersection(LEVELS)].astype(float)
    gappy = levels.loc[:, levels.isna().any() & levels.notna().any()]
    if gappy.empty:
        return samples
    series = gappy.groupby([samples[name] for name in by])
    filled = series.transform(lambda level: level.interpolate(limit_area="inside"))
    return samples.assign(**{name: filled[name] for name in filled.columns})
