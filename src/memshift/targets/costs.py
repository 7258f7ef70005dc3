"""Estimates a trial's time in a local guest from its work, since the guest's clock leaps over idle time."""

from dataclasses import dataclass

from memshift.node.spec import Load, Phase
from memshift.spec.schedule import Schedule


@dataclass(frozen=True)
class Prices:
    """What an engine takes of the host's seconds."""

    start: float  # for each guest
    request: float  # for one of toucher's requests, with some misses among them
    # The rest are for each of the guest's seconds.
    idle: float
    full: float  # when its CPU is full, at 1 ns an instruction
    paced: float  # when paced tools other than toucher run
    server: float  # when one of those drives a server
    swap: float = 0.0  # for a page that comes back from swap, where a hit on anonymous memory is free
    page: float = 0.000025  # for a page of a paced batch job, with some swapping among them

    def trial_seconds(self, schedule: Schedule) -> float:
        machines = schedule.machines.values()
        work = sum(phase.duration * self._pace(each, phase) for each in machines for phase in schedule.phases)
        return self.start * len(machines) + work * wall_seconds(schedule) / schedule.duration

    def _pace(self, machine: Schedule, phase: Phase) -> float:
        full, requests, others = self.full / machine.pool.instruction_ns, 0.0, 0.0
        device = machine.pool.device
        for tenant in machine.tenants:
            if (load := phase.load[tenant.name]).state != "active":
                continue
            if not (rate := tenant.job.rate if tenant.job else paced_rate(load)):
                return full
            definition = tenant.workload.definition
            if self.swap and load.closed_loop and tenant.params.get("memory") == "anonymous" and device:
                requests += self.idle + min(rate, 1 / device.latency) * self.swap
            elif definition.load.batch:
                requests += self.idle + rate * self.page
            elif definition.load.line:
                requests += self.idle + rate * self.request
            else:
                others = max(others, self.server if definition.server else self.paced)
        return min(full, self.idle + requests + others)


def wall_seconds(schedule: Schedule) -> float:
    return min(schedule.typical or schedule.duration, schedule.duration)


def paced_rate(load: Load) -> float | None:
    """Return the most requests that a load sends in a second, or None if only the CPU limits them."""
    if loop := load.closed_loop:
        return loop.clients / loop.think if loop.think else None
    return load.rate
