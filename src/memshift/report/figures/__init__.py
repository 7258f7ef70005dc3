"""Figures and tables for print, from a tidy table of values. The same values give the same bytes."""

from pathlib import Path

import pandas as pd

from memshift.files import csv_text
from memshift.outputs import Content, Output
from memshift.report.drawing import FORMS
from memshift.report.figures import charts
from memshift.report.figures.layout import OURS, PUBLISHED, Layout, method, pivot
from memshift.report.markup import escape_markdown, markdown_page
from memshift.spec.figure import FigureEntry

__all__ = ["FIGURE", "OURS", "PUBLISHED", "figure_paths", "render_figure", "save_figure", "write_figure"]

SUFFIXES = (*FORMS, "csv", "tex", "md")
FIGURE = Output("figure")


def figure_paths(stem: Path) -> dict[str, Path]:
    return {suffix: stem.with_name(f"{stem.name}.{suffix}") for suffix in SUFFIXES}


def render_figure(figure: FigureEntry, values: pd.DataFrame, note: str = "") -> dict[str, Content]:
    """Return the files by suffix. `values` has `source`, `measure`, its dimensions, `trial` and `value`."""
    forms: dict[str, Content] = {}
    if not values.empty:
        layout = Layout(figure, values, note)
        forms |= {} if figure.kind == "table" else charts.render(layout)
        forms["csv"] = csv_text(layout.values if figure.kind == "dots" else layout.summary)
        if not figure.is_curve:
            table, caption = pivot(layout), " ".join(filter(None, (figure.caption, method(layout))))
            forms["md"] = markdown_page([escape_markdown(caption), table.markdown()])
            forms["tex"] = table.latex(caption)
    return forms


def save_figure(stem: Path, forms: dict[str, Content]) -> None:
    """Write these files. An earlier figure's other files are removed, since they show other results."""
    FIGURE.write({path: forms.get(suffix) for suffix, path in figure_paths(stem).items()})


def write_figure(stem: Path, figure: FigureEntry, values: pd.DataFrame, note: str = "") -> None:
    save_figure(stem, render_figure(figure, values, note))
