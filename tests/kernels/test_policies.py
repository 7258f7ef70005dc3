"""Each policy of the series in a real trial. What it must show must not show under `stock`."""

import pytest

pytestmark = pytest.mark.guest

# a loads its data, then b, and both go quiet. c then needs about 6 MiB that they hold.
# a asked longest ago; b is further above its share, and never wakes again.
TAKING_TURNS = """
    pool: {{memory: 44MiB, pressure: {pressure}}}
    tenants:
      a: {{workload: fio-randread, data: 16MiB, share: 18MiB}}
      b: {{workload: fio-randread, data: 16MiB, share: 2MiB}}
      c: {{workload: fio-randread, data: 16MiB}}
    phases:
      - {{for: 1s, load: {{a: 1500/s}}}}
      - {{for: 1s, load: {{b: 1500/s}}}}
      - {{for: 3s, load: {{c: 1000/s}}}}
      - {{for: 1s, load: {{a: 10/s}}}}
"""
VICTIMS = {"dc": "a", "acdc": "a", "sacdc": "a", "soft-nested": "b", "oracle-order": "b"}

# Each wants more than the whole pool.
WEIGHTED = """
    pool: {memory: 72MiB}
    tenants:
      light: {workload: fio-randread, data: 80MiB, weight: 1}
      heavy: {workload: fio-randread, data: 80MiB, weight: 2}
      gone: {workload: fio-randread, data: 1MiB, weight: 2}
    phases:
      - {for: 5s, load: {light: 500/s, heavy: 500/s, gone: stopped}}
"""

# Two tenants differ only in that one can never meet its objective. A third brings the pressure.
COLOURED = """
    pool: {memory: 108MiB}
    tenants:
      green: {workload: fio-randread, data: 32MiB, share: 48MiB, slo: {throughput: 500/s}}
      red: {workload: fio-randread, data: 32MiB, share: 48MiB, slo: {latency: 0.001ms}}
      hungry: {workload: fio-randread, data: 64MiB}
    phases:
      - {for: 3s, load: {green: 1000/s, red: 1000/s}}
      - for: 6s
        load: {green: {rate: 200/s, working_set: 5%}, red: {rate: 200/s, working_set: 5%}, hungry: 500/s}
      - {for: 1s, load: {green: 800/s}}
"""


def mib(results, policy, second, column="footprint_bytes"):
    samples = results.samples.query("policy == @policy and t == @second")
    return samples.set_index("tenant")[column] / 2**20


def events(results, policy, kind):
    trial = results.trials.set_index("policy").loc[policy, "trial"]
    return results.events[(results.events["trial"] == trial) & (results.events["kind"] == kind)]


def only_loser(results, policy):
    """Which of a and b paid for c while the other kept all that it had, if it went that way."""
    lost = 16 - mib(results, policy, 4, "file_bytes")[["a", "b"]]
    return lost.idxmax() if lost.max() > 3 and lost.min() < 0.5 else None


@pytest.fixture(scope="module")
def turns(trials, patched):
    return trials(TAKING_TURNS.format(pressure="limit"), ["stock", *VICTIMS], kernel=patched)


@pytest.mark.slow
@pytest.mark.parametrize(("policy", "victim"), VICTIMS.items())
def test_one_quiet_tenant_pays_for_the_one_that_wakes(turns, policy, victim):
    assert only_loser(turns, policy) == victim
    assert only_loser(turns, "stock") is None
    assert events(turns, policy, "decision")["tenant"].iloc[0] == victim


@pytest.mark.slow
def test_samples_show_who_lost_pages_to_whom(turns):
    totals = turns.samples.query("policy == 'dc' and t <= 4").groupby("tenant")[["pglost", "pgstolen"]].sum()
    assert totals.loc["a", "pglost"] == totals.loc["c", "pgstolen"] > 768
    assert totals.loc["b", "pglost"] == 0


@pytest.mark.slow
def test_a_policy_also_decides_under_whole_machine_pressure(trials, patched, write):
    # Boosting has kswapd reclaim the DMA zone alone, where the victim may have no pages.
    unboosted = "settings: {files: {/proc/sys/vm/watermark_boost_factor: 0}}"
    kernel = write("unboosted.yml", f"extends: {patched}\n{unboosted}\n")
    results = trials(TAKING_TURNS.format(pressure="machine"), ["stock", "dc"], kernel=kernel)
    assert only_loser(results, "dc") == "a"
    assert only_loser(results, "stock") is None


@pytest.mark.slow
def test_weights_of_one_to_two_hold_usage_at_one_to_two(trials, patched):
    results = trials(WEIGHTED, ["stock", "weights"], kernel=patched)

    def ratio(policy):
        usage = mib(results, policy, 4)
        return usage["heavy"] / usage["light"]

    assert ratio("weights") == pytest.approx(2, rel=0.05)
    assert ratio("stock") < 1.5


@pytest.mark.slow
def test_memoplight_takes_from_green_and_spares_red(trials, patched):
    memoplight = "memoplight:step=10%"
    results = trials(COLOURED, ["stock", memoplight], kernel=patched)

    def decided(policy):
        cached = mib(results, policy, 8, "file_bytes")
        return cached["green"] < 24 and cached["red"] > 30

    assert decided(memoplight)
    assert not decided("stock")
    assert "red" not in set(events(results, memoplight, "decision")["tenant"])
    # Its last report at 200/s arrives once 800/s are offered, and must not be held against that.
    knobs = events(results, memoplight, "knob").query("tenant == 'green' and 5 < t < 9.9")
    assert list(knobs["detail"]) == []


def test_a_kernel_without_the_series_is_unsupported(trials):
    results = trials(WEIGHTED, ["dc"], kernel="debian-6.12", expect="unsupported")
    (reason,) = results.trials["reason"]
    assert "no memory.victim_policy" in reason
    assert "memshift-6.12" in reason


@pytest.mark.slow
def test_mglru_is_unsupported(trials, patched, write):
    kernel = write("mglru.yml", f"extends: {patched}\nsettings: {{lru: mglru}}\n")
    (reason,) = trials(WEIGHTED, ["dc"], kernel=kernel, expect="unsupported").trials["reason"]
    assert "needs the classic LRU" in reason
