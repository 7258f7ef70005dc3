"""One section of memtier_benchmark's JSON file, such as `ALL STATS`."""

from collections.abc import Callable

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval
from memshift.node.parsers.documents import Json, member, number_in
from memshift.node.parsers.formats._memtier_series import TimeSeries, latency_ms
from memshift.node.parsers.packed import Packed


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
            intervals.append(
                Interval(second, clock, count - errors, errors, values if count > errors else {})
            )
        if self.has_every_second and self.seconds > clock + 0.5:
            intervals.append(Interval(clock, self.seconds, 0))
        return intervals
