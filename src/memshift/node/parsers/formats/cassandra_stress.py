"""cassandra-stress: the `total,` rows and the `Results:` block of each thread count."""

import re

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Report
from memshift.node.parsers.numbers import NUMBER, decimal, whole
from memshift.node.parsers.runs import LineParser, Run

_RUNNING = re.compile(r"^Running (.{1,200} with \d+ threads)")
_HEADER = r"^type,?\s+total ops,"
_RESULT = re.compile(
    rf"^\s*(op rate|latency [\w. ]{{3,20}}?|total errors|total partitions|total gc count)"
    rf"\s*:\s*({NUMBER})(?: |$)",
    re.IGNORECASE,
)
_COLUMNS = ("total", "rate", "partitions", "rows", "mean", "p50", "p95", "p99", "p99.9", "max", "time")
_CELLS = 18
_ERRORS_CELL = -6  # five columns of GC statistics follow it
_LATENCY_NAMES = {
    "latency mean": "mean",
    "latency median": "p50",
    "latency 95th percentile": "p95",
    "latency 99th percentile": "p99",
    "latency 99.9th percentile": "p99.9",
    "latency max": "max",
}


def _row(line: str) -> dict[str, float] | None:
    if not line.startswith("total,"):
        return None
    cells = [cell.strip() for cell in line.split(",")[1:]]
    if "." not in line and len(cells) >= _CELLS + 7:
        # Decimal commas have split the seven columns from `mean` to `time`, and `stderr` unless it is NaN.
        fractions = [f"{cells[index]}.{cells[index + 1]}" for index in range(4, 18, 2)]
        cells = [*cells[:4], *fractions, "", *cells[_ERRORS_CELL:]]
    if len(cells) != _CELLS:
        return None
    named = {**dict(zip(_COLUMNS, cells, strict=False)), "errors": cells[_ERRORS_CELL]}
    row = {name: value for name, cell in named.items() if (value := decimal(cell)) is not None}
    return row if {"total", "time", "errors"} <= row.keys() else None


class _StressRun(Run):
    opening = re.compile(
        rf"{_RUNNING.pattern}|{_HEADER}|^total, +\d+, |^\s*[Oo]p rate +: |^\*+ Stress Settings"
    )

    def __init__(self) -> None:
        super().__init__()
        self._name: str | None = None
        self._total = 0.0
        self._results: dict[str, float] = {}
        self._ended = False
        self._failed = False

    def ends_before(self, line: str) -> bool:
        if row := _row(line):
            return self._ended or row["total"] < self._total or row["time"] < self.clock - 1
        if "p rate" in line:
            return "op rate" in self._results
        return not line.startswith("total,") and bool(self.clock or self._results)

    def read(self, line: str) -> None:
        if row := _row(line):
            if self.may_follow_lost_rows(row["time"]):
                self._start_late(row)
            else:
                self._add(row)
        elif result := _RESULT.match(line):
            name = result[1].lower()
            value = decimal(result[2]) if name in _LATENCY_NAMES else whole(result[2])
            if value is not None:
                self._results[name] = value
        elif running := _RUNNING.match(line):
            self._name, self.from_start = running[1], True
        else:
            self.from_start |= bool(re.match(_HEADER, line))
            self._ended |= "Total operation time" in line
            self._failed |= line == "FAILURE"

    def _start_late(self, row: dict[str, float]) -> None:
        """The total counts from the run's start, and all else is of one period."""
        self.unseen, self._total = row["time"], row["total"]
        # Errors are a count, which makes no rate without the period.
        if row.get("rate") and not row["errors"]:
            self.first_second = Interval(0, 1, row["rate"], 0, latency.headline(row))

    def _add(self, row: dict[str, float]) -> None:
        if self.first_second and self.intervals:
            # Another row follows the second, so that was not the short last one.
            self.restore_first_row(self.intervals.last.seconds)
        count, end = row["total"] - self._total, row["time"]
        covered = count / row["rate"] if row.get("rate") else None
        if end <= self.clock:
            # Times have one decimal, so a short last row can repeat the one before.
            end = self.clock + (covered or 0)
        elif covered and end - covered > self.clock + 0.5:
            # A period in which nothing completed prints no row.
            silence_ends = round(end - covered, 1)
            if silence_ends < end:
                self.intervals.append(Interval(self.clock, silence_ends, 0))
        if end > self.clock and count >= 0:
            operations = max(count - row["errors"], 0)
            latency_ms = latency.headline(row) if operations else {}
            self.intervals.append(Interval(self.clock, end, operations, row["errors"], latency_ms))
            self._total = row["total"]

    def report(self) -> Report:
        results = self._results
        report = Report(self._name, counts_failures=True, intervals=self.intervals.copy(), complete=True)
        report.errors = errors = results.get("total errors")
        failed_share = errors / self._total if errors and self._total else (0 if errors == 0 else None)
        report.set_throughput(results.get("op rate"), failed_share)
        latency.set_latency(report, {key: results.get(name) for name, key in _LATENCY_NAMES.items()})
        for name in ("total partitions", "total gc count"):
            if name in results:
                report.counters[name.removeprefix("total ").replace(" ", "_")] = results[name]
        if self._failed:
            report.fail("cassandra-stress said FAILURE")
        if not self._ended or report.throughput is None:
            report.lacks_summary()
        return report


class CassandraStress(LineParser):
    tool = "cassandra-stress"
    signature = _StressRun.opening.pattern
    run_kinds = (_StressRun,)
