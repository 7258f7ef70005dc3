from pathlib import Path
from typing import Annotated

import typer

from memshift.cli.figures import QUICK


def reference(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="What `reproduce` or `leaderboard` wrote.")
    ] = QUICK,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("results/reference"),
) -> None:
    """Add the trials' rows and their verdicts to a folder that is small enough to commit."""
    from memshift.papers.reference import write_reference
    from memshift.spec.units import format_size

    written, size = write_reference(folder, out)
    print(f"{written}: {format_size(size)}")
