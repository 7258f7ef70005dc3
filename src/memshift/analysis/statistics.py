"""The statistics that every output shares. Nothing here knows of policies or tenants."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# scipy.stats has the same distributions, but importing it would slow the start of every command.
from scipy import special

Floats = NDArray[np.float64]

CONFIDENCE = 0.95
ONE_TAIL = 0.025
FEWEST_TRIALS = 3
POWER = 0.9


@dataclass(frozen=True)
class Estimate:
    """A value, and how far its interval reaches each way. Without an interval both margins are NaN.

    `(one - other).sign()` is the one test of a difference between two scores.
    """

    value: float
    below: float
    above: float

    @classmethod
    def of(cls, row: Mapping[Any, Any], score: str) -> Self:
        return cls(row[score], row[score] - row[f"{score}_low"], row[f"{score}_high"] - row[score])

    @property
    def ends(self) -> tuple[float, float]:
        return self.value - self.below, self.value + self.above

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Subtract an independent estimate. The margins that face each other add in squares."""
        margins = math.hypot(self.below, other.above), math.hypot(self.above, other.below)
        # Round the difference, so that an error in its last digit cannot decide a case at the threshold.
        return Estimate(round(self.value - other.value, 12), *margins)

    def sign(self, threshold: float = 0) -> int:
        """Return 1 or -1 if the value is further from 0 than both `threshold` and its margin, or else 0."""
        if self.value > threshold and self.value > self.below:
            return 1
        return -1 if -self.value > threshold and -self.value > self.above else 0


def t_quantile(freedom: ArrayLike, error: float = ONE_TAIL) -> Floats:
    """Return the value that Student's t exceeds with a probability of `error`."""
    return np.asarray(-special.stdtrit(np.asarray(freedom, dtype=float), error))


def mean_margin(variance: ArrayLike, trials: ArrayLike) -> Floats:
    """Return the half-width of Student's interval of a mean, or NaN where the trials are too few."""
    count = np.where(np.asarray(trials) >= FEWEST_TRIALS, trials, np.nan)
    return np.asarray(t_quantile(count - 1) * np.sqrt(np.asarray(variance, dtype=float) / count))


def welch_freedom(variances: Sequence[Any], freedoms: Sequence[int], without_noise: float) -> Floats:
    """Return Welch and Satterthwaite's degrees of freedom for a sum of independent variances."""
    spread = np.asarray(sum(part**2 / freedom for part, freedom in zip(variances, freedoms, strict=True)))
    fallback = np.full(spread.shape, float(without_noise))
    return np.asarray(np.divide(sum(variances) ** 2, spread, out=fallback, where=spread > 0))


def jackknife(
    estimate: Callable[..., Any], groups: Sequence[NDArray[Any]], max_blocks: int = 0
) -> Iterator[Floats]:
    """Yield, for each group, how far `estimate(*groups)` moves as each trial or block is left out in turn.

    The moves are scaled so that the sum of their squares is the variance that the group contributes.
    """
    for index, group in enumerate(groups):
        blocks = np.arange(len(group)) % (max_blocks or len(group))
        kept = (group[blocks != block] for block in np.unique(blocks))
        values = np.array([estimate(*groups[:index], rest, *groups[index + 1 :]) for rest in kept])
        moves = values - values[0]  # Equal values must give exactly 0.
        yield (moves - moves.mean(axis=0)) * math.sqrt(1 - 1 / len(moves))


def detectable_difference(standard_error: float, freedom: float, error: float) -> float:
    """Return the difference that a one-sided t-test at this `error` finds with a probability of `POWER`."""
    critical = float(t_quantile(freedom, error))
    # The standard error is estimated too, which widens the statistic's distribution.
    widening = math.sqrt(1 + critical**2 / (2 * freedom))
    return (critical + float(special.ndtri(POWER)) * widening) * standard_error


