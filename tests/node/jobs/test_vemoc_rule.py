"""VEMoC's rule at the thesis's constants, against cases worked out from its algorithms. Sizes are pages.

With a latency of 0.1 s, SpMemCap is 9999 x 6.1 = 60993.9, and a limit is its usage over 0.997.
"""

import random
from dataclasses import replace

import pytest

from memshift.errors import BadInput
from memshift.node.cgroups import Cgroup
from memshift.node.policies.controller import Set
from memshift.node.policies.vemoc import Vemoc
from memshift.node.policies.vemoc.cycle import Cycle, classify, consumption
from memshift.node.policies.vemoc.model import Container, History, Host, Paging
from memshift.node.policies.vemoc.monitor import Gauge, Reading, Samples
from memshift.spec.policy import load_policy

GIB = 1 << 18
LEAST, MOST = GIB // 2, 4 * GIB + 4096
NOW = 600.0
CONSTANTS = Vemoc().constants(6 * GIB)
STILL = Paging(age=0.5)
# It is expected to take (10000 + 33) x (6 + 0.5 + 0.1) = 66217.8 pages.
GROWING = Paging(page_in=10000, recent_page_in=10000, age=0.5)
THRASHING = replace(GROWING, page_out=10000, major_faults=5000)


def job(name, usage=0, limit=None, paging=GROWING, state="running", **more):
    return Container(
        name, state, LEAST, MOST, usage, usage if limit is None else limit, paging=paging, **more
    )


def rising(**more):
    return History("rising", since=0, **more)


def stable(since=0, **more):
    return History("stable", since=since, **more)


