"""The two known levels of one row, and what a trial says for either."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from memshift.analysis.comparison import Change, Key
from memshift.analysis.statistics import Floats

# A probe of a knob does not depend on the seed.
PROBE_ERROR = 0.01


@dataclass(frozen=True)
class Levels:
    """The good and the bad level. A trial counts only by the side of their midpoint that it falls on.

    A collapse then weighs no more than any other trial, and a build that is a little off its level no less.
    """

    key: Key
    verdict: str
    good: float
    bad: float
    misleading: tuple[float, float]
    """The share of the good commit's trials that look bad, and the reverse."""

    @classmethod
    def of(cls, change: Change, good: Floats, bad: Floats) -> Self:
        means = float(good.mean()), float(bad.mean())
        wrong = _looks_bad(good, *means), ~_looks_bad(bad, *means)
        # Add half a trial on each side, since a few that agree do not show that all would.
        first, second = ((float(each.sum()) + 0.5) / (len(each) + 1) for each in wrong)
        if change.key.metric == "unsupported" and abs(change.change) == 1:
            first = second = PROBE_ERROR
        return cls(change.key, change.verdict, *means, (first, second))

    def evidence(self, values: list[float]) -> float:
        """Return the log likelihood ratio of these trials, positive for the bad level."""
        false_bad, false_good = self.misleading
        bad = int(_looks_bad(np.array(values), self.good, self.bad).sum())
        for_bad, for_good = math.log((1 - false_good) / false_bad), math.log((1 - false_bad) / false_good)
        return bad * for_bad - (len(values) - bad) * for_good


def _looks_bad(values: Floats, good: float, bad: float) -> np.ndarray:
    return np.asarray(abs(values - bad) < abs(values - good))