def lowest_capped_mean(centre: float, values: Floats) -> float:
    """Return the mean of `min(1, x)` for the widest normal distribution at `centre` that the values allow."""
    freedom = len(values) - 1
    deviation = float(values.std(ddof=1) * np.sqrt(freedom / special.chdtri(freedom, CONFIDENCE)))
    if deviation < 1e-12:
        return min(1.0, centre)
    z = (1 - centre) / deviation
    shortfall = deviation * (z * special.ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
    return 1 - max(float(shortfall), 1e-4)  # Noisy trials cannot prove a mean of 1.


def rate_bound(events: int, trials: int) -> float:
    """Return the one-sided Clopper-Pearson bound: the highest rate that `events` in `trials` allows."""
    return 1.0 if events == trials else float(special.betaincinv(events + 1, trials - events, CONFIDENCE))


def wilson(rate: float, trials: int, error: float) -> Estimate:
    """Return Wilson's interval of a rate. The difference of two is Newcombe's interval."""
    weight = float(special.ndtri(error)) ** 2 / trials
    centre = (rate + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Estimate(rate, rate - centre + margin, centre + margin - rate)


def holm(tests: Sequence[Callable[[float], bool]]) -> set[int]:
    """Return the places of the tests that reject after Holm's correction. Each takes its one-sided error."""
    left = set(range(len(tests)))
    while rejected := {at for at in left if tests[at](ONE_TAIL / len(left))}:
        left -= rejected
    return set(range(len(tests))) - left


def kendall_tau(one: ArrayLike, other: ArrayLike) -> float:
    """Return Kendall's tau-b. It is NaN if `one` is a single tie, and otherwise 0 if `other` is."""
    first, second = (np.sign(np.subtract.outer(each, each)) for each in map(np.asarray, (one, other)))
    if not first.any():
        return math.nan
    return float((first * second).sum() / math.sqrt(abs(first).sum() * abs(second).sum() or 1))


def chance_of_at_least(events: int, expected: float) -> float:
    """Return the probability of so many rare events or more, from the Poisson distribution."""
    return float(special.pdtrc(events - 1, expected))


class Ratio:
    """A formula over the means of independent groups, with Fieller's interval for a noisy denominator.

    A group has a row for each trial. `fraction` turns the groups' means into a numerator and a denominator,
    which is 1 for a plain difference. The interval of a formula that is not `signed` stops at zero.
    """

    def __init__(
        self,
        fraction: Callable[[Sequence[Floats]], tuple[float, float]],
        groups: Sequence[Floats],
        signed: bool = True,
    ) -> None:
        def of_means(*kept: Floats) -> tuple[float, float]:
            return fraction([group.mean(axis=0) for group in kept])

        self.top, self.bottom = of_means(*groups)
        self.counts, self.signed = [len(group) for group in groups], signed
        moves = jackknife(of_means, groups) if min(self.counts) >= FEWEST_TRIALS else ()
        self._covariances = [len(each) * each.T @ each for each in moves]  # of one trial of each group

    @property
    def value(self) -> float:
        if self.bottom:
            return self.top / self.bottom
        return math.copysign(math.inf, self.top) if self.top else math.nan

    def interval(self, trials: int = 0, error: float = ONE_TAIL) -> tuple[float, float]:
        """Return the interval, or what it would be if each group had at least `trials` like its own."""
        if not self._covariances or math.isnan(self.value):
            return math.nan, math.nan
        low, high = self._fieller([max(count, trials) for count in self.counts], error)
        return (0.0 if low < 0 and not self.signed else low), high

    def _fieller(self, counts: list[int], error: float) -> tuple[float, float]:
        parts = [covariance / count for covariance, count in zip(self._covariances, counts, strict=True)]
        # The degrees of freedom are those of the difference that decides the interval.
        weights = np.array([self.bottom, -self.top]) if self.bottom else np.array([1.0, 0.0])
        variances = [weights @ part @ weights for part in parts]
        freedom = welch_freedom(variances, [count - 1 for count in counts], min(counts) - 1)
        (of_top, shared), (_, of_bottom) = float(t_quantile(freedom, error)) ** 2 * np.sum(parts, axis=0)
        # The ratios r that the data allow are those with a*r*r - 2*b*r + c <= 0.
        a, b, c = self.bottom**2 - of_bottom, self.top * self.bottom - shared, self.top**2 - of_top
        if not (of_top or of_bottom) or (not a and not b and c > 0):
            return self.value, self.value
        if not a or (a < 0 and b * b <= a * c):
            return -math.inf, math.inf
        root = math.sqrt(max(0.0, b * b - a * c))
        low, high = sorted((float((b - root) / a), float((b + root) / a)))
        if a > 0:
            return low, high
        # The solution is two rays. No measure is negative, so the truth is on the estimate's own ray.
        return (high, math.inf) if self.value >= high else (-math.inf, low)
