from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import _studies, options
from memshift.cli._machines import Machines, with_machines

Schedules = Annotated[
    list[str] | None, typer.Argument(metavar="[SCHEDULE]...", show_default="the general ones")
]
Policies = Annotated[list[str] | None, typer.Option("--policy", metavar="A,B", show_default="all that apply")]


@with_machines()
def leaderboard(
    schedules: Schedules = None,
    policy: Policies = None,
    kernel: Annotated[str | None, typer.Option(show_default="one that serves each objective")] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Trials for each policy.", show_default="5")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("results/leaderboard"),
    plan_only: _studies.PlanOnly = False,
    target: options.TargetName = "guest",
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    replace: _studies.Replace = False,
    *,
    machines: Machines,
) -> None:
    """Run every policy that applies on the general schedules, and rank them. The same command resumes."""
    from memshift import leaderboard as contest
    from memshift.campaign.fitness import announce_unfit
    from memshift.campaign.folder_check import check_folder
    from memshift.campaign.forecast import forecast
    from memshift.campaign.preflight import check_resume
    from memshift.errors import CannotRun
    from memshift.spec.sweep import expand

    policies = [each for name in options.names(policy, "") for each in expand(name)] if policy else []
    plan, record = contest.plan_contest(schedules or [], policies, kernel, repeats, seed)
    runner = machines.open(target)
    announce_unfit(plan, runner)
    ahead = forecast(plan, runner, jobs, out, check_resume(plan, runner, out, replace))
    _studies.print_needs(_studies.needs(contest.NAME, plan, ahead))
    if plan_only:
        return
    check_folder(out, plan)
    contest.check_outputs(out)
    code = _studies.run_study(
        plan, runner, target, out, replace, ahead.jobs, lambda: contest.write_record(out, record)
    )
    print(contest.write(out, out))
    print(f"As CSV, Markdown and LaTeX: {out / contest.NAME}.*. Each schedule: memshift report {out}")
    # Where all policies are tried, some are bound to need another kernel. The table names them.
    raise typer.Exit(0 if code == CannotRun.exit_code and not policy and not kernel else code)
