"""The time and disk that a plan has yet to take. Nothing is built or run."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from memshift.campaign.plan import Plan, PlannedTrial
from memshift.results.folder import CampaignFolder
from memshift.targets.base import Estimate, Target

# A stored trial: the console and the kernel's log, then each tenant's output for each second.
TRIAL_BYTES, TENANT_SECOND_BYTES = 100_000, 20_000


@dataclass(frozen=True)
class Forecast:
    left: list[PlannedTrial]
    jobs: int
    trials: Estimate
    builds: Estimate


def unstored(plan: Plan, out: Path | None, outdated: Collection[str] = ()) -> list[PlannedTrial]:
    """Going by names, since ids are known only after the builds."""
    stored = set()
    if out:
        folder = CampaignFolder(out)
        kept = (entry for entry in folder.entries() if entry.trial not in outdated)
        stored = {frozenset(entry.labels.items()) for entry in kept if folder.finished(entry.trial)}
    trials = sorted(plan.trials, key=lambda trial: trial.order)
    return [trial for trial in trials if frozenset(trial.labels.items()) not in stored]


def forecast(
    plan: Plan,
    target: Target,
    jobs: int | None = None,
    out: Path | None = None,
    outdated: Collection[str] = (),
) -> Forecast:
    """`outdated` holds the ids of stored trials that are to run again."""
    left = unstored(plan, out, outdated)
    jobs = jobs or target.default_jobs(plan.schedules)
    abreast = max(1, min(jobs, len(left)))
    seconds = sum(
        target.trial_seconds(trial.schedule) / (1 if target.runs_alone(trial.schedule) else abreast)
        for trial in left
    )
    size = sum(
        TRIAL_BYTES + TENANT_SECOND_BYTES * t.schedule.duration * len(t.schedule.tenants) for t in left
    )
    return Forecast(left, jobs, Estimate(seconds, size), target.estimate_builds(plan.schedules, plan.kernels))
