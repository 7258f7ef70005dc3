"""Shows a study in the terminal, and writes its table and its plot."""

from pathlib import Path

import pandas as pd
from rich.console import Console

from memshift.analysis.scores import SCORES
from memshift.analysis.warnings import merged
from memshift.outputs import Output
from memshift.report.drawing import encode, house_style
from memshift.report.markup import Table
from memshift.report.terminal import bullets, grid, paragraph
from memshift.report.text import Row, collapses, estimate, plural
from memshift.sensitivity import plot
from memshift.sensitivity.design import BASELINE, Design
from memshift.sensitivity.findings import (
    CHANGES,
    HOLDS,
    NOT_RUN,
    TOLERANCE,
    UNSETTLED,
    Finding,
    compare,
    verdict,
)
from memshift.sensitivity.table import read_scores

OUTPUT = Output("sensitivity")
HEADINGS = {CHANGES: "Conclusions that change", UNSETTLED: "Not settled", NOT_RUN: "Not run"}
KEY = (
    f"Brackets hold 95% intervals. A result holds where they keep both scores within {TOLERANCE} of the "
    "baseline's, no lead changes, and no collapse appears or goes. More --repeats narrow them."
)


def files(out: Path) -> list[Path]:
    return [out / f"sensitivity.{form}" for form in ("csv", "svg", "png")]


def conclude(design: Design, out: Path) -> bool:
    """Show the scores and write the files. Return whether the baseline has its scores."""
    scores = read_scores(design, out)
    findings = compare(scores)
    table = with_findings(scores, findings)
    show(table, findings)
    write(table, out)
    print(f"Table and plot: {', '.join(map(str, files(out)))}")
    return bool(table.loc[table["variant"] == BASELINE, "isolation"].notna().all())


def with_findings(table: pd.DataFrame, findings: list[Finding]) -> pd.DataFrame:
    pairs = list(zip(table["variant"], table["policy"], strict=True))
    texts = (
        (f.text for f in findings if f.variant == name and policy in f.policies) for name, policy in pairs
    )
    joined = [" ".join(dict.fromkeys(each)) for each in texts]
    return table.assign(verdict=[verdict(findings, *pair) for pair in pairs], findings=joined)


def write(table: pd.DataFrame, out: Path) -> None:
    csv, svg, png = files(out)
    with house_style():
        drawing = plot.figure(table, _title(table))
        images = {svg: encode(drawing, "svg"), png: encode(drawing, "png")}
    counts = dict.fromkeys(("trials", "crashed", "collapses"), "Int64")
    text = table.astype(counts).assign(warnings=table["warnings"].map(" ".join)).to_csv(index=False)
    OUTPUT.write({csv: text, **images})


def show(table: pd.DataFrame, findings: list[Finding], console: Console | None = None) -> None:
    console = console or Console()
    console.print(paragraph(_title(table), console, "bold"))
    for policy, own in table.groupby("policy", sort=False):
        header = [str(policy), *SCORES, "collapses", "result"]
        console.print()
        console.print(grid(Table(header, list(map(_cells, own.to_dict("records")))), console))
    console.print()
    console.print(paragraph(_summary(table), console, "bold"))
    sections = {
        heading: [(each.variant, each.text) for each in findings if each.verdict == kind]
        for kind, heading in HEADINGS.items()
    }
    sections["Warnings"] = [
        (row["variant"], text) for row in table.to_dict("records") for text in row["warnings"]
    ]
    for heading, items in sections.items():
        if items:
            console.print(paragraph(f"{heading}:", console, "bold"))
            console.print(bullets("-", merged(items), console))
    console.print(paragraph(KEY, console, "dim"))


def _title(table: pd.DataFrame) -> str:
    baseline = table.iloc[0]
    lru = f" (LRU: {baseline['lru']})" if baseline["lru"] else ""
    return f"Sensitivity of {baseline['schedule']} on {baseline['kernel']}{lru}"


def _cells(row: Row) -> list[str]:
    return [row["variant"], *(estimate(row, score) for score in SCORES), collapses(row), row["verdict"]]


def _summary(table: pd.DataFrame) -> str:
    verdicts = table[table["variant"] != BASELINE].groupby("variant", sort=False)["verdict"].agg(set)
    changed = sum(CHANGES in found for found in verdicts)
    held = sum(found == {HOLDS} for found in verdicts)
    variants = plural(len(verdicts), "variant")
    text = f"Of {variants}, the result holds under {held} and changes under {changed}."
    others = len(verdicts) - held - changed
    return f"{text} It is not known under {others}." if others else text
