"""Defines the reports that every parser gives, and cuts a stream into whole lines."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

PERCENTILES = {"p50": 50.0, "p95": 95.0, "p99": 99.0}
LATENCY_KEYS = ("mean", *PERCENTILES)

# Colour codes, byte-order marks, and bytes that were not text.
_DECORATION = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\ufeff\ufffd]")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_DATE = r"\d{4}[-/]\d\d[-/]\d\d[T ]|(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} [ \d]\d "
_STAMP = rf"(?:{_DATE})?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?|\d{{10}}(?:\.\d+)?"
# What `ts`, `docker logs -t`, CI runners and serial consoles put before a line. The leading
# newline, where `^` would do, lets the regex engine skip from line to line.
_LEADING_STAMP = re.compile(
    rf"\n(?=[ \t]*[\[\dA-Z])([ \t]*)(?:\[(?:{_STAMP}| *\d+\.\d+)\]|{_STAMP}):?(?:[ \t]|(?=\n))"
)


@dataclass
class Interval:
    """A stretch of a run, in seconds on the tool's own clock."""

    start: float
    end: float
    operations: float
    """The count of successful operations."""
    errors: float = 0
    latency_ms: dict[str, float] = field(default_factory=dict)
    """Whichever of LATENCY_KEYS the tool gave; empty if nothing completed."""
    histogram: dict[float, int] | None = None
    """Latency in ms to count."""
    counters: dict[str, float] = field(default_factory=dict)
    """Other values that the tool gave for this interval."""
    mean_at_most_ms: float | None = None
    """All that is known of a mean that the tool's rounding hides."""

    @property
    def seconds(self) -> float:
        """Return the length, which is always above zero."""
        return self.end - self.start

    def exceeds(self, statistic: str, limit_ms: float) -> bool | None:
        """Return whether the latency is over the limit, or None if the tool's output does not tell."""
        if not self.operations:
            return False
        if statistic in self.latency_ms:
            return self.latency_ms[statistic] > limit_ms
        below = statistic == "mean" and self.mean_at_most_ms is not None and self.mean_at_most_ms <= limit_ms
        return False if below else None

    def plus(self, operations: float, errors: float) -> "Interval":
        """Return a copy that also counts work which came too late for a row of its own."""
        return replace(self, operations=self.operations + operations, errors=self.errors + errors)


