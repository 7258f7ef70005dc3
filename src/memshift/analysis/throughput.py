"""Each trial's service and consolidation. docs/scores.md gives the definitions."""

import numpy as np

from memshift.analysis.contest import Rows
from memshift.analysis.statistics import Floats

MIN_CONTENTION = 0.02


def relative(goodput: Floats, reference: Floats, cap: float = 1) -> Floats:
    """`min(cap, goodput / reference)`, and `cap` where the reference is 0."""
    shares = np.divide(goodput, reference, out=np.full_like(goodput, cap), where=reference > 0)
    return np.minimum(shares, cap)


def service(goodput: Floats, ample: Rows) -> Floats:
    """How much of `ample`'s goodput each trial got, as a mean over the cells."""
    best = goodput[ample].mean(axis=0)
    if not best.any():
        return np.full(len(goodput), np.nan)
    served: Floats = relative(goodput, best)[:, best > 0].mean(axis=1)
    return served


def contention(served: Floats, partition: Rows, ample: Rows) -> float:
    """The service that more memory buys."""
    return float(served[ample].mean() - served[partition].mean())


def consolidation(goodput: Floats, partition: Rows, ample: Rows) -> Floats:
    """For each trial, against these trials of the controls."""
    served = service(goodput, ample)
    gap = contention(served, partition, ample)
    gained: Floats = (served - served[partition].mean()) / (gap if gap > 0 else np.nan)
    return gained


def why_no_consolidation(goodput: Floats, partition: Rows, ample: Rows) -> str:
    """Empty where the controls are far enough apart to measure between them."""
    gap = contention(service(goodput, ample), partition, ample)
    if np.isnan(gap):
        return "ample achieved nothing in any cell"
    if round(gap, 12) < MIN_CONTENTION:
        return (
            f"the schedule has no contention: ample's service exceeds partition's by {gap:.4f}, "
            f"and the score needs {MIN_CONTENTION}"
        )
    return ""
