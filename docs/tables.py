"""Fills the manual's tables of measurements from stored results. `make docs` runs it.

A page asks for a table with two marks, and what stands between them is replaced:

    <!-- table: KIND FILE -->
    <!-- end of table -->

KIND is a key of `KINDS`, and FILE is a path within results/reference.
"""

import csv
import math
import re
import sys
import textwrap
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

import pandas as pd

from memshift.analysis.objectives.base import COLLAPSE
from memshift.analysis.scores import SCORES
from memshift.errors import BadInput
from memshift.leaderboard import words
from memshift.leaderboard.contest import RECORD
from memshift.leaderboard.outputs import open_board
from memshift.leaderboard.stored import Evidence
from memshift.leaderboard.tables import overview
from memshift.papers.findings import VERDICTS
from memshift.report import reading, score_plot, tables
from memshift.report.markup import Table, escape_markdown
from memshift.report.study import open_study
from memshift.report.text import UNKNOWN, estimate, number
from memshift.sensitivity.findings import TOLERANCE

STORED = "results/reference"
DEMO = "demo/phases.csv"
PLOT = "docs/images/demo.svg"
OPENING = re.compile(r"^<!-- table:", re.MULTILINE)
BLOCK = re.compile(r"^(<!-- table: (\S+) (\S+) -->\n).*?(?=^<!-- end of table -->)", re.DOTALL | re.MULTILINE)
WIDTH = 120
ROLES = {
    "oracle": "knows the schedule",
    "stock": "no knob set",
    "low": "memory.low at each share",
    "ample": "memory for everyone",
    "partition": "fixed limits",
}


def plain(file: Path) -> list[str]:
    """Show a CSV file as it is. The comments at its top say how it was measured, and become the caption."""
    lines = file.read_text(encoding="utf-8").splitlines()
    comments = list(takewhile(lambda line: line.startswith("#"), lines))
    if not comments:
        raise BadInput(f"{file} must begin with lines of `#` that say how it was measured")
    header, *rows = csv.reader(lines[len(comments) :])
    if any(len(row) != len(header) for row in rows):
        raise BadInput(f"{file} has a row that is not as wide as its header")
    caption = " ".join(line.removeprefix("#").strip() for line in comments)
    return [_paragraph(caption), Table(header, rows, labels=len(header)).markdown()]


def benchmarks(file: Path) -> list[str]:
    """Show what `make bench` has stored, with the machine and the commit of each value."""
    rows = []
    for row in pd.read_csv(file, dtype={"commit": str}, keep_default_na=False).itertuples():
        goal = f"{'at least' if row.at_least else 'at most'} {row.goal:g} {row.unit}"
        holds = row.value >= row.goal if row.at_least else row.value <= row.goal
        measured = [f"{row.value:.4g} {row.unit}", "" if holds else "missed", row.note]
        rows.append([row.what, goal, ", ".join(filter(None, measured)), row.machine, row.commit])
    return [Table(["Benchmark", "Goal", "Measured", "Machine", "Commit"], rows, labels=5).markdown()]


def sensitivity(file: Path) -> list[str]:
    """Show the sensitivity.csv that `memshift sensitivity` wrote."""
    records = pd.read_csv(file).to_dict("records")
    rows = [
        [
            row["variant"],
            row["policy"],
            row["verdict"],
            estimate(row, "isolation"),
            estimate(row, "consolidation"),
            UNKNOWN if pd.isna(row["collapses"]) else f"{row['collapses']:.0f} of {row['trials']:.0f}",
        ]
        for row in records
    ]
    baseline = records[0]
    caption = (
        f"The baseline is `{baseline['schedule']}` on `{baseline['kernel']}`. Brackets hold 95% intervals."
    )
    header = ["Variant", "Policy", "Result", "Isolation", "Consolidation", "Collapses"]
    return [_paragraph(caption), Table(header, rows, labels=3).markdown()]


def engines(file: Path) -> list[str]:
    """Set the two local targets side by side, from scores in the columns of sensitivity.csv."""
    return [_side_by_side(pd.read_csv(file), "target", {"guest": "QEMU", "uml": "UML"})]


def sizes(file: Path) -> list[str]:
    """Set the sizes side by side, from such scores."""
    rows = pd.read_csv(file)
    parts = rows["schedule"].str.extract(r"(?P<schedule>[^:]+)(?::scale=(?P<scale>\d+))?")
    rows = rows.assign(schedule=parts["schedule"], scale=parts["scale"].fillna("1").astype(int))
    return [_side_by_side(rows, "scale", {scale: f"Size {scale}" for scale in sorted(set(rows["scale"]))})]


