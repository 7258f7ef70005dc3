"""A trial's id hashes all that decides its outcome. Resuming goes by it."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memshift import derive
from memshift.build.host_cache import build_store
from memshift.build.programs import policy_programs
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.errors import CannotRun
from memshift.images.cache import entry_path, only_quick_builds
from memshift.images.image import image_key
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.spec.policy import Policy
from memshift.spec.schedule import Schedule
from memshift.spec.trial import program
from memshift.targets.base import Stage, Target
from memshift.targets.guest import Guest

DERIVATION = "how figures are derived"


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
    stages = {names: target.prepare(*pair) for names, pair in _pairs(plan).items()}
    common = _common_inputs(plan, target)
    schedules = {each.name: _schedule_inputs(each) for each in plan.schedules}
    policies = {each.name: _policy_inputs(each) for each in plan.policies}
    trials = []
    for planned in plan.trials:
        names = (planned.schedule.name, planned.kernel.name)
        inputs = common | schedules[names[0]] | _stage_inputs(stages[names], *names)
        trials.append(Trial(planned, stages[names], inputs | policies[planned.policy.name]))
    return trials


def foreseen_inputs(plan: Plan, target: Target) -> dict[str, str]:
    """The inputs that `identify` will find, where it takes no long build or lab node to know them."""
    inputs = _common_inputs(plan, target)
    with only_quick_builds():
        for policy in plan.policies:
            with suppress(CannotRun):
                inputs |= _policy_inputs(policy)
        for names, pair in _pairs(plan).items() if isinstance(target, Guest) else ():
            with suppress(CannotRun):
                inputs |= _stage_inputs(target.prepare(*pair), *names)
    for schedule in plan.schedules:
        inputs |= _schedule_inputs(schedule)
        if target.boots_images and not entry_path("images", image_key(schedule.workloads)).exists():
            inputs[_software(schedule.name)] = "new"  # no two builds of an image are the same
    return inputs


def _pairs(plan: Plan) -> dict[tuple[str, str], tuple[Schedule, Kernel]]:
    return {(each.schedule.name, each.kernel.name): (each.schedule, each.kernel) for each in plan.trials}


def _common_inputs(plan: Plan, target: Target) -> dict[str, str]:
    derivation = digest(Path(derive.__file__).parent)
    return _short(
        {"the seed": digest(plan.seed), "the clock": digest(target.options.clock), DERIVATION: derivation}
    )


def _schedule_inputs(schedule: Schedule) -> dict[str, str]:
    return _short({f"the schedule {schedule.name!r}": _schedule_digest(schedule)})


def _policy_inputs(policy: Policy) -> dict[str, str]:
    return _short({f"the policy {policy.name!r}": _policy_digest(policy)})


def _stage_inputs(stage: Stage, schedule: str, kernel: str) -> dict[str, str]:
    inputs = {
        _software(schedule): stage.software_digest,
        f"the machine for {schedule!r}": digest(stage.hardware),
        f"the kernel {kernel!r}": stage.kernel_digest,
    }
    return _short(inputs)


def _software(schedule: str) -> str:
    return f"the image, data or agent for {schedule!r}"


def _short(inputs: dict[str, str]) -> dict[str, str]:
    return {name: value[:16] for name, value in inputs.items()}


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
