"""The user's node at other sizes. A scheduler refuses requests beyond the pool, so they shrink with it."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from memshift.errors import BadInput
from memshift.node.policies.pods import QOS_GROUPS, Container, Pods
from memshift.node.spec import ancestors
from memshift.spec.digest import digest
from memshift.spec.document import Document
from memshift.spec.resolving import AMPLE_MARGIN, resolve_schedule
from memshift.spec.schedule import Schedule
from memshift.spec.template import Template
from memshift.spec.units import MIB, PAGE

Platform = Literal["kubernetes", "systemd"]
LEAST_LIMIT = 4 * MIB
# The end of a pod's name, which numbers it or is random. A container's name may follow.
REPLICA = re.compile(r"(-?\d+|-[b-df-hj-np-tv-z2-9]{5})(?=/|$)")


class Resources(NamedTuple):
    tenant: str
    request: int
    limit: int | None


@dataclass(frozen=True)
class Layout:
    """A pool's size, and each tenant's request and memory limit in it."""

    memory: int
    tenants: tuple[Resources, ...]
    is_fixed: bool = False

    @classmethod
    def fixed(cls, limits: dict[str, int], memory: int | None = None) -> Self:
        """Give each tenant a limit that is also its request. All are scaled alike to fit `memory`."""
        total = sum(limits.values())
        scaled = {name: _whole(limit * (memory or total) // total) for name, limit in limits.items()}
        return cls(memory or total, tuple(Resources(name, size, size) for name, size in scaled.items()), True)


@dataclass(frozen=True)
class Node:
    schedule: Schedule
    platform: Platform

    @classmethod
    def of(cls, schedule: Schedule, platform: Platform | None = None) -> Self:
        if fault := _fault(schedule):
            raise BadInput(f"{schedule.name}: {fault}")
        from_pods = schedule.real or any(group.name in QOS_GROUPS for group in schedule.groups)
        return cls(schedule, platform or ("kubernetes" if from_pods else "systemd"))

    @property
    def factor(self) -> float:
        return self.schedule.real.memory if self.schedule.real else 1

    def real(self, size: int) -> int:
        """Return a size on the real node. Rounding down keeps the requests within the pool."""
        return math.floor(size * self.factor) // PAGE * PAGE

    @cached_property
    def first_replicas(self) -> dict[str, str]:
        """The first of each tenant's replicas, or itself. One template gives replicas the same resources."""
        firsts: dict[object, str] = {}
        found = {}
        for each in self.schedule.tenants:
            stem = REPLICA.sub("", each.name, count=1) if self.platform == "kubernetes" else each.name
            alike = (stem, each.workload.name, each.share, each.limit, each.slo)
            found[each.name] = firsts.setdefault(alike, each.name)
        return found

    def limit_ranges(self) -> dict[str, tuple[int, int]]:
        """Return the largest and the smallest fixed limit that is worth trying for each tenant."""
        ranges = {}
        for tenant in self.schedule.tenants:
            need = tenant.data + tenant.memory("overhead") + tenant.memory("transient")
            ranges[tenant.name] = (math.ceil(need * AMPLE_MARGIN / MIB) * MIB + LEAST_LIMIT, LEAST_LIMIT)
        return ranges

    @cached_property
    def guaranteed(self) -> set[str]:
        """The tenants of Guaranteed pods. A request under the limit would cost them that class."""
        pods = pods_of(self.schedule)
        own = {each.name for each in pods.containers if pods.qos_class(each) == "guaranteed"}
        return own if self.platform == "kubernetes" else set()

    def shared(self, needs: dict[str, int], memory: int) -> Layout:
        """Scale the least fixed limits, `needs`, to requests that fit in `memory`.

        A tenant that requests nothing still does, and its part stays unclaimed. A memory limit stays as it
        is written, unless the tenant needs more.
        """
        pinned = sum(needs[name] for name in self.guaranteed)
        tenants = []
        for tenant in self.schedule.tenants:
            need = needs[tenant.name]
            if tenant.name in self.guaranteed:
                tenants.append(Resources(tenant.name, need, need))
                continue
            request = min(need, _whole(need * (memory - pinned) // (sum(needs.values()) - pinned)))
            limit = tenant.limit and max(tenant.limit, need)
            tenants.append(Resources(tenant.name, request if tenant.share else 0, limit))
        return Layout(memory, tuple(tenants))

    def least_pool(self, needs: dict[str, int]) -> int:
        """Return the smallest pool in which each tenant's part is still 1 MiB."""
        pinned = sum(needs[name] for name in self.guaranteed)
        others = [need for name, need in needs.items() if name not in self.guaranteed]
        shared = pinned + math.ceil(sum(others) * MIB / min(others, default=MIB))
        return max(shared, math.ceil(sum(needs.values()) * MIB / min(needs.values())))

    def sized(self, layout: Layout, swap_to: str | None = None) -> Schedule:
        """Return the schedule with this layout, as if its file had been written so."""
        assert self.schedule.file and self.schedule.written
        written = _unshared(self.schedule.written)
        written["pool"]["memory"] = _text(layout.memory)
        written["pool"].pop("ample", None)
        if swap_to:
            written["pool"]["swap_to"] = swap_to
        for name, request, limit in layout.tenants:
            entry = written["tenants"][name]
            entry.pop("share", None)
            entry |= {"request": _text(request)} | ({"limit": _text(limit)} if limit else {})
            if layout.is_fixed and self.platform == "kubernetes":
                entry["swap_limit"] = "0"  # The kubelet lets no container swap whose request is its limit.
        self._size_groups(written, layout)
        name = f"{self.schedule.name}:layout={layout.memory // MIB}MiB-{digest(repr(layout))[:6]}"
        sized = resolve_schedule(Template(name, self._document.rewritten(written), {}))
        return replace(sized, profile=self.schedule.profile)

    def _size_groups(self, written: dict[str, Any], layout: Layout) -> None:
        """A group requests what its members do. Its limit stays, unless they need more."""
        groups = {group.name: group for group in self.schedule.groups}
        pairs = list(zip(self.schedule.tenants, layout.tenants, strict=True))
        for name, group in groups.items():
            entry = written["groups"][name] = dict(written["groups"][name] or {})
            entry.pop("request", None)
            inside = [(old, new) for old, new in pairs if group in ancestors(old.group, groups)]
            # A limit that only adds up the members' limits must follow them, as it does without one.
            if layout.is_fixed or group.limit == sum(old.limit or math.inf for old, _ in inside):
                entry.pop("limit", None)
            elif group.limit:
                entry["limit"] = _text(max(group.limit, sum(new.request or MIB for _, new in inside)))

    @cached_property
    def _document(self) -> Document:
        assert self.schedule.file
        return Document(self.schedule.file)


def pods_of(schedule: Schedule) -> Pods:
    containers = (Container(each.name, each.share, each.limit, each.group) for each in schedule.tenants)
    return Pods(containers, {group.name: group for group in schedule.groups})


def _fault(schedule: Schedule) -> str | None:
    scored = [phase for phase in schedule.phases if phase.scored]
    limited = [tenant.name for tenant in schedule.tenants if tenant.slo]
    if not limited:
        return "no tenant has a limit to hold. Give one, such as slo: {latency: 5ms, statistic: p99}"
    for name in limited:
        if all(phase.load[name].state != "active" for phase in scored):
            return f"{name!r} has a limit, but no scored phase loads it"
    if schedule.needs_host:
        return "advise sizes one machine without a host cache, so drop 'machine' and 'cache'"
    if any(tenant.job for tenant in schedule.tenants):
        return "advise sizes a node of services, so write each 'job' as a load"
    if any(phase.pool for phase in schedule.phases):
        return "advise chooses the pool's size, so no phase can have a 'pool' of its own"
    return None


def _unshared(content: Any) -> Any:
    """Copy the content. Unlike `copy.deepcopy`, this separates entries that are aliases of each other."""
    if isinstance(content, dict):
        return {key: _unshared(value) for key, value in content.items()}
    return list(map(_unshared, content)) if isinstance(content, list) else content


def _whole(size: int) -> int:
    return max(MIB, size // MIB * MIB)


def _text(size: int) -> str:
    return f"{size}B" if size % MIB else f"{size // MIB}MiB"
