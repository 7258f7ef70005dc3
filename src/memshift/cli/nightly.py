from pathlib import Path
from typing import Annotated

import typer

from memshift.cli._running import resumable


def nightly(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="What to follow, and how.")],
    accept: Annotated[
        str | None, typer.Option(metavar="NIGHT|last", help="Make that night the baseline, and run nothing.")
    ] = None,
) -> None:
    """Test the newest kernel against the baseline and last night's. A new alarm exits 1."""
    from memshift.regression import nightly as nights
    from memshift.regression.nightly.config import Config

    loaded = Config(config)
    if accept is not None:
        print(f"Night {nights.accept(loaded, accept).number} is the baseline now.")
        return
    with resumable(loaded.history):
        report, code = nights.run(loaded)
    print(f"{report}\nThe trends: {loaded.history / 'index.html'}")
    raise typer.Exit(code)
