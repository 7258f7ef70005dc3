"""A figure's values in their order and under their labels, for its pictures and its tables alike."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from memshift.analysis import measures, tidy
from memshift.report.text import printable
from memshift.spec.figure import FigureEntry

OURS, PUBLISHED = "memshift", "published"
LABELS = {"t": "Time (s)"}

Key = tuple[Any, ...]


class Layout:
    def __init__(self, figure: FigureEntry, values: pd.DataFrame) -> None:
        self.figure = figure
        self.by = list(dict.fromkeys(["measure", *figure.panels, "source", *figure.series, figure.x]))
        self._order = {name: self._ranks(name, values[name]) for name in self.by}
        ranks = pd.DataFrame({name: values[name].map(self._order[name]) for name in self.by})
        order = ranks.sort_values(self.by, kind="stable").index
        self.values = values.loc[order, [*self.by, "trial", "value"]]
        self.summary = tidy.summarise(self.values, self.by)
        named = values.reindex(columns=["measure", "label"]).dropna()
        self._names = dict(zip(named["measure"], named["label"], strict=True))

    def _ranks(self, name: str, column: pd.Series) -> dict[Any, int]:
        """Rank levels by the figure's `order`, and then as they first appear. Time runs forwards."""
        levels, first = list(column.unique()), self.figure.order.get(name, [])
        if name == "t":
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
