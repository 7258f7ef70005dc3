"""How each cell fared against a control, in goodput and in latency. docs/scores.md gives the definitions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memshift.analysis.contest import Rows
from memshift.analysis.statistics import Floats, t_quantile

Mask = NDArray[np.bool_]

SLACK_MS = 0.1
# A control that serves this share of ample's goodput keeps up, so its latency is not that of a growing queue.
KEEPS_UP = 0.95
STARVED = 0.05
MAX_BACKLOG_S = 0.05
# Beyond this multiple of what the control gives it, a cell is simply far from being hurt.
MAX_HEADROOM = 2
EVERY = slice(None)


@dataclass(frozen=True)
class Cells:
    """The matrices have a row for each trial and a column for each cell."""

    goodput: Floats
    latency: Floats
    slack: Floats
    paced: Mask
    """The cells whose latency may count: those with an offered rate and no latency limit."""
    killed: Mask
    control: Rows
    ample: Rows
    leniency: int = 0
    """With 1, a control that may be keeping up counts as keeping up. With -1, it must surely be."""

    @cached_property
    def best(self) -> Floats:
        return np.asarray(self.goodput[self.ample].mean(axis=0))

    @cached_property
    def shares(self) -> Floats:
        """Each trial's goodput as a share of ample's."""
        return relative(self.goodput, self.best)

    @cached_property
    def kept_up(self) -> Mask:
        control, needed = self.goodput[self.control], KEEPS_UP * self.goodput[self.ample]
        lead = control.mean(axis=0) - needed.mean(axis=0)
        if self.leniency and (freedom := min(len(control), len(needed)) - 1) and not self._against_ample:
            error = np.sqrt(sum(side.var(axis=0, ddof=1) / len(side) for side in (control, needed)))
            lead += self.leniency * t_quantile(freedom) * error
        return np.asarray(lead.round(9) >= 0)

    @cached_property
    def timed(self) -> Mask:
        """The cells whose latency counts, where it is known."""
        return self.paced & self.kept_up

    @cached_property
    def unjudged(self) -> Mask:
        """The cells that a trial of the control kills or starves, so that no policy can fare much worse."""
        if self._against_ample:
            return np.zeros_like(self.paced)
        lost = self.killed[self.control] | (self.goodput[self.control] < STARVED * self.best)
        return np.asarray(lost.any(axis=0) & (self.best > 0))

    @cached_property
    def _against_ample(self) -> bool:
        return np.array_equal(self.control, self.ample)

    def measured(self, trials: Rows) -> Floats:
        """Return goodput and latency, each with a row for each of these trials."""
        return np.stack([self.goodput[trials], self.latency[trials]])

    def ratios(self, control: Floats, of: Rows | slice = EVERY) -> Floats:
        """Return the goodput ratios and the latency ratios against `control`, which comes from `measured`.

        They are not yet capped at 1. A latency ratio is NaN where it does not count.
        """
        goodput, latency, slack = self.goodput[of], self.latency[of], self.slack[of]
        usual_goodput, usual_latency = _mean_of_known(control)
        share = self.shares[of]
        starved = self.unjudged & (share < STARVED)
        served = np.where(starved, share, relative(goodput, usual_goodput, MAX_HEADROOM))
        allowed, taken = usual_latency + slack, latency + slack
        prompt = relative(allowed, taken, MAX_HEADROOM)
        return np.stack([served, np.where(self.timed & ~np.isnan(allowed + taken), prompt, np.nan)])

    def other_readings(self) -> list[Self]:
        """Return both readings where noise decides whether a cell's latency counts."""
        readings = (replace(self, leniency=leniency) for leniency in (-1, 1))
        known = ~np.isnan(self.latency).all(axis=0)
        return [other for other in readings if (other.timed != self.timed)[known].any()]


def least(ratios: Floats) -> Floats:
    """Return each trial's isolation before its cap at 1, from the result of `Cells.ratios`."""
    return np.asarray(np.fmin.reduce(ratios, axis=(0, 2)))


def relative(goodput: Floats, reference: Floats, cap: float = 1) -> Floats:
    """Return `min(cap, goodput / reference)`, or `cap` where the reference is 0."""
    return np.minimum(np.divide(goodput, reference, out=np.full_like(goodput, cap), where=reference > 0), cap)


def service(goodput: Floats, ample: Rows) -> Floats:
    """Return the share of `ample`'s goodput that each trial got, as a mean over the cells."""
    best = goodput[ample].mean(axis=0)
    if not best.any():
        return np.full(len(goodput), np.nan)
    return np.asarray(relative(goodput, best)[:, best > 0].mean(axis=1))


def _mean_of_known(values: Floats) -> Floats:
    counts = (~np.isnan(values)).sum(axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(counts > 0, counts, np.nan))
