"""The policy `doubledecker`, with its kernel and its store."""

import resource

import pytest

from memshift.node.host_cache.driver import CacheDriver
from memshift.papers.evidence import Measured
from memshift.spec.units import MIB

pytestmark = [pytest.mark.guest, pytest.mark.slow]

KERNEL = "doubledecker-6.12"
# Each tenant has about 2 MiB in its guest, and more data than the whole cache could hold.
FOUR = """
    pool: {memory: 20MiB, disk: 8MiB/s, device: none}
    cache: {memory: 12MiB, machines: {two: 2}}
    tenants:
      a: &reader {machine: one, workload: toucher, data: 32MiB, params: {memory: file, order: random}}
      b: {<<: *reader, weight: 3}
      c: {<<: *reader, machine: two}
      d: {<<: *reader, machine: two, weight: 3}
    phases:
      - {name: lent, for: 6s, load: {a: 1000/s}}
      - {name: won back, for: 6s, load: &all {a: 1000/s, b: 1000/s, c: 1000/s, d: 1000/s}}
      - {name: changed, for: 6s, load: *all, cache: {memory: 8MiB, machines: {two: 1}, tenants: {b: 1}}}
    """
ONE = """
    pool: {memory: 6MiB, disk: 2MiB/s, device: none}
    cache: {memory: 2MiB, ssd: 8MiB}
    tenants:
      a: {workload: toucher, data: 8MiB, params: {memory: file, order: random}}
    phases:
      - {name: warm-up, for: 5s, load: {a: 1500/s}}
      - {name: broken, for: 3s, load: {a: 1500/s}}
    """


def test_the_cache_follows_its_weights_and_sizes_as_they_change(trials):
    results = trials(FOUR, ["doubledecker+partition"], kernel=KERNEL)
    held = results.samples.pivot(index="t", columns="tenant", values="cache_memory_bytes") / MIB
    assert list(held.loc[6]) == pytest.approx([12, 0, 0, 0], rel=0.1)
    assert list(held.loc[12]) == pytest.approx([1, 3, 2, 6], rel=0.1)
    assert list(held.loc[18]) == pytest.approx([2, 2, 1, 3], rel=0.1)
    used = results.samples.groupby("t")[["footprint_bytes", "cache_memory_bytes"]].sum().sum(axis=1)
    assert used.max() <= 20 * MIB
    (trial,) = results.trials.to_dict("records")
    assert trial["cache_imbalance"] < 0.01
    assert trial["page_cache_hit_us"] < trial["memory_hit_us"]
    assert trial["disk_read_us"] > 0.8 * 4096 / (8 * MIB) * 1e6
    assert (trial["clock"], trial["cache_faults"]) == ("wall", None)


def kill(store):
    store.kill()


def fill_ssd(store):
    resource.prlimit(store.pid, resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize(("harm", "words"), [(kill, "store died"), (fill_ssd, "gave up its SSD")])
def test_guests_go_on_with_misses_and_the_trial_says_why(trials, monkeypatch, harm, words):
    def tick(driver, second, as_usual=CacheDriver.tick):
        as_usual(driver, second)
        if second == 5:
            harm(driver.store)

    monkeypatch.setattr(CacheDriver, "tick", tick)
    results = trials(ONE, ["doubledecker"], kernel=KERNEL)
    seconds = results.samples.set_index("t")
    assert seconds.loc[5, "cache_memory_gets"] > 0 < seconds.loc[5, "cache_ssd_gets"]
    assert seconds.loc[8, "throughput"] > 0 < seconds.loc[8, "read_ops"]
    assert not seconds.loc[8, "cache_ssd_gets"] > 0
    # A failed read would end toucher. Its errors are the queue that the slow disk leaves at the end.
    assert results.phases["killed"].sum() == 0 and seconds.loc[:7, "errors"].sum() == 0
    assert seconds["throughput"].sum() + seconds.loc[8, "errors"] == pytest.approx(8 * 1500, abs=2)
    assert words in results.trials["cache_faults"].item()
    assert words in results.trials["policy_cautions"].item()
    assert "cache fault" in set(results.events["kind"])


@pytest.mark.parametrize(
    "case", ["", ":in_memory=0:later_in_memory=256:on_ssd=2048"], ids=["demotion", "promotion"]
)
def test_the_counters_after_one_read_are_as_table_5_1_predicts(trials, case):
    measured = Measured(trials(f"prashanth2017/one-read{case}", ["doubledecker+partition"], kernel=KERNEL))
    observed, predicted = (
        measured.table("", name).set_index("counter")["value"]
        for name in ("cache_account", "predicted_account")
    )
    # Reclaim works in batches, and cat takes its own memory with it. The cache has that much more.
    short = predicted["container"] - observed["container"]
    assert 0 <= short < 1.5
    predicted["container"] -= short
    predicted[["puts", "ssd"] if case else ["puts", "demotions", "evictions"]] += short
    assert dict(observed) == pytest.approx(dict(predicted), abs=0.01 * predicted["all"])
    assert observed["promotions" if case else "demotions"] > 2
    assert measured.table("", "cache_imbalance")["value"].item() < 1
