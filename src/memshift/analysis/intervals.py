"""Intervals of each policy's mean scores, which include the noise of the controls."""

from collections.abc import Callable, Mapping

import numpy as np

from memshift.analysis.contest import Rows
from memshift.analysis.statistics import (
    FEWEST_TRIALS,
    Floats,
    jackknife,
    lowest_capped_mean,
    t_quantile,
    welch_freedom,
)
from memshift.spec.controls import CONTROLS

# Leaving out a control's trial scores every trial again, so a large control is left out in blocks to
# keep the cost linear. A prime count keeps the blocks out of step with any rotation over nodes.
MAX_BLOCKS = 61

Scorer = Callable[[Rows, Rows], Floats]
"""Turns the trials of `partition` and of `ample` into a row of values for every trial."""


def estimates(scorer: Scorer, policies: Mapping[str, Rows], *others: Scorer) -> dict[str, Floats]:
    """Return each policy's mean, low end and high end, in one row for isolation and one for consolidation.

    The intervals also cover those of the `others`, which are readings that the trials cannot rule out.
    """

    def uncapped_and_capped(partition: Rows, ample: Rows) -> Floats:
        scores = scorer(partition, ample)
        return np.column_stack([scores, np.minimum(scores[:, 0], 1)])

    uncapped = scorer(*(policies[control] for control in CONTROLS))[:, 0]
    result = {}
    for name, (raw, consolidation, isolation) in means(uncapped_and_capped, policies).items():
        # Trials that all clear isolation's cap of 1 look free of noise, however narrowly they clear it.
        if len(own := uncapped[policies[name]]) >= FEWEST_TRIALS:
            isolation[1] = np.minimum(isolation[1], lowest_capped_mean(raw[1], own))
        result[name] = np.array([isolation.clip(0, 1), consolidation])
    for other in others:
        for name, theirs in estimates(other, policies).items():
            result[name][:, 1] = np.minimum(result[name][:, 1], theirs[:, 1])
            result[name][:, 2] = np.maximum(result[name][:, 2], theirs[:, 2])
    return result


def means(scorer: Scorer, policies: Mapping[str, Rows]) -> dict[str, Floats]:
    """Return each policy's mean, low end and high end, in a row for each of the scorer's columns.

    The interval is a jackknife over three independent samples: the policy's trials and each control's.
    """

    def of_every_policy(*kept: Rows) -> list[Floats]:
        values, trials = scorer(*kept), {**policies, **dict(zip(CONTROLS, kept, strict=True))}
        return [values[rows].mean(axis=0) for rows in trials.values()]

    controls = [policies[control] for control in CONTROLS]
    values, result = scorer(*controls), {}
    enough = min(map(len, controls)) >= FEWEST_TRIALS
    moves = list(jackknife(of_every_policy, controls, MAX_BLOCKS)) if enough else []
    for at, (name, rows) in enumerate(policies.items()):
        mean, margin = values[rows].mean(axis=0), np.array(np.nan)
        if moves and len(rows) >= FEWEST_TRIALS:
            parts = [((each[:, at] ** 2).sum(axis=0), len(each) - 1) for each in moves]
            if name not in CONTROLS:
                # The jackknife of a plain mean is the usual variance of that mean.
                parts.append((values[rows].var(axis=0, ddof=1) / len(rows), len(rows) - 1))
            variances, freedoms = zip(*parts, strict=True)
            # A few trials that happen to agree must not borrow certainty from the controls.
            freedom = np.minimum(welch_freedom(variances, freedoms, len(rows) - 1), len(rows) - 1)
            margin = t_quantile(freedom) * np.sqrt(np.sum(variances, axis=0))
        result[name] = np.column_stack([mean, mean - margin, mean + margin])
    return result
