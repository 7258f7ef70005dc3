"""A plan is the list of trials that a command asks for. Every command that runs trials makes one."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

from memshift.errors import BadInput
from memshift.spec.controls import CONTROLS
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel, load_kernel, load_kernels
from memshift.spec.policy import Policy, load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule import Schedule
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
    batch: int = 0  # Within a repeat, the trials of a lower batch run first.

    @classmethod
    def of(cls, schedule: Schedule, kernel: Kernel, policy: Policy, repeat: int, seed: int) -> "PlannedTrial":
        """Derive the trial's seed from the campaign's. It is the same on every kernel."""
        return cls(schedule, kernel, policy, repeat, derive_seed(seed, schedule.name, policy.name, repeat))

    @property
    def names(self) -> Names:
        return self.schedule.name, self.kernel.name, self.policy.name

    @property
    def labels(self) -> dict[str, str | int]:
        names = {"schedule": self.schedule.name, "kernel": self.kernel.name, "policy": self.policy.name}
        return {**names, "repeat": self.repeat, "seed": self.seed}

    @property
    def order(self) -> tuple[int, int, str]:
        """Shuffle trials within a repeat, so that drift favours no policy and a cut-short run is balanced."""
        return self.repeat, self.batch, digest("order", self.seed, self.kernel.name)


@dataclass(frozen=True)
class Plan:
    trials: list[PlannedTrial]
    seed: int

    def __post_init__(self) -> None:
        _refuse_too_many(len(self.trials))

    @cached_property
    def schedules(self) -> list[Schedule]:
        return list({trial.schedule.name: trial.schedule for trial in self.trials}.values())

    @cached_property
    def kernels(self) -> list[Kernel]:
        return list({trial.kernel.name: trial.kernel for trial in self.trials}.values())

    @cached_property
    def policies(self) -> list[Policy]:
        return list({trial.policy.name: trial.policy for trial in self.trials}.values())


@dataclass(frozen=True)
class Suite:
    """Schedules, and the policies that run on each of them."""

    schedules: list[Schedule]
    policies: list[Policy]

    def plan(self, kernels: list[Kernel], repeats: int, seed: int) -> Plan:
        refuse_duplicates("kernel", [kernel.name for kernel in kernels])
        combinations = product(self.schedules, kernels, self.policies, range(1, repeats + 1))
        return Plan([PlannedTrial.of(*combination, seed) for combination in combinations], seed)


class Planner:
    """Collects trials by their references, where not every policy runs on every schedule and kernel."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.schedule = cache(_checked_schedule)
        self.policy = cache(load_policy)
        self.kernel = cache(load_kernel)
        self._trials: dict[tuple[Names, int], PlannedTrial] = {}

    def add(
        self, schedule: str, policy: str, kernel: str, repeats: int, seed: int | None = None
    ) -> dict[str, str]:
        """Add the repeats that the plan lacks, and return the names that they will be stored under."""
        on, under, by = self.schedule(schedule), self.kernel(kernel), self.policy(policy)
        by.check_fits(on)
        _refuse_too_many(len(self._trials) + repeats)
        for repeat in range(1, repeats + 1):
            trial = PlannedTrial.of(on, under, by, repeat, seed or self.seed)
            if self._trials.setdefault((trial.names, repeat), trial).seed != trial.seed:
                raise BadInput(f"the experiments that share {by.name!r} on {on.name!r} need the same seed")
        return {"schedule": on.name, "kernel": under.name, "policy": by.name}

    def plan(self) -> Plan:
        return Plan(list(self._trials.values()), self.seed)


def make_plan(schedules: list[str], policies: list[str], kernels: list[str], repeats: int, seed: int) -> Plan:
    """Plan every policy, and the controls, on every schedule and kernel."""
    suite = load_suite(schedules, policies, len(expand_all(kernels)) * repeats)
    return suite.plan(load_kernels(kernels), repeats, seed)


def load_suite(schedules: list[str], policies: list[str], trials_each: int = 1) -> Suite:
    """Load and check the named schedules and policies, and add the controls that the scores need."""
    schedules, policies = expand_all(schedules), expand_all(policies)
    # Count first, since loading a vast sweep would take minutes.
    _refuse_too_many(len(schedules) * len({*policies, *CONTROLS}) * trials_each)
    asked = [load_policy(name) for name in policies]
    loaded = list(map(_checked_schedule, schedules))
    profiles = {schedule.profile for schedule in loaded}
    if profiles == {"paper"}:
        asked = [policy.unscaled for policy in asked]
    elif "paper" in profiles:
        refuse_scaled(asked)
    controls = [load_policy(name) for name in CONTROLS if name not in (policy.name for policy in asked)]
    if any(policy.host_cache for policy in asked):
        loaded = [schedule if schedule.has_cache else schedule.with_default_cache() for schedule in loaded]
    suite = Suite(loaded, asked + controls)
    refuse_duplicates("schedule", [schedule.name for schedule in suite.schedules])
    refuse_duplicates("policy", [policy.name for policy in suite.policies])
    for schedule, policy in product(suite.schedules, suite.policies):
        policy.check_fits(schedule)
    return suite


def refuse_scaled(policies: list[Policy]) -> None:
    for policy in policies:
        if policy.unscaled != policy:
            raise BadInput(
                f"{policy.name} is scaled for the profile quick: "
                "run the profile paper apart, or set its factors"
            )


def _checked_schedule(reference: str) -> Schedule:
    check_commands(schedule := load_schedule(reference))
    return schedule


def _refuse_too_many(count: int) -> None:
    if count > MAX_TRIALS:
        raise BadInput(f"that makes {count:,} trials, and a campaign holds at most {MAX_TRIALS:,}")


def refuse_duplicates(kind: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise BadInput(
                f"the {kind} name {name!r} is given {count} times, so results could not be told apart"
            )
