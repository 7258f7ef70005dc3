"""The rule of `lend`, on worked cases."""

from dataclasses import replace

import pytest

from memshift.node.lending.accounts import Sample
from memshift.node.lending.limits import largest_boost, reserve
from memshift.node.policies.controller import Reclaim
from memshift.node.policies.lend import Lend, Protect, Seen

MIB = 1 << 20
BUSY = 0.01  # seconds of CPU time in a tick


class Pool:
    """Plays tenants' counters to the rule, tick by tick."""

    def __init__(self, caution=Lend.caution, memory=None, **tenants):
        self.policy, self.state, self.protections = Lend(caution=caution), None, {}
        self.now = {name: Sample(0, share * MIB, usage * MIB) for name, (share, usage) in tenants.items()}
        self.memory = (memory or sum(share for share, _ in tenants.values())) * MIB
        for _ in range(20):
            self.tick()

    def change(self, name, **more):
        old = self.now[name]
        self.now[name] = replace(old, **{key: getattr(old, key) + value for key, value in more.items()})

    def lose(self, name, lacks):
        self.change(name, evicted=lacks * MIB, refaulted=4096)

    def tick(self, idle=(), thrashing=(), stuck=(), cpu=None):
        """Return the MiB that were asked of each tenant. One that thrashes reads 4 MiB again."""
        for name in self.now:
            self.change(name, t=0.5, cpu=(cpu or {}).get(name, 0 if name in idle else BUSY))
        for name in thrashing:
            self.change(name, refaulted=4 * MIB, evicted=4 * MIB)
        actions, self.state = self.policy.decide(Seen(self.memory, dict(self.now)), self.state)
        self.protections |= {each.knob: each.sizes for each in actions if isinstance(each, Protect)}
        asked = {each.tenant: each.size for each in actions if isinstance(each, Reclaim)}
        for name in asked.keys() - set(stuck):
            self.change(name, usage=-asked[name], evicted=asked[name])
        return {name: size / MIB for name, size in asked.items()}

    def protected(self, knob, name):
        return self.protections[knob][name] / MIB


def short_of_memory(caution=Lend.caution, lacks=30):
    pool = Pool(caution, owner=(40, 40), borrower=(40, 40))
    pool.lose("borrower", lacks)
    return pool


def test_shares_are_guaranteed_and_leave_a_margin():
    assert Pool(memory=200, a=(40, 10), b=(60, 90)).protections["memory.min"] == {
        "a": 40 * MIB,
        "b": 60 * MIB,
    }
    assert Pool(a=(40, 10), b=(60, 90)).protected("memory.min", "b") == pytest.approx(58.8, abs=0.01)
    assert Pool(memory=50, a=(40, 10), b=(60, 40)).protected("memory.min", "b") == pytest.approx(
        29.4, abs=0.01
    )


def test_what_the_kernel_may_need_is_left_out_of_memory_min_but_not_of_memory_low():
    tenants = {name: Sample(0, 50 * MIB, 50 * MIB) for name in "ab"}
    actions, _ = Lend().decide(Seen(100 * MIB, tenants, reserve=10 * MIB), None)
    totals = {each.knob: sum(each.sizes.values()) / MIB for each in actions}
    assert totals == pytest.approx({"memory.min": 88.2, "memory.low": 98}, abs=0.02)


@pytest.mark.parametrize(
    ("boost", "factor", "kib"), [(0, 15_000, 6564), (1641, 15_000, 6564), (0, 1000, 4096), (0, 0, 0)]
)
def test_the_largest_boost_is_the_kernels_whether_or_not_it_is_in_force(boost, factor, kib):
    zone = "Node 0, zone {}\n  pages free 9\n  boost {}\n  high {}\n  managed {}\n   high:  77\n"
    zoneinfo = zone.format("DMA", 0, 30, 3840) + zone.format("Normal", boost, 1094 + boost, 134_566)
    assert largest_boost(zoneinfo, factor) == kib * 1024


def test_a_pool_with_a_limit_above_it_needs_no_reserve(tmp_path):
    (tmp_path / "pool").mkdir()
    (tmp_path / "memory.max").write_text("4096\n")
    (tmp_path / "pool/memory.max").write_text("max\n")
    assert reserve(tmp_path / "pool") == 0


def test_nothing_is_taken_while_nobody_lacks_memory():
    pool = Pool(owner=(40, 40), other=(40, 40))
    assert not any(pool.tick(idle=["owner"]) for _ in range(100))


@pytest.mark.parametrize(("caution", "ticks"), [(0, 1), (0.25, 3), (1, 10), (4, 40)])
def test_a_loan_waits_until_others_have_read_caution_times_its_cost(caution, ticks):
    pool = short_of_memory(caution)
    asked = [pool.tick(idle=["owner"], thrashing=["borrower"]) for _ in range(ticks)]
    assert not any(asked[:-1]) and asked[-1] == {"owner": pytest.approx(8, abs=0.01)}
    assert pool.protected("memory.min", "owner") == pytest.approx(39.2, abs=0.01)


