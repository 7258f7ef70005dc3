"""A benchmark and reproducibility suite for Linux memory policies."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memshift.results.campaign import Results

__version__ = "0.1.0"


def load(folder: str | PathLike[str]) -> "Results":
    """Open a campaign: `.trials`, `.phases`, `.samples` and `.scores()` are DataFrames."""
    from memshift.results import campaign  # pandas would slow the start of every command.

    return campaign.load(folder)
