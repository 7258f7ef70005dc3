"""The search for a partition, and limits from statistics."""

from types import SimpleNamespace

import pytest

from memshift.node.host_cache.search import PartitionSearch, partitions
from memshift.node.parsers.base import Interval
from memshift.node.policies.sized_limits import limits
from memshift.node.spec import Phase, Slo, Weights
from memshift.spec.units import MIB


@pytest.mark.parametrize(
    ("users", "most", "expected"),
    [
        (1, 3, [(1,)]),
        (2, 3, [(1, 3), (2, 2), (3, 1)]),
        (3, 5, [(1, 1, 2), (1, 2, 1), (2, 1, 1)]),
        (4, 3, [(1, 1, 1, 1)]),
    ],
)
def test_partitions_are_as_fine_as_the_turns_allow(users, most, expected):
    assert partitions(users, most) == expected


def test_the_search_keeps_the_partition_that_meets_most_targets():
    def tenant(name, refaults):
        group = SimpleNamespace(read=lambda _: f"workingset_refault_file {refaults}")
        return SimpleNamespace(name=name, slo=Slo(None, "p99", 100), cgroup=group)

    now = [0.0]
    record = SimpleNamespace(clock=SimpleNamespace(now=lambda: now[0]), event=lambda *_, **__: None)
    tenants = {name: tenant(name, refaults) for name, refaults in {"a": 900, "b": 500, "anon": 2}.items()}
    phases = [Phase(str(n), 3 * n, 3, n == 5, {}) for n in range(6)]
    search = PartitionSearch(SimpleNamespace(tenants=tenants, record=record, acted=record.event), phases)
    # The first serves most in all, and the last alone meets both targets.
    served = {2500: {"a": 20, "b": 900}, 5000: {"a": 80, "b": 300}, 7500: {"a": 101, "b": 101}}
    assert search.weights_for(phases[0]) == {}
    for phase in phases[1:4]:
        rates = served[search.weights_for(phase)["a"].memory]
        for second in range(3):
            now[0] = phase.start + second + 1.01
            for name, rate in rates.items():  # nothing is served while the cache's content shifts
                search.note(tenants[name], Interval(0, 1, rate * bool(second)), None)
    best = {"a": Weights(7500, 7500), "b": Weights(2500, 2500), "anon": Weights(1, 1)}
    assert search.weights_for(phases[4]) == best
    assert search.weights_for(phases[5]) == {}


@pytest.mark.parametrize(
    ("file", "pool", "expected"),
    [((0, 3), 20, (12, 8)), ((1, 2), 20, (14, 6)), ((0, 0), 20, (15, 5)), ((0, 3), 7, (6, 1))],
)
def test_sized_limits_serve_anonymous_memory_first(file, pool, expected):
    found = limits({"a": 12 * MIB, "b": 2 * MIB}, dict(zip("ab", file, strict=True)), pool * MIB)
    assert tuple(limit / MIB for limit in found.values()) == expected
