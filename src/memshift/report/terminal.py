"""Scores for a terminal. Every string goes out as plain `Text`, never as markup."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from memshift.analysis.objectives.base import COLLAPSE
from memshift.report import knobs, limits, markup, reading, schedule_sweeps, tables
from memshift.report.comparison.kernels import SideBySide
from memshift.report.study import Group, Study, from_results
from memshift.report.text import printable
from memshift.results.campaign import Results

KEY = (
    "Higher scores are better, and brackets hold 95% intervals. A collapse is a trial with isolation under "
    f"{COLLAPSE}. p99 is a ratio to partition's."
)


def print_scores(results: Results, console: Console | None = None) -> None:
    print_study(from_results(results), console)


def print_study(study: Study, console: Console | None = None) -> None:
    console = console or Console()
    if study.kernels:
        print_kernels(study.kernels, console)
    for group in study.groups:
        _print_group(group, console)
    for sweep in schedule_sweeps.schedule_sweeps(study):
        for measure in sweep.measures:
            console.print(paragraph(f"{sweep.title}: {schedule_sweeps.MEASURES[measure]}", console, "bold"))
            console.print(grid(sweep.table(measure), console))
            console.print()
    notes = [KEY]
    if study.scores["weak_cells"].map(len).any():
        notes.append(f"{tables.UNJUDGED} means that isolation could not be judged for some tenant.")
    console.print(Text(" ".join(notes), "dim"))
    for warning in filter(None, (study.unscored, study.unfinished)):
        console.print(bullets("Warning:", [warning], console, "yellow"))


def print_kernels(kernels: SideBySide, console: Console | None = None) -> None:
    console = console or Console()
    console.print(paragraph(kernels.title, console, "bold"))
    console.print(grid(kernels.table, console))
    console.print()
    if kernels.findings:
        console.print(bullets("-", kernels.findings, console))
    console.print(paragraph(" ".join(kernels.notes), console, "dim"))
    console.print()


def _print_group(group: Group, console: Console) -> None:
    console.print(paragraph(group.title, console, "bold"))
    setting = reading.setting(group) if group.spec else {}
    for label, value in setting.items():
        console.print(bullets(label.ljust(max(map(len, setting))), [value], console))
    for table in filter(None, (tables.summary(group), tables.metrics(group))):
        console.print()
        console.print(grid(table, console))
    if held := limits.table(group):
        console.print()
        console.print(paragraph(limits.KEY, console))
        console.print(grid(held, console))
    if settings := list(knobs.sentences(group)):
        console.print()
        console.print(bullets("Knobs:", settings, console))
    console.print()
    console.print(paragraph(reading.verdict(group), console, "bold"))
    console.print()
    if notes := [*reading.basis(group), *reading.scalings(group)]:
        console.print(paragraph(" ".join(notes), console, "dim"))
    if found := group.warnings:
        console.print(bullets("Warning:", found, console, "yellow"))
    console.print()


def paragraph(text: str, console: Console, style: str = "") -> Text:
    if not console.encoding.startswith("utf"):
        text = text.replace("≤", "<=").replace("×", "x").replace("–", "-")
    return Text(printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding), style)


def bullets(bullet: str, items: Iterable[str], console: Console, style: str = "") -> Table:
    rows = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for item in items:
        rows.add_row(Text(bullet, style), paragraph(item, console, style))
    return rows


def grid(table: markup.Table, console: Console) -> Table:
    # A narrow terminal folds cells, since a number that is cut short would be a wrong number.
    name, *titles = (paragraph(title, console) for title in table.header)
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    names = Column(name, overflow="fold", max_width=max(console.width - sum(widths[1:]), 9))
    numbers = (Column(title, justify="right", overflow="fold") for title in titles)
    shown = Table(names, *numbers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for row in table.rows:
        shown.add_row(*(paragraph(cell, console) for cell in row))
    return shown
