"""Searches for the partition of a host cache that serves a machine's tenants best.

The unscored phases at a schedule's start are a warm-up, then one turn for each partition, and then one in
which the best settles. So the scored phases are fresh measurements, which the choice has not flattered.
"""

import math
from collections import defaultdict
from itertools import combinations, pairwise, takewhile
from statistics import fmean

from memshift.node.cgroups import keyed
from memshift.node.parsers.base import Interval
from memshift.node.policies.base import Arena, Member
from memshift.node.spec import Phase, Slo, Weights

# The part of a turn that passes before its reports count, while the cache's content shifts.
SHIFTING = 1 / 3
# A tenant with less than this share of the file pages that were read again has no use for the cache.
MIN_USE = 0.05
# Against these, the weight 1 of such a tenant is next to nothing.
TOTAL_WEIGHT = 10_000


def turns(phases: list[Phase]) -> list[Phase]:
    return list(takewhile(lambda phase: not phase.scored, phases))[1:-1]


def check_search(phases: list[Phase], slos: dict[str, Slo | None]) -> None:
    """Raise `ValueError` unless a search can run on these phases, for tenants with these objectives."""
    if len(turns(phases)) < 2:
        raise ValueError("a search needs at least four unscored phases at the start")
    if any(phase.cache for phase in phases[1:]):
        raise ValueError("a search needs a cache that no phase changes")
    for name, given in phases[0].cache.tenants.items() if phases[0].cache else ():
        if not (given.memory and given.ssd):
            raise ValueError(f"a search weighs {name!r} at both levels, so neither weight may be 0")
    for name, slo in slos.items():
        if not (slo and slo.throughput):
            raise ValueError(f"a search needs a target for {name!r}: slo: {{throughput: ...}}")


def partitions(users: int, limit: int) -> list[tuple[int, ...]]:
    """Return all ways to share out equal parts, as finely as gives no more than `limit` ways."""
    parts = users
    while users > 1 and math.comb(parts, users - 1) <= limit:
        parts += 1
    cuts = combinations(range(1, parts), users - 1)
    return [tuple(end - start for start, end in pairwise((0, *cut, parts))) for cut in cuts]


def merit(attained: list[float]) -> tuple[int, float]:
    """Rank a partition as the thesis does: by the targets that it meets, and then by throughput."""
    return sum(share >= 1 for share in attained), sum(attained)


class PartitionSearch:
    def __init__(self, arena: Arena, phases: list[Phase]) -> None:
        self.arena = arena
        self.turns = turns(phases)
        self.tried: dict[str, dict[str, int]] = {}  # The keys are the turns' names.
        self.rates: dict[tuple[str, str], list[float]] = defaultdict(list)  # By turn and tenant.

    def weights_for(self, phase: Phase) -> dict[str, Weights]:
        if phase == self.turns[0]:
            users = self._users()
            for turn, parts in zip(self.turns, partitions(len(users), len(self.turns)), strict=False):
                self.tried[turn.name] = dict(zip(users, parts, strict=True))
        if phase.name in self.tried:
            return self._weights(self.tried[phase.name])
        # Spare turns only lengthen the last partition's.
        return self._weights(self._best()) if phase.start == self.turns[-1].end else {}

    def note(self, tenant: Member, interval: Interval, offered: float | None) -> None:
        middle = self.arena.record.clock.now() - interval.seconds / 2
        for turn in self.turns:
            if turn.start + SHIFTING * turn.duration <= middle < turn.end:
                rate = interval.operations / interval.seconds
                self.rates[turn.name, tenant.name].append(min(rate, offered or math.inf))

    def _users(self) -> list[str]:
        refaults = {
            name: keyed(tenant.cgroup.read("memory.stat"))["workingset_refault_file"]
            for name, tenant in self.arena.tenants.items()
        }
        threshold = min(MIN_USE * sum(refaults.values()), max(refaults.values()))
        return [name for name, count in refaults.items() if count >= threshold]

    def _weights(self, parts: dict[str, int]) -> dict[str, Weights]:
        unit = TOTAL_WEIGHT // sum(parts.values())
        weights = {name: parts.get(name, 0) * unit or 1 for name in self.arena.tenants}
        return {name: Weights(weight, weight) for name, weight in weights.items()}

    def _best(self) -> dict[str, int]:
        targets = {
            name: tenant.slo.throughput
            for name, tenant in self.arena.tenants.items()
            if tenant.slo and tenant.slo.throughput
        }
        merits = {}
        for turn, parts in self.tried.items():
            attained = {name: fmean(self.rates[turn, name] or [0]) / rate for name, rate in targets.items()}
            merits[turn] = merit(list(attained.values()))
            detail = f"{_in_words(parts)} met {merits[turn][0]} of {len(targets)} targets"
            self.arena.record.event("search", None, detail, parts=parts, attained=attained)
        best = self.tried[max(merits, key=lambda turn: merits[turn])]
        self.arena.acted(None, f"keeps the partition {_in_words(best)}", parts=best)
        return best


def _in_words(parts: dict[str, int]) -> str:
    return f"{':'.join(parts)} = {':'.join(map(str, parts.values()))}"
