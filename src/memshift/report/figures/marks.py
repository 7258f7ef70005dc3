"""What goes into one panel, for each kind of figure."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import EngFormatter

from memshift.report.drawing import COLOURS, DASHES, GREY, INK, MARKERS, SHADE
from memshift.report.figures.layout import Key, Layout, matching

PALETTE = (*COLOURS, "#000000", "#999999", "#882255", "#DDCC77")
LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", ["#B2182B", "#F0E442", "#009E73"])


class Panel:
    """The part of a figure's values whose dimensions `names` have the levels `key`."""

    def __init__(self, layout: Layout, names: list[str], key: Key) -> None:
        self.layout, self.x = layout, layout.figure.x
        self.summary, self.values = matching(layout.summary, names, key), matching(layout.values, names, key)
        self.seconds = matching(layout.seconds, names, key)
        self.levels = [level for (level,) in layout.keys([self.x])]
        self.level_labels = [layout.label(self.x, level) for level in self.levels]
        self.numbers = pd.to_numeric(pd.Series(self.levels), errors="coerce")

    def series(self) -> Iterator[tuple[int, str, pd.DataFrame]]:
        """Yield each series with its place, so that it has the same colour in every panel."""
        names = self.layout.figure.series
        for index, key in enumerate(self.layout.keys(names)):
            if len(rows := matching(self.summary, names, key)):
                # A legend would drop a label that starts with an underscore.
                yield index, self.layout.labels(names, key).replace("_", "\u200b_", 1), rows

    def value_label(self) -> str:
        if self.layout.measures_in_panels:
            return self.layout.label("measure", self.summary["measure"].iloc[0])
        return self.layout.figure.labels.get("value", "")


def _colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def _finish(axes: Axes, panel: Panel) -> None:
    axes.set(xlabel=panel.layout.title(panel.x), ylabel=textwrap.fill(panel.value_label(), 20))
    if panel.layout.figure.log and (panel.summary["mean"] > 0).any():
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
        axes.yaxis.set_minor_formatter(lambda *_: "")
    elif not (panel.summary["mean"] < 0).any():
        axes.set_ylim(0, max(axes.get_ylim()[1], 1.05 * np.nan_to_num(panel.summary["mean"].max())))


def _categories(axes: Axes, panel: Panel, characters: int) -> None:
    labels = panel.level_labels
    crowded = (max(map(len, labels)) + 1) * len(labels) > characters - 10
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)  # type: ignore[arg-type]
    axes.set_xlim(-0.6, len(labels) - 0.4)
    known = set(panel.summary.loc[panel.summary["mean"].notna(), panel.x])
    for place in (place for place, level in enumerate(panel.levels) if level not in known):
        # A gap would read as 0.
        style = {"color": GREY, "rotation": 90, "ha": "center", "va": "bottom", "size": 6}
        axes.text(place, 0.03, "no data", style, transform=axes.get_xaxis_transform())


def lines(axes: Axes, panel: Panel, characters: int) -> None:
    numeric = panel.numbers.notna().all()
    places = dict(zip(panel.levels, panel.numbers if numeric else range(len(panel.levels)), strict=True))
    for index, label, rows in panel.series():
        rows = rows.assign(place=rows[panel.x].map(places)).sort_values("place")
        marker = "" if panel.layout.figure.is_curve and len(rows) > 3 else MARKERS[index % len(MARKERS)]
        dashes, colour = DASHES[index % len(DASHES)], _colour(index)
        axes.plot(rows["place"], rows["mean"], color=colour, ls=dashes, marker=marker, ms=3, label=label)
        if marker:
            axes.vlines(rows["place"], rows["low"], rows["high"], color=colour, lw=0.7)
        else:
            axes.fill_between(rows["place"], rows["low"], rows["high"], color=colour, alpha=0.2, lw=0)
    if not numeric:
        _categories(axes, panel, characters)
    if panel.x == "latency":
        axes.set_xscale("log")
        axes.locator_params(axis="x", numticks=6)
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
        axes.xaxis.set_minor_formatter(lambda *_: "")
    _finish(axes, panel)


