"""How far to trust a mean over trials, whatever the objective that scored them."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import special

from memshift.analysis.contest import Rows
from memshift.analysis.statistics import (
    FEWEST_TRIALS,
    Floats,
    jackknife_covariance,
    t_quantile,
    welch_freedom,
    widest_deviation,
)
from memshift.spec.controls import CONTROLS

# Leaving out a control's trial scores every trial again, so a large control is left out in blocks to
# keep the cost linear. A prime count keeps the blocks out of step with any rotation over nodes.
MAX_BLOCKS = 61

Scorer = Callable[[Rows, Rows], Floats]
"""From the trials of `partition` and of `ample` to a row for every trial: isolation before its cap
at 1, and consolidation."""


def estimates(scorer: Scorer, policies: Mapping[str, Rows], *others: Scorer) -> dict[str, Floats]:
    """For each policy, rows for isolation and consolidation that hold the mean, low end and high end.

    The intervals also cover those of the `others`, which are readings that the trials cannot rule out.
    """
    result = _estimates(scorer, policies)
    for other in others:
        for name, theirs in _estimates(other, policies).items():
            result[name][:, 1] = np.minimum(result[name][:, 1], theirs[:, 1])
            result[name][:, 2] = np.maximum(result[name][:, 2], theirs[:, 2])
    return result


def _estimates(scorer: Scorer, policies: Mapping[str, Rows]) -> dict[str, Floats]:
    def capped_and_raw(partition: Rows, ample: Rows) -> Floats:
        raw = scorer(partition, ample)
        return np.column_stack([np.minimum(raw[:, 0], 1), raw[:, 1], raw[:, 0]])

    scores = capped_and_raw(*(policies[control] for control in CONTROLS))
    result = {}
    for name, margin in _margins(capped_and_raw, policies).items():
        own = scores[policies[name]]
        mean = own.mean(axis=0)
        isolation, consolidation, raw = np.column_stack([mean, mean - margin, mean + margin])
        # Trials that all clear the cap look free of noise, however narrowly they clear it.
        if len(own) >= FEWEST_TRIALS:
            isolation[1] = np.minimum(isolation[1], _capped_mean(raw[1], widest_deviation(own[:, 2])))
        result[name] = np.array([isolation.clip(0, 1), consolidation])
    return result


def means(measure: Scorer, policies: Mapping[str, Rows]) -> dict[str, Floats]:
    """For each policy, a row for each of the measure's columns, with its mean, low end and high end.

    The columns are quantities that cannot be negative, so no interval goes below zero.
    """
    values = measure(*(policies[control] for control in CONTROLS))
    result = {}
    for name, margin in _margins(measure, policies).items():
        mean = values[policies[name]].mean(axis=0)
        result[name] = np.column_stack([mean, mean - margin, mean + margin]).clip(min=0)
    return result


def _capped_mean(centre: float, deviation: float) -> float:
    """The mean of `min(1, x)` for a normal `x`, kept short of the 1 that noisy trials cannot prove."""
    if deviation < 1e-12:
        return min(1.0, centre)
    z = (1 - centre) / deviation
    shortfall = deviation * (z * special.ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
    return 1 - max(float(shortfall), 1e-4)


def _margins(scorer: Scorer, policies: Mapping[str, Rows]) -> dict[str, Floats]:
    """For each policy, the half-widths of its mean scores' intervals; NaN where there is none.

    A jackknife over three independent samples: the policy's trials and those of each control.
    """
    scores = scorer(*(policies[control] for control in CONTROLS))
    result = {name: np.full(scores.shape[1], np.nan) for name in policies}
    if any(len(policies[control]) < FEWEST_TRIALS for control in CONTROLS):
        return result
    policies = {name: rows for name, rows in policies.items() if len(rows) >= FEWEST_TRIALS}
    replicates = [_leave_out(control, scorer, policies) for control in CONTROLS]
    for name, rows in policies.items():
        parts = [(jackknife_covariance(each[name]).diagonal(), len(each[name]) - 1) for each in replicates]
        if name not in CONTROLS:
            # The jackknife of a plain mean is the usual variance of that mean.
            parts.append((scores[rows].var(axis=0, ddof=1) / len(rows), len(rows) - 1))
        result[name] = _t_margin(parts, most_freedom=len(rows) - 1)
    return result


def _leave_out(control: str, scorer: Scorer, policies: Mapping[str, Rows]) -> dict[str, Floats]:
    """Each policy's mean scores, once for each block of the control's trials that is left out."""
    rows = policies[control]
    blocks = np.arange(len(rows)) % MAX_BLOCKS
    means: dict[str, list[Floats]] = {name: [] for name in policies}
    for block in np.unique(blocks):
        kept = {**policies, control: rows[blocks != block]}
        scores = scorer(*(kept[name] for name in CONTROLS))
        for name in policies:
            means[name].append(scores[kept[name]].mean(axis=0))
    return {name: np.array(values) for name, values in means.items()}


def _t_margin(parts: list[tuple[Floats, int]], most_freedom: int) -> Floats:
    variances, freedoms = zip(*parts, strict=True)
    # A few trials that happen to agree must not borrow certainty from the controls.
    freedom = np.minimum(welch_freedom(variances, freedoms, most_freedom), most_freedom)
    return np.asarray(t_quantile(freedom) * np.sqrt(np.sum(variances, axis=0)))
