"""Each static policy's effect in a real guest. Every check is shown to fail under `stock`."""

import json

import pytest

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("static-policies")]

MIB = 1 << 20
# `small` fits its share and reads slowly. `big` wants more than the whole pool.
SQUEEZE = """
pool: {memory: 32MiB}
tenants:
  big: {workload: fio-randread, data: 48MiB, share: 16MiB}
  small: {workload: fio-randread, data: 12MiB, share: 16MiB}
phases:
  - {for: 1s, load: {small: 1000/s}, scored: false}
  - {for: 2s, load: {big: 1000/s, small: 2/s}}
"""
KUBERNETES = "k8s-memoryqos:throttling_factor=0.125"


def spares_small(big, small):
    return small >= 11.5 and big > 17


# What each policy leaves the two tenants at the end, in MiB.
EFFECTS = {
    "ample": lambda big, small: big > 40 and small >= 11.5,
    "partition": lambda big, small: 14 < big <= 16,
    "high": lambda big, small: 14 < big <= 16.5,
    KUBERNETES: lambda big, small: 16.5 < big <= 18.5,
    "low": spares_small,
    "min": spares_small,
    "oracle": spares_small,
    "unfair": spares_small,
}


@pytest.fixture(scope="module")
def results(trials):
    # The classic LRU presses on every tenant. Whom MGLRU picks under `stock` is down to chance.
    return trials(SQUEEZE, ["stock", "flat", *EFFECTS], kernel="debian-6.12-classic")


def held(results, policy):
    last = results.samples[(results.samples["policy"] == policy) & (results.samples["t"] == 3)]
    return dict(zip(last["tenant"], last["footprint_bytes"] / MIB, strict=True))


def record(results, policy):
    trial = results.trials.set_index("policy").loc[policy, "trial"]
    return json.loads((results.folder / "trials" / trial / "trial.json").read_text())


@pytest.mark.parametrize("policy", EFFECTS)
def test_a_policy_has_an_effect_that_stock_lacks(results, policy):
    assert EFFECTS[policy](**held(results, policy)), held(results, policy)
    assert not EFFECTS[policy](**held(results, "stock")), held(results, "stock")


def test_flat_tenants_have_no_footprint_of_their_own(results):
    unknown = results.phases.groupby("policy")["footprint_bytes"].agg(lambda sizes: sizes.isna().all())
    assert list(unknown[unknown].index) == ["flat"]
    assert results.phases.query("policy == 'flat' and tenant == 'big'")["read_bytes"].item() > 32 * MIB


def test_a_trial_records_what_ran(results):
    low = record(results, "low")
    assert low["kernel_release"].startswith("6.12.") and low["lru"] == "classic"
    assert "nsdelegate" in low["cgroup_mount_options"] and "nokaslr" in low["cmdline"]
    assert {"fio", "crun"} <= low["tool_versions"].keys() and len(low["config_sha256"]) == 64
    assert {"tenant": "big", "knob": "memory.low", "value": str(16 * MIB)} in low["knobs"]
    assert "a protected cgroup kept" in low["probes"]["memory.low"]
    assert low["actions"] > 0 and record(results, "stock")["actions"] is None
    assert low["missed_samples"] == 0 and 0 < low["cpu_busy"] < 0.9