def phases(axes: Axes, panel: Panel, characters: int) -> None:
    """Mark where a timeline's phases begin, shade those that are not scored, and name those with room."""
    if panel.x != "t" or "phase" not in panel.seconds:
        return
    seconds = panel.seconds.dropna(subset="phase").drop_duplicates(["t", "phase"])
    if seconds["t"].duplicated().any():  # Its series have phases of different lengths.
        return
    spans = seconds.groupby(["phase", "scored"], sort=False)["t"].agg(["min", "max"]).reset_index()
    for name, scored, first, last in spans.to_numpy() if len(spans) > 1 else ():
        if not scored:
            axes.axvspan(first - 1, last, color=SHADE, lw=0, zorder=0)
        if first > seconds["t"].min():
            axes.axvline(first - 1, color=GREY, lw=0.3, alpha=0.6, zorder=1)
        label = panel.layout.label("phase", name)
        if len(label) <= (characters - 10) * 1.3 * (last - first + 1) / seconds["t"].max():
            style = {"color": GREY, "ha": "center", "va": "top", "size": 5}
            axes.text((first - 1 + last) / 2, 1, label, style, transform=axes.get_xaxis_transform())
    if len(spans) > 1 and panel.layout.figure.kind == "lines" and axes.get_yscale() == "linear":
        axes.set_ylim(top=axes.get_ylim()[1] * 1.08)


def bars(axes: Axes, panel: Panel, characters: int) -> None:
    count = len(panel.layout.keys(panel.layout.figure.series))
    width = 0.8 / count
    for index, label, rows in panel.series():
        places = rows[panel.x].map(panel.levels.index) + (index - (count - 1) / 2) * width
        axes.bar(places, rows["mean"], width, color=_colour(index), label=label)
        axes.vlines(places, rows["low"], rows["high"], color=INK, lw=0.6)
    _categories(axes, panel, characters)
    _finish(axes, panel)


def stacks(axes: Axes, panel: Panel, characters: int) -> None:
    tops = np.zeros(len(panel.levels))
    for index, label, rows in panel.series():
        places, heights = rows[panel.x].map(panel.levels.index).to_numpy(int), rows["mean"].to_numpy()
        axes.bar(places, heights, 0.8, tops[places], color=_colour(index), label=label, ec="white", lw=0.3)
        tops[places] += heights
    _categories(axes, panel, characters)
    _finish(axes, panel)


def dots(axes: Axes, panel: Panel, characters: int) -> None:
    """Draw a dot for each trial, over a box from the first to the third quartile."""
    for place, level in enumerate(panel.levels):
        values = panel.values.loc[panel.values[panel.x] == level, "value"].dropna()
        if len(values) > 2:
            first, median, third = values.quantile([0.25, 0.5, 0.75])
            axes.barh(place, third - first, 0.7, first, color="#DDE6EE", ec=GREY, lw=0.4)
            axes.vlines(median, place - 0.35, place + 0.35, color=INK, lw=0.8)
        if len(values):  # An empty, unclipped line would stretch the layout to the page's corner.
            axes.plot(values, [place] * len(values), "o", color=_colour(0), ms=2, alpha=0.8, clip_on=False)
    axes.set_yticks(range(len(panel.levels)), panel.level_labels)
    axes.set(ylim=(len(panel.levels) - 0.4, -0.6), xlabel=panel.value_label())
    axes.grid(axis="y", color="#EEEEEE", lw=0.4)
    axes.set_axisbelow(True)
    if panel.layout.figure.log:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    else:
        axes.use_sticky_edges = False
        axes.autoscale(axis="x")
        axes.locator_params(axis="x", nbins=3)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def strips(axes: Axes, panel: Panel, characters: int) -> None:
    """Draw a row for each series, from red at 0 through yellow to green at the figure's highest value."""
    found = list(panel.series())
    cells = [rows.set_index(panel.x)["mean"].reindex(panel.levels).to_numpy() for _, _, rows in found]
    places = panel.numbers if panel.x == "t" else range(len(panel.levels))
    scale = Normalize(0, panel.layout.summary["mean"].max())
    mesh = axes.pcolormesh(places, range(len(found)), cells, cmap=LOW_TO_HIGH, norm=scale, shading="nearest")
    axes.set_yticks(range(len(found)), [label for _, label, _ in found])
    axes.set(ylim=(len(found) - 0.5, -0.5), xlabel=panel.layout.title(panel.x))
    axes.figure.colorbar(mesh, ax=axes, label=textwrap.fill(panel.value_label(), 22), aspect=10)
    if panel.x != "t":
        _categories(axes, panel, characters)


KINDS = {kind.__name__: kind for kind in (lines, bars, stacks, dots, strips)}
