import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._running import Execution, run_campaigns
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.campaign.preflight import Request


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The options that `run`, `plan` and `sensitivity` share."""

    policy: options.Policies = None
    repeats: options.Repeats = 3
    seed: options.Seed = 1
    profile: options.Profile = None
    scale: options.Scale = None

    @property
    def policies(self) -> list[str]:
        return options.names(self.policy, "stock")

    def reference(self, schedule: str) -> str:
        """Append `--profile` and `--scale` to a schedule's name, as its settings."""
        from memshift.spec.variants import QUALIFIER

        if self.profile:
            schedule += f":profile={self.profile}"
        return schedule if self.scale is None else f"{schedule}:{QUALIFIER}scale={self.scale}"


@dataclass(frozen=True, kw_only=True)
class RunOptions(Contest):
    schedules: options.Schedules
    kernel: options.Kernels = None
    out: Annotated[Path | None, options.out("results/SCHEDULE")] = None

    def request(self, execution: Execution) -> "Request":
        from memshift.campaign.plan import make_plan

        schedules = list(map(self.reference, self.schedules))
        kernels = options.names(self.kernel, options.DEFAULT_KERNEL)
        plan = make_plan(schedules, self.policies, kernels, self.repeats, self.seed)
        return execution.request(plan, self.out or Path("results", plan.schedules[0].name))


@with_groups()
def run(asked: RunOptions, execution: Execution, dry_run: options.DryRun = False) -> None:
    """Run a campaign, then score it and write its report. The same command again resumes."""
    request = asked.request(execution)

    from memshift.campaign.preflight import preflight
    from memshift.targets.base import Unfinished

    if dry_run:
        preflight(request)
        print(*request.target.dry_run(request.booking()), sep="\n")
        return
    try:
        code = run_campaigns([request])
    except Unfinished:
        with suppress(BadInput):  # There may be too few trials for scores.
            _show_scores(request.out)
        raise
    try:
        _show_scores(request.out)
    except BadInput as error:
        if not code:
            raise
        print(f"memshift: there are no scores: {error}", file=sys.stderr)
    raise typer.Exit(code)


def _show_scores(out: Path) -> None:
    from memshift import load
    from memshift.report.html import write_report
    from memshift.report.terminal import print_scores

    results = load(out)
    print_scores(results)
    print(f"Report: {write_report(results)}")
