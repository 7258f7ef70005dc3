import sys
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._regression import SuiteOptions, budget_seconds
from memshift.cli._running import Execution, resumable
from memshift.cli.compare import Forms


@with_groups("replace")
def try_(
    change: Annotated[
        Path, typer.Argument(metavar="PATCH|TREE", help="A patch, an mbox, a folder of patches, or a tree.")
    ],
    suite: SuiteOptions,
    forms: Forms,
    execution: Execution,
    base: Annotated[
        str, typer.Option("--base", "--kernel", metavar="K", help="The kernel to patch, or to configure by.")
    ] = "lean-6.12",
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="A tree's base.", show_default="HEAD, or the upstream")
    ] = None,
    budget: Annotated[str, typer.Option(metavar="TIME", help="The time for trials, after builds.")] = "12min",
    out: Annotated[Path | None, options.out("results/try")] = None,
    seed: options.Seed = 1,
) -> None:
    """Build a kernel with and without a change, and compare them. A regression exits 1."""
    from memshift.regression.folders import default_folder
    from memshift.regression.try_patch import try_change
    from memshift.spec.kernel import load_kernel

    forms.check(change)
    testbed, out = suite.testbed(execution), out or default_folder(change, "try")
    with resumable(out):
        result = try_change(testbed, change, load_kernel(base), against, out, seed, budget_seconds(budget))
    forms.show(result)
    print(f"The trials, and this comparison in every form: {out}", file=sys.stderr)
    raise typer.Exit(int(result.verdict == "regressed"))
