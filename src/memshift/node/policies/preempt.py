"""Pauses or suspends every job once, to measure what that costs, as in Nicodemus (2020), section 6.2."""

from dataclasses import dataclass
from typing import Literal

from memshift.node.outcomes import Unsupported
from memshift.node.policies.base import Arena, Bytes, Seconds
from memshift.node.policies.controller import Action, Controller
from memshift.node.policies.job_actions import Pause, Resume, Suspend, Unpause, state_of

DEFAULT_AT = 0.8  # of a job's maximum
IN_MOTION = ("suspending", "resuming")


@dataclass(frozen=True)
class Jobs:
    t: float
    states: dict[str, str]
    grown: bool  # every job that has not ended runs, and has reached its size


@dataclass(frozen=True)
class Progress:
    stage: Literal["growing", "preempting", "holding", "returning"] = "growing"
    since: float = 0.0
    jobs: frozenset[str] = frozenset()  # those that are to be preempted


@dataclass
class Preempt(Controller):
    writes = ("cgroup.freeze",)

    period: Seconds = Seconds(0.05)
    how: Literal["pause", "suspend"] = "suspend"
    at: Bytes | None = None
    hold: Seconds = Seconds(1.0)
    together: bool = True

    def __post_init__(self) -> None:
        self.suspends = self.how == "suspend"

    def observe(self, arena: Arena) -> Jobs:
        states, grown = {}, True
        for name, member in arena.tenants.items():
            if member.job and member.job.state != "ended":
                states[name] = state_of(member)
                size = DEFAULT_AT * member.job.most if self.at is None else self.at
                grown &= states[name] == "running" and (member.cgroup.resident() or 0) >= size
        return Jobs(arena.record.clock.now(), states, grown)

    def decide(self, seen: Jobs, state: Progress | None) -> tuple[list[Action], Progress]:
        state = state or Progress()
        if state.stage == "growing" and seen.grown:
            state = Progress("preempting", jobs=frozenset(seen.states))
        if ended := sorted(state.jobs - seen.states.keys()):
            raise Unsupported(f"{', '.join(ended)} ended before being preempted: give the jobs a slower pace")
        if state.stage == "holding" and seen.t >= state.since + self.hold:
            state = Progress("returning")
        if state.stage in ("growing", "holding") or any(s in IN_MOTION for s in seen.states.values()):
            return [], state
        leaving = state.stage == "preempting"
        names = [name for name, its in seen.states.items() if (its == "running") == leaving]
        if leaving and not names:
            return [], Progress("holding", seen.t)
        away, back = (Suspend, Resume) if self.suspends else (Pause, Unpause)
        chosen = names if self.together else names[:1]
        return [(away if leaving else back)(name, inputs={"jobs": len(chosen)}) for name in chosen], state
