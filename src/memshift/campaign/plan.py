"""Which trials a command asks for, and in what order they run."""

from collections import Counter
from dataclasses import dataclass
from itertools import product

from memshift.errors import BadInput
from memshift.spec.controls import CONTROLS
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel, load_kernel
from memshift.spec.policy import Policy, load_policy
from memshift.spec.schedule import Schedule, load_schedule
from memshift.spec.sweep import expand_all
from memshift.spec.trial import check_commands, derive_seed

MAX_TRIALS = 100_000

Names = tuple[str, str, str]  # of a schedule, a kernel and a policy


@dataclass(frozen=True)
class PlannedTrial:
    schedule: Schedule
    kernel: Kernel
    policy: Policy
    repeat: int
    seed: int

    @classmethod
    def of(cls, schedule: Schedule, kernel: Kernel, policy: Policy, repeat: int, seed: int) -> "PlannedTrial":
        """From the campaign's seed. Kernels share their trials' seeds."""
        return cls(schedule, kernel, policy, repeat, derive_seed(seed, schedule.name, policy.name, repeat))

    @property
    def names(self) -> Names:
        return self.schedule.name, self.kernel.name, self.policy.name

    @property
    def labels(self) -> dict[str, str | int]:
        names = {"schedule": self.schedule.name, "kernel": self.kernel.name, "policy": self.policy.name}
        return {**names, "repeat": self.repeat, "seed": self.seed}


@dataclass(frozen=True)
class Plan:
    schedules: list[Schedule]
    kernels: list[Kernel]
    policies: list[Policy]
    repeats: int
    seed: int

    def trials(self) -> list[PlannedTrial]:
        combinations = product(self.schedules, self.kernels, self.policies, range(1, self.repeats + 1))
        return [PlannedTrial.of(*combination, self.seed) for combination in combinations]

    def turn(self, trial: PlannedTrial) -> tuple[int, str]:
        """Shuffled within each repeat: drift favours no policy, and a campaign cut short stays balanced."""
        return trial.repeat, digest("order", trial.seed, trial.kernel.name)


@dataclass(frozen=True)
class ChosenTrials(Plan):
    """Not every policy runs on every schedule and kernel."""

    chosen: list[PlannedTrial]

    @classmethod
    def of(cls, trials: list[PlannedTrial], seed: int) -> "ChosenTrials":
        _refuse_too_many(len(trials))
        return cls(
            list({trial.schedule.name: trial.schedule for trial in trials}.values()),
            list({trial.kernel.name: trial.kernel for trial in trials}.values()),
            list({trial.policy.name: trial.policy for trial in trials}.values()),
            max(trial.repeat for trial in trials),
            seed,
            trials,
        )

    def trials(self) -> list[PlannedTrial]:
        return self.chosen


def make_plan(schedules: list[str], policies: list[str], kernels: list[str], repeats: int, seed: int) -> Plan:
    """Load and check all that is named, and add the controls that the scores need."""
    schedules, policies = expand_all(schedules), expand_all(policies)
    # Before loading them, which for a vast sweep would take minutes.
    _refuse_too_many(len(schedules) * max(1, len(kernels)) * len({*policies, *CONTROLS}) * repeats)
    asked = [load_policy(name) for name in policies]
    if all(map(is_paper_scale, schedules)):
        asked = [policy.unscaled for policy in asked]
    elif any(map(is_paper_scale, schedules)):
        refuse_scaled(asked)
    controls = [load_policy(name) for name in CONTROLS if name not in (policy.name for policy in asked)]
    loaded = list(map(load_schedule, schedules))
    if any(policy.host_cache for policy in asked):
        loaded = [schedule if schedule.has_cache else schedule.with_default_cache() for schedule in loaded]
    plan = Plan(loaded, list(map(load_kernel, kernels)), asked + controls, repeats, seed)
    _refuse_twins("schedule", [schedule.name for schedule in plan.schedules])
    _refuse_twins("kernel", [kernel.name for kernel in plan.kernels])
    _refuse_twins("policy", [policy.name for policy in plan.policies])
    for schedule in plan.schedules:
        check_commands(schedule)
        for policy in plan.policies:
            policy.check_fits(schedule)
    return plan


def is_paper_scale(schedule: str) -> bool:
    return ":profile=paper" in schedule


def refuse_scaled(policies: list[Policy]) -> None:
    for scaled in (policy for policy in policies if policy.unscaled != policy):
        raise BadInput(
            f"{scaled.name} is scaled for the profile quick: run the profile paper apart, or set its factors"
        )


def _refuse_too_many(count: int) -> None:
    if count > MAX_TRIALS:
        raise BadInput(f"that makes {count:,} trials, and a campaign holds at most {MAX_TRIALS:,}")


def _refuse_twins(kind: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise BadInput(
                f"the {kind} name {name!r} is given {count} times, so results could not be told apart"
            )