def _side_by_side(rows: pd.DataFrame, column: str, titles: dict[object, str]) -> str:
    """Give isolation and consolidation under each value of the column, and the widest gap in either."""
    lines = []
    for labels, group in rows.groupby(["schedule", "lru", "policy"], sort=False):
        scores = group.set_index(column)[list(SCORES)]
        cells = {key: ", ".join(number(value, ".2f") for value in row) for key, row in scores.iterrows()}
        gap = (scores.max() - scores.min()).max() if len(scores) > 1 else math.nan
        shown = number(gap, ".2f") + (" (!)" if gap > TOLERANCE else "")
        lines.append([*map(str, labels), *(cells.get(key, UNKNOWN) for key in titles), shown])
    return Table(["Schedule", "LRU", "Policy", *titles.values(), "Gap"], lines, labels=3).markdown()


def demo(file: Path) -> list[str]:
    """Show the scores of the demo's phase table, with its plot and the report's reading."""
    (group,) = open_study(file).groups
    table = tables.summary(group)
    rows = [[f"{name}: {ROLES[name]}" if name in ROLES else name, *cells] for name, *cells in table.rows]
    terms = (
        f"This is `make demo`: the schedule `{group.schedule}` on `{group.kernel}`. `partition` defines a "
        "consolidation of 0 and `ample` one of 1, and an isolation of 1 means that nobody fared worse than "
        f"under `partition`. A collapse is a trial with isolation under {COLLAPSE}. Brackets hold 95% "
        "intervals, and the worst p99 latency is a multiple of `partition`'s."
    )
    return [
        _paragraph(terms),
        Table([title.capitalize() for title in table.header], rows).markdown(),
        f"![Isolation against consolidation, with a dot for each trial of the demo]({PLOT})",
        _paragraph(" ".join([reading.verdict(group), *group.warnings])),
    ]


def leaderboard(file: Path) -> list[str]:
    """Show the rankings of the stored contest in one table, with what the board's page says of them."""
    if not file.with_name(RECORD).exists():
        return ["No results of this contest are stored yet."]
    board = open_board(Evidence.open(file.parent), file.parent)
    settings = (f"{words.setting(board, each)} {words.stability(each)}" for each in board.ranked)
    paragraphs = [*words.headline(board), " ".join(settings)]
    return [overview(board).markdown(), *(_paragraph(escape_markdown(text)) for text in paragraphs)]


def claims(file: Path) -> list[str]:
    """Count each paper's verdicts, and link to its page from the README."""
    table = pd.read_csv(file)
    counts = pd.crosstab(
        table["id"].str.partition("/")[0], table["verdict"], margins=True, margins_name="all"
    )
    rows = [
        [str(name), *map(str, row)] for name, row in counts.reindex(columns=VERDICTS, fill_value=0).iterrows()
    ]
    text = Table(["Paper", *map(str.capitalize, VERDICTS)], rows).markdown()
    return [re.sub(r"(?m)^\| (\w+\d{4}) ", rf"| [\1]({STORED}/\1/README.md) ", text)]


# Each function turns a stored file into paragraphs of Markdown.
KINDS: dict[str, Callable[[Path], list[str]]] = {
    "plain": plain,
    "benchmarks": benchmarks,
    "sensitivity": sensitivity,
    "engines": engines,
    "sizes": sizes,
    "demo": demo,
    "claims": claims,
    "leaderboard": leaderboard,
}


def _paragraph(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def filled(page: Path, stored: Path) -> str:
    """Return the page's text, with each marked table written from its file in `stored`."""

    def block(mark: re.Match[str]) -> str:
        opening, kind, name = mark.groups()
        if kind not in KINDS:
            raise BadInput(f"{page} asks for a table of the kind {kind!r}; choose from {', '.join(KINDS)}")
        if not (stored / name).is_file():
            raise BadInput(f"{page} asks for a table from {stored / name}, which does not exist")
        return opening + "\n\n".join(part.rstrip() for part in KINDS[kind](stored / name)) + "\n\n"

    text = page.read_text(encoding="utf-8")
    # Without its end mark, a table would swallow the prose up to the end of the next one.
    if len(BLOCK.findall(text)) != len(OPENING.findall(text)):
        raise BadInput(f"{page} has a table whose two marks are malformed or incomplete")
    return BLOCK.sub(block, text)


def renewed(root: Path) -> dict[Path, bytes]:
    """Return what each page, and the README's plot, should hold."""
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    study = open_study(root / STORED / DEMO)
    plot = score_plot.draw(study, study.groups)
    return {page: filled(page, root / STORED).encode() for page in pages} | {root / PLOT: plot}


if __name__ == "__main__":
    try:
        for path, content in renewed(Path(__file__).parents[1]).items():
            path.write_bytes(content)
    except BadInput as error:
        sys.exit(str(error))
