"""MemOpLight (Laniel et al.): probes colour the tenants, and the kernel takes from the satisfied ones."""

import time
from dataclasses import dataclass, field
from typing import Literal

from memshift.node.outcomes import Unsupported
from memshift.node.parsers.base import Interval
from memshift.node.policies.base import Arena, Fraction, Member, Seconds
from memshift.node.policies.victim_stack import SOFT_LIMIT, VictimStack, keep_soft_limits
from memshift.node.spec import Slo

Colour = Literal["green", "yellow", "red"]

COLOUR = "memory.colour"
PAPER_STEP, PAPER_PERIOD = Fraction(0.02), Seconds(1.0)
# The paper's served low load reads up to 2.5% short, and its other loads lie 5% from the objective.
TOLERANCE = Fraction(0.03)
# A tool's last report may cover an instant, whose rate means nothing.
SHORTEST_REPORT = 0.5
# Tools report once a second, and so may just miss one tick.
SILENT_TICKS = 2
# A tick this soon after a report is not counted. The next report may come just after the next tick.
JUST_REPORTED = 0.1


def colour(interval: Interval, slo: Slo | None, offered: float | None, tolerance: float) -> Colour:
    """Colour a tenant by its last report. `offered` is None for an unpaced load."""
    rate = interval.operations / interval.seconds

    def short_of(wanted: float | None) -> bool:
        return wanted is not None and rate < wanted * (1 - tolerance)

    if slo is None:
        missed = short_of(offered)
    else:
        too_few = short_of(slo.throughput) and (offered is None or short_of(offered))
        missed = too_few or _too_slow(interval, slo)
    if missed or not rate:
        return "red"
    return "yellow" if offered is None or short_of(offered) else "green"


def _too_slow(interval: Interval, slo: Slo) -> bool:
    if slo.latency is None:
        return False
    if (slow := interval.exceeds(slo.statistic, slo.latency * 1000)) is None:
        raise Unsupported(f"the probe needs the {slo.statistic} latency, which the tool's live reports lack")
    return slow


@dataclass
class Silence:
    """Counts the ticks without a report. The count restarts when the tenant goes idle or wakes."""

    idle: bool = False
    ticks: int = 0
    reported: float | None = None  # When the last report came.

    def tick(self, idle: bool, now: float = 0.0) -> Colour | None:
        if self.reported is not None and now - self.reported < JUST_REPORTED:
            return None
        self.ticks = self.ticks + 1 if idle == self.idle else 1
        self.idle = idle
        if self.ticks < SILENT_TICKS:
            return None
        return "green" if idle else "red"


@dataclass
class MemOpLight(VictimStack):
    stack = "memoplight soft"
    tenant_knobs = (COLOUR, SOFT_LIMIT)
    step: Fraction = PAPER_STEP
    period: Seconds = PAPER_PERIOD
    take_yellow: bool = True
    tolerance: Fraction = TOLERANCE
    silences: dict[str, Silence] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if round(self.step * 100, 6) not in range(1, 101):
            raise ValueError(f"step must be a whole percentage from 1% to 100%, not {self.step * 100:g}%")
        if not 0.001 <= self.period <= 3600:
            raise ValueError(f"period must be from 1 ms to an hour, not {self.period:g} s")
        if not 0 <= self.tolerance < 1:
            raise ValueError(f"tolerance must be below 100%, not {self.tolerance * 100:g}%")

    def start(self, arena: Arena) -> None:
        super().start(arena)
        arena.set(None, "memory.colour_step", round(self.step * 100))
        arena.set(None, "memory.colour_period_ms", round(self.period * 1000))
        arena.set(None, "memory.colour_take_yellow", int(self.take_yellow))

    def on_tenants(self, arena: Arena) -> None:
        keep_soft_limits(arena, arena.shares)
        for name, tenant in arena.tenants.items():
            if not tenant.running:
                # Its cgroup stays, and must not make others give way.
                self.silences.pop(name, None)
                arena.keep(tenant, COLOUR, "green")
            elif name not in self.silences:
                self.silences[name] = Silence()
                arena.keep(tenant, COLOUR, "red")

    def on_report(self, arena: Arena, tenant: Member, interval: Interval, offered: float | None) -> None:
        # A last report can arrive after its container has stopped.
        if tenant.running and interval.seconds >= SHORTEST_REPORT:
            self.silences[tenant.name] = Silence(reported=time.monotonic())
            arena.keep(tenant, COLOUR, colour(interval, tenant.slo, offered, self.tolerance))

    def on_tick(self, arena: Arena) -> None:
        super().on_tick(arena)
        for name, silence in self.silences.items():
            tenant = arena.tenants[name]
            if verdict := silence.tick(idle=tenant.offered == 0, now=time.monotonic()):
                arena.keep(tenant, COLOUR, verdict)
