"""The sections of memtier_benchmark's JSON file, such as `ALL STATS`, and their rows for each second."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval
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
    """Takes each `Time-Serie` out of the text as it comes, and leaves a number in its place.

    Its rows, one for each second, are nearly all of a long run's file.
    """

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


def _whole_run_latency(section: Json) -> dict[str, float | None]:
    """Return the latency under `Totals`, corrected from the kinds of command where 2.3.0 gets it wrong."""
    totals = member(section, "Totals")
    kinds = [member(section, name) for name in section if name != "Totals"]
    kinds = [kind for kind in kinds if number_in(kind, "Count")]
    found = latency_ms(totals)
    if number_in(totals, "Max Latency") == 0:
        # The average of several runs takes its percentiles from an empty histogram.
        found = latency_ms(kinds[0]) if len(kinds) == 1 else {}
    if kinds and (found.get("mean") or 0) % 1 == 0:
        # The mean is cut down to whole milliseconds.
        found["mean"] = latency.weighted_mean((latency_ms(kind)["mean"], kind["Count"]) for kind in kinds)
    return found


class Section:
    def __init__(self, section: Json, series: TimeSeries) -> None:
        self.totals = member(section, "Totals")
        self.count = number_in(self.totals, "Count")
        self.rate = number_in(self.totals, "Ops/sec")
        self.rate_of_kinds = sum(number_in(member(section, name), "Ops/sec") or 0 for name in section)
        self.latency_ms = _whole_run_latency(section)
        runtime = member(section, "Runtime")
        self.origin = (number_in(runtime, "Start time") or 0) / 1000 or None
        self.seconds = (number_in(runtime, "Total duration") or 0) / 1000
        self.interrupted = runtime.get("Interrupted") == "true"
        self._rows = series.rows(self.totals)
        replies = sum(row.replies for row in self._rows)
        self.count = self.count if self.count != 0 else replies
        self.has_every_second = bool(self._rows) and replies == self.count

    def intervals(self, errors_among: Callable[[float], float]) -> Packed[Interval]:
        """Return the intervals. `errors_among(n)` is how many of the run's first n replies were errors."""
        intervals: Packed[Interval] = Packed()
        replies = clock = 0.0
        for second, count, values in self._rows:
            errors = min(errors_among(replies + count) - errors_among(replies), count)
            replies += count
            if second > clock and self.has_every_second:
                intervals.append(Interval(clock, second, 0))  # seconds without a reply have no row
            is_last = second == self._rows.last.second and self.seconds > 0
            if is_last and self.has_every_second and self.seconds <= second and intervals:
                # The duration is a mean over connections, and these replies came after it.
                intervals.last = intervals.last.plus(count - errors, errors)
                return intervals
            clock = self.seconds if is_last and second < self.seconds < second + 1 else second + 1
            succeeded = count - errors
            intervals.append(Interval(second, clock, succeeded, errors, values if count > errors else {}))
        if self.has_every_second and self.seconds > clock + 0.5:
            intervals.append(Interval(clock, self.seconds, 0))
        return intervals
