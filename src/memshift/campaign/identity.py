"""A trial's id hashes all that decides its outcome. Resuming goes by it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memshift import __version__, store
from memshift.build.host_cache import build_store
from memshift.build.programs import policy_programs
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.errors import BadInput
from memshift.spec.digest import digest
from memshift.spec.policy import Policy
from memshift.spec.schedule import Schedule
from memshift.spec.trial import program
from memshift.store.folder import CampaignFolder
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
            "how figures are derived": derivation,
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


def enrol(
    folder: CampaignFolder, plan: Plan, trials: list[Trial], settings: dict[str, str], replace: bool
) -> dict[str, Any]:
    """Write campaign.json: these trials, and those already stored that can be scored beside them."""
    earlier = folder.read_if_any() or {"schedules": {}, "policies": {}, "kernels": {}, "trials": []}
    current = {name: value for trial in trials for name, value in trial.inputs.items()}
    stored = [entry for entry in earlier["trials"] if folder.trial(entry["trial"]).exists()]
    changed = {
        entry["trial"]: [name for name, value in entry["inputs"].items() if current.get(name, value) != value]
        for entry in stored
    }
    outdated = [trial for trial, names in changed.items() if names]
    if outdated and not replace:
        what = ", ".join(sorted({name for names in changed.values() for name in names}))
        raise BadInput(
            f"{folder.path} holds {len(outdated)} trials that cannot be scored with these. Changed since: "
            f"{what}. Choose another --out, or add --replace to move them to superseded/ and run afresh"
        )
    if outdated:
        folder.drop_derived()
    for trial_id in outdated:
        folder.set_aside(trial_id)

    entries = {trial.id: trial.entry for trial in trials}
    entries |= {entry["trial"]: entry for entry in stored if not changed[entry["trial"]]}
    campaign: dict[str, Any] = {"memshift": __version__, **settings, "seed": plan.seed}
    for key, label, described in (
        ("schedules", "schedule", {schedule.name: schedule.describe() for schedule in plan.schedules}),
        ("kernels", "kernel", {kernel.name: kernel.describe() for kernel in plan.kernels}),
        ("policies", "policy", {policy.name: policy.describe() for policy in plan.policies}),
    ):
        known = earlier[key] | described
        campaign[key] = {entry[label]: known[entry[label]] for entry in entries.values()}
    campaign["trials"] = list(entries.values())
    folder.write(campaign)
    return campaign
