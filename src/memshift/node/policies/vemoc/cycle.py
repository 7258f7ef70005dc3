"""One scheduling cycle: the seven phases of Algorithm 1. It only computes."""

import math
import mmap
from dataclasses import asdict, replace
from typing import Any

from memshift.node.policies.controller import Action, Set
from memshift.node.policies.job_actions import Pause, Resume, Start, Suspend, Unpause
from memshift.node.policies.vemoc.model import Constants, Container, History, Host, Paging, Trend

ACTIVE = ("starting", "running", "paused", "resuming")
# In the order in which they are served.
NEEDS = ("paused", "urgent", "in need")
TRIMMED_SPARE = 0.8


def consumption(paging: Paging, constants: Constants) -> float:
    """Return the rate in pages a second. A rise is followed at once, and a fall only halfway."""
    if paging.page_in <= 0:
        return 0.0
    return max(paging.recent_page_in, (paging.recent_page_in + paging.page_in) / 2) + constants.rate_noise


def is_faulting(paging: Paging, constants: Constants) -> bool:
    return paging.major_faults > constants.max_faults


def classify(history: History, paging: Paging, constants: Constants, now: float) -> None:
    """Update a container's trend. This and `consumption` are Algorithms 2 and 3."""
    page_in, page_out = (rate // constants.rate_step for rate in (paging.page_in, paging.page_out))
    trend: Trend
    if is_faulting(paging, constants):
        trend = "rising"
        history.took_back |= history.gave
    elif page_in == page_out == 0 or (page_out >= page_in and paging.swap_change):
        trend = "stable"
    else:
        trend = "falling" if page_out >= page_in else "rising"
        history.blocked = False
    if trend != history.trend:
        history.trend, history.since = trend, now


class Cycle:
    def __init__(self, host: Host, histories: dict[str, History], constants: Constants) -> None:
        self.host = host
        self.constants = constants
        self.containers = {each.name: each for each in host.containers}
        self.histories = {name: replace(histories.get(name, History())) for name in self.containers}
        self.limits = {each.name: each.limit for each in host.containers}
        self.active = [each for each in host.containers if each.state in ACTIVE]
        self.actions: list[Action] = []
        self.short: dict[str, str] = {}  # each container that needs memory, with its kind of need
        self.providers: dict[str, float] = {}  # each with the growth that is expected of it, ΔM
        self.free, self.usable, self.spare = self._budget()

    def run(self) -> None:
        for container in self.active:
            self._predict(container)
        waiting = [each for each in self.host.containers if each.state not in ACTIVE]
        if self.free < self._demand() + sum(map(self._price_of_admission, waiting)):
            self._trim()
        stole = self._steal()
        self._grant()
        if self.short:
            self._preempt()
        elif not stole:
            self._admit(waiting)

    def _budget(self) -> tuple[int, float, float]:
        """Phase 1: the memory that is not allocated (NAHM), MUE, and spare room (SpMemCap)."""
        host, constants = self.host, self.constants
        leaving = sum(each.usage for each in host.containers if each.state == "suspending")
        available = host.memory - leaving - sum(each.usage for each in self.active)
        allocated = sum(each.limit for each in self.active)
        usable = constants.max_usable
        if available < constants.scarce:
            usable -= max(0.0, available + allocated - constants.usable_until) / constants.usable_slope
        spare = constants.write_rate * (constants.period + host.latency)
        # The slope is a fit over the last twentieth of the thesis's host, and holds nothing beyond it.
        return host.memory - leaving - allocated, max(usable, constants.max_usable / 2), spare

    def _predict(self, container: Container) -> None:
        """Phase 2, Algorithm 4."""
        name, history, constants = container.name, self.histories[container.name], self.constants
        if container.state == "paused":
            self.short[name] = "paused"
        if container.state != "running" or not (paging := container.paging):
            return
        classify(history, paging, constants, self.host.t)
        new = history.since == self.host.t
        if history.trend == "rising":
            ahead = constants.period + paging.age + self.host.latency
            growth = max(consumption(paging, constants) * ahead, self.spare * new)
            self._ask(container, growth, "urgent" if is_faulting(paging, constants) else "in need")
        elif history.trend == "stable":
            self._settle(container, new)
        else:
            self.providers[name] = 0

    def _settle(self, container: Container, new: bool) -> None:
        history = self.histories[container.name]
        if new and history.took_back:
            history.blocked, history.took_back = True, False
            if container.usage >= history.usage_when_probed:
                history.floor, history.gave = history.usage_when_probed, False
        if new and not history.blocked:
            history.gave, history.usage_when_probed, history.last_gave = True, container.usage, 0.0
            self._probe(container)
        elif new or history.probed:
            history.probed = False
            self._ask(container, self.spare, "in need")
        else:
            self.providers[container.name] = 0

    def _ask(self, container: Container, growth: float, kind: str) -> None:
        wanted = self._limit_for(container.usage + growth)
        if wanted <= container.limit:
            self.providers[container.name] = growth if self._trend(container) == "rising" else 0
        elif container.limit < container.most:
            self.histories[container.name].need = min(wanted, container.most) - container.limit
            self.short[container.name] = kind

    def _probe(self, container: Container) -> None:
        """Pushing out a few pages makes the kernel age the rest, and shows whether they are missed."""
        self.histories[container.name].probed = True
        self._lower(container, self._limit_for(container.usage - self.constants.probe), "probe")

    def _trim(self) -> None:
        """Phase 3, Algorithm 5."""
        for name, growth in self.providers.items():
            container = self.containers[name]
            limit = self._limit_for(container.usage + growth + TRIMMED_SPARE * self.spare)
            self._lower(container, limit, "trim")

    def _steal(self) -> bool:
        """Phase 4, Algorithm 6."""
        constants, stole = self.constants, False
        stable = [self.containers[name] for name in self.providers if self.histories[name].trend == "stable"]
        for container in sorted(stable, key=lambda each: self.histories[each.name].since):
            if (shortfall := self._demand() - self.free) <= 0:
                break
            history = self.histories[container.name]
            floor, stable_for = max(history.floor, container.least), self.host.t - history.since
            rested = stable_for > history.last_gave + constants.period * constants.rest_cycles
            if history.blocked or container.usage <= floor:
                history.blocked &= not rested
            elif container.inactive > constants.min_theft:
                theft = int(min(container.inactive, constants.swap_out_rate * constants.period, shortfall))
                limit = max(self.limits[container.name] - theft, self._limit_for(floor))
                self._lower(container, limit, "steal")
                stole, history.gave, history.last_gave = True, True, stable_for
            elif rested:
                self._probe(container)
        return stole

    def _grant(self) -> None:
        """Phase 5, Algorithm 7."""
        for kind in NEEDS:
            for container in self._short_of(kind):
                if self.free <= 0:
                    return
                name, history = container.name, self.histories[container.name]
                # One that has given pages and not missed them can make its own room.
                makes_room = history.gave and not history.blocked
                if kind == "in need" and self._demand(kind) > self.free and makes_room:
                    del self.short[name]
                elif history.need <= self.free:
                    self._raise(container, history.need, "grant")

    def _preempt(self) -> None:
        """Phase 6, Algorithm 8."""
        first = next(each for kind in NEEDS for each in self._short_of(kind))
        others_run = any(each.state != "paused" for each in self.active if each is not first)
        if len(self.short) > 1 and any(self.containers[name].is_job for name in self.short):
            self._suspend_one()
        elif self.short[first.name] == "urgent" and others_run and first.is_job:
            self._do(Pause, first, "preempt")
        elif self.short[first.name] != "paused" or not others_run:
            self._raise(first, max(0, min(self.free, self.histories[first.name].need)), "preempt")

    def _suspend_one(self) -> None:
        """Algorithm 9."""
        constants, demand = self.constants, self._demand()
        jobs = [self.containers[name] for name in self.short if self.containers[name].is_job]
        enough = [job for job in jobs if job.limit >= demand - self.histories[job.name].need]
        victim = min(enough, key=lambda job: job.usage) if enough else max(jobs, key=lambda job: job.limit)
        if victim.state == "paused":
            self._do(Unpause, victim, "preempt")
        self._do(Suspend, victim, "preempt")
        del self.short[victim.name]
        if victim.usage <= constants.quick_suspension:
            self.free += victim.limit
            self._grant()
        for container in self._short_of("urgent"):
            swapping_in = self.histories[container.name].need / constants.swap_in_rate
            if container.is_job and swapping_in > constants.period + self.host.latency:
                self._do(Pause, container, "preempt")

    def _admit(self, waiting: list[Container]) -> None:
        """Phase 7, Algorithm 10."""
        in_turn = sorted(waiting, key=lambda each: each.arrived)
        for state, action in (("suspended", Resume), ("queued", Start)):
            for job in (each for each in in_turn if each.state == state):
                # One that outgrew the whole host would otherwise never come back.
                limit = min(self._price_of_admission(job), self.host.memory)
                if limit <= self.free:
                    self.limits[job.name] = 0
                    self._set(job, limit, "admit")
                    self._do(action, job, "admit")

    def _price_of_admission(self, job: Container) -> int:
        return job.least if job.state == "queued" else job.limit + self.histories[job.name].need

    def _demand(self, *kinds: str) -> int:
        return sum(self.histories[name].need for name, kind in self.short.items() if kind in (kinds or NEEDS))

    def _short_of(self, kind: str) -> list[Container]:
        """Sort the longest running first, since they are the likeliest to end soon."""
        found = (self.containers[name] for name in self.short if self.short[name] == kind)
        return sorted(found, key=lambda each: -each.run_time)

    def _trend(self, container: Container) -> str | None:
        return self.histories[container.name].trend

    def _limit_for(self, usage: float) -> int:
        return math.ceil(usage / self.usable)

    def _lower(self, container: Container, limit: int, step: str) -> None:
        if (limit := max(limit, container.least)) < self.limits[container.name]:
            self._set(container, limit, step)

    def _raise(self, container: Container, pages: int, step: str) -> None:
        if pages:
            self._set(container, self.limits[container.name] + pages, step)
        if container.state == "paused":
            self._do(Unpause, container, step)
        del self.short[container.name]

    def _set(self, container: Container, limit: int, step: str) -> None:
        name = container.name
        self.actions.append(Set(name, "memory.max", limit * mmap.PAGESIZE, **self._reasons(container, step)))
        self.free -= limit - self.limits[name]
        self.limits[name] = limit

    def _do(self, action: type[Action], container: Container, step: str) -> None:
        self.actions.append(action(container.name, **self._reasons(container, step)))

    def _reasons(self, container: Container, step: str) -> dict[str, Any]:
        name, paging = container.name, container.paging
        inputs = {"step": step, "trend": self._trend(container), "short": self.short.get(name)}
        figures = {"usage": container.usage, "limit": self.limits[name], "inactive": container.inactive}
        figures |= {"need": self.histories[name].need, "free": self.free, "demand": self._demand()}
        rates = {key: round(value, 3) for key, value in asdict(paging).items()} if paging else {}
        return {"why": step, "inputs": {**inputs, **figures, **rates, "usable": round(self.usable, 5)}}