@dataclass
class Report:
    """One run or job. A value that the output lacks is None or absent, never zero."""

    name: str | None = None
    throughput: float | None = None
    """Operations a second, as the tool counts them."""
    counts_failures: bool = False
    """The tool counts failed operations in its throughput."""
    goodput: float | None = None
    """Successful operations a second."""
    latency_ms: dict[str, float] = field(default_factory=dict)
    latency_of: str = "all"
    """The kind of operation that `latency_ms` describes, where the tool does not combine them."""
    errors: float | None = None
    intervals: Sequence[Interval] = field(default_factory=list)
    instants: list[float] = field(default_factory=list)
    """The times of periodic rows that cover no time, and so have no rate."""
    counters: dict[str, float] = field(default_factory=dict)
    complete: bool = False
    """The run reached its end and the output holds its summary."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def fail(self, reason: str) -> None:
        self.complete = False
        self.note(reason)

    def set_throughput(self, rate: float | None, failed_share: float | None = 0) -> None:
        """Set both rates. `failed_share` is the part of `rate` that failed, or None if that is unknown."""
        self.throughput = rate
        self.goodput = None if rate is None or failed_share is None else rate * max(1 - failed_share, 0)

    def total_intervals(self) -> None:
        """Take the rates and the error count from the intervals."""
        seconds = operations = errors = 0.0
        for interval in self.intervals:
            seconds += interval.seconds
            operations += interval.operations
            errors += interval.errors
        if seconds:
            self.errors = errors
            self.goodput = operations / seconds
            self.throughput = self.goodput + (errors / seconds if self.counts_failures else 0)

    def starts_at(self, seconds: float) -> None:
        """Note that the output has lost the rows before this time, unless it is 0."""
        if seconds:
            self.note(f"the log starts {seconds:g} s into the run, so the time before that has no intervals")

    def correct_zeros(self) -> "Report":
        """Replace a total of zero that the intervals contradict."""
        if self.throughput == 0 and any(interval.operations for interval in self.intervals):
            errors, goodput_known = self.errors, self.goodput is not None
            self.total_intervals()
            self.errors = errors and max(errors, self.errors or 0)
            self.goodput = self.goodput if goodput_known else None
            self.note("the summary's rate is zero although there was work, so it is taken from the intervals")
            means = ((each.latency_ms.get("mean", math.nan), each.operations) for each in self.intervals)
            total = sum(mean * operations for mean, operations in means if operations)
            if not self.latency_ms.get("mean") and total > 0:
                self.latency_ms["mean"] = total / sum(each.operations for each in self.intervals)
        if self.errors == 0 and (failed := sum(interval.errors for interval in self.intervals)) >= 1:
            self.errors = failed
            if self.counts_failures:
                succeeded = sum(interval.operations for interval in self.intervals)
                self.set_throughput(self.throughput, failed / (failed + succeeded))
            self.note("the summary has no errors although some failed, so they are taken from the intervals")
        return self

    def lacks_summary(self) -> None:
        """Note that the output ends early, and take missing rates from the intervals."""
        self.fail("the final summary is missing or cut off")
        if self.throughput is None and self.intervals:
            self.total_intervals()
            self.note("throughput is the mean of the intervals that are there")


class Parser:
    """Reads one stream, live or stored. How it is cut into chunks never changes the result.

    A subclass implements `_read_lines` and `_open_reports`. It hands each run that has ended to `_retire`,
    and each interval of the first to `_publish`. `runs.LineParser` does all that for plain text.
    """

    tool: ClassVar[str]
    signature: ClassVar[str]
    """A pattern that only this tool's output matches."""
    keeps_time_stamps: ClassVar[bool] = False
    reports_every_job: ClassVar[bool] = False
    """A job that prints no report has then failed, whatever its exit status."""

    def __init__(self) -> None:
        self.from_start = True
        """The stream begins where the tool did, as in a trial, so that silence at its start is a stall.

        Otherwise a later row can change what the first one means, and `feed` gives no intervals."""
        self.origin: float | None = None
        """The Unix time of the tool's second 0, where the output tells it."""
        self.unread_tail = ""
        """A last line that `close` left out because it may be cut short."""
        self._partial_line: list[str] = []
        self._published: list[Interval] = []
        self._ended: list[Report] = []
        self._in_first_run = True
        self._rows_published = 0

    @property
    def buffered(self) -> int:
        """Return how many characters wait for the end of their line or document."""
        return sum(map(len, self._partial_line))

    def feed(self, text: str) -> list[Interval]:
        """Take the next chunk, and return the intervals that it completes."""
        whole, newline, rest = text.replace("\r", "\n").rpartition("\n")
        if newline:
            self._read_lines(self._clean("".join(self._partial_line) + whole))
            self._partial_line.clear()
        self._partial_line.append(rest)
        return self._take_published()

    def close(self) -> list[Interval]:
        """End the stream, and return its last intervals."""
        last = self._clean("".join(self._partial_line))
        self._partial_line.clear()
        if last.strip():
            if self._is_whole(last.rstrip("\n")):
                self._read_lines(last)
            else:
                self.unread_tail = last.strip()
        self._finish()
        return self._take_published()

    def reports(self) -> list[Report]:
        """Return the runs or jobs read so far. There are none if nothing looked like this tool's output."""
        return [*self._ended, *(report.correct_zeros() for report in self._open_reports())]

    def take_ended(self) -> list[Report]:
        """Hand over the reports that no more input can change, which `reports` then leaves out."""
        ended, self._ended = self._ended, []
        return ended

    def _open_reports(self) -> list[Report]:
        """Return the reports of the run that is being read."""
        raise NotImplementedError

    def _retire(self, reports: list[Report]) -> None:
        self._ended += [report.correct_zeros() for report in reports]
        self._in_first_run &= not reports

    def _read_lines(self, lines: str) -> None:
        """Read whole lines, each ending in a newline."""
        raise NotImplementedError

    def _is_whole(self, line: str) -> bool:
        """Return whether a last line without a newline is complete: `12` may be what is left of `1234`."""
        return line[-1] not in "0123456789.,"

    def _finish(self) -> None:
        """Deal with whatever was held back for more input."""

    @property
    def _publishing(self) -> bool:
        return self.from_start and self._in_first_run

    def _publish(self, interval: Interval) -> None:
        if self._publishing:
            self._published.append(interval)

    def _publish_new(self, intervals: Sequence[Interval]) -> None:
        """Publish those of the run's intervals that earlier calls have not."""
        while self._publishing and self._rows_published < len(intervals):
            self._publish(intervals[self._rows_published])
            self._rows_published += 1

    def _take_published(self) -> list[Interval]:
        published, self._published = self._published, []
        return published

    def _clean(self, lines: str) -> str:
        lines = undecorated(lines + "\n")
        return lines if self.keeps_time_stamps else without_time_stamps(lines)


def undecorated(text: str) -> str:
    text = text.replace("\x00", "")
    return _DECORATION.sub("", text) if "\x1b" in text or "\ufeff" in text or "\ufffd" in text else text


def without_time_stamps(lines: str) -> str:
    return _LEADING_STAMP.sub(r"\n\1", "\n" + lines)[1:]
