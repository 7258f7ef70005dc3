"""What the papers' experiments need of a node, in real guests."""

import pytest

from memshift.papers.evidence import Measured

pytestmark = [pytest.mark.guest, pytest.mark.slow]

MIB = 2**20


def test_a_pool_shrinks_and_a_quota_and_a_shared_disk_bind(trials):
    schedule = """
    pool: {memory: 32MiB, disk: 4MiB/s, disk_sharing: queue}
    tenants:
      reader: {count: 2, workload: toucher, data: 4MiB, params: {memory: file, order: random}}
    phases:
      - {name: cold, for: 2s, load: {reader: max}}
      - {name: filling, for: 2s, load: {reader: max}}
      - {name: warm, for: 2s, load: {reader: max}}
      - {name: shrunk, for: 2s, pool: 5MiB}
    """
    samples = trials(schedule, ["instruments/cpu:cores=1:together=true:quota=10%"]).samples
    total = samples.groupby("t")[["footprint_bytes", "file_bytes", "cpu_s"]].sum()
    assert total.loc[1, "file_bytes"] < 5 * MIB
    assert total.loc[6, "footprint_bytes"] > 7 * MIB
    assert total.loc[6, "cpu_s"] == pytest.approx(0.2, abs=0.04)
    assert total.loc[8, "footprint_bytes"] <= 5 * MIB
    assert samples["read_bytes"].isna().all()


def test_reads_have_a_cap_of_their_own(trials):
    schedule = """
    pool: {memory: 32MiB, disk: 8MiB/s, disk_reads: 1MiB/s}
    tenants: {reader: {workload: toucher, data: 16MiB, params: {memory: file, order: random}}}
    phases: [{for: 3s, load: {reader: max}}]
    """
    samples = trials(schedule, ["stock"]).samples
    assert samples["read_bytes"].iloc[1:].mean() == pytest.approx(MIB, rel=0.1)


def test_the_probe_and_the_counters_agree_on_soft_limit_reclaim(trials):
    schedule = """
    pool: {memory: 64MiB, pressure: machine, swap: 64MiB}
    tenants:
      hogger: {count: 2, workload: toucher, data: 24MiB, share: 4MiB}
    phases:
      - {for: 1s, load: {hogger: 100/s}}
      - {for: 4s, pool: 28MiB}
    """
    results = trials(schedule, ["instruments/soft-traced"], kernel="debian-5.10-traced")
    events = Measured(results).events(results.trials["trial"][0])
    readings = [event["inputs"] for event in events if "soft_pages" in event.get("inputs", {})]
    counted, traced = (sum(each[key] for each in readings) for key in ("soft_pages", "soft_call_pages"))
    assert counted == pytest.approx(traced, rel=0.02)
    assert traced * 4096 > 8 * MIB
    assert traced / sum(each["soft_calls"] for each in readings) > 4 * 32  # a request has many batches
    assert results.samples.query("t == 5")["footprint_bytes"].sum() < 36 * MIB
