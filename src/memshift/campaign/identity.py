"""Gives each trial an id, which hashes all that decides its outcome. A campaign resumes by these ids."""

from collections import ChainMap
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property

from memshift import versions
from memshift.build.programs import policy_programs
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.errors import CannotRun
from memshift.images.cache import only_quick_builds
from memshift.images.identity import workloads_digest
from memshift.records import BUILD, Entry, Input, Inputs, InputValues, inputs_of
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
        return digest(self.inputs.model_dump(exclude={BUILD}, exclude_none=True), self.planned.labels)[:16]

    @property
    def entry(self) -> Entry:
        return Entry.model_validate({"trial": self.id, **self.planned.labels, "inputs": self.inputs})


def identify(plan: Plan, target: Target, target_name: str) -> list[Trial]:
    """Build what the plan needs, since only then is it known what will run, and return its trials."""
    stages = {names: target.prepare(*pair) for names, pair in _pairs(plan).items()}
    for each in plan.policies:
        policy_programs(each.mechanisms)  # A compiler's error must show before the first trial.
    known, trials = planned_inputs(plan, target, target_name), []
    for planned in plan.trials:
        schedule, kernel, _ = planned.names
        stage = stages[schedule, kernel]
        values = ChainMap(known, _stage_inputs(stage, schedule, kernel))
        inputs = Inputs.model_validate({key.field: values.get(key) for key in inputs_of(planned.labels)})
        trials.append(Trial(planned, stage, inputs))
    return trials


def foreseen_inputs(plan: Plan, target: Target, target_name: str) -> InputValues:
    """Return those inputs that can be known without a long build or a lab node."""
    inputs = planned_inputs(plan, target, target_name)
    if not target.needs_session:
        for names, pair in _pairs(plan).items():
            with only_quick_builds(), suppress(CannotRun):
                inputs |= _stage_inputs(target.prepare(*pair), *names)
    return inputs


def _pairs(plan: Plan) -> dict[tuple[str, str], tuple[Schedule, Kernel]]:
    return {(each.schedule.name, each.kernel.name): (each.schedule, each.kernel) for each in plan.trials}


def planned_inputs(plan: Plan, target: Target, target_name: str) -> InputValues:
    """Return those inputs that need no build at all."""
    inputs: InputValues = {
        Input("measurement"): versions.MEASUREMENT,
        Input("target"): target_name,
        Input("clock"): target.options.clock,
        Input("seed"): digest(plan.seed)[:16],
    }
    for schedule in plan.schedules:
        inputs[Input("schedule", schedule.name)] = schedule_digest(schedule)[:16]
        inputs[Input("workloads", schedule.name)] = workloads_digest(schedule)[:16]
    for policy in plan.policies:
        inputs[Input("policy", policy.name)] = policy_digest(policy)[:16]
    return inputs


def _stage_inputs(stage: Stage, schedule: str, kernel: str) -> InputValues:
    return {
        Input("packages", schedule): stage.packages_digest and stage.packages_digest[:16],
        Input(BUILD, schedule): stage.software_digest[:16],
        Input("machine", schedule): digest(_without_none(stage.hardware))[:16],
        Input("kernel", kernel): stage.kernel_digest[:16],
    }


def policy_digest(policy: Policy) -> str:
    return digest(list(map(asdict, policy.mechanisms)))


def schedule_digest(schedule: Schedule) -> str:
    workloads = [
        (tenant.memory("overhead"), asdict(program(tenant, schedule.phases, seed=1)))
        for tenant in schedule.tenants
    ]
    return digest(_without_none([schedule.describe() | {"about": None}, workloads]))


def _without_none(value: object) -> object:
    """Leave out the fields that are not set, so that a release which adds one changes no id."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return list(map(_without_none, value)) if isinstance(value, list | tuple) else value
