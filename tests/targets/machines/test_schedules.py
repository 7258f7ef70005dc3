"""Machines and a host cache, from a schedule's file to the spec that each guest gets."""

import json
import threading
from dataclasses import asdict
from types import SimpleNamespace

import pytest

from memshift.campaign.plan import make_plan
from memshift.errors import BadInput
from memshift.node.spec import Kernel, TrialSpec, Weights
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.summary import summarise
from memshift.spec.trial import trial_spec
from memshift.spec.units import MIB
from memshift.targets import open_target

KERNEL = Kernel("6.12", None, None, "", None, {})
TWO = """
    pool: {memory: 96MiB}
    cache: {memory: 32MiB, ssd: 64MiB, machines: {two: {memory: 2}}}
    tenants:
      a: {machine: one, workload: toucher, data: 8MiB, share: 24MiB}
      b: {machine: two, workload: toucher, data: 8MiB, weight: 3}
      c: {machine: two, workload: toucher, data: 8MiB}
    phases:
      - {name: first, for: 2s, load: {a: max, c: max}}
      - {name: reweighed, for: 2s, cache: {tenants: {c: {ssd: 0}}}}
      - {name: grown, for: 2s, cache: {memory: 64MiB}}
      - {name: squeezed, for: 2s, pool: 80MiB}
    """


@pytest.fixture
def spec(write):
    def make(policy, text=TWO):
        plan = make_plan([str(write("two.yml", text))], [policy], ["debian-6.12"], 1, 1)
        return trial_spec(plan.schedules[0], plan.policies[0], KERNEL, seed=1)

    return make


def pools(spec):
    """In MiB, for each machine and phase. None is no change."""
    views = map(spec.seen_by, spec.machines)
    return [
        [view.machines[0].pool.memory / MIB, *(p.pool and p.pool / MIB for p in view.phases[1:])]
        for view in views
    ]


def test_without_a_cache_the_machines_split_the_whole_pool_by_their_shares(spec):
    trial = spec("partition")
    assert pools(trial) == [[24, None, None, 20], [72, None, None, 60]]
    assert [tenant.share / MIB for tenant in trial.tenants] == [24, 36, 36]
    assert not any(phase.cache for phase in trial.phases)


def test_the_caches_memory_and_index_come_out_of_the_pool_in_every_phase(spec):
    trial = spec("doubledecker+partition")
    assert pools(trial) == [[15.25, None, 7, 3], [45.75, None, 21, 9]]
    assert [tenant.share / MIB for tenant in trial.tenants] == [15.25, 22.875, 22.875]


def test_a_phase_changes_only_what_it_names(spec):
    first, reweighed, grown, squeezed = (phase.cache for phase in spec("doubledecker").phases)
    assert first.machines == grown.machines == {"one": Weights(1, 1), "two": Weights(2, 1)}
    assert first.tenants == {"a": Weights(1, 1), "b": Weights(3, 3), "c": Weights(1, 1)}
    assert reweighed.tenants == grown.tenants == first.tenants | {"c": Weights(1, 0)}
    assert (reweighed.memory, grown.memory, grown.ssd, squeezed) == (32 * MIB, 64 * MIB, 64 * MIB, None)


def test_fractional_weights_keep_their_ratio(spec):
    weights = spec("doubledecker", TWO.replace("weight: 3", "weight: 0.25")).phases[0].cache.tenants
    assert weights["c"].memory == 4 * weights["b"].memory == 10_000


def test_a_guest_sees_its_own_tenants_alone_and_the_spec_survives_json(spec):
    trial = spec("doubledecker")
    assert TrialSpec.from_json(json.loads(json.dumps(asdict(trial)))) == trial
    view = trial.seen_by(trial.machines[1])
    assert [tenant.slot for tenant in view.tenants] == ["t1", "t2"]
    assert all(set(phase.load) == {"b", "c"} for phase in view.phases)


