"""memshift's own format, one line per interval: `t=SECONDS ops=COUNT [errors=COUNT] [p99_ms=X] ...`."""

import re

from memshift.node.parsers import latency
from memshift.node.parsers.base import LATENCY_KEYS, Interval, Report
from memshift.node.parsers.numbers import decimal, is_plausible
from memshift.node.parsers.packed import Packed
from memshift.node.parsers.runs import FIRST_ROW_SECONDS, LineParser, Run

_LATENCY_FIELDS = {f"{key}_ms": key for key in LATENCY_KEYS}
# So many lines tell a program's period.
_FIRST_LINES = 10
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2},\d{3}")
_BUCKET = r"\d{1,19}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,3})?:\d{1,18}"
_HISTOGRAM = re.compile(rf"(?:{_BUCKET}(?:,{_BUCKET})*)?")


def _fields(line: str) -> dict[str, str]:
    pairs = (word.partition("=") for word in line.split())
    return {key: value for key, equals, value in pairs if equals}


def _histogram(text: str) -> dict[float, int] | None:
    """Read `MS:COUNT,MS:COUNT`, or return None if it is written in any other way."""
    if not _HISTOGRAM.fullmatch(text):
        return None
    histogram: dict[float, int] = {}
    for bucket in text.split(",") if text else ():
        bound, _, digits = bucket.partition(":")
        if not is_plausible(ms := float(bound)):
            return None
        if count := int(digits):
            histogram[ms] = histogram.get(ms, 0) + count
    return histogram


def _number(text: str) -> float | None:
    """Read a number. `1,234` gives None, since any field may have a fraction here."""
    is_plain = text.isascii() and text.replace(".", "", 1).isdigit()
    if is_plain and len(text) < 13 and "." not in (text[0], text[-1]):
        return float(text)  # nearly every field, at a third of the cost
    return None if _AMBIGUOUS.fullmatch(text) else decimal(text)


class _LinesRun(Run):
    opening = re.compile(r"^t=")

    def __init__(self) -> None:
        super().__init__()
        self._time: float | None = 0.0
        self._counters: dict[str, float] = {}
        self._unread = 0
        self._first_unread = ""
        self._unread_keys: set[str] = set()

    def ends_before(self, line: str) -> bool:
        time = _number(line.split(maxsplit=1)[0].removeprefix("t="))
        return time is not None and time < self.clock

    def read(self, line: str) -> None:
        if not line.startswith("t="):
            return
        words = _fields(line)
        histogram = _histogram(words.pop("histogram")) if "histogram" in words else {}
        if histogram is None:
            self._unread_keys.add("histogram")
        fields = {key: _number(value) for key, value in words.items()}
        self.from_start |= "from" in fields and not self.intervals
        start, end = fields.pop("from", self._time), fields.pop("t")
        operations, errors = fields.pop("ops", None), fields.pop("errors", 0)
        latency_ms: dict[str, float] = {}
        counters: dict[str, float] = {}
        for key, value in fields.items():
            if value is None:
                self._unread_keys.add(key)
            elif key not in _LATENCY_FIELDS:
                self._counters[key] = counters[key] = value
            elif value:
                latency_ms[_LATENCY_FIELDS[key]] = value
        self._time = end
        # After a line without a time, the next one's start is unknown.
        if start is None or end is None or operations is None or errors is None or start < self.clock:
            self._leave_out(line)
        elif end > start:
            interval = Interval(start, end, operations, errors, counters=counters)
            if operations and histogram:
                interval.latency_ms = latency.headline(latency.percentiles(histogram) | latency_ms)
                interval.histogram = histogram
            elif operations:
                interval.latency_ms = latency_ms
            self.intervals.append(interval)
            if not self.from_start and len(self.intervals) == _FIRST_LINES:
                self.close()
        elif self.intervals and end == self.clock:
            last = self.intervals.last = self.intervals.last.plus(operations, errors)
            if last.histogram and histogram:
                last.histogram = latency.merged([last.histogram, histogram])
        elif operations or errors:
            self._leave_out(line)

    def _leave_out(self, line: str) -> None:
        self._unread += 1
        self._first_unread = self._first_unread or line[:80]

    def close(self) -> None:
        """Drop a first line that comes much later than the program's period: the log has lost its start."""
        if self.from_start or len(self.intervals) < 2:
            return
        self.from_start = True
        first, *others = self.intervals
        # The last interval is often a short one.
        periods = sorted(interval.seconds for interval in others[:-1])
        period = periods[len(periods) // 2] if periods else max(others[0].seconds, 1)
        if first.seconds > 1.5 * period:
            self.unseen, self.intervals = first.end, Packed(others)

    def report(self) -> Report:
        report = Report(intervals=self.intervals.copy(), counters=dict(self._counters), complete=True)
        report.total_intervals()
        if len(self.intervals) == 1:
            report.latency_ms = dict(self.intervals[0].latency_ms)
        else:
            means = ((interval.latency_ms.get("mean"), interval.operations) for interval in self.intervals)
            percentiles = self._percentiles()
            report.latency_ms = latency.headline({"mean": latency.weighted_mean(means), **percentiles})
        if self._unread:
            report.fail(
                f"{self._unread} line(s) left out, first {self._first_unread!r}: "
                "each needs a rising t and an ops count, written like 1234.5"
            )
        if self.unseen:
            report.fail("the first line is left out, since its start is not known; `from=` would give it")
        elif not self.from_start and self.clock > FIRST_ROW_SECONDS:
            report.note(f"the only line has no `from=`, so it is taken to cover all {self.clock:g} s")
        if self._unread_keys:
            keys = ", ".join(sorted(self._unread_keys))
            report.note(f"values that are not plain numbers were left out: {keys}")
        return report

    def _percentiles(self) -> dict[str, float]:
        if any(interval.operations and not interval.histogram for interval in self.intervals):
            return {}
        return latency.percentiles(latency.merged(interval.histogram or {} for interval in self.intervals))


class Lines(LineParser):
    tool = "lines"
    signature = r"^t=\S+\s.*\bops="
    run_kinds = (_LinesRun,)

    def _open_reports(self) -> list[Report]:
        reports = super()._open_reports()
        if _LinesRun.opening.match(self.unread_tail):
            reports = reports or [Report()]
            reports[-1].fail("the output ends in the middle of a line")
        return reports

    def _is_whole(self, line: str) -> bool:
        """Never trust a last line without a newline, since it may have lost its `errors`."""
        return False
