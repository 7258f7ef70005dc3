"""A trial's id hashes all that decides its outcome. Resuming goes by it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memshift import store
from memshift.build.host_cache import build_store
from memshift.build.programs import policy_programs
from memshift.campaign.enrolment import DERIVATION
from memshift.campaign.enrolment import enrol as enrol
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.spec.digest import digest
from memshift.spec.policy import Policy
from memshift.spec.schedule import Schedule
from memshift.spec.trial import program
from memshift.targets.base import Stage, Target


@dataclass(frozen=True)
class Trial:
    planned: PlannedTrial
    stage: Stage
    inputs: dict[str, str]  # a hash for each thing that it rests on, named so that a change can be told

    @property
    def id(self) -> str:
        return digest(self.inputs, self.planned.seed)[:16]

    @property
    def entry(self) -> dict[str, Any]:
        return {"trial": self.id, **self.planned.labels, "inputs": self.inputs}


def identify(plan: Plan, target: Target) -> list[Trial]:
    """Build what the plan needs, since only then is it known what will run."""
    pairs = {(each.schedule.name, each.kernel.name): (each.schedule, each.kernel) for each in plan.trials()}
    stages = {names: target.prepare(*pair) for names, pair in pairs.items()}
    schedules = {schedule.name: _schedule_digest(schedule) for schedule in plan.schedules}
    policies = {policy.name: _policy_digest(policy) for policy in plan.policies}
    derivation = digest(Path(store.__file__).parent)
    trials = []
    for planned in plan.trials():
        schedule, policy = planned.schedule.name, planned.policy
        stage = stages[schedule, planned.kernel.name]
        inputs = {
            "the seed": digest(plan.seed),
            "the clock": digest(target.options.clock),
            DERIVATION: derivation,
            f"the schedule {schedule!r}": schedules[schedule],
            f"the image, data or agent for {schedule!r}": stage.software_digest,
            f"the machine for {schedule!r}": digest(stage.hardware),
            f"the kernel {planned.kernel.name!r}": stage.kernel_digest,
            f"the policy {policy.name!r}": policies[policy.name],
        }
        trials.append(Trial(planned, stage, {name: value[:16] for name, value in inputs.items()}))
    return trials


def _policy_digest(policy: Policy) -> str:
    programs = [code.hex() for code in policy_programs(policy.mechanisms).values()]
    programs += [build_store().parent.name] if policy.host_cache else []
    return digest([asdict(part) for part in policy.mechanisms], *programs)


def _schedule_digest(schedule: Schedule) -> str:
    workloads = [
        (tenant.memory("overhead"), asdict(program(tenant, schedule.phases, seed=1)))
        for tenant in schedule.tenants
    ]
    return digest(schedule.describe() | {"about": None}, workloads)
