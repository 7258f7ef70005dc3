"""Which candidates a node gets, and the requests and limits that they run with."""

import pytest

from memshift.advice.candidates import make_field, scaled
from memshift.advice.layout import Layout, Node
from memshift.errors import BadInput
from memshift.spec.kernel import load_kernel
from memshift.spec.resolving import load_schedule
from memshift.spec.units import MIB
from tests.advice.conftest import PODS, SERVICES

pytestmark = pytest.mark.usefixtures("node")
NEEDS = {"web": 100 * MIB, "day": 100 * MIB, "night": 50 * MIB}


@pytest.fixture
def node_of(write):
    return lambda text: Node.of(load_schedule(str(write("own.yml", text))))


def field_of(node, *asked, kernel="debian-6.12", refusal=lambda *_: None):
    return make_field(node, load_kernel(kernel), "mglru", list(asked), refusal)


def sizes(schedule):
    return {each.name: (each.share / MIB, each.limit and each.limit / MIB) for each in schedule.tenants}


def test_requests_shrink_with_the_pool_and_each_pod_keeps_its_class(node_of):
    node = node_of(PODS)
    sized = node.sized(node.shared(NEEDS, 190 * MIB))
    assert sized.pool.memory == 190 * MIB
    # The Guaranteed pod gets its need. The others share the 90 MiB that are left, and day outgrows its limit.
    assert sizes(sized) == {"web": (100, 100), "day": (60, 100), "night": (0, None)}
    assert all(group.limit is None for group in sized.groups)


@pytest.mark.parametrize(
    "text", [PODS, SERVICES, PODS.replace("burstable, limit: 80", "burstable, limit: 70")]
)
def test_every_size_down_to_the_least_is_one_that_a_scheduler_accepts(node_of, text):
    node = node_of(text)
    for memory in (node.least_pool(NEEDS), 150 * MIB, 250 * MIB, 400 * MIB):
        for layout in (node.shared(NEEDS, memory), Layout.fixed(NEEDS, memory)):
            tenants = node.sized(layout).tenants
            assert sum(each.share for each in tenants) <= memory
            assert all(each.share <= (each.limit or memory) for each in tenants)


def test_fixed_limits_swap_under_systemd_but_not_under_the_kubelet(node_of):
    for text, swap_limit in ((SERVICES, None), (PODS, 0)):
        sized = node_of(text.replace("512MiB", "512MiB, swap: 64MiB")).sized(Layout.fixed(NEEDS))
        assert sizes(sized) == {"web": (100, 100), "day": (100, 100), "night": (50, 50)}
        assert {each.swap_limit for each in sized.tenants} == {swap_limit}


def test_tenants_that_are_aliases_of_one_entry_get_their_own_sizes(node_of):
    text = SERVICES.replace("web: {w", "web: &same {w").replace("{workload: ./ticker, data: 100MiB}", "*same")
    assert sizes(node_of(text).sized(Layout.fixed(NEEDS)))["web"] == (100, 100)


def test_equivalent_and_pointless_candidates_are_skipped_with_the_reason(node_of):
    found = field_of(node_of(PODS))
    assert found.skipped["kubelet+min"].endswith("the same as kubelet:reservation=hard:throttling_factor=1")
    assert found.skipped["kubelet:swap=limited"] == "the node has no swap"
    assert "360 times as fast" in found.skipped["senpai"]
    names = [each.name for each in found.rivals]
    assert {"kubelet", "kubelet+low", "kubelet with the classic LRU", "fixed limits with the classic LRU"} < {
        *names
    }
    assert not found.skipped.keys() & names
    # memory.low and tiered protection differ only for a Guaranteed pod.
    burstable = field_of(node_of(PODS.replace("limit: 200MiB", "limit: 300MiB")))
    assert burstable.skipped["kubelet+low"].endswith("the same as kubelet:reservation=tiered")


def test_a_reclaimer_runs_at_the_real_nodes_scale_where_it_has_the_time_to_act(node_of):
    node = node_of("real: {memory: 8, time: 10}\n" + SERVICES.replace("2s", "30s"))
    found = field_of(Node(node.schedule, "systemd"), kernel="debian-6.12-classic")
    assert [each.reference for each in found.rivals[-2:]] == [
        "damon:speedup=10:shrink=8",
        "senpai:speedup=10:shrink=8",
    ]
    assert "138 min to halve" in found.skipped["tmo"] and "sets its own" in found.skipped["the other LRU"]
    assert scaled("low+tmo:shrink=8:period=2s", 3, 1) == "low+tmo:period=2s:speedup=3:shrink=1"


def test_what_the_target_refuses_is_skipped_unless_it_was_asked_for(node_of):
    def refusal(candidate, layout):
        return "no memory.min here" if candidate.reference == "min" else None

    assert field_of(node_of(SERVICES), refusal=refusal).skipped["min"] == "no memory.min here"
    with pytest.raises(BadInput, match=r"no memory\.min here"):
        field_of(node_of(SERVICES), "min", refusal=refusal)
    with pytest.raises(BadInput, match="oracle is a control"):
        field_of(node_of(SERVICES), "oracle")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", slo: {latency: 5ms}", "", "no tenant has a limit to hold"),
        ("day: 100/s", "day: idle", "'day' has a limit, but no scored phase loads it"),
        ("night: 100/s}", "night: 100/s}, pool: 400MiB", "advise chooses the pool's size"),
        ("data: 100MiB", "data: 100MiB, machine: one", "sizes one machine"),
    ],
)
def test_a_schedule_that_cannot_be_sized_is_refused(node_of, old, new, message):
    with pytest.raises(BadInput, match=message):
        node_of(SERVICES.replace(old, new))
