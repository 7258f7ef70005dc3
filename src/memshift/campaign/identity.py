"""Gives each trial an id, which hashes all that decides its outcome. A campaign resumes by these ids."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property

from memshift import versions
from memshift.build.host_cache import build_store
from memshift.build.programs import policy_programs
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.errors import CannotRun
from memshift.images.cache import entry_path, only_quick_builds
from memshift.images.image import image_key
from memshift.records import Entry, Input, Inputs, InputValues
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.spec.policy import Policy
from memshift.spec.schedule import Schedule
from memshift.spec.trial import program
from memshift.targets.base import Stage, Target


@dataclass(frozen=True)
class Trial:
    planned: PlannedTrial
    stage: Stage
    inputs: Inputs

    @cached_property
    def id(self) -> str:
        # An input that a later release adds leaves the ids as they are, where it does not apply.
        return digest(self.inputs.model_dump(exclude_none=True), self.planned.labels)[:16]

    @property
    def entry(self) -> Entry:
        return Entry.model_validate({"trial": self.id, **self.planned.labels, "inputs": self.inputs})


def identify(plan: Plan, target: Target, target_name: str) -> list[Trial]:
    """Build what the plan needs, since only then is it known what will run, and return its trials."""
    stages = {names: target.prepare(*pair) for names, pair in _pairs(plan).items()}
    common = _common_inputs(plan, target)
    schedules = {each.name: _schedule_digest(each) for each in plan.schedules}
    policies = {each.name: _policy_digest(each) for each in plan.policies}
    trials = []
    for planned in plan.trials:
        schedule, kernel, policy = planned.names
        stage = stages[schedule, kernel]
        values = {
            key.field: value for key, value in (common | _stage_inputs(stage, schedule, kernel)).items()
        }
        values |= {"target": target_name, "schedule": schedules[schedule], "policy": policies[policy]}
        trials.append(Trial(planned, stage, Inputs.model_validate(values)))
    return trials


def foreseen_inputs(plan: Plan, target: Target) -> InputValues:
    """Return those inputs that can be known without a long build or a lab node."""
    inputs = _common_inputs(plan, target)
    with only_quick_builds():
        for policy in plan.policies:
            with suppress(CannotRun):
                inputs[Input("policy", policy.name)] = _policy_digest(policy)
        for names, pair in () if target.needs_session else _pairs(plan).items():
            with suppress(CannotRun):
                inputs |= _stage_inputs(target.prepare(*pair), *names)
    for schedule in plan.schedules:
        inputs[Input("schedule", schedule.name)] = _schedule_digest(schedule)
        has_image = entry_path("images", image_key(schedule.workloads)).exists()
        if not has_image and target.estimate_builds([schedule], []).seconds:
            inputs[Input("software", schedule.name)] = "new"  # no two builds of an image are the same
    return inputs


def _pairs(plan: Plan) -> dict[tuple[str, str], tuple[Schedule, Kernel]]:
    return {(each.schedule.name, each.kernel.name): (each.schedule, each.kernel) for each in plan.trials}


def _common_inputs(plan: Plan, target: Target) -> InputValues:
    return {
        Input("measurement"): versions.MEASUREMENT,
        Input("clock"): target.options.clock,
        Input("seed"): digest(plan.seed)[:16],
    }


def _stage_inputs(stage: Stage, schedule: str, kernel: str) -> InputValues:
    return {
        Input("software", schedule): stage.software_digest[:16],
        Input("machine", schedule): digest(stage.hardware)[:16],
        Input("kernel", kernel): stage.kernel_digest[:16],
    }


def _policy_digest(policy: Policy) -> str:
    programs = [code.hex() for code in policy_programs(policy.mechanisms).values()]
    programs += [build_store().parent.name] if policy.host_cache else []
    return digest([asdict(part) for part in policy.mechanisms], *programs)[:16]


def _schedule_digest(schedule: Schedule) -> str:
    workloads = [
        (tenant.memory("overhead"), asdict(program(tenant, schedule.phases, seed=1)))
        for tenant in schedule.tenants
    ]
    return digest(schedule.describe() | {"about": None}, workloads)[:16]
