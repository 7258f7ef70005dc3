"""`memshift try`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import _quantities, _regression, _studies, compare, options
from memshift.cli._machines import Machines, with_machines

COMMAND = "try"


@with_machines()
def try_(
    change: Annotated[
        Path, typer.Argument(metavar="PATCH|TREE", help="A patch, an mbox, a folder of patches, or a tree.")
    ],
    base: Annotated[
        str, typer.Option("--base", "--kernel", metavar="K", help="What is patched; for a tree, its config.")
    ] = "lean-6.12",
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="A tree's base.", show_default="HEAD, or the upstream")
    ] = None,
    budget: Annotated[str, typer.Option(metavar="TIME", help="For trials, once both are built.")] = "12min",
    schedule: _regression.Schedules = None,
    policy: _regression.Policies = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="results/try")] = None,
    as_json: options.Json = False,
    text: compare.Mail = False,
    junit: compare.Junit = None,
    html: compare.Html = None,
    every_row: compare.EveryRow = False,
    threshold: compare.Thresholds = None,
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    target: options.TargetName = "guest",
    *,
    machines: Machines,
) -> None:
    """Build a kernel with and without a change, and compare them. A regression exits 1."""
    from memshift.regression import try_patch as trying
    from memshift.spec.kernel import load_kernel

    compare.check_outputs(as_json, text, [junit, html], inputs=[change])
    runner = machines.open(target)
    bench = _regression.make_bench(runner, target, schedule, policy, jobs, threshold)
    kernel, seconds = load_kernel(base), _quantities.seconds("--budget", budget)
    out = out or _regression.outside(change, "try")
    with _studies.resumable(out):
        result = trying.attempt(bench, change, kernel, against, out, seed, seconds)
    compare.show(result, as_json, text, junit, html, every_row)
    print(f"The trials, and this comparison in every form: {out}", file=sys.stderr)
    raise typer.Exit(int(result.verdict == "regressed"))
