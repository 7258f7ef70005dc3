"""Carver's metric-driven daemons: measure each tenant within a CPU budget, and rank the kernel's victims."""

import os
import time
import traceback
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn

from memshift.node.cgroups import Cgroup, keyed
from memshift.node.outcomes import Crashed
from memshift.node.policies import daemon, ranges
from memshift.node.policies.base import Arena, Fraction, Policy, Seconds
from memshift.node.policies.controller import SHORTEST_PERIOD, Action, Controller, Note
from memshift.node.policies.victim_stack import RECLAIM_ORDER, VictimStack
from memshift.node.record import ERROR_FILE

LISTS = ("active_anon", "inactive_anon", "active_file", "inactive_file")

Figures = dict[str, Any]


@dataclass(frozen=True)
class Round:
    t: float
    figures: dict[str, Figures]  # for each tenant
    stopped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class State:
    order: tuple[str, ...] = ()
    next_note: float = 0.0


@dataclass(frozen=True)
class Rank(Action):
    """Set the order of reclaim. The first tenant loses its pages first."""

    order: tuple[str, ...]

    def knobs(self) -> set[str]:
        return {RECLAIM_ORDER}

    def apply(self, arena: Arena) -> str:
        for rank, name in enumerate(self.order):
            arena.tenants[name].cgroup.set(RECLAIM_ORDER, rank)
        return f"orders the victims {', '.join(self.order)}"


class Order(VictimStack):
    """The kernel's half, which takes pages by rank."""

    stack = "order"
    tenant_knobs = (RECLAIM_ORDER,)


@dataclass
class Ranking(daemon.Daemon, Controller):
    """A subclass gives `measure`. The rounds run in a forked process, at the lowest priority."""

    remedy = VictimStack.remedy
    metric: ClassVar[str]  # the value to rank by; the highest goes first
    period: Seconds = Seconds(SHORTEST_PERIOD)
    cpu: Fraction | None = None
    rank: bool = True
    log_period: Seconds = Seconds(1.0)
    _pid: int = field(default=0, init=False, repr=False)
    _paced: tuple[float, float] = field(default=(0.0, 0.0), init=False, repr=False)

    def __post_init__(self) -> None:
        ranges.share(self, "cpu")
        ranges.within(self, "period", SHORTEST_PERIOD)
        ranges.positive(self, "log_period")
        self.decides = self.rank
        self._kernel = Order() if self.rank else Policy()  # A monitor has no half in the kernel.

    def measure(self, arena: Arena) -> dict[str, Figures]:
        """Measure every tenant once. A long round calls `keep_to_budget` as it goes."""
        raise NotImplementedError

    def observe(self, arena: Arena) -> Round:
        figures = self.measure(arena)
        stopped = frozenset(name for name, tenant in arena.tenants.items() if _is_empty(tenant.cgroup))
        return Round(arena.record.clock.now(), figures, stopped)

    def decide(self, seen: Round, state: State | None) -> tuple[list[Action], State]:
        state = state or State()
        values = {name: figures[self.metric] for name, figures in seen.figures.items()}
        # Ties keep the schedule's order. What a stopped tenant holds is of no use, whatever it last read.
        order = tuple(sorted(values, key=lambda name: (name not in seen.stopped, -(values[name] or 0))))
        actions: list[Action] = []
        if self.rank and order != state.order:
            actions.append(Rank(order[0], order, inputs={self.metric: values}))
        if seen.t < state.next_note:
            return actions, State(order, state.next_note)
        for name, figures in seen.figures.items():
            shown = "no pages" if values[name] is None else f"{self.metric} {values[name]:.2f}"
            actions.append(Note(name, why=shown.replace("_", " "), inputs=figures))
        return actions, State(order, (seen.t // self.log_period + 1) * self.log_period)

    def act(self, arena: Arena, action: Action, seen: Any = None) -> None:
        if isinstance(action, Note) and action.inputs is not None:
            stat = keyed(action.cgroup(arena).read("memory.stat"))
            action.inputs.update({name: stat[name] for name in (*LISTS, "pgactivate")})
        super().act(arena, action, seen)

    def knobs(self) -> set[str]:
        return super().knobs() | self._kernel.knobs()

    def kernel_needs(self) -> set[str]:
        return self._kernel.kernel_needs()

    def tick_period(self) -> float:
        """The first tick forks the daemon, now that the clock runs. The others only watch it."""
        return 1.0 if self._pid else SHORTEST_PERIOD

    def start(self, arena: Arena) -> None:
        self._kernel.start(arena)
        super().start(arena)
        # SCHED_IDLE counts within a cgroup only, where the node has the CPU controller on.
        if daemon.DAEMON.file("cpu.weight").exists():
            daemon.DAEMON.set("cpu.weight", 1)

    def on_tick(self, arena: Arena) -> None:
        self._pid = self._pid or os.fork()
        if self._pid == 0:
            self._run_rounds(arena)
        ended, status = os.waitpid(self._pid, os.WNOHANG)
        if ended:
            raise Crashed(f"the policy's daemon ended with status {os.waitstatus_to_exitcode(status)}")
        self._kernel.on_tick(arena)

    def finish(self, arena: Arena) -> None:
        self.on_tick(arena)
        self._kernel.finish(arena)

    def keep_to_budget(self) -> None:
        """Sleep until the CPU time used since the last call is no more than its share of the time passed."""
        if self.cpu is not None:
            (since, used_before), used = self._paced, daemon.DAEMON.cpu_seconds()
            time.sleep(max(0.0, since + (used - used_before) / self.cpu - time.monotonic()))
            self._paced = time.monotonic(), used

    def _run_rounds(self, arena: Arena) -> NoReturn:
        try:
            # Its copies of the agent's sockets would hide the death of the policy's process.
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            daemon.enter(oom_score_adj=-1000)
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
            self._paced = time.monotonic(), 0.0
            while True:
                due = time.monotonic() + self.period
                Controller.on_tick(self, arena)
                self.keep_to_budget()
                time.sleep(max(0.0, due - time.monotonic()))
        except BaseException:
            arena.record.append(ERROR_FILE, traceback.format_exc().encode())
        finally:
            os._exit(1)


def _is_empty(group: Cgroup) -> bool:
    return not keyed(group.read("cgroup.events"))["populated"]
