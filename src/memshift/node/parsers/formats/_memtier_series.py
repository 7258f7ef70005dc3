"""The rows for each second in memtier_benchmark's JSON, which are nearly all of a long run's file."""

import re
from itertools import pairwise
from typing import NamedTuple

from memshift.node.parsers import latency
from memshift.node.parsers.documents import Json, decode, member, number_in
from memshift.node.parsers.packed import Packed

_OPENING = re.compile(r'"Time-Serie"\s*:\s*\{')
_ROW = re.compile(r'[\s,]*"(\d{1,9})"\s*:\s*(\{[^{}]*)')
_PERCENTILE = re.compile(r"p(\d+\.\d*)")


class Row(NamedTuple):
    second: int
    replies: float
    latency_ms: dict[str, float]


def latency_ms(stats: Json) -> dict[str, float | None]:
    found = {"mean": number_in(stats, "Average Latency") or number_in(stats, "Latency")}
    ranks = member(stats, "Percentile Latencies") or stats
    for name in ranks:
        if percentile := _PERCENTILE.fullmatch(name):
            found[latency.percentile_key(percentile[1])] = number_in(ranks, name)
    return found


class TimeSeries:
    """Takes each `Time-Serie` out of the text as it comes, and leaves a number in its place."""

    def __init__(self) -> None:
        self.pending = ""
        """The start of a row whose end is yet to come."""
        self._series: dict[float, Packed[Row]] = {}
        self._rows: Packed[Row] = Packed()
        self._count = 0
        self._inside = False

    def take_from(self, text: str) -> str:
        """Take the rows out of `text`, and return the rest."""
        text, self.pending = self.pending + text, ""
        left: list[str] = []
        position = 0
        while True:
            if not self._inside:
                if not (opening := _OPENING.search(text, position)):
                    return "".join([*left, text[position:]])
                self._count += 1
                self._series[self._count] = self._rows = Packed()
                self._inside = True
                left.append(f'{text[position : opening.end()]}"series": {self._count}}}\n')
                position = opening.end()
            elif (end := text.find("}", position)) < 0:
                self.pending = text[position:]
                return "".join(left)
            elif (row := _ROW.fullmatch(text, position, end)) and (stats := decode(row[2] + "}")) is not None:
                if (count := number_in(stats, "Count")) is not None:
                    values = latency.headline(latency_ms(stats))
                    self._rows.append(Row(int(row[1]), count, values))
                position = end + 1
            else:
                self._inside = False
                if text[position:end].replace(",", "").strip():
                    left.append("?\n:\n")  # no JSON, so that the document counts as damaged
                else:
                    position = end + 1

    def rows(self, totals: Json) -> Packed[Row]:
        """Hand over the rows that were taken out of `totals`, in the order of time."""
        number = number_in(member(totals, "Time-Serie"), "series") or 0
        rows = self._series.get(number, Packed())
        # Only those under Totals are used, and they come after those of each kind of command.
        self._series = {later: each for later, each in self._series.items() if later > number}
        if all(one.second < following.second for one, following in pairwise(rows)):
            return rows
        # A program that sorts keys as text puts "10" before "2".
        return Packed(row for _, row in sorted({row.second: row for row in rows}.items()))
