"""Plays back what memtier_benchmark 2.3.0 and filebench 1.5-alpha3 printed in real trials of halved/."""

from pathlib import Path

import pytest

from memshift.derive.measure import Measurement
from memshift.node.spec import Kernel
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import trial_spec

HERE = Path(__file__).parent


def scored_rows(name, policy):
    schedule = load_schedule(str(HERE / "halved" / f"{name}.yml"))
    spec = trial_spec(schedule, load_policy(policy), Kernel("6.12", None, None, "", None, {}), seed=1)
    return {row["tenant"]: row for row in Measurement(spec, HERE / "recorded" / name, cpus=1).phases()}


def test_filebench_with_ample_memory_shows_its_offered_rate():
    rows = scored_rows("filebench", "ample")
    for tenant, offered in {"randread": 600, "seqread": 60, "webserver": 3200}.items():
        assert rows[tenant]["throughput"] == pytest.approx(offered, rel=0.01)
        assert rows[tenant]["mean_ms"] > 0
        assert rows[tenant]["p99_ms"] is None


def test_memtier_against_swapping_stores_shows_the_loss():
    rows = scored_rows("memtier", "partition")
    assert rows["redis"]["achieved"] == pytest.approx(459, rel=0.02)
    assert rows["memcached"]["achieved"] == pytest.approx(302, rel=0.02)
    assert all(row["errors"] == 0 and row["p99_ms"] > 40 for row in rows.values())
