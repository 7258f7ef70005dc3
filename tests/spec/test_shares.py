"""Requests, memory limits, groups and restarts, as a schedule's file gives them."""

import pytest

from memshift.errors import BadInput
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.summary import summarise
from memshift.spec.trial import program

MIB = 1 << 20
NODE = """\
pool: {memory: 200MiB}
groups:
  pod: {parent: burstable, limit: 90MiB}
  burstable: {}
tenants:
  web: {workload: toucher, data: 8MiB, request: 80MiB, limit: 300MiB, swap_limit: 0, group: pod}
  logs: {workload: toucher, data: 8MiB, request: 0, group: pod}
  cron: {workload: toucher, data: 8MiB, request: 0, data_on: tmpfs}
  plain: {workload: toucher, data: 8MiB, limit: 32MiB}
phases:
  - {for: 2s, load: {web: 10/s, cron: 10/s}}
  - {for: 2s, load: {web: 10/s, cron: 10/s}, restart: [cron]}
  - {for: 2s, load: {web: 10/s, cron: 10/s}}
"""
FLAT = """\
pool: {memory: 64MiB}
tenants: {a: {workload: toucher, data: 8MiB, limit: 32MiB}}
phases: [{for: 2s, load: {a: 10/s}}]
"""


@pytest.fixture
def load(write):
    return lambda text, settings="": load_schedule(f"{write('node.yml', text)}{settings}")


def test_tenants_without_a_request_divide_what_is_left_within_their_limits(load):
    sizes = {each.name: (each.share / MIB, each.part / MIB) for each in load(NODE).tenants}
    assert sizes == {"web": (80, 80), "logs": (0, 10), "cron": (0, 40), "plain": (32, 32)}


def test_a_group_comes_after_its_parent(load):
    assert [group.name for group in load(NODE).groups] == ["burstable", "pod"]


def test_scale_multiplies_requests_and_limits(load):
    schedule = load(NODE, ":scale=2")
    web, logs, *_ = schedule.tenants
    assert (web.share, web.limit, web.swap_limit, logs.share) == (160 * MIB, 600 * MIB, 0, 0)
    assert schedule.groups[1].limit == 180 * MIB


def test_a_restart_ends_only_its_tenants_load_run(load):
    schedule = load(NODE)
    web, _, cron, _ = (program(each, schedule.phases, seed=1).load_runs for each in schedule.tenants)
    assert [(run.start, run.end) for run in web] == [(0, 6)]
    assert [(run.start, run.end) for run in cron] == [(0, 2), (2, 6)]


def test_restarts_follow_count_and_rotate(load):
    schedule = load("""\
        pool: {memory: 64MiB}
        tenants: {a: {workload: toucher, data: 8MiB, count: 2}, b: {workload: toucher, data: 8MiB}}
        phases: [{repeat: 2, rotate: [a, b], phases: [{for: 2s, load: {a: 1/s}, restart: [a]}]}]
        """)
    assert [phase.restart for phase in schedule.phases] == [["a1", "a2"], ["b"]]


def test_each_machine_has_only_its_own_groups(load):
    schedule = load("""\
        pool: {memory: 96MiB}
        groups: {pod: {limit: 32MiB}}
        tenants:
          a: {workload: toucher, data: 8MiB, request: 0, group: pod, machine: one}
          b: {workload: toucher, data: 8MiB, request: 64MiB, machine: two}
        phases: [{for: 2s, load: {a: 1/s}}]
        """)
    found = [(len(part.groups), part.pool.memory / MIB) for part in schedule.machines.values()]
    assert found == [(1, 32), (0, 64)]


def test_check_states_all_of_it(write):
    summary = summarise(str(write("node.yml", NODE)))
    for said in (
        "group pod: in burstable, memory limit 90MiB",
        "share 80MiB, memory limit 300MiB, swap limit 0B, in pod",
        "share 0B (40MiB under partition), with its data in a tmpfs",
        "332MiB in all, which is 166% of the pool",
        "restarts cron",
    ):
        assert said in summary


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("request: 80MiB", "request: 80MiB, share: 80MiB", "another name for 'share'"),
        ("request: 80MiB", "request: 201MiB", "brings the requests to 201MiB, beyond the pool"),
        ("request: 80MiB", "request: 100MiB", "beyond the limit of the group 'pod'"),
        ("request: 80MiB", "request: 90MiB", "too little for tenant 'logs', which needs a part"),
        ("request: 80MiB", "request: 4KiB", "the request '4KiB' is under 1MiB"),
        ("limit: 300MiB", "limit: 64MiB", "under the request of 80MiB"),
        ("limit: 32MiB", "limit: 4KiB", "the limit '4KiB' is under 1MiB"),
        ("0, group: pod}\n  cron", "0, group: pot}\n  cron", "did you mean 'pod'"),
        ("parent: burstable", "parent: burstible", "did you mean 'burstable'"),
        ("burstable: {}", "burstable: {parent: pod}", "inside itself"),
        ("burstable: {}", "burstable: {request: 1GiB}", "is beyond the pool"),
        ("burstable: {}", "burstable: {}\n  idle: {limit: 8MiB}", "no tenant is in the group 'idle'"),
        ("limit: 32MiB", "files_of: cron", "only files on the disk can be shared"),
        ("restart: [cron]", "restart: [crom]", "did you mean 'cron'"),
        ("restart: [cron]", "restart: [cron, cron]", "listed twice"),
        ("cron: 10/s}, restart", "cron: stopped}, restart", "is stopped in this phase"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    assert old in NODE
    with pytest.raises(BadInput, match=rf"node\.yml:\d+.*{message}"):
        load(NODE.replace(old, new))


@pytest.mark.parametrize("policy", ["flat", "soft", "acdc", "rotate-ratio", "vemoc", "low+memoplight"])
def test_a_policy_that_cannot_nest_is_refused(load, policy):
    restarting = FLAT.replace(", limit: 32MiB", "").replace("10/s}", "10/s}, restart: [a]")
    for text in (NODE, restarting):
        with pytest.raises(BadInput, match="one level of cgroups"):
            load_policy(policy).check_fits(load(text))


@pytest.mark.parametrize("policy", ["flat", "soft", "vemoc"])
def test_a_policy_that_would_ignore_a_limit_is_refused(load, policy):
    with pytest.raises(BadInput, match="cannot keep to the tenants' 'limit'"):
        load_policy(policy).check_fits(load(FLAT))


def test_limited_swap_needs_swap(load):
    with pytest.raises(BadInput, match="this pool has none"):
        load_policy("kubelet:swap=limited").check_fits(load(FLAT))
