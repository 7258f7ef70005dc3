"""What the commands that run a campaign share."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memshift.errors import CannotRun

if TYPE_CHECKING:
    from memshift.campaign.forecast import Forecast
    from memshift.campaign.plan import Plan
    from memshift.targets.base import Target

INTERRUPTED = 130

Replace = Annotated[bool, typer.Option("--replace", help="Set outdated stored trials aside.")]
PlanOnly = Annotated[bool, typer.Option("--plan", help="Show what it would take, and run nothing.")]


def needs(name: str, plan: "Plan", ahead: "Forecast") -> dict[str, Any]:
    return {
        **{"name": name, "trials": len(plan.trials), "to_run": len(ahead.left), "jobs": ahead.jobs},
        **{"seconds": round(ahead.trials.seconds), "build_seconds": round(ahead.builds.seconds)},
        **{"disk_bytes": ahead.trials.disk_bytes, "cache_bytes": ahead.builds.disk_bytes},
    }


def print_needs(need: dict[str, Any]) -> None:
    from memshift.spec.units import format_size

    minutes, building = (math.ceil(need[key] / 60) for key in ("seconds", "build_seconds"))
    disk, cache = (format_size(need[key]) for key in ("disk_bytes", "cache_bytes"))
    builds = f", after builds of {building} min and {cache}" if building else ""
    trials = f"{need['to_run']} of {need['trials']} trials to run, {need['jobs']} at a time"
    print(f"{need['name']}: {trials}; about {minutes} min and {disk} of disk{builds}", flush=True)


def run_study(
    plan: "Plan",
    runner: "Target",
    target: str,
    out: Path,
    replace: bool,
    jobs: int,
    enrolled: Callable[[], None] = lambda: None,
) -> int:
    """Returns the exit code that its trials call for."""
    from memshift.campaign.run import open_campaign
    from memshift.cli.progress import run_with_progress

    with resumable(out), open_campaign(plan, runner, target, out, replace) as campaign:
        enrolled()
        run_with_progress(campaign, runner, jobs)
        records = [campaign.folder.record(trial.id) for trial in campaign.trials]
    return sum_up(record.status for record in records if record)


def sum_up(statuses: Iterable[str]) -> int:
    """Says what to do about failed trials, and gives the exit code."""
    if "failed" in (found := set(statuses)):
        advice = "If this machine ran out of memory, give it fewer --jobs."
        print(
            f"Failed trials are not scored, and the same command runs them again. {advice}", file=sys.stderr
        )
    return 1 if found & {"failed", "crashed"} else CannotRun.exit_code if "unsupported" in found else 0


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. {out} keeps the finished trials, and the same command resumes.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
