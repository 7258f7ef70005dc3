"""Lays a figure's panels out at the width of a column or a page, and encodes it with its fonts."""

import math
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from memshift.report import drawing
from memshift.report.figures import marks
from memshift.report.figures.layout import OURS, PUBLISHED, Key, Layout

INCHES = {"column": drawing.COLUMN_INCHES, "page": 7.0}
PANEL_INCHES, ROW_INCHES, CHARACTERS_PER_INCH = 1.25, 0.13, 18
SLANT_INCHES = 0.3  # for slanted labels below a panel
NOTE_CHARACTERS_PER_INCH = 23
MAX_PANELS = 48


def render(layout: Layout) -> dict[str, bytes]:
    with drawing.house_style(drawing.FOR_PRINT):
        page = _page(layout)
        # The layout is found by iteration, so it is settled once for all forms.
        page.draw_without_rendering()
        page.set_layout_engine(None)  # With "none", matplotlib would still draw each form twice.
        return {form: drawing.encode(page, form, dpi=300) for form in drawing.FORMS}


def _page(layout: Layout) -> Figure:
    figure = layout.figure
    names = [*figure.panels, "source"]
    if layout.measures_in_panels and "measure" not in names:
        names.insert(0, "measure")
    sources = [source for (source,) in layout.keys(["source"])]
    # What has not been run gets no panel, even if the paper has values for it.
    ours = [key[:-1] for key in layout.keys(names) if key[-1] == OURS]
    panels = [(*key, source) for key in ours for source in sources]
    if len(panels) > MAX_PANELS:
        raise ValueError(f"that makes {len(panels)} panels, and a figure holds at most {MAX_PANELS}")
    columns = min(len(panels), len(sources) * (figure.columns or 1))
    rows = math.ceil(len(panels) / columns)
    listed = {"dots": [figure.x], "strips": figure.series}.get(figure.kind)
    height = 0.45 + ROW_INCHES * len(layout.keys(listed)) if listed else PANEL_INCHES
    page = Figure((INCHES[figure.width], 0.55 + rows * height), layout="constrained")
    grid = list(page.subplots(rows, columns, sharex=figure.x == "t", squeeze=False).flat)
    characters = int(INCHES[figure.width] / columns * CHARACTERS_PER_INCH)
    drawn: dict[Key, Axes] = {}
    for axes, key in zip(grid, panels, strict=False):
        panel = marks.Panel(layout, names, key)
        if key[-1] == PUBLISHED and panel.summary["mean"].isna().all():
            continue
        drawn[key] = axes
        marks.KINDS[figure.kind](axes, panel, characters)
        marks.phases(axes, panel, characters)
        untitled = ("measure", "source") if sources == [OURS] else ("measure",)
        titled = [at for at, name in enumerate(names) if name not in untitled]
        title = layout.labels([names[at] for at in titled], tuple(key[at] for at in titled))
        axes.tick_params(labelbottom=True)
        axes.set_xlabel(textwrap.fill(axes.get_xlabel(), characters - 8))
        axes.set_title(textwrap.fill(title, characters - 4), loc="left")
    for axes in grid:
        axes.set_visible(axes in drawn.values())
    if any(axes.get_xticklabels()[0].get_rotation() for axes in drawn.values() if not figure.is_curve):
        page.set_figheight(page.get_figheight() + rows * SLANT_INCHES)
    _share_scales(layout, names, drawn)
    _trim_labels(grid, columns, figure.kind == "dots")
    _legend(page, list(drawn.values()), int(INCHES[figure.width] * CHARACTERS_PER_INCH))
    if layout.note:
        lines = textwrap.wrap(layout.note, int(INCHES[figure.width] * NOTE_CHARACTERS_PER_INCH))
        page.supxlabel("\n".join(lines), size=5.5, color=drawing.GREY)
        page.set_figheight(page.get_figheight() + 0.1 * len(lines))
    return page


def _share_scales(layout: Layout, names: list[str], drawn: dict[Key, Axes]) -> None:
    """Give the panels of one measure and source one scale. Only percentages share it with the paper's."""
    kind, limits = layout.figure.kind, "xlim" if layout.figure.kind == "dots" else "ylim"
    families: dict[Key, list[Axes]] = {}
    for key, axes in drawn.items():
        measure = key[names.index("measure")] if "measure" in names else None
        families.setdefault((measure, None if layout.figure.percent_of else key[-1]), []).append(axes)
    for family in families.values() if kind != "strips" and not layout.figure.own_scales else ():
        ends = [getattr(axes, f"get_{limits}")() for axes in family]
        for axes in family:
            axes.set(**{limits: (min(low for low, _ in ends), max(high for _, high in ends))})


def _trim_labels(grid: list[Axes], columns: int, listed: bool) -> None:
    """Remove each label that a neighbouring panel repeats."""
    across, down = [axes.get_xlabel() for axes in grid], [axes.get_ylabel() for axes in grid]
    for index, axes in enumerate(grid):
        if index + columns < len(grid) and across[index] == across[index + columns]:
            axes.set_xlabel("")
        if index % columns and down[index] == down[index - 1] and grid[index - 1].get_visible():
            axes.set_ylabel("")
            axes.tick_params(labelleft=not listed)


def _legend(page: Figure, panels: list[Axes], characters: int) -> None:
    entries: dict[str, Any] = {}
    for axes in panels:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        widest = max(map(len, entries)) + 6
        columns = min(len(entries), max(1, characters // widest))
        page.set_figheight(page.get_figheight() + ROW_INCHES * (math.ceil(len(entries) / columns) - 1))
        spacing: dict[str, Any] = {"handlelength": 1.8, "columnspacing": 1.0, "handletextpad": 0.4}
        page.legend(entries.values(), entries, loc="outside upper center", ncols=columns, **spacing)
