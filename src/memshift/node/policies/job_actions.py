"""What a controller can do to a batch job. The time that each takes goes into the trial's timings."""

import time
from dataclasses import dataclass, replace
from typing import ClassVar

from memshift.node.cgroups import keyed
from memshift.node.outcomes import Unsupported
from memshift.node.policies.base import Arena, Member
from memshift.node.policies.controller import Action
from memshift.node.spec import JobState

FREEZE_POLL = 0.0002
# A task that waits for its capped disk freezes only afterwards.
FREEZE_DEADLINE = 60


def state_of(job: Member) -> str:
    """Return the job's state as the agent has it, or `paused` if its cgroup is frozen."""
    assert job.job
    frozen = job.job.state == "running" and job.cgroup.read("cgroup.freeze") == "1"
    return "paused" if frozen else job.job.state


@dataclass(frozen=True)
class _Order(Action):
    """An action that the agent carries out in the job's own thread, while the policy goes on."""

    tenant: str
    verb: ClassVar[str]
    meanwhile: ClassVar[JobState]

    def apply(self, arena: Arena) -> str:
        member = arena.tenants[self.tenant]
        assert member.job
        arena.ask(self.verb, self.tenant)
        member.job = replace(member.job, state=self.meanwhile)
        return f"{self.verb}s it"


class Start(_Order):
    verb, meanwhile = "start", "starting"


class Suspend(_Order):
    verb, meanwhile = "suspend", "suspending"


class Resume(_Order):
    verb, meanwhile = "resume", "resuming"


@dataclass(frozen=True)
class _Freezer(Action):
    tenant: str
    verb: ClassVar[str]
    frozen: ClassVar[int]

    def knobs(self) -> set[str]:
        return {"cgroup.freeze"}

    def apply(self, arena: Arena) -> str:
        group, began = self.cgroup(arena), time.monotonic()
        group.set("cgroup.freeze", self.frozen)
        while keyed(group.read("cgroup.events"))["frozen"] != self.frozen:
            if time.monotonic() - began > FREEZE_DEADLINE:
                raise Unsupported(f"the kernel did not {self.verb} a cgroup within {FREEZE_DEADLINE} s")
            time.sleep(FREEZE_POLL)
        arena.record.timing(self.verb, self.tenant, time.monotonic() - began, usage_bytes=group.resident())
        return f"{self.verb}s it"


class Pause(_Freezer):
    verb, frozen = "pause", 1


class Unpause(_Freezer):
    verb, frozen = "unpause", 0
