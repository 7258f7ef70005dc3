"""`memshift bisect`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import _quantities, _regression, _studies, compare, options
from memshift.cli._machines import Machines, with_machines
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.regression.bisection import Outcome

HEADLINES = {
    "found": "The first bad commit, confirmed by fresh trials:",
    "narrowed": "One of these commits is the first bad one; the trials could not tell them apart:",
    "unconfirmed": "The search ended here, but fresh trials did not confirm it. The change may be gradual:",
    "no change": "No change between the two commits was confirmed, so there is nothing to look for.",
}


@with_machines()
def bisect(
    good: Annotated[str | None, typer.Argument(metavar="GOOD", help="A commit before the change.")] = None,
    bad: Annotated[str | None, typer.Argument(metavar="BAD", help="A commit after it.")] = None,
    repo: Annotated[
        Path | None, typer.Option(metavar="DIR", help="It is only read.", show_default=".")
    ] = None,
    kernel: Annotated[
        str | None,
        typer.Option(metavar="K", help="Lends its config, patches and settings.", show_default="lean-6.12"),
    ] = None,
    nightly: Annotated[
        Path | None, typer.Option(metavar="CONFIG", help="Take all from this history's last alarm.")
    ] = None,
    first_parent: Annotated[bool, typer.Option("--first-parent", help="Do not enter merges.")] = False,
    skip: Annotated[list[str] | None, typer.Option(metavar="COMMIT", help="Do not test this one.")] = None,
    metric: Annotated[str | None, typer.Option(help="Follow this one.", show_default="the clearest")] = None,
    budget: Annotated[
        str, typer.Option(metavar="TIME", help="For the first and last comparison, each.")
    ] = "30min",
    schedule: _regression.Schedules = None,
    policy: _regression.Policies = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="results/bisect-GOOD-BAD")] = None,
    as_json: options.Json = False,
    threshold: compare.Thresholds = None,
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    target: Annotated[str | None, typer.Option(help="What runs the trials.", show_default="guest")] = None,
    *,
    machines: Machines,
) -> None:
    """Find the commit behind a change. The same command again resumes."""
    from memshift.analysis.comparison.metrics import METRICS
    from memshift.images.kernels.sources import resolve
    from memshift.regression.bench import DEFAULT_KERNEL
    from memshift.regression.bisection import Bisection
    from memshift.regression.nightly.config import Config
    from memshift.regression.nightly.history import History
    from memshift.spec.document import unknown
    from memshift.spec.kernel import load_kernel

    if metric and metric not in METRICS:
        raise BadInput(unknown("metric", metric, METRICS))
    if nightly:
        suite = (schedule, policy, threshold, jobs, target, machines != Machines())
        if any((good, repo, kernel, *suite)):
            raise BadInput("with --nightly the commits, the suite and the target come from its file")
        config = Config(nightly)
        if not config.kernel.source.git:
            raise BadInput(f"{nightly} follows a package, which has no commits to search")
        history = History(config.history)
        good, bad, rows = history.last_alarm()
        bench, lender, repo = _regression.nightly_bench(config).narrowed(rows), config.kernel, history.mirror
    elif good and bad:
        target = target or "guest"
        runner = machines.open(target)
        bench = _regression.make_bench(runner, target, schedule, policy, jobs, threshold)
        lender, repo = load_kernel(kernel or DEFAULT_KERNEL), _top(repo or Path())
    else:
        raise BadInput("name a good commit and a bad one, or give --nightly CONFIG")
    out = out or _regression.outside(repo, f"bisect-{resolve(repo, good)[:12]}-{resolve(repo, bad)[:12]}")
    with _studies.resumable(out):
        search = Bisection(bench, lender, repo, out, seed, _quantities.seconds("--budget", budget))
        outcome = search.run(good, bad, first_parent, metric, skip or ())
    print(json.dumps(asdict(outcome), indent=2) if as_json else _as_text(outcome, out))
    raise typer.Exit(int(outcome.result != "found"))


def _top(folder: Path) -> Path:
    """Of the repository that holds it."""
    from memshift.images.kernels.sources import git

    return (folder / git(folder, "rev-parse", "--show-cdup").strip()).resolve()


def _as_text(outcome: "Outcome", out: Path) -> str:
    from memshift.report.text import printable

    lines = [HEADLINES[outcome.result], *(f"  {suspect['title']}" for suspect in outcome.suspects)]
    lines += [f"Between the two ends: {outcome.change}"] * bool(outcome.change)
    lines += [f"Skipped {commit[:12]}: {why}" for commit, why in outcome.skipped.items()]
    lines.append(f"The comparison: {out / ('check.txt' if outcome.suspects else 'ends.txt')}")
    return "\n".join(map(printable, lines))
