"""sysbench 0.5 to 1.1. An operation is a transaction in the OLTP tests and an event in the others."""

import re

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Report
from memshift.node.parsers.numbers import NUMBER, decimal, whole
from memshift.node.parsers.runs import LineParser, Run

_BANNER = r"^sysbench \d+\.\d+|^Running the test with following options"
_SUMMARY = r"^\s*(?:SQL|OLTP test) statistics:"
_ROW_TIME = r"\[ *(\d{1,9}(?:\.\d+)?)s ?\] "
_ROW = re.compile(
    rf"{_ROW_TIME}(?:thds|threads): \d+,? [te]ps: ({NUMBER}),? .*?"
    r"(?:lat \(ms,(?P<rank>[\d.]+)%\): (?P<ms>\S+)"
    r"|response time: (?P<old_ms>\S+)ms \((?P<old_rank>[\d.]+)%\))"
    rf"(?:,? (?:err/s|errors):? (?P<errors>{NUMBER}))?"
)
_BANDWIDTH_ROW = re.compile(rf"{_ROW_TIME}.*Mi?[Bb]/s")
_TOTAL = re.compile(rf"^\s*([a-z/ ]{{1,30}}):\s+({NUMBER})\s+\(({NUMBER}) per sec\.\)")
_FIGURE = re.compile(
    rf"^\s*(total time|time elapsed|total number of events|events/s \(eps\)|avg|max|sum):\s+({NUMBER})(m?s)?$"
)
_PERCENTILE = re.compile(rf"^\s*(?:approx\.\s+)?([\d.]{{1,6}})(?:th)? percentile:\s+({NUMBER})(?:ms)?$")


class _SysbenchRun(Run):
    opening = re.compile(rf"{_BANNER}|{_SUMMARY}|^General statistics:|{_ROW_TIME}(?:thds|threads): ")

    def __init__(self) -> None:
        super().__init__()
        self._started = False
        self._values: dict[str, float] = {}
        self._rate: float | None = None
        self._latency_ms: dict[str, float | None] = {}
        self._fatal: str | None = None
        self._has_bandwidth_rows = False
        self._ended = False

    def ends_before(self, line: str) -> bool:
        if re.search(_BANNER, line):
            # `prepare` prints a banner too, and is not a run.
            return self._started or bool(self.clock or self._values)
        if row := _ROW.search(line):
            return self._ended or float(row[1]) < self.clock
        return self._ended or "total number of events" in self._values

    def read(self, line: str) -> None:
        if row := _ROW.search(line):
            self._read_row(row)
        elif (total := _TOTAL.match(line)) and (count := whole(total[2])) is not None:
            self._values[total[1]] = count
            if total[1] == "transactions":
                self._rate = decimal(total[3])
        elif found := _FIGURE.match(line):
            value = whole(found[2]) if found[1] == "total number of events" else decimal(found[2])
            if value is not None:
                in_seconds = found[3] == "s" and found[1] in ("avg", "max")
                self._values[found[1]] = value * 1000 if in_seconds else value
        elif percentile := _PERCENTILE.match(line):
            self._latency_ms[latency.percentile_key(percentile[1])] = decimal(percentile[2])
        elif line.startswith("FATAL: "):
            self._fatal = self._fatal or line
        else:
            self._started |= line.startswith("Threads started")
            self.from_start |= self._started
            self._ended |= "Threads fairness" in line
            self._has_bandwidth_rows |= bool(_BANDWIDTH_ROW.match(line))

    def _read_row(self, row: re.Match[str]) -> None:
        start, end, rate = self.clock, float(row[1]), decimal(row[2])
        if end <= start:
            # A late row's time is rounded up to that of the next one.
            self.instants.append(end)
        elif rate is not None:
            errors = decimal(row["errors"]) or 0
            key = latency.percentile_key(row["rank"] or row["old_rank"])
            latency_ms = latency.headline({key: decimal(row["ms"] or row["old_ms"])}) if rate else {}
            if self.may_follow_lost_rows(end):
                self.unseen, self.first_second = end, Interval(0, 1, rate, errors, latency_ms)
                return
            seconds = end - start
            self.intervals.append(Interval(start, end, rate * seconds, errors * seconds, latency_ms))
            self.restore_first_row(seconds)

    def report(self) -> Report:
        values = self._values
        report = Report(intervals=self.intervals.copy())
        events = values.get("total number of events")
        seconds = values.get("total time") or values.get("time elapsed")
        rate = self._rate if self._rate is not None else values.get("events/s (eps)")
        if not rate and events is not None and seconds:
            rate = events / seconds
        # A transaction that meets an ignored error starts again, and counts only once it succeeds.
        report.set_throughput(rate)
        report.errors = values.get("ignored errors", values.get("deadlocks"))
        for name in ("transactions", "queries", "reconnects"):
            if name in values:
                report.counters[name] = values[name]
        if events is not None:
            report.counters["events"] = events
        if events != 0:
            # `avg` has two decimals, so fast events read 0.00.
            mean = values.get("avg") or (values.get("sum", 0) / events if events else None)
            latency.set_latency(report, {"mean": mean, "max": values.get("max"), **self._latency_ms})
        report.complete = rate is not None and (self._ended or bool(self._latency_ms))
        if self._fatal:
            report.fail(f"sysbench stopped: {self._fatal}")
        if rate is None or not (self._ended or self._latency_ms):
            report.lacks_summary()
        if self._has_bandwidth_rows:
            report.note("this test's periodic rows give bandwidth, not events, so there are no intervals")
        return report


class Sysbench(LineParser):
    tool = "sysbench"
    signature = _SysbenchRun.opening.pattern
    run_kinds = (_SysbenchRun,)
