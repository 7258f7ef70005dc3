"""YCSB's status lines and summary, as text or JSON. `_go_ycsb` reads the Go port."""

import re

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Report
from memshift.node.parsers.formats._go_ycsb import GoRun
from memshift.node.parsers.numbers import NUMBER, decimal, whole
from memshift.node.parsers.runs import LineParser, Run

_BANNER = r"^YCSB Client|^Command line: -|^Loading workload\.\.\.|^Starting test\."
_STATUS = re.compile(
    rf"(?:(\d\d):(\d\d):(\d\d):(\d{{3}}) )?(?<![\d.,])(\d{{1,9}}) sec: ({NUMBER}) operations;"
)
_GROUP = re.compile(r"\[([\w-]{1,60}):? ([^\]\[]*)\]")
_SUMMARY_ROW = re.compile(r"^\[([\w-]{1,60})\], ([^,]{1,60}), (\S+)$")
_JSON_MEMBER = re.compile(r'"(metric|measurement|value)" ?: ?"?([^",}]*)')
_PERCENTILE = re.compile(r"([\d.]{1,8})(?:st|nd|rd|th)?PercentileLatency\((us|ms)\)")
_SUCCESS = ("OK", "0", "BATCHED_OK")
# A read-modify-write is also counted as a read and as an update.
_NOT_WORK = re.compile(r"overall|cleanup|verify|total_gc|read-modify-write|intended-")
_SECONDS_A_DAY = 86400

Groups = dict[str, dict[str, str]]


def _work(groups: Groups) -> Groups:
    """Return the groups that are operations, such as `read`, `read-failed` and `read-not_found`."""
    work = {kind: values for kind, values in groups.items() if not _NOT_WORK.match(kind)}
    if work or not any(kind.startswith("intended-") for kind in groups):
        return work
    # measurement.interval=intended
    intended = {kind.removeprefix("intended-"): each for kind, each in groups.items() if "intended-" in kind}
    return _work(intended)


def _in_ms(microseconds: float | None) -> float | None:
    return microseconds / 1000 if microseconds else None


def _summary_latency(values: dict[str, str]) -> dict[str, float | None]:
    found = {"mean": _in_ms(decimal(values.get("AverageLatency(us)")))}
    for name, text in values.items():
        if percentile := _PERCENTILE.fullmatch(name):
            value = whole(text)
            found[latency.percentile_key(percentile[1])] = value if percentile[2] == "ms" else _in_ms(value)
    return found


def _status_groups(line: str) -> Groups:
    return {
        kind.lower(): dict(pair.partition("=")[::2] for pair in body.split(", "))
        for kind, body in _GROUP.findall(line)
    }


def _counts(groups: Groups, name: str) -> dict[str, float]:
    """Count the successful operations of each kind that has any."""
    counts = {kind: whole(values.get(name)) for kind, values in groups.items() if "-" not in kind}
    return {kind: count for kind, count in counts.items() if count}


def _status_latency(work: Groups) -> dict[str, float]:
    counts = _counts(work, "Count")
    values = work[latency.leading_kind(counts)] if counts else {}
    ranks = {f"p{name}": _in_ms(whole(text)) for name, text in values.items()}
    return latency.headline({**ranks, "mean": _in_ms(decimal(values.get("Avg")))})


