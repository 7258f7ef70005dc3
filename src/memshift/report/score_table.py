"""The main table of scores, for a LaTeX document."""

from collections.abc import Iterator

from memshift.analysis.objectives.base import COLLAPSE
from memshift.report import tables
from memshift.report.study import Group, Study
from memshift.report.text import printable


def as_latex(study: Study) -> str:
    """Return a table for each schedule and kernel. Warnings become comments."""
    warnings = [study.unfinished, study.unscored]
    warnings += [f"{group.title}: {each}" for group in study.groups for each in group.warnings]
    comments = [f"% {printable(each)}\n" for each in warnings if each]
    return "".join(
        [*comments, *(tables.summary(each).latex(" ".join(_caption(each))) for each in study.groups)]
    )


def _caption(group: Group) -> Iterator[str]:
    yield f"{group.title}. Brackets hold 95% intervals."
    yield f"A collapse is a trial with isolation under {COLLAPSE}. p99 is a ratio to partition's."
    if group.scores["weak_cells"].map(len).any():
        yield f"{tables.UNJUDGED} means that isolation could not be judged for some tenant."
