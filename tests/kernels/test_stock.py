"""With no policy selected, the patched kernel serves tenants as the unpatched one does."""

import pytest
from scipy import stats

pytestmark = [pytest.mark.guest, pytest.mark.slow]

# The pool holds half of the two tenants' data, so reclaim never rests.
STEADY_PRESSURE = """
    pool: {memory: 34MiB, disk: 24MiB/s}
    tenants:
      a: {workload: fio-randread, data: 32MiB}
      b: {workload: fio-randread, data: 32MiB}
    phases:
      - {for: 1s, load: {a: max, b: max}, scored: false}
      - {for: 3s, load: {a: max, b: max}}
"""
# One tenant wins most of the pool, at a pace that differs from build to build. A seed's goodput then
# deviates by 2.5% between two builds, and ten seeds would fail equal kernels about one time in six.
SEEDS = 30


# Only counted instructions can tell what the patches cost.
@pytest.mark.parametrize("target", ["guest"], indirect=True)
def test_goodput_is_within_three_percent_of_the_unpatched_build(trials, patched, unpatched):
    ours, theirs = (
        trials(STEADY_PRESSURE, ["stock"], kernel=kernel, repeats=SEEDS)
        .phases.groupby("seed")["achieved"]
        .sum()
        for kernel in (patched, unpatched)
    )
    # Kernels share their seeds, and the seed moves goodput by more than the 3% that is sought.
    interval = stats.ttest_1samp(ours - theirs, 0).confidence_interval(0.95)
    low, high = (end / theirs.mean() for end in interval)
    print(f"patched {ours.mean():.1f}/s, unpatched {theirs.mean():.1f}/s, {low:+.2%} to {high:+.2%}")
    assert -0.03 < low < high < 0.03
