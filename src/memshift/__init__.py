"""A benchmark and reproducibility suite for Linux memory policies."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memshift.results.campaign import Results

__version__ = "0.2.0"


def load(folder: str | PathLike[str]) -> "Results":
    """Open a campaign: `.trials`, `.phases`, `.samples` and `.scores()` are DataFrames."""
    from memshift.results.campaign import Results  # pandas would slow the start of every command.

    return Results(Path(folder))
