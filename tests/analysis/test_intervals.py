"""Intervals must hold the true score as often as docs/scores.md says."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from memshift.analysis import intervals
from memshift.analysis.isolation import Cells, least
from memshift.analysis.objectives import throughput
from memshift.analysis.statistics import rate_bound

CAMPAIGNS = 500
PARTITION = np.linspace(0.5, 0.9, 11)
HALFWAY = (PARTITION + 1) / 2
LEVELS = {
    "a copy of partition": PARTITION,
    "just above partition": PARTITION * 1.04,
    "halfway to ample": HALFWAY,
    "one tenant hurt": np.r_[PARTITION[0] * 0.7, HALFWAY[1:]],
    "a copy of ample": np.ones(11),
}


def draw(rng, trials, level, noise, collapse_rate=0.0):
    goodput = level * rng.normal(1, noise, (trials, len(level)))
    goodput[rng.random(trials) < collapse_rate, 0] *= 0.3
    return goodput


def true_scores(rng, level, noise, collapse_rate):
    """The definitions, written out again, over endless trials and with the controls' means known."""
    policy = draw(rng, 100_000, level, noise, collapse_rate)
    served, floor, ceiling = (
        np.minimum(goodput, 1).mean()
        for goodput in (policy, draw(rng, 100_000, PARTITION, noise), draw(rng, 100_000, np.ones(11), noise))
    )
    return np.array(
        [np.minimum(policy / PARTITION, 1).min(axis=1).mean(), (served - floor) / (ceiling - floor)]
    )


def estimate(partition, ample, policy, latency=None):
    """`latency` has the rows of the three, in that order."""
    edges = np.cumsum([len(partition), len(ample)])
    goodput = np.vstack([partition, ample, policy])
    rows = dict(zip(["partition", "ample", "policy"], np.split(np.arange(len(goodput)), edges), strict=True))
    latency = np.full_like(goodput, np.nan) if latency is None else latency
    paced, slack = np.ones(goodput.shape[1], bool), np.full_like(goodput, 0.1)
    cells = Cells(goodput, latency, slack, paced, goodput < 0, rows["partition"], rows["ample"])

    def scores(cells, partition, ample):
        isolation = least(cells.ratios(cells.measured(partition)))
        return np.column_stack([isolation, throughput.consolidation(goodput, partition, ample)])

    others = (partial(scores, other) for other in cells.other_readings())
    return intervals.estimates(partial(scores, cells), rows, *others)["policy"]


def simulate(trials, level, noise, collapse_rate=0.0):
    """Each score's coverage, and its interval's mean width in standard deviations of the estimate."""
    rng = np.random.default_rng(1)
    truth = true_scores(rng, level, noise, collapse_rate)
    campaigns = [
        estimate(
            draw(rng, trials, PARTITION, noise),
            draw(rng, trials, np.ones(11), noise),
            draw(rng, trials, level, noise, collapse_rate),
        )
        for _ in range(CAMPAIGNS)
    ]
    mean, low, high = np.array(campaigns).T
    coverage = ((low <= truth[:, None]) & (truth[:, None] <= high)).mean(axis=1)
    print(f"coverage of isolation {coverage[0]:.1%}, of consolidation {coverage[1]:.1%}")
    return coverage, (high - low).mean(axis=1) / np.maximum(mean.std(axis=1), 1e-9)


@pytest.mark.parametrize("noise", [0.02, 0.1])
@pytest.mark.parametrize("policy", LEVELS)
def test_five_trials_cover_under_one_peaked_noise(policy, noise):
    coverage, _ = simulate(5, LEVELS[policy], noise)
    assert coverage.min() >= 0.9


@pytest.mark.parametrize(("gain", "noise"), [(1.06, 0.02), (1.5, 0.1)])
def test_five_trials_cover_when_few_fall_under_the_cap(gain, noise):
    coverage, _ = simulate(5, PARTITION * gain, noise)
    assert coverage.min() >= 0.9


@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_twenty_trials_cover_when_a_fifth_collapse_and_not_by_being_wide(noise):
    coverage, width = simulate(20, HALFWAY, noise, collapse_rate=0.2)
    assert coverage.min() >= 0.9
    assert width.max() < 5  # An exact t-interval is 4.2 wide.