def test_a_loan_is_no_more_than_the_borrower_lacks():
    assert short_of_memory(0, lacks=5).tick(idle=["owner"], thrashing=["borrower"])["owner"] <= 5


def test_an_idle_servers_timers_do_not_end_its_rest():
    pool = short_of_memory(1)
    asked = [pool.tick(thrashing=["borrower"], cpu={"owner": BUSY * 0.15 * (i % 2)}) for i in range(10)]
    assert asked[-1]["owner"] == pytest.approx(8)


def test_a_refault_ends_the_loan_at_once():
    pool = short_of_memory(0)
    assert pool.tick(idle=["owner"], thrashing=["borrower"])
    pool.change("owner", refaulted=4096)
    assert not pool.tick(idle=["owner"], thrashing=["borrower"])


def test_a_scan_gets_no_loan_from_a_short_rest():
    pool = short_of_memory(lacks=400)
    assert not any(pool.tick(idle=["owner"], thrashing=["borrower"]) for _ in range(1000))


def test_the_next_lender_is_asked_where_one_has_nothing_to_reclaim():
    pool = Pool(0, heap=(40, 40), cache=(40, 40), borrower=(40, 40))
    pool.lose("borrower", 30)
    asked = [pool.tick(["heap", "cache"], ["borrower"], stuck=["heap"]) for _ in range(4)]
    assert [list(each) for each in asked] == [["heap"], ["cache"], ["cache"], ["cache"]]


def test_probes_grow_while_what_they_take_is_not_missed():
    pool = short_of_memory()
    sizes = [asked["owner"] for _ in range(32) if (asked := pool.tick(thrashing=["borrower"]))]
    assert sizes == pytest.approx([40 / 256, 40 / 64, 40 / 16, 40 / 4], rel=0.01)


def test_without_caution_a_busy_tenant_is_probed_at_once():
    assert short_of_memory(0).tick(thrashing=["borrower"]) == {"owner": 40 / 256}


def test_probes_stay_small_and_grow_rare_where_all_is_in_use():
    pool, probes = short_of_memory(), {}
    for tick in range(400):
        if size := pool.tick(thrashing=["borrower"]).get("owner"):
            probes[tick] = size
            pool.change("owner", usage=int(size * MIB), refaulted=int(size * MIB))
    *_, last_but_one, last = first, second, *_ = list(probes)
    assert set(probes.values()) == {40 / 256} and last - last_but_one > 3 * (second - first)


def test_loans_meet_the_smallest_need_first():
    pool = Pool(owner=(60, 20), near=(40, 60), far=(40, 60))
    pool.lose("near", 10)
    pool.lose("far", 50)
    pool.tick(thrashing=["near", "far"])
    assert pool.protected("memory.low", "near") == pytest.approx(70.5, abs=0.5)
    assert 40 < pool.protected("memory.low", "far") < 48
    assert pool.protected("memory.min", "near") == pytest.approx(39.2, abs=0.01)


def test_a_borrower_that_rests_loses_the_protection_of_its_loan():
    pool = Pool(owner=(60, 20), borrower=(40, 70))
    assert pool.protected("memory.low", "borrower") > 65
    pool.tick(idle=["borrower"])
    assert pool.protections["memory.low"] == pool.protections["memory.min"]


def test_a_new_cgroup_of_the_same_name_starts_afresh():
    pool = short_of_memory(0)
    pool.tick(thrashing=["borrower"])
    pool.now["borrower"] = Sample(pool.now["borrower"].t, 40 * MIB, 40 * MIB)
    assert not pool.tick(idle=["owner"]) and pool.state.accounts["borrower"].lacks == 0


def test_a_negative_caution_is_refused():
    with pytest.raises(ValueError, match="caution must be at least 0"):
        Lend(caution=-1)


def test_pages_lost_before_the_first_refault_count_as_lacking():
    """A loop over more than fits has no refault until its second pass."""
    pool = Pool(0, owner=(40, 40), borrower=(40, 40))
    for _ in range(10):
        pool.change("borrower", evicted=3 * MIB)
        pool.tick()
    pool.tick(thrashing=["borrower"])
    assert pool.state.accounts["borrower"].lacks == 30 * MIB


def test_a_lighter_load_is_taken_for_a_rest_only_until_it_refaults():
    pool, light = short_of_memory(), {"owner": BUSY / 20}
    assert [pool.tick(thrashing=["borrower"], cpu=light) for _ in range(3)][-1]["owner"] > 7
    pool.change("owner", refaulted=MIB)
    assert all(pool.tick(thrashing=["borrower"], cpu=light).get("owner", 0) < 1 for _ in range(8))