def test_a_schedule_without_a_cache_gets_one_for_this_policy_and_its_copy_keeps_it(write):
    plan = make_plan(["wake-up"], ["doubledecker:ssd=0", "doubledecker:memory=8MiB"], ["debian-6.12"], 1, 1)
    (schedule,) = plan.schedules
    caches = [trial_spec(schedule, policy, KERNEL, 1).phases[0].cache for policy in plan.policies]
    assert [cache and (cache.memory / MIB, cache.ssd / MIB) for cache in caches] == [
        (49, 0),
        (8, 98),
        None,
        None,
    ]
    assert load_schedule(str(write("copy.yml", json.dumps(schedule.written)))).phases == schedule.phases
    assert not make_plan(["wake-up"], ["low"], ["debian-6.12"], 1, 1).schedules[0].needs_host
    with pytest.raises(BadInput, match="needs a schedule with the key 'cache'"):
        load_policy("doubledecker").check_fits(load_schedule("wake-up"))


def test_check_shows_machines_and_cache(write):
    summary = summarise(str(write("two.yml", TWO)))
    assert "machine two: 72MiB of the pool, for b, c" in summary
    assert (
        "32MiB of memory and 64MiB of SSD, for 35MiB of the pool; weights: one 1/1, two 2/1, a 1/1" in summary
    )


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("c: {machine: two, ", "c: {", "two.yml:6: .*so 'c' must too"),
        ("{two: {memory", "{tow: {memory", "two.yml:2: unknown machine 'tow'"),
        ("{c: {ssd: 0}}", "{d: {ssd: 0}}", "two.yml:9: unknown tenant 'd'"),
        ("{c: {ssd: 0}}", "{c: {disk: 0}}", "two.yml:9: .*unknown key 'disk'"),
        ("{c: {ssd: 0}}", "{c: -1}", "two.yml:9"),
        ("{c: {ssd: 0}}", "{c: 0.0001}", "two.yml:9: .*10000 times apart"),
        ("ssd: 64MiB", "ssd: 4KiB", "two.yml:2: .*0 or at least 1MiB"),
        ("pool: 80MiB", "pool: 70MiB", "in the phase 'squeezed' it leaves the tenants 2MiB"),
        ("first,", "first, cache: {ssd: 0},", "two.yml:8: the first phase has the cache"),
        ("    cache: {memory: 32MiB", "    #", "two.yml:9: .*the schedule has none"),
        ("toucher, data: 8MiB, weight: 3", "toucher-job, data: 8MiB, job: {}", "jobs runs on one machine"),
    ],
)
def test_a_mistake_is_told_with_its_line(spec, old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        spec("stock", TWO.replace(old, new))


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        ("doubledecker:memory=8MiB", "changes the cache's memory as it runs"),
        ("doubledecker:ssd=1KiB", "0 or at least 1MiB"),
        ("doubledecker:weights=search", "four unscored phases"),
        ("doubledecker+ample", "under ample"),
        ("doubledecker+flat", "share one cgroup"),
        ("unfair:victim=a", "machine 'two': unknown tenant 'a'"),
    ],
)
def test_a_policy_that_cannot_fit_is_refused_before_any_boot(spec, policy, complaint):
    with pytest.raises(BadInput, match=complaint):
        spec(policy)


def test_a_search_does_not_overrule_a_weight_of_0(spec):
    schedule = """
    pool: {memory: 64MiB}
    cache: {memory: 8MiB, ssd: 8MiB, tenants: {a: {ssd: 0}}}
    tenants: {a: {workload: fio-randread, data: 8MiB, slo: {throughput: 9/s}}}
    phases: [{repeat: 4, phases: [{for: 1s, load: {a: 9/s}, scored: false}]}, {for: 1s, load: {a: 9/s}}]
    """
    with pytest.raises(BadInput, match="neither weight may be 0"):
        spec("doubledecker:weights=search", schedule)


def test_pages_in_the_host_cannot_pass_for_memory_given_back():
    with pytest.raises(BadInput, match="in no tenant's footprint"):
        make_plan(["cold-memory"], ["doubledecker"], ["debian-6.12"], 1, 1)


def test_trials_with_a_cache_wait_until_all_others_have_ended(write):
    cached, plain = load_schedule(str(write("two.yml", TWO))), load_schedule("wake-up")
    trials = [
        SimpleNamespace(schedule=each, stored=False, stage=None) for each in (cached, plain, cached, plain)
    ]
    first, second = open_target("guest").workers(trials, 2, threading.Event())
    assert [next(first)[0], next(second)[0]] == [trials[1], trials[3]]
    assert list(first) == []
    assert [trial.schedule for trial, _ in second] == [cached, cached]