def latency_coverage(trials, slowdown, noise, spike_rate=0.0, kept_up=1.0):
    """Five cells keep up under partition, the first with `kept_up` of ample's goodput; six are starved.

    Latencies are log-normal around 0.3 ms. The policy multiplies the first cell's by `slowdown`.
    """
    rng = np.random.default_rng(3)
    partition = np.r_[kept_up, np.ones(4), PARTITION[:6]]

    def latencies(count, slowdown=1.0, spike_rate=0.0):
        values = 0.3 * rng.lognormal(0, noise, (count, 11))
        values[:, 0] *= slowdown * np.where(rng.random(count) < spike_rate, 10, 1)
        return values

    ratios = (0.3 * np.exp(noise**2 / 2) + 0.1) / (latencies(100_000, slowdown, spike_rate) + 0.1)
    counted = ratios[:, 0 if kept_up >= 0.95 else 1 : 5]
    served = draw(rng, 100_000, np.ones(11), 0.01) / partition
    truth = np.minimum(np.hstack([counted, served]).min(axis=1), 1).mean()
    held = 0
    for _ in range(CAMPAIGNS):
        goodput = [draw(rng, trials, level, 0.01) for level in (partition, np.ones(11), np.ones(11))]
        latency = np.vstack([latencies(2 * trials), latencies(trials, slowdown, spike_rate)])
        (_, low, high), _ = estimate(*goodput, latency)
        held += low <= truth <= high
    print(f"coverage of isolation with latency {held / CAMPAIGNS:.1%}")
    return held / CAMPAIGNS


@pytest.mark.parametrize("noise", [0.05, 0.3])
@pytest.mark.parametrize("slowdown", [0.5, 1, 1.2, 3.5])
def test_five_trials_cover_the_latency_ratio(slowdown, noise):
    assert latency_coverage(5, slowdown, noise) >= 0.9


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_twenty_trials_cover_when_latency_spikes_in_a_fifth(noise):
    assert latency_coverage(20, 1, noise, spike_rate=0.2) >= 0.9


@pytest.mark.parametrize("kept_up", [0.947, 0.953])
def test_five_trials_cover_when_noise_decides_whether_latency_counts(kept_up):
    assert latency_coverage(5, 3.5, 0.05, kept_up=kept_up) >= 0.9


def test_exact_controls_leave_the_textbook_t_interval():
    goodput = np.array([[30.0], [34], [31], [38]])
    isolation, _ = estimate(np.full((3, 1), 100.0), np.full((3, 1), 200.0), goodput)
    assert isolation[1:] == pytest.approx(stats.ttest_1samp(goodput[:, 0] / 100, 0).confidence_interval())


@pytest.mark.parametrize("trials", [10, 500])
def test_a_noisy_control_widens_the_interval_of_an_exact_policy(trials):
    partition = np.random.default_rng(2).normal(100, 5, (trials, 1))
    (_, low, high), _ = estimate(partition, np.full((trials, 1), 200.0), np.full((trials, 1), 50.0))
    by_the_delta_method = stats.t.ppf(0.975, trials - 1) * stats.sem(partition[:, 0]) * 50 / 100**2
    assert (high - low) / 2 == pytest.approx(by_the_delta_method, rel=0.2)


@pytest.mark.parametrize("counts", [(2, 3, 3), (3, 2, 3), (3, 3, 2), (1, 1, 1)])
def test_no_interval_below_three_trials(counts):
    scores = estimate(*(np.full((n, 1), level) for n, level in zip(counts, (50.0, 100.0, 75.0), strict=True)))
    assert scores[:, 0].tolist() == [1, 0.5]
    assert np.isnan(scores[:, 1:]).all()


@pytest.mark.parametrize(("events", "trials", "bound"), [(0, 5, 0.4507), (1, 20, 0.2161), (3, 3, 1)])
def test_rate_bound(events, trials, bound):
    assert rate_bound(events, trials) == pytest.approx(bound, abs=1e-4)