class _JavaRun(Run):
    opening = re.compile(rf'{_BANNER}|\d sec: \d[\d.,]* operations;|^\[OVERALL\], |"metric" ?: ?"OVERALL"')

    def __init__(self) -> None:
        super().__init__()
        self._stamp_of_zero: float | None = None
        self._done = self._succeeded = self._failed = 0.0
        self._skipped_a_line = False
        self._summary: Groups = {}
        self._json_row: dict[str, str] = {}

    def ends_before(self, line: str) -> bool:
        if status := _STATUS.search(line):
            seconds, total = int(status[5]), whole(status[6])
            went_back = seconds < self.clock - 2 or (total is not None and total < self._done)
            return went_back or (seconds == 0 and bool(self._summary))
        if re.search(_BANNER, line):
            return bool(self._summary or self.clock)
        overall = self._summary.get("overall", {})
        return "RunTime(ms)" in overall and ("RunTime(ms)" in line or "Throughput(ops/sec)" in overall)

    def read(self, line: str) -> None:
        if row := _SUMMARY_ROW.match(line):
            self._add_to_summary(row[1], row[2], row[3])
        elif status := _STATUS.search(line):
            self._read_status(status, line)
        elif re.match(_BANNER, line):
            self.from_start = True
        else:
            for name, text in _JSON_MEMBER.findall(line):
                self._json_row[name] = text.strip()
                if len(self._json_row) == 3:
                    cells, self._json_row = self._json_row, {}
                    self._add_to_summary(cells["metric"], cells["measurement"], cells["value"])

    def _add_to_summary(self, kind: str, name: str, value: str) -> None:
        # A histogram or a time series has any number of rows, each named by a number.
        if not name.isdecimal():
            self._summary.setdefault(kind.lower(), {})[name] = value

    def confirms(self, line: str) -> bool:
        """Return whether `line` is a count of successes that an earlier row has given too."""
        row = _SUMMARY_ROW.match(line)
        if row is None or row[2] != "Return=OK":
            return False
        return row[3] == self._summary.get(row[1].lower(), {}).get("Operations")

    def _read_status(self, status: re.Match[str], line: str) -> None:
        total, end = whole(status[6]), self._time_of(status)
        # A group that is cut off may be the one that counts the failures.
        if total is None or total < self._done or line.count("[") != line.count("]"):
            return
        groups = _status_groups(line)
        work = _work(groups)
        if not self.from_start and self._starts_late(status, total, end, work):
            return
        compound = whole(groups.get("read-modify-write", {}).get("Count")) or 0
        self._succeeded += sum(_counts(work, "Count").values()) - compound
        self._failed += sum(whole(values.get("Count")) or 0 for kind, values in work.items() if "-" in kind)
        if end <= self.clock:
            self.instants.append(end)  # its operations go to the next interval
            return
        # The total and the groups are read a moment apart, so subtracting would leave phantom successes.
        operations = max(self._succeeded, 0) if self._failed else total - self._done
        latency_ms = _status_latency(work) if operations else {}
        self.intervals.append(Interval(self.clock, end, operations, self._failed, latency_ms))
        self._done, self._succeeded, self._failed = total, 0, 0

    def _starts_late(self, status: re.Match[str], total: float, end: float, work: Groups) -> bool:
        """Return whether a log's first status line follows lost ones. The next then counts from it."""
        # Groups count one period, and the total all of them.
        grouped = sum(whole(values.get("Count")) or 0 for values in work.values())
        is_first = grouped >= total or (bool(status[1]) and not int(status[5]))
        # A cut through `15 sec` leaves `5 sec`, so a line that begins with its time sets no clock.
        if not is_first and status.start(5) == 0 and not self._skipped_a_line:
            self._skipped_a_line = True
            return True
        self.from_start = True
        if is_first:
            return False
        self.unseen, self._done = end, total
        return True

    def _time_of(self, status: re.Match[str]) -> float:
        """Return a line's time. `N sec` is rounded down, so the time stamp is used while the two agree."""
        seconds = int(status[5])
        if not status[1]:
            return seconds
        stamp = int(status[1]) * 3600 + int(status[2]) * 60 + int(status[3]) + int(status[4]) / 1000
        # The first line is often stamped late, while the JVM is still loading classes.
        if self._stamp_of_zero is None or (not self.intervals and stamp - seconds < self._stamp_of_zero):
            self._stamp_of_zero = stamp - seconds
        lag = (stamp - self._stamp_of_zero - seconds + 1) % _SECONDS_A_DAY - 1
        return round(max(seconds + lag, 0), 3) if lag < 2 else seconds

    def report(self) -> Report:
        report = Report(counts_failures=True, intervals=self.intervals.copy())
        work = _work(self._summary)
        counts = _counts(work, "Operations")
        latency.set_latency_by_kind(report, {kind: _summary_latency(work[kind]) for kind in counts}, counts)
        report.counters.update({f"{kind}_operations": count for kind, count in counts.items()})
        overall = self._summary.get("overall", {})
        rate, milliseconds = decimal(overall.get("Throughput(ops/sec)")), whole(overall.get("RunTime(ms)"))
        if rate is None:
            report.lacks_summary()
            return report
        succeeded, failed = _outcomes(work)
        if not rate and milliseconds and succeeded + failed:
            rate = (succeeded + failed) / milliseconds * 1000
            report.note("the summary's rate is zero although there was work, so it is taken from the counts")
        counted, expected = succeeded + failed, round(rate * (milliseconds or 0) / 1000)
        report.complete = counted >= expected and milliseconds is not None
        report.errors = failed if failed or report.complete else None
        report.set_throughput(rate, failed / max(counted, 1) if report.complete else None)
        if not report.complete:
            report.note(f"the summary gives the outcome of {counted:.0f} operations out of {expected}")
        has_errors = any(interval.errors for interval in self.intervals)
        if failed and self.intervals and not self.unseen and not has_errors:
            report.note(
                "the status lines do not tell when operations failed, so the intervals have no goodput"
            )
        return report


def _outcomes(work: Groups) -> tuple[float, float]:
    """Count the successes and the failures. `Return=` rows and failure groups repeat each other."""
    succeeded = returned_failures = grouped_failures = 0.0
    for kind, values in work.items():
        if "-" in kind:
            grouped_failures += whole(values.get("Operations")) or 0
        for name, text in values.items():
            if name.startswith("Return=") and name.removeprefix("Return=") in _SUCCESS:
                succeeded += whole(text) or 0
            elif name.startswith("Return="):
                returned_failures += whole(text) or 0
    return succeeded, max(returned_failures, grouped_failures)


class Ycsb(LineParser):
    tool = "ycsb"
    signature = f"{_JavaRun.opening.pattern}|{GoRun.opening.pattern}"
    run_kinds = (GoRun, _JavaRun)

    def _is_whole(self, line: str) -> bool:
        """A status line may have lost whole groups, and a go-ycsb row is harmless without its last cell."""
        if isinstance(self._run, _JavaRun) and self._run.confirms(line.strip()):
            return True
        return " sec: " not in line and (super()._is_whole(line) or ", 99.99th(us): " in line)
