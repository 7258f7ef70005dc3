from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._running import Execution, run_campaigns
from memshift.errors import CannotRun

Schedules = Annotated[
    list[str] | None, typer.Argument(metavar="[SCHEDULE]...", show_default="the general ones")
]
Policies = Annotated[list[str] | None, typer.Option("--policy", metavar="A,B", show_default="all that apply")]


@with_groups()
def leaderboard(
    execution: Execution,
    schedules: Schedules = None,
    policy: Policies = None,
    kernel: Annotated[str | None, typer.Option(show_default="one that serves each objective")] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Trials for each policy.", show_default="5")
    ] = None,
    out: Annotated[Path, options.out("results/leaderboard")] = Path("results/leaderboard"),
    plan_only: options.PlanOnly = False,
    seed: options.Seed = 1,
) -> None:
    """Run every policy that applies on the general schedules, and rank them. The same command resumes."""
    from memshift import leaderboard as contest

    plan, record = contest.plan_contest(schedules or [], options.names(policy), kernel, repeats, seed)
    on_open = partial(contest.write_record, out, record)
    request = execution.request(plan, out, allow_unsupported=True, name=contest.NAME, on_open=on_open)
    contest.check(request)
    code = run_campaigns([request], plan_only)
    if plan_only:
        return
    print(contest.write(out, out))
    print(f"As CSV, Markdown and LaTeX: {out / contest.NAME}.*. Each schedule: memshift report {out}")
    # Where all policies are tried, some are bound to need another kernel. The table names them.
    raise typer.Exit(0 if code == CannotRun.exit_code and not policy and not kernel else code)
