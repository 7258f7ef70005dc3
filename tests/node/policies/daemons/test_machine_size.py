"""A policy that walks over all memory, on machines that are larger than the schedule's guest."""

import pytest

from memshift.node.machine_size import GUEST_VARIABLE, dwarfs
from memshift.node.outcomes import Unsupported
from memshift.node.policies.damon import SCHEME, Damon, Progress, check_coverage, quota_stretch
from memshift.node.policies.idle_ratio import check_pace
from memshift.spec.catalogue import Kind, entries
from memshift.spec.resolving import load_schedule
from memshift.targets.local import guest_memory

MIB, GIB = 1 << 20, 1 << 30
POOL, GUEST, SERVER = 320 * MIB, 672 * MIB, 96 * GIB
VAST = """
pool: {memory: 32MiB, ample: 3GiB}
tenants: {a: {workload: toucher, data: 4MiB, params: {memory: file}}}
phases: [{for: 10s, load: {a: 10/s}}]
"""


def test_no_guest_of_the_catalogue_dwarfs_its_pool():
    schedules = map(load_schedule, entries(Kind.SCHEDULES))
    assert not [each.name for each in schedules if dwarfs(guest_memory(each), each.pool.memory)]


def test_damon_gets_round_a_node_as_soon_as_round_its_guest(monkeypatch):
    def sweep(machine):
        settings = Damon().settings([(0, machine)], quota_stretch(machine, POOL))
        return machine / settings[f"{SCHEME}/quotas/bytes"]

    in_guest = sweep(GUEST)
    monkeypatch.setenv(GUEST_VARIABLE, str(GUEST))
    assert sweep(2 * GIB) == pytest.approx(in_guest)
    # Its regions would be too coarse there, whatever the quota.
    assert quota_stretch(SERVER, POOL) == 1


def test_damon_must_get_round_a_large_machine():
    with pytest.raises(Unsupported, match="got over only 15360 MiB, and the machine's 98304 MiB"):
        check_coverage(15 * GIB, SERVER, POOL)
    check_coverage(200 * GIB, SERVER, POOL)


def progress(*mib_by_second):
    state = Progress()
    for second, mib in enumerate(mib_by_second):
        state = state.after(second, mib * MIB, 1.0)
    return state


def test_damon_must_get_round_a_small_machine_too():
    for unfinished in ([0, 0, 0, 0, 80, 160], [0, 80, 80, 80, 160]):
        with pytest.raises(Unsupported, match=r"only 160 of 672 MiB.*speedup"):
            progress(*unfinished).check(GUEST, POOL)
    progress(0, 0, 0).check(GUEST, POOL)  # Nothing was old enough, and the report says that it never acted.
    progress(0, 400, 800).check(GUEST, POOL)
    progress(0, 500, 500, 500, 500, 510).check(GUEST, POOL)  # The rest was in use.


@pytest.mark.parametrize(("passes", "seconds"), [(0, 0), (7, 35)])
def test_idle_ratio_must_pass_over_a_large_machine_often(passes, seconds):
    with pytest.raises(Unsupported, match="a pass over memory takes"):
        check_pace(passes, seconds, 39, SERVER, POOL)
    check_pace(passes, seconds, 39, GUEST, POOL)
    check_pace(100, 500, 600, SERVER, POOL)


@pytest.mark.guest
@pytest.mark.parametrize(
    ("policy", "kernel"),
    [
        ("damon:min_age=1s", "debian-6.12"),
        pytest.param("idle-ratio:cpu=1%", "memshift-6.12", marks=pytest.mark.slow),
    ],
)
def test_neither_ends_ok_in_a_vast_guest(trials, policy, kernel):
    results = trials(VAST, [policy], kernel=kernel, target="uml", expect="unsupported")
    assert "too much for a pool of 32 MiB" in results.trials["reason"].item()


@pytest.mark.guest
def test_damon_ends_ok_in_a_small_guest_only_after_a_round(trials):
    # The second quota is no whole number of pages, so the kernel never says that it ran out.
    policies = [f"damon:min_age=2s:shrink={shrink}" for shrink in (32, 30, 1)]
    results = trials(VAST.replace(", ample: 3GiB", ""), policies, target="uml", expect=None)
    ended = results.trials.set_index("policy").loc[policies]
    assert list(ended["status"]) == ["unsupported", "unsupported", "ok"], list(ended["reason"])
    assert ended["reason"].iloc[:2].str.contains("a smaller shrink").all()
