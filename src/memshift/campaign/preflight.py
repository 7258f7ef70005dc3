"""Checks and estimates a campaign before it runs. Nothing here boots, or changes the campaign's folder."""

import logging
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from memshift.campaign.artifacts.sources import check_sources
from memshift.campaign.identity import foreseen_inputs
from memshift.campaign.index_update import outdated_trials, stored_index, unproved_tables
from memshift.campaign.kernel_support import unsupported_trials
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.errors import BadInput
from memshift.results.folder import PAGE, REPORT, TABLE, TABLES, CampaignFolder
from memshift.spec.units import format_size
from memshift.targets.base import Booking, Estimate, Target

log = logging.getLogger(__name__)

# A stored trial has the console and the kernel's log, and each tenant's output for each second.
TRIAL_BYTES, TENANT_SECOND_BYTES = 100_000, 20_000


@dataclass(frozen=True)
class Request:
    """A plan, the folder that stores its trials, and how they are to run."""

    plan: Plan
    out: Path
    target: Target
    target_name: str
    jobs: int | None = None
    replace: bool = False  # Set outdated stored trials aside, in place of refusing them.
    allow_unsupported: bool = False  # Store as unsupported what a kernel cannot run, in place of refusing it.
    name: str = ""  # A campaign with a name has its cost shown before any campaign runs.
    on_open: Callable[[], None] = lambda: None  # Writes a command's own files, once the folder is claimed.

    def pending(self, outdated: Collection[str] = ()) -> list[PlannedTrial]:
        """Return the trials that are not stored. It goes by names, since ids are known only after builds."""
        folder = CampaignFolder(self.out)
        kept = (entry for entry in folder.entries() if entry.trial not in outdated)
        stored = {frozenset(entry.labels.items()) for entry in kept if folder.finished(entry.trial)}
        trials = sorted(self.plan.trials, key=lambda trial: trial.order)
        return [trial for trial in trials if frozenset(trial.labels.items()) not in stored]

    def booking(self) -> Booking:
        pending = [(trial.schedule, trial.kernel) for trial in self.pending()]
        return Booking(self.plan.schedules, self.plan.kernels, pending, self.out)


@dataclass(frozen=True)
class Cost:
    """The time and disk space that a request has yet to take."""

    pending: list[PlannedTrial]
    total: int  # The stored trials count too.
    jobs: int
    trials: Estimate
    builds: Estimate

    def __str__(self) -> str:
        line = (
            f"{len(self.pending)} of {self.total} trials to run, {self.jobs} at a time; about "
            f"{math.ceil(self.trials.seconds / 60)} min and {format_size(self.trials.disk_bytes)} of disk"
        )
        if minutes := math.ceil(self.builds.seconds / 60):
            line += f", after builds of {minutes} min and {format_size(self.builds.disk_bytes)}"
        return line


def preflight(request: Request) -> None:
    """Refuse a request whose kernels cannot run its trials, or whose folder cannot take them."""
    check_kernels(request)
    check_folder(request.out, request.plan)
    if not request.replace:
        _outdated(request)


def check_folder(out: Path, plan: Plan) -> None:
    """Raise if the campaign would replace any of the user's files."""
    folder = CampaignFolder(out)
    folder.require_own()
    unproved = unproved_tables(folder)
    TABLE.check(out / name for name in TABLES if out / name not in unproved)
    REPORT.check([out / PAGE])
    check_sources(out, plan)


def check_kernels(request: Request, build: bool = False) -> None:
    """With `build`, a guest's kernel is built first, since that tells more than its definition."""
    for reason in dict.fromkeys(unsupported_trials(request.plan, request.target, build).values()):
        if not request.allow_unsupported:
            raise BadInput(reason)
        log.warning("Unsupported, and so not booted: %s", reason)


def estimate(request: Request) -> Cost:
    plan, target = request.plan, request.target
    pending = request.pending(_outdated(request) if request.replace else ())
    jobs = request.jobs or target.default_jobs(plan.schedules)
    parallel = max(1, min(jobs, len(pending)))
    schedules = [trial.schedule for trial in pending]
    seconds = sum(
        target.trial_seconds(each) / (1 if target.runs_alone(each) else parallel) for each in schedules
    )
    size = sum(TRIAL_BYTES + TENANT_SECOND_BYTES * each.duration * len(each.tenants) for each in schedules)
    builds = target.estimate_builds(plan.schedules, plan.kernels)
    return Cost(pending, len(plan.trials), jobs, Estimate(seconds, size), builds)


def _outdated(request: Request) -> Collection[str]:
    """Return the ids of the stored trials that `replace` sets aside. Without it they are refused."""
    folder, plan = CampaignFolder(request.out), request.plan
    if not folder.stored_ids():
        return ()
    inputs = foreseen_inputs(plan, request.target, request.target_name)
    return set(outdated_trials(folder, stored_index(folder, plan)[0], inputs, {}, request.replace))
