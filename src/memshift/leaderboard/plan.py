"""Turns the rules, or the schedules and policies that a user names, into trials and their record."""

from collections.abc import Iterable
from dataclasses import replace

from memshift.analysis.objectives import objective_named
from memshift.campaign.kernel_support import unsupported_trials
from memshift.campaign.plan import Plan, Planner, refuse_duplicates, refuse_scaled
from memshift.errors import BadInput
from memshift.leaderboard.contest import Contest, family
from memshift.leaderboard.rules import Rules
from memshift.spec import catalogue
from memshift.spec.controls import CONTROLS, is_control
from memshift.spec.digest import digest
from memshift.spec.sweep import expand_all
from memshift.targets.base import Target

# So many schedules give useful intervals with one trial each. Fewer get several.
MANY_SCHEDULES = 10
REPEATS_OF_FEW = 5


class Draft:
    """A contest as it is planned."""

    def __init__(self, contest: Contest, seed: int) -> None:
        self.contest, self.planner = contest, Planner(seed)

    def objective(self, schedule: str) -> str:
        return objective_named(self.planner.schedule(schedule).objective).name

    def policy_names(self, policies: Iterable[str]) -> list[str]:
        return [self.planner.policy(policy).name for policy in policies]

    def add(self, reference: str, kernel: str, policies: Iterable[str], repeats: int) -> None:
        """Plan these policies on one schedule and kernel, and note those that do not apply to it."""
        schedule = self.planner.schedule(reference)
        built = self.planner.kernel(kernel)
        part = self.contest.part(self.objective(reference), built.name)
        if built.name not in self.contest.kernels:
            self.contest.kernels[built.name] = digest(built.source.public.model_dump(), built.lent)[:16]
        if schedule.name in part.schedules:
            raise BadInput(f"the schedule {schedule.name!r} is given twice for the kernel {part.kernel}")
        part.schedules.append(schedule.name)
        named = ((schedule.name, reference), (built.name, kernel))
        self.contest.references |= {name: written for name, written in named if name != written}
        policies = list(dict.fromkeys(policies))
        refuse_duplicates("policy", self.policy_names(policies))
        for written in policies:
            policy = self.planner.policy(written)
            if policy.name not in part.policies:
                part.policies.append(policy.name)
            try:
                if schedule.profile == "paper":
                    refuse_scaled([policy])
                policy.check_fits(schedule)
            except BadInput as error:
                part.gaps.setdefault(policy.name, {})[schedule.name] = str(error)
            else:
                self.planner.add(reference, written, kernel, repeats)

    def add_controls(self, schedule: str, kernel: str, controls: list[str], repeats: int) -> None:
        """Plan controls on a schedule and kernel that `add` has seen."""
        part = self.contest.part(self.objective(schedule), self.planner.kernel(kernel).name)
        part.policies += [name for name in controls if name not in part.policies]
        for control in controls:
            self.planner.add(schedule, control, kernel, repeats)

    def plan(self) -> Plan:
        """Run one schedule after another, so that a campaign that is cut short holds whole schedules."""
        plan = self.planner.plan()
        places = {schedule.name: at for at, schedule in enumerate(plan.schedules)}
        return Plan([replace(trial, batch=places[trial.schedule.name]) for trial in plan.trials], plan.seed)

    def runnable(self, target: Target, asked: Iterable[str]) -> Plan:
        """Turn into gaps what the kernels cannot run. Trials that were `asked` for stay, and say so."""
        plan, kept = self.plan(), {*self.policy_names(asked), *CONTROLS}
        unsupported = unsupported_trials(plan, target)
        contestants = {trial.names for trial in plan.trials if not is_control(trial.policy.name)}
        if unsupported and contestants <= unsupported.keys():
            raise BadInput(next(iter(unsupported.values())))
        dropped = {names: why for names, why in unsupported.items() if names[2] not in kept}
        for (schedule, kernel, policy), why in dropped.items():
            for part in self.contest.parts:
                if part.kernel == kernel and schedule in part.schedules:
                    part.gaps.setdefault(policy, {})[schedule] = why
        return Plan([trial for trial in plan.trials if trial.names not in dropped], plan.seed)


def plan_board(
    rules: Rules,
    schedules: list[str],
    policies: list[str],
    kernels: list[str],
    repeats: int | None,
    seed: int,
) -> Draft:
    """Plan the whole contest, which `policies` join. On named `schedules` they take the rivals' place."""
    draft, policies = Draft(Contest(), seed), expand_all(policies)
    contest, named = draft.contest, expand_all(schedules)
    repeats = repeats or (REPEATS_OF_FEW if 0 < len(named) < MANY_SCHEDULES else 1)
    for reference in named or [*rules.generated(rules.seeds), *rules.schedules]:
        objective = draft.objective(reference)
        if objective not in rules.objectives and not (policies and kernels):
            raise BadInput(
                f"the rules have no contest for the objective {objective}: give --policy and --kernel"
            )
        joining = policies if named or objective == "throughput" else []
        rivals = [] if named and policies else rules.contestants(objective)
        # Without the usual rivals, one kernel is enough unless the user names more.
        for kernel in kernels or rules.objectives[objective].kernels[: None if rivals else 1]:
            draft.add(reference, kernel, [*rivals, *joining, *CONTROLS], repeats)
        if family(reference) == rules.generator:
            contest.generated.append(draft.planner.schedule(reference).name)
    entered = [name for name in draft.policy_names(policies) if not is_control(name)]
    if named and policies:
        known = catalogue.entries(catalogue.Kind.POLICIES)
        contest.featured = [name for name in entered if not set(family(name).split("+")) <= known.keys()]
    elif any(part.objective == "throughput" for part in contest.parts):
        contest.featured = entered or draft.policy_names(rules.entries(rules.featured))
        contest.knobs = {policy: draft.policy_names(rules.settings(policy)) for policy in rules.knobs}
    if not named:
        contest.left_out = {name: why for kind in rules.left_out.values() for name, why in kind.items()}
    return draft


def plan_tuning(rules: Rules, repeats: int | None, seed: int) -> Draft:
    """Plan every setting of every knob on the same development schedules."""
    draft = Draft(Contest(kind="tuning"), seed)
    draft.contest.knobs = {policy: draft.policy_names(rules.settings(policy)) for policy in rules.knobs}
    settings = [setting for policy in rules.knobs for setting in rules.settings(policy)]
    for reference in rules.generated(rules.tuning_seeds):
        for kernel in rules.main.kernels:
            draft.add(reference, kernel, [*settings, *CONTROLS], repeats or 1)
    return draft
