"""The control laws of Senpai, oomd's plugin and TMO, against cases worked out from their constants."""

import math
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memshift.node.policies import oomd, senpai, tmo
from memshift.node.policies.controller import Reclaim, Set

MIB, GIB, PAGE = 1 << 20, 1 << 30, 4096


def steer(policy, sample, stalls, usage=1000 * MIB, **figures):
    """The limit that each tick sets, or None, for a tenant that stalls for these microseconds."""
    high, total, state, limits = None, 0, None, []
    for stall in [0, *stalls]:
        total += stall
        actions, state = policy.decide(
            {"a": sample(usage=usage, high=high, stall_us=total, **figures)}, state
        )
        limits.append(actions[0].value if actions else None)
        high = limits[-1] or high
    return limits


def about(mib):
    return pytest.approx(mib * MIB, abs=PAGE)


def changes(limits):
    return [tick for tick, limit in enumerate(limits) if limit is not None]


def run_senpai(stalls, usage=1000 * MIB, **params):
    return steer(senpai.Senpai(**params), senpai.Sample, stalls, usage)


def run_oomd(stalls, params=None, **figures):
    return steer(oomd.Oomd(**params or {}), oomd.Sample, stalls, **{"t": 0, "file": 1000 * MIB} | figures)


def test_senpai_starts_at_the_usage_and_probes_by_a_hundredth_each_six_ticks():
    limits = run_senpai([0] * 19)
    assert changes(limits) == [0, 7, 13, 19]
    assert [limits[0], limits[7], limits[13]] == [1000 * MIB, about(990), about(980.1)]


@pytest.mark.parametrize(("stall", "mib"), [(1000, 990), (2000, 997.5), (5000, 999.6), (10_000, 999.9)])
def test_senpai_probes_less_as_the_stall_nears_its_target(stall, mib):
    assert run_senpai([stall, 0, 0, 0, 0, 0, 0])[1:] == [*[None] * 6, about(mib)]


@pytest.mark.parametrize(("stall", "mib"), [(20_000, 1010), (100_000, 1250), (200_000, 2000), (10**7, 2000)])
def test_senpai_backs_off_at_once_and_at_most_doubles(stall, mib):
    assert run_senpai([stall])[1] == about(mib)


def test_senpai_sums_stalls_until_a_change_zeroes_them():
    assert changes(run_senpai([4000] * 6)) == [0, 3, 6]


def test_senpai_stays_between_its_sizes():
    assert run_senpai([0] * 7, usage=MIB)[::7] == [100 * MIB, 100 * MIB]
    assert run_senpai([10**6], usage=80 * GIB)[1] == 100 * GIB
    assert run_senpai([], usage=MIB, shrink=32) == [100 * MIB // 32]


def test_senpai_halves_a_cold_tenant_in_69_probes():
    probes = [limit for limit in run_senpai([0] * 500)[1:] if limit]
    assert probes[67] > 500 * MIB > probes[68]


def test_senpai_starts_over_when_something_else_changes_the_limit():
    now = senpai.Sample(usage=300 * MIB, high=None, stall_us=0)
    actions, _ = senpai.Senpai().step("a", now, senpai.Tracked(500 * MIB, 0, countdown=0))
    assert actions[0].value == 300 * MIB


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([0, 30, 70, 400, 9000]), max_size=30))
def test_a_speedup_keeps_the_decisions_for_the_same_share_of_time_stalled(stalls):
    longer = [50 * stall for stall in stalls]
    assert run_senpai(stalls, speedup=50) == run_senpai(longer)
    assert run_oomd(stalls, {"speedup": 50}) == run_oomd(longer)


def test_a_stopped_tenant_loses_its_limit_and_is_new_when_it_returns():
    policy, sample = senpai.Senpai(), senpai.Sample(GIB, None, 0)
    _, state = policy.decide({"a": sample}, None)
    (lift,), state = policy.decide({}, state)
    assert (lift.tenant, lift.value) == ("a", "max")
    assert policy.decide({"a": sample}, state)[0][0].value == GIB


def test_oomd_probes_each_seven_ticks_of_five_seconds():
    limits = run_oomd([0] * 21)
    assert changes(limits) == [0, 7, 14, 21] and limits[7] == about(990)
    assert oomd.Oomd().tick_period() == 5


@pytest.mark.parametrize(
    ("stall", "mib"), [(10_000, 1002.5), (19_999, 1002.5), (20_000, 1010), (10**6, 2000)]
)
def test_oomd_backs_off_from_the_target_itself_and_in_whole_steps(stall, mib):
    assert run_oomd([stall])[1] == about(mib)


@pytest.mark.parametrize(("stall", "mib"), [(1000, 990), (1001, 991.9), (5001, 999.9), (9999, 999.9)])
def test_oomd_probes_in_whole_steps(stall, mib):
    assert run_oomd([stall, 0, 0, 0, 0, 0, 0])[7] == about(mib)


@pytest.mark.parametrize(
    ("figures", "mib"),
    [({"free_swap": GIB}, 200), ({"free_swap": 250 * MIB}, 550), ({}, 800), ({"protected": 900 * MIB}, 900)],
)
def test_oomds_floor_is_100_mib_above_what_cannot_be_reclaimed(figures, mib):
    sample = oomd.Sample(0, 1000 * MIB, file=300 * MIB, anon=600 * MIB, **figures)
    assert oomd.Oomd().floor(sample) == mib * MIB


