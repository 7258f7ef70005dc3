"""A figure's values in their order and under their labels, for its pictures and its tables alike."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from memshift.analysis import measures, tidy
from memshift.report.markup import Table
from memshift.report.text import UNKNOWN, printable, with_interval
from memshift.spec.figure import FigureEntry

OURS, PUBLISHED = "memshift", "published"
LABELS = {"t": "Time (s)", "latency": "Latency (ms)"}

Key = tuple[Any, ...]


class Layout:
    def __init__(self, figure: FigureEntry, values: pd.DataFrame, note: str = "") -> None:
        self.figure, self.note = figure, printable(note)
        self.by = list(dict.fromkeys(["measure", *figure.panels, "source", *figure.series, figure.x]))
        self._order = {name: self._ranks(name, values[name]) for name in self.by}
        ranks = pd.DataFrame({name: values[name].map(self._order[name]) for name in self.by})
        order = ranks.sort_values(self.by, kind="stable").index
        self.values = values.loc[order, [*self.by, "trial", "value"]]
        self.seconds = values.loc[order]
        self.summary = tidy.summarise(self.seconds, self.by)
        named = values.reindex(columns=["measure", "label"]).dropna()
        self._names = dict(zip(named["measure"], named["label"], strict=True))

    def _ranks(self, name: str, column: pd.Series) -> dict[Any, int]:
        """Rank levels by the figure's `order`, and then as they first appear. Time runs forwards."""
        levels, first = list(column.unique()), self.figure.order.get(name, [])
        if name in LABELS:
            levels.sort()
        levels.sort(key=lambda level: first.index(str(level)) if str(level) in first else len(first))
        return {level: rank for rank, level in enumerate(levels)}

    @property
    def measures_in_panels(self) -> bool:
        return "measure" not in (*self.figure.series, self.figure.x)

    def keys(self, names: Sequence[str]) -> list[Key]:
        """Return the combinations that occur, in order."""
        found = {tuple(row) for row in self.summary[list(names)].to_numpy(object)}
        return sorted(found, key=lambda key: [self._order[name][key[at]] for at, name in enumerate(names)])

    def label(self, dimension: str, level: Any) -> str:
        labels = self.figure.labels
        default = self._names.get(level, measures.find(level).label) if dimension == "measure" else str(level)
        return printable(labels.get(f"{dimension}={level}", labels.get(str(level), default)))

    def labels(self, names: Sequence[str], key: Key) -> str:
        return ", ".join(self.label(name, level) for name, level in zip(names, key, strict=True))

    def title(self, dimension: str) -> str:
        default = LABELS.get(dimension, dimension.replace("_", " ").capitalize())
        return printable(self.figure.labels.get(dimension, default))


def matching(rows: pd.DataFrame, names: Sequence[str], key: Key) -> pd.DataFrame:
    for name, level in zip(names, key, strict=True):
        rows = rows[rows[name] == level]
    return rows


def pivot(layout: Layout) -> Table:
    """Return a table in which each series is a column."""
    figure, summary = layout.figure, layout.summary
    across = [*figure.series, "source"] if summary["source"].nunique() > 1 else figure.series
    several = summary["measure"].nunique() > 1
    down = [name for name in layout.by if name not in (*across, "source") and (several or name != "measure")]
    columns, rows = layout.keys(across), []
    for key in layout.keys(down):
        own = matching(summary, down, key)
        cells = (matching(own, across, column)[["mean", "low", "high"]].to_numpy() for column in columns)
        labels = [layout.label(name, level) for name, level in zip(down, key, strict=True)]
        rows.append(labels + [with_interval(*cell[0]) if len(cell) else UNKNOWN for cell in cells])
    header = [*map(layout.title, down), *(layout.labels(across, column) or "Mean" for column in columns)]
    return Table(header, rows, len(down))


def method(layout: Layout) -> str:
    """Return the sentences that say how a table's values were measured."""
    ours = layout.summary[layout.summary["source"] == OURS]
    fewest, most = ours["trials"].min(), ours["trials"].max()
    trials = f"{fewest} to {most}" if fewest < most else str(most)
    how = "One trial" if trials == "1" else f"Means of {trials} trials"
    if ours["low"].count():
        how += ", with 95% intervals"
    if layout.summary["measure"].nunique() == 1:
        how = f"{layout.label('measure', ours['measure'].iloc[0])}. {how}"
    missing = f" {count} values are missing, and left out." if (count := ours["missing"].sum()) else ""
    return f"{how}. {layout.note}".rstrip() + missing
