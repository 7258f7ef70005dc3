"""Figures and tables for print, from a tidy table of values. The same values give the same bytes."""

from pathlib import Path

import pandas as pd

from memshift.files import csv_text
from memshift.outputs import Content, Output
from memshift.report.figures import charts, tables
from memshift.report.figures.layout import OURS, PUBLISHED, Layout
from memshift.spec.figure import FigureEntry

__all__ = ["FIGURE", "OURS", "PUBLISHED", "figure_paths", "write_figure"]

SUFFIXES = (*charts.FORMS, "csv", "tex", "md")
FIGURE = Output("figure")


def figure_paths(stem: Path) -> dict[str, Path]:
    return {suffix: stem.with_name(f"{stem.name}.{suffix}") for suffix in SUFFIXES}


def write_figure(stem: Path, figure: FigureEntry, values: pd.DataFrame, remark: str = "") -> None:
    """`values` has `source`, `measure`, the figure's dimensions, `trial` and `value`.

    With none, what was drawn earlier is removed, since it no longer stands for the results.
    """
    forms = {} if values.empty else _forms(Layout(figure, values), remark)
    FIGURE.write({path: forms.get(suffix) for suffix, path in figure_paths(stem).items()})


def _forms(layout: Layout, remark: str) -> dict[str, Content]:
    figure = layout.figure
    forms: dict[str, Content] = {} if figure.kind == "table" else dict(charts.render(layout))
    forms["csv"] = csv_text(layout.values if figure.kind == "dots" else layout.summary)
    if figure.x != "t":
        header, rows, texts = tables.pivot(layout)
        caption = " ".join(filter(None, (figure.caption, tables.method(layout, remark))))
        forms["md"] = f"{tables.escape_markdown(caption)}\n\n{tables.markdown(header, rows, texts)}"
        forms["tex"] = tables.latex(header, rows, texts, caption)
    return forms