def test_oomds_limit_stays_between_the_floor_and_the_ceiling():
    assert run_oomd([0] * 7, file=0)[7] == 1100 * MIB
    assert run_oomd([10**6], ceiling=1500 * MIB)[1] == 1500 * MIB
    assert run_oomd([10**6], usage=30 * GIB, file=30 * GIB)[1] == 40 * GIB


def immediate(ticks, resource="stall_us", stall=0, speedup=1, usage=1100 * MIB, **params):
    """Each tick's request, for a tenant that stalls in the first tick alone."""
    policy, state, requests = oomd.Oomd(immediate_backoff=True, speedup=speedup, **params), None, {}
    for tick in range(ticks):
        sample = oomd.Sample(tick * 5 / speedup, usage, file=usage, **{resource: stall * (tick > 0)})
        actions, state = policy.decide({"a": sample}, state)
        requests |= {tick: actions[0]} if actions else {}
    return requests


def test_immediate_backoff_reclaims_a_hundredth_of_what_lies_above_the_floor():
    requests = immediate(15)
    assert {tick: (type(each), each.size) for tick, each in requests.items()} == dict.fromkeys(
        (7, 14), (Reclaim, 10 * MIB)
    )
    assert not immediate(15, usage=100 * MIB)
    assert immediate(8, probe_with="memory.high")[7].knobs() == {"memory.high"}


@pytest.mark.parametrize("resource", ["stall_us", "io_stall_us"])
@pytest.mark.parametrize("speedup", [1, 100])
def test_immediate_backoff_waits_for_the_longer_average_to_fall(resource, speedup):
    # A tenth of one tick lifts the 60 s average to 0.7996%, which is under 0.1% after 124.7 s: 25 ticks.
    assert min(immediate(40, resource, 500_000 // speedup, speedup)) == 26


def tmo_request(params=None, **figures):
    policy = tmo.Tmo(**params or {})
    _, state = policy.decide({"a": tmo.Sample(0, 10 * GIB)}, None)
    actions, _ = policy.decide({"a": tmo.Sample(policy.tick_period(), 10 * GIB, **figures)}, state)
    return sum(action.size for action in actions) / MIB


@pytest.mark.parametrize(
    ("figures", "mib"),
    [
        ({}, 5.12),
        ({"stall_us": 3000}, 2.56),
        ({"stall_us": 1500, "io_stall_us": 4500}, 1.28),
        ({"stall_us": 6000}, 0),
        ({"io_stall_us": 60_000}, 0),
    ],
)
def test_tmo_reclaims_less_as_pressure_nears_a_thousandth(figures, mib):
    assert tmo_request(**figures) == pytest.approx(mib)


def test_tmo_takes_at_most_a_hundredth_and_keeps_its_law_when_sped_up():
    assert tmo_request({"reclaim_ratio": 0.5}) == pytest.approx(102.4)
    assert tmo_request({"speedup": 60}, stall_us=50) == pytest.approx(2.56)


def test_tmo_holds_off_until_swap_writes_are_back_within_their_limit():
    policy, state, acted = tmo.Tmo(swap_limit=MIB), None, []
    for tick in range(6):
        actions, state = policy.decide(
            {"a": tmo.Sample(6 * tick, GIB, swapped_out=20 * MIB * (tick > 0))}, state
        )
        acted.append(bool(actions))
    assert acted == [False, False, False, False, True, True]


class BatchingCgroup:
    """Frees 64 pages at a time, as MGLRU does."""

    held, batch = 32 * MIB, 64 * PAGE

    def usage(self):
        return self.held

    def write(self, _, size):
        self.held -= math.ceil(size / self.batch) * self.batch


def ask_often(policy, group, times):
    """Returns the bytes that these requests for 4 pages freed."""
    record = SimpleNamespace(clock=SimpleNamespace(now=float), event=lambda *_, **__: None)
    arena, before = SimpleNamespace(tenants={"a": SimpleNamespace(cgroup=group)}, record=record), group.held
    for _ in range(times):
        policy.act(arena, Reclaim("a", 4 * PAGE))
    return before - group.held


@pytest.mark.parametrize(("shrink", "freed"), [(32, 400 * PAGE), (1, 6400 * PAGE)])
def test_a_shrunk_policy_counts_what_the_kernel_frees_beyond_a_request(shrink, freed):
    assert 0 <= ask_often(tmo.Tmo(shrink=shrink), BatchingCgroup(), 100) - freed < 64 * PAGE


def test_what_a_tenant_frees_itself_does_not_silence_the_policy():
    policy, group = tmo.Tmo(shrink=32), BatchingCgroup()
    group.batch = 10 * MIB
    assert ask_often(policy, group, 129) == ask_often(policy, group, 1) == 10 * MIB
    policy.on_tenants(SimpleNamespace(tenants={"a": SimpleNamespace(running=False)}))
    assert ask_often(policy, group, 1)


def test_each_decision_names_its_inputs():
    (action,), _ = senpai.Senpai().step("a", senpai.Sample(GIB, GIB, 50_000), senpai.Tracked(GIB, 0, 3))
    assert isinstance(action, Set)
    assert action.inputs == {"usage": GIB, "high": GIB, "stall_us": 50_000, "target_us": 10_000}
