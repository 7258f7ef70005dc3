"""Who runs what, and in what order."""

from collections import Counter
from itertools import groupby, product
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import trial_spec
from memshift.targets.base import Assignment
from memshift.targets.lab.cores import cores_for, share_cores
from memshift.targets.lab.scheduler import Scheduler

POLICIES = ("stock", "partition", "ample")


def trials(repeats, kernels="AB", schedules="s", stored=lambda name: False):
    return [
        Assignment(name, SimpleNamespace(name=schedule), kernel, policy, repeat, None, stored(name))
        for repeat, schedule, policy, kernel in product(range(1, repeats + 1), schedules, POLICIES, kernels)
        for name in [f"{schedule} {kernel} {policy} {repeat}"]
    ]


def drain(scheduler, node, most=None):
    taken = []
    while len(taken) != most and (trial := scheduler.take(node)):
        taken.append(trial)
        scheduler.settle(trial, stored=True)
    return taken


def boots(taken):
    return "".join(kernel for kernel, _ in groupby(trial.kernel for trial in taken))


@pytest.mark.parametrize(
    ("repeats", "order"), [(1, "AB"), (2, "ABA"), (3, "ABA"), (4, "ABABA"), (30, "ABABA")]
)
def test_kernels_alternate_in_a_few_blocks(repeats, order):
    assert boots(drain(Scheduler(trials(repeats), ["n"]), "n")) == order


@pytest.mark.parametrize("repeats", [2, 4, 8, 20])
def test_steady_drift_meets_both_kernels_equally(repeats):
    times = Counter()
    for time, trial in enumerate(drain(Scheduler(trials(repeats), ["n"]), "n")):
        times[trial.kernel] += time
    assert times["A"] == times["B"]


def test_neighbours_begin_with_different_kernels():
    scheduler = Scheduler(trials(2), ["m", "n"])
    assert [boots(drain(scheduler, node)) for node in "mn"] == ["AB", "BA"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 7), st.integers(1, 6), st.sampled_from(["s", "st"]))
def test_each_trial_runs_once_and_policies_are_balanced(repeats, count, schedules):
    planned, nodes = trials(repeats, schedules=schedules), list("abcdef"[:count])
    scheduler = Scheduler(planned, nodes)
    ran = [(node, trial) for node in nodes for trial in drain(scheduler, node)]
    assert scheduler.done and sorted(trial.id for _, trial in ran) == sorted(trial.id for trial in planned)
    for schedule in schedules:
        tally = Counter((t.kernel, t.policy, node) for node, t in ran if t.schedule.name == schedule)
        mixes = {
            tuple(tally[kernel, policy, node] for node in nodes) for kernel in "AB" for policy in POLICIES
        }
        assert all(max(mix) - min(mix) <= 1 for mix in mixes)
        assert len(mixes) == 1 or repeats * len(schedules) < count


def test_one_repeat_still_keeps_two_nodes_busy():
    scheduler = Scheduler(trials(1), ["m", "n"])
    assert drain(scheduler, "m") and drain(scheduler, "n")


def test_policies_change_nodes_when_repeats_come_one_at_a_time():
    tally = Counter()
    for repeat in range(1, 5):
        scheduler = Scheduler([trial for trial in trials(4, "A") if trial.repeat == repeat], ["m", "n"])
        tally.update((trial.policy, node) for node in "mn" for trial in drain(scheduler, node))
    assert list(tally.values()) == [2] * 6


def test_a_resumed_campaign_deals_as_before():
    whole = [trial.id for trial in drain(Scheduler(trials(4), ["m", "n"]), "n")]
    resumed = Scheduler(trials(4, stored=lambda name: name in whole[:5]), ["m", "n"])
    assert [trial.id for trial in drain(resumed, "n")] == whole[5:]


def test_a_lost_node_s_rounds_go_whole_to_the_others_and_return_with_it():
    scheduler = Scheduler(trials(6), ["l", "m", "n"])
    scheduler.present.remove("n")
    assert {trial.repeat for trial in drain(scheduler, "l")} == {1, 4, 3}
    scheduler.present.add("n")
    assert Counter(trial.repeat for trial in drain(scheduler, "n")) == {6: 6}


def test_a_trial_that_a_node_holds_comes_first_and_from_that_node_alone():
    scheduler = Scheduler(trials(2, stored=lambda name: name == "s A stock 1"), ["m", "n"])
    assert scheduler.adopt("n", "s B ample 1") and not scheduler.adopt("m", "s B ample 1")
    assert not scheduler.adopt("m", "s A stock 1")
    assert scheduler.adopt("m", "of another plan")
    assert "s B ample 1" not in [trial.id for trial in drain(scheduler, "m")]
    assert scheduler.take("n").id == "s B ample 1"


def test_a_kernel_goes_to_the_nodes_that_can_boot_it():
    scheduler = Scheduler(trials(2), ["m", "n"])
    scheduler.barred["B"].add("m")
    assert boots(drain(scheduler, "m")) == "A"
    assert sum(trial.kernel == "B" for trial in drain(scheduler, "n")) == 6


def test_cores_are_shared_out_whole():
    cores = [[core, core + 8] for core in range(8)]
    assert share_cores([cores], ["t0", "t1"], clients=True, repeat=1) == {
        "agent": [0, 8],
        "clients": [1, 2, 9, 10],
        "t0": [3, 4, 11, 12],
        "t1": [5, 6, 13, 14],
    }
    assert share_cores([cores], ["t0", "t1"], clients=False, repeat=1)["t1"] == [4, 5, 6, 12, 13, 14]


def test_too_few_cores_are_shared_but_never_between_tenants_and_the_harness():
    assert share_cores([[[0], [1]]], ["t0", "t1"], True, 1) == {
        "agent": [0],
        "clients": [0],
        "t0": [1],
        "t1": [1],
    }
    assert share_cores([[[0, 1]]], ["t0"], True, 1) == {}


def test_the_cpu_instrument_gets_every_core_to_deal_out():
    def shares(policy):
        (machine,) = trial_spec(load_schedule("wake-up"), load_policy(policy), None, 1).machines
        return cores_for(machine, [[[core] for core in range(8)]], 1)

    assert shares("stock+instruments/cpu:cores=1") == {}
    assert shares("instruments/cpu:equal_weights=true")["agent"] == [0]