def cycle(free, *containers, t=NOW, **histories):
    """What a host with this much unallocated does, as (job, new limit or action), and what it remembers."""
    memory = free + sum(each.limit for each in containers if each.state in ("running", "paused"))
    actions, state = Vemoc().decide(Host(t, memory, 0.1, list(containers)), histories)
    return [(a.tenant, a.value // 4096 if isinstance(a, Set) else type(a).__name__) for a in actions], state


@pytest.mark.parametrize(
    ("long", "short", "rate"), [(8000, 10000, 10033), (10000, 6000, 8033), (10000, 0, 5033), (0, 0, 0)]
)
def test_consumption_follows_a_rise_at_once_and_a_fall_halfway(long, short, rate):
    assert consumption(Paging(long, short), CONSTANTS) == rate


@pytest.mark.parametrize(
    ("paging", "trend"),
    [
        (Paging(major_faults=34), "rising"),
        (Paging(major_faults=33), "stable"),
        (Paging(page_in=63, page_out=63), "stable"),
        (Paging(page_in=64), "rising"),
        (Paging(page_out=64), "falling"),
        (Paging(page_in=127, page_out=64), "falling"),
        (Paging(page_in=5000, page_out=5000, swap_change=5000), "stable"),
        (Paging(page_in=5000, page_out=1000, swap_change=1000), "rising"),
    ],
)
def test_trends(paging, trend):
    history = History()
    classify(history, paging, CONSTANTS, NOW)
    assert (history.trend, history.since) == (trend, NOW)


def test_a_rising_job_gets_what_it_will_use_until_the_next_cycle():
    assert cycle(GIB, job("a", 200_000), a=rising())[0] == [("a", 267_019)]


def test_in_its_first_rising_cycle_it_gets_at_least_the_spare_room():
    slow = Paging(page_in=100, recent_page_in=100, age=0.5)
    assert cycle(GIB, job("a", 200_000, paging=slow), a=stable())[0] == [("a", 261_780)]
    assert cycle(GIB, job("a", 200_000, paging=slow), a=rising())[0] == [("a", 201_483)]


def test_it_never_gets_more_than_its_maximum():
    assert cycle(GIB, job("a", MOST - 10), a=rising())[0] == [("a", MOST)]
    assert cycle(GIB, job("a", MOST, paging=THRASHING), a=rising())[0] == []


def test_a_job_that_settles_is_probed_for_one_cycle_and_then_gets_its_spare_room():
    actions, state = cycle(GIB, job("a", 500_000, 600_000, STILL), a=rising())
    assert actions == [("a", 499_499)]
    probed = job("a", 498_000, 499_499, Paging(page_out=333, swap_change=333))
    actions, state = cycle(GIB, probed, t=NOW + 6, **state)
    assert actions == [("a", 560_676)]
    assert cycle(GIB, job("a", 498_000, 560_676, STILL), t=NOW + 12, **state)[0] == []


def test_a_job_that_takes_its_probed_pages_back_is_never_robbed():
    _, state = cycle(GIB, job("a", 500_000, 600_000, STILL), a=rising())
    _, state = cycle(GIB, job("a", 498_000, 499_499, Paging(333, 333, major_faults=250)), t=NOW + 6, **state)
    settled = job("a", 500_000, 562_682, STILL, inactive=400_000)
    actions, state = cycle(GIB, settled, t=NOW + 12, **state)
    assert (actions, state["a"].blocked, state["a"].floor) == ([], True, 500_000)
    actions, _ = cycle(0, settled, job("b", 200_000), t=NOW + 18, b=rising(), **state)
    assert actions == [("a", 550_447), ("b", 212_235)]  # a trim, and b gets what that frees


def test_providers_are_trimmed_only_when_memory_is_short_and_never_below_their_minimum():
    idle = job("a", 300_000, 500_000, STILL), job("b", 1000, 500_000, STILL)
    queued = job("c", state="queued")
    assert cycle(0, *idle, a=stable(), b=stable())[0] == []
    assert cycle(LEAST, *idle, queued, a=stable(), b=stable())[0] == [("c", LEAST), ("c", "Start")]
    actions, _ = cycle(0, *idle, queued, a=stable(), b=stable())
    assert actions == [("a", 349_845), ("b", LEAST), ("c", LEAST), ("c", "Start")]


def cold(name, inactive):
    return job(name, 800_000, 810_000, STILL, inactive=inactive)


def test_the_longest_stable_is_robbed_first_and_only_of_the_shortfall():
    histories = {"old": stable(0), "new": stable(300), "b": rising()}
    actions, _ = cycle(7019, cold("new", 500_000), cold("old", 20_000), job("b", 200_000), **histories)
    assert actions == [("old", 790_000), ("new", 770_000), ("b", 267_019)]


def test_a_theft_is_at_most_what_a_cycle_can_swap_out():
    needy = [job(name, 200_000) for name in "bcde"]
    actions, _ = cycle(0, cold("a", 500_000), *needy, a=stable(), **{name: rising() for name in "bcde"})
    assert actions[0] == ("a", 810_000 - 33_000 * 6)


def test_with_too_few_inactive_pages_it_is_probed_again_after_fifty_cycles():
    containers = cold("a", 256), job("b", 200_000)
    assert cycle(0, *containers, t=300, a=stable(), b=rising())[0] == []
    assert cycle(0, *containers, t=306, a=stable(), b=rising())[0][0] == ("a", 800_402)


def test_nothing_is_admitted_in_a_cycle_that_stole():
    small = replace(job("c", state="queued"), least=0)
    containers = cold("a", 500_000), job("b", 200_000), small
    assert ("c", "Start") not in cycle(0, *containers, a=stable(), b=rising())[0]
    assert ("c", "Start") in cycle(GIB, *containers, a=stable(), b=rising())[0]


def test_the_paused_are_served_first_then_the_urgent_then_the_longest_running():
    containers = (
        job("young", 200_000, run_time=10),
        job("old", 200_000, run_time=90),
        job("urgent", 200_000, paging=THRASHING),
        job("paused", 200_000, state="paused"),
    )
    histories = {"young": rising(), "old": rising(), "urgent": rising(), "paused": rising(need=1000)}
    actions, _ = cycle(1000 + 2 * 67_019 + 500, *containers, **histories)
    granted = [("paused", 201_000), ("paused", "Unpause"), ("urgent", 267_019), ("old", 267_019)]
    assert actions == [*granted, ("young", 200_500)]


def test_a_job_that_did_not_miss_what_it_gave_must_make_its_own_room():
    actions, _ = cycle(
        70_000, job("a", 200_000, run_time=90), job("b", 200_000), a=rising(gave=True), b=rising()
    )
    assert actions == [("b", 267_019)]


def test_scenario_1_suspends_the_smaller_job_and_regrants_its_memory_at_once():
    """Two J1 jobs, 50 s apart, have filled 6 GiB."""
    actions, state = cycle(
        5000, job("first", 950_000), job("second", 617_000), first=rising(), second=rising()
    )
    assert actions == [("second", "Suspend"), ("first", 1_019_276)]
    assert state["second"].need == 68_274


def test_a_victim_above_three_gib_is_waited_for():
    containers = job("a", 800_000), job("b", 900_000, paging=THRASHING)
    actions, _ = cycle(0, *containers, a=rising(), b=rising())
    # b lacks 69,126 pages, which take longer than a cycle to swap in at 6600 a second.
    assert actions == [("a", "Suspend"), ("b", "Pause")]


def test_where_no_limit_covers_the_others_the_largest_is_suspended():
    containers = [job(name, 140_000 + size) for size, name in enumerate("abcde")]
    assert cycle(0, *containers, **{name: rising() for name in "abcde"})[0][0] == ("e", "Suspend")


def test_a_single_urgent_job_is_paused_only_while_others_run():
    urgent, other = job("a", 200_000, paging=THRASHING), job("b", MOST, paging=STILL)
    assert cycle(10, urgent, other, a=rising(), b=stable())[0] == [("a", "Pause")]
    assert cycle(10, urgent, a=rising())[0] == [("a", 200_010)]
    paused = replace(urgent, state="paused")
    assert cycle(10, paused, other, a=rising(need=67_019), b=stable())[0] == []
    assert cycle(10, paused, a=rising(need=67_019))[0] == [("a", 200_010), ("a", "Unpause")]


def test_a_service_is_never_preempted():
    service = job("db", 200_000, paging=THRASHING, is_job=False)
    actions, _ = cycle(0, service, job("b", 300_000), db=rising(), b=rising())
    assert actions == [("b", "Suspend"), ("db", 267_019)]


def test_the_suspended_come_back_before_the_queued_start_and_the_oldest_first():
    waiting = (
        job("late", state="queued", arrived=30),
        job("early", state="queued", arrived=10),
        job("back", limit=600_000, state="suspended", arrived=50),
    )
    actions, _ = cycle(660_000 + LEAST, *waiting, back=rising(need=60_000))
    assert actions == [("back", 660_000), ("back", "Resume"), ("early", LEAST), ("early", "Start")]
    other = job("other", GIB, paging=None)
    assert ("back", "Resume") not in cycle(659_999, other, *waiting, back=rising(need=60_000))[0]


def test_less_of_a_limit_is_usable_on_a_full_host():
    """Scenario 3: HAM + TCML is 23.5 GiB, so MUE = 0.997 - (6160384 - 5976883) / 4882812.5."""

    def usable(used):
        return Cycle(Host(NOW, 6_160_384, 0.1, [job("a", used)]), {}, Vemoc().constants(6_160_384)).usable

    assert (usable(6_000_000), usable(5_800_000)) == (pytest.approx(0.959419), 0.997)


def test_deciding_leaves_its_state_alone_and_scaling_changes_no_decision():
    before = {"first": rising(), "second": rising()}
    paging = Paging(1875, 1875, age=0.5 / 12)
    containers = [
        Container(n, "running", 2048, 16448, u, u, paging=paging)
        for n, u in (("first", 14844), ("second", 9641))
    ]
    actions, _ = Vemoc(speedup=12, shrink=64).decide(Host(NOW, 24576, 0.1 / 12, containers), before)
    assert [type(action).__name__ for action in actions] == ["Suspend", "Set"]
    assert actions[1].value // 4096 == pytest.approx(1_019_276 / 64, abs=1)
    assert before == {"first": rising(), "second": rising()}


@pytest.mark.parametrize("seed", range(200))
def test_limits_stay_within_their_bounds_and_the_host(seed):
    draw = random.Random(seed)
    containers, histories = [], {}
    for name in "abcde":
        state = draw.choice(["running"] * 4 + ["paused", "suspended", "queued"])
        limit = 0 if state == "queued" else draw.randint(LEAST, MOST - 70_000)
        usage = 0 if state in ("queued", "suspended") else limit - draw.choice([0, 3000, 100_000])
        paging = draw.choice([STILL, GROWING, THRASHING, Paging(page_out=9000)])
        containers.append(job(name, usage, limit, paging, state, inactive=draw.randint(0, usage)))
        histories[name] = draw.choice([rising, stable])(
            need=draw.randint(1, 70_000), gave=draw.random() < 0.3
        )
    free = draw.choice([0, 50_000, 2 * GIB])
    held = {each.name: each.limit for each in containers if each.state in ("running", "paused")}
    memory = free + sum(held.values())
    for name, action in cycle(free, *containers, **histories)[0]:
        if action == "Suspend":
            del held[name]
        elif isinstance(action, int):
            held[name] = action
            assert LEAST <= action <= MOST
    assert sum(held.values()) <= memory


@pytest.mark.parametrize("total", ["kernel 40960\n", ""])
def test_a_reading_with_or_without_the_kernels_total(tmp_path, total):
    pages = {"anon": 99, "kernel_stack": 1, "pagetables": 2, "sec_pagetables": 99, "percpu": 3, "slab": 4}
    pages |= {
        "inactive_anon": 100,
        "active_anon": 200,
        "inactive_file": 10,
        "active_file": 20,
        "unevictable": 1,
    }
    sizes = "".join(f"{name} {count * 4096}\n" for name, count in pages.items())
    (tmp_path / "memory.stat").write_text(f"{sizes}{total}pgsteal 7\npgsteal_direct 5\npgmajfault 8\n")
    (tmp_path / "memory.swap.current").write_text("8192\n")
    assert Gauge(Cgroup(tmp_path)).read() == Reading(331, 10, 100, 2, 7, 8)


def test_paging_is_worked_out_from_usage_and_reclaim():
    """For 3 s it takes 100 pages a second; for 3 s more 300, of which reclaim takes 200 back to swap."""
    samples = Samples(window=6)
    for second in range(-3, 7):
        pressed = max(0, second - 3)
        samples.add(second, Reading(1000 + 100 * second, 0, 0, 200 * pressed, 200 * pressed, pressed))
    assert samples.paging(6.5) == Paging(200, 300, 100, 100, 3, 0.5)
    samples.add(7, Reading(400, 0, 0, 600, 600, 3))
    assert samples.paging(7).page_out == (600 + 1200) / 6


@pytest.mark.parametrize(
    "setting", ["period=5s", "shrink=0", "hmut=0", "speedup=1000", "max_mu=120%", "sched_int=6s"]
)
def test_a_bad_parameter_is_refused(setting):
    with pytest.raises(BadInput, match=r"policy 'vemoc:"):
        load_policy(f"vemoc:{setting}")
