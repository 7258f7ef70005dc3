"""What memtier_benchmark writes to standard error while it runs."""

import re
from array import array
from bisect import bisect_left

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval
from memshift.node.parsers.numbers import clamp, decimal
from memshift.node.parsers.runs import FIRST_ROW_SECONDS, Timeline

_LINE = re.compile(
    r"\[RUN #(?P<run>\d{1,9}) [^\]]{0,20}?(?P<seconds>\d{1,9}) secs\]"
    r" +(?P<threads>\d{1,9}) threads[^:]{0,60}: +"
    r"(?P<total>\d{1,18}) ops, +(?P<rate>\d{1,18}) \(avg: +(?P<mean_rate>\d{1,18})\) ops/sec, "
    r".{0,60}?\), +(?P<mean_ms>\S+) \(avg: +\S+\) msec latency"
)
_FIRST_RUN = re.compile(r"\[RUN #1\] (?:Preparing|Launching)")


class Progress(Timeline):
    """Progress lines as intervals. Repeated runs follow one another on one clock.

    The tool counts an error reply as an operation; only a line here tells it apart.
    """

    def __init__(self, from_start: bool) -> None:
        super().__init__(from_start)
        self.first_run = 1
        """The run at whose start the clock is zero."""
        self.seen = False
        self.error_replies = 0
        self._run = 1
        self._threads = 0
        self._run_began = 0.0
        self._replies_before_run = 0.0
        self._replies = array("d", [0])
        self._errors = array("d", [0])

    @property
    def replies(self) -> float:
        return self._replies[-1]

    @property
    def has_every_error(self) -> bool:
        return self.seen and self.from_start

    def ends_before(self, line: str) -> bool:
        """Return whether `line` belongs to another invocation of the tool."""
        if not (found := _LINE.search(line)):
            return bool(self.clock and _FIRST_RUN.search(line))
        so_far = (self._run, self.replies - self._replies_before_run)
        return (int(found["run"]), int(found["total"])) < so_far

    def read(self, line: str) -> Interval | None:
        self.from_start |= not self.seen and bool(_FIRST_RUN.search(line))
        self.seen |= "[RUN #" in line
        self.error_replies += "error response" in line
        found = _LINE.search(line)
        if not found:
            return None
        if int(found["run"]) != self._run:
            self._run = int(found["run"])
            self._run_began, self._replies_before_run = self.clock, self._replies[-1]
        # Once a thread has ended, the current rate and latency just repeat the line before.
        threads = int(found["threads"])
        self._threads = max(self._threads, threads)
        current = 0 < threads == self._threads
        replies = self._replies_before_run + int(found["total"])
        end = self._run_began + self._time_of(found, replies - self._replies[-1], current=current)
        is_first_of_late_log = not self.from_start and not self.clock
        if is_first_of_late_log:
            self.first_run, self.error_replies = self._run, 0
        if is_first_of_late_log and end > FIRST_ROW_SECONDS:
            # The total counts from the run's start, and the latency is of one second.
            self.unseen = round(end, 3)
            self._replies.append(replies)
            self._errors.append(0)
            return None
        return self.advance(round(end, 3), replies, decimal(found["mean_ms"]) if current else None)

    def advance(self, end: float, replies: float, mean_ms: float | None = None) -> Interval | None:
        """Add the interval up to `end`, when `replies` had come in all."""
        added = replies - self._replies[-1]
        if end <= self.clock or added < 0:
            return None
        errors = min(self.error_replies - self._errors[-1], added)
        latency_ms = latency.headline({"mean": mean_ms}) if added > errors else {}
        self.intervals.append(Interval(self.clock, end, added - errors, errors, latency_ms))
        self._replies.append(replies)
        self._errors.append(self._errors[-1] + errors)
        return self.intervals.last

    def errors_among(self, replies: float) -> float:
        """Return how many of the first `replies` were errors, spread evenly within each interval."""
        if not self.from_start:
            return 0  # some are lost, so the report gives no count
        after = bisect_left(self._replies, replies)
        if after == len(self._replies):
            return min(self.error_replies, self._errors[-1] + replies - self._replies[-1])
        if not after:
            return 0
        share = (replies - self._replies[after - 1]) / (self._replies[after] - self._replies[after - 1])
        return self._errors[after - 1] + share * (self._errors[after] - self._errors[after - 1])

    def _time_of(self, line: re.Match[str], added: float, *, current: bool) -> float:
        """Estimate a line's time from its rounded time and rates. Lines come a little over a second apart."""
        before, total = self.clock - self._run_began, int(line["total"])
        rate, mean_rate, seconds = int(line["rate"]), int(line["mean_rate"]), int(line["seconds"])
        time = before + (clamp(1, added / (rate + 1), added / rate) if current and rate else 1)
        if mean_rate:
            low, high = total / (mean_rate + 1), total / mean_rate
            time = clamp(time, low, high) if int(line["threads"]) else (low + high) / 2
        return clamp(time, seconds, seconds + 0.999)
