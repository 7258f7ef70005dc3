import sys
from contextlib import suppress
from pathlib import Path

import typer

from memshift.cli import _studies, options
from memshift.cli._machines import Machines, with_machines
from memshift.errors import BadInput


@with_machines()
def run(
    schedules: options.Schedules,
    policy: options.Policies = None,
    repeats: options.Repeats = 3,
    out: options.Out = None,
    kernel: options.Kernels = None,
    target: options.TargetName = "guest",
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    replace: _studies.Replace = False,
    profile: options.Profile = None,
    scale: options.Scale = None,
    dry_run: options.DryRun = False,
    *,
    machines: Machines,
) -> None:
    """Run a campaign, then score it and write its report. The same command again resumes."""
    from memshift.campaign.plan import make_plan

    kernels = options.names(kernel, options.DEFAULT_KERNEL)
    references = options.references(schedules, profile, scale)
    plan = make_plan(references, options.names(policy, "stock"), kernels, repeats, seed)

    from memshift.campaign.fitness import require_kernels
    from memshift.campaign.preflight import check_campaign
    from memshift.campaign.run import booking, open_campaign
    from memshift.cli.progress import run_with_progress
    from memshift.targets.base import Unfinished

    runner = machines.open(target)
    out = out or Path("results", plan.schedules[0].name)
    check_campaign(plan, runner, out, replace)
    if dry_run:
        print(*runner.dry_run(booking(plan, out)), sep="\n")
        return
    require_kernels(plan, runner, build=True)
    with _studies.resumable(out), open_campaign(plan, runner, target, out, replace) as campaign:
        try:
            run_with_progress(campaign, runner, jobs or runner.default_jobs(plan.schedules))
        except Unfinished:
            with suppress(BadInput):  # too few trials for scores
                _conclude(out, [])
            raise
        raise typer.Exit(_conclude(out, [trial.id for trial in campaign.trials]))


def _conclude(out: Path, asked: list[str]) -> int:
    """Show the scores and write the report. Returns the exit code."""
    from memshift import load
    from memshift.report.html import write_report
    from memshift.report.terminal import print_scores

    results = load(out)
    code = _studies.sum_up(results.trials.loc[results.trials["trial"].isin(asked), "status"])
    try:
        print_scores(results)
        print(f"Report: {write_report(results)}")
    except BadInput as error:
        if not code:
            raise
        print(f"memshift: there are no scores: {error}", file=sys.stderr)
    return code
