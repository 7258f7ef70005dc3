"""go-ycsb, in its plain, table and JSON styles. Every block of rows counts from the run's start."""

import json
import re
from dataclasses import dataclass, replace

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Report
from memshift.node.parsers.numbers import clamp, decimal, whole
from memshift.node.parsers.runs import SHORT_RUN_SECONDS, Run

_PLAIN_ROW = re.compile(r"([A-Z_]{1,40}) +- (Takes\(s\): .*)")
_COUNT = re.compile(r", Count: (\d{1,18}), ")
_LATENCY_COLUMNS = {"mean": "avg(us)", "p50": "50th(us)", "p95": "95th(us)", "p99": "99th(us)"}
_BANNER = r"^\*+ properties \*+"


@dataclass
class _Row:
    seconds: float
    """Since the first operation of this kind, to one decimal."""
    count: float
    rate: float
    latency_ms: dict[str, float | None]

    def time_nearest(self, expected: float) -> float:
        """Return the time closest to `expected` that the rounded `seconds` and `rate` both allow."""
        if self.rate > 0.05:
            expected = clamp(expected, self.count / (self.rate + 0.05), self.count / (self.rate - 0.05))
        return round(clamp(expected, self.seconds - 0.05, self.seconds + 0.05), 3)


Block = dict[str, _Row]


def _successes(block: Block) -> Block:
    """Return the rows that make up TOTAL. A read-modify-write is in it already, as a read and an update."""
    return {
        kind: row
        for kind, row in block.items()
        if not kind.endswith("_error") and kind not in ("total", "read_modify_write")
    }


def _errors(block: Block) -> float:
    return sum(row.count for kind, row in block.items() if kind.endswith("_error"))


def _total(block: Block) -> tuple[float, float]:
    """Return the mean latency and the count of successful operations. Early versions have no TOTAL."""
    rows = [block["total"]] if "total" in block else list(_successes(block).values())
    mean = latency.weighted_mean((row.latency_ms["mean"], row.count) for row in rows)
    return mean or 0, sum(row.count for row in rows)


class GoRun(Run):
    opening = re.compile(rf'{_BANNER}|^[A-Z_]{{1,40}} +- Takes\(s\): |"Takes\(s\)":|^\|.*TAKES\(S\)')

    def __init__(self) -> None:
        super().__init__()
        self._columns: list[str] = []
        self._block: Block = {}
        self._block_counted = False
        self._previous: Block = {}
        self._subtracted: Block = {}
        self._finished = False
        self._threads: float | None = None
        self._signalled = False
        self._errors_known = True
        self._found_boundary = False
        self._errors_before = 0.0
        self._cancellable = 0.0

    def ends_before(self, line: str) -> bool:
        if re.match(_BANNER, line):
            return True
        row = _PLAIN_ROW.match(line)
        if row is None:
            return False
        kind, count = row[1].lower(), _COUNT.search(line)
        if self._finished and kind in self._block:
            return True
        before = self._block.get(kind) or self._previous.get(kind)
        return bool(before and count and int(count[1]) < before.count)

    def read(self, line: str) -> None:
        if line.startswith("Run finished, takes"):
            self._end_block()
            self._finished = True
        elif re.match(_BANNER, line):
            self.from_start = True
        elif threads := re.fullmatch(r'"threadcount"="(\d{1,6})"', line.strip()):
            self._threads = float(threads[1])
        elif line.startswith("Got signal"):
            self._signalled, self._cancellable = True, self._threads or 1
        elif row := _PLAIN_ROW.match(line):
            pairs = (cell.partition(": ") for cell in row[2].split(", "))
            self._add({"operation": row[1], **{name.lower(): value for name, _, value in pairs}})
        elif line.startswith("|"):
            cells = [cell.strip().lower() for cell in line.split("|")[1:-1]]
            if "takes(s)" in cells:
                self._columns, self._found_boundary = cells, True
            elif len(cells) == len(self._columns):
                self._add(dict(zip(self._columns, cells, strict=True)))
        elif line.startswith('[{"'):
            self._found_boundary = True  # a line holds a whole block
            try:
                rows = [{name.lower(): str(value) for name, value in row.items()} for row in json.loads(line)]
            except (ValueError, AttributeError, RecursionError):
                return  # the next block counts from the start too, so nothing is lost
            for cells_by_name in rows:
                self._add(cells_by_name)

    def close(self) -> None:
        # Without TOTAL, a block that is cut short would pass for a drop in throughput.
        if self._previous.keys() <= self._block.keys() and (self._previous or self._finished):
            self._count_block()

    def _add(self, cells: dict[str, str]) -> None:
        kind = cells.get("operation", "").lower()
        seconds, rate = decimal(cells.get("takes(s)")), decimal(cells.get("ops"))
        count = whole(cells.get("count"))
        if seconds is None or count is None or rate is None:
            return
        if kind in self._block or self._follows_partial_block(kind, seconds):
            self._end_block()
        is_new_error = kind.endswith("_error") and not _errors(self._previous)
        if is_new_error and self._signalled and self._threads is None and not self.from_start:
            self._errors_known = False  # the count of threads, which tells how many were cancelled, is lost
        if is_new_error and count <= self._cancellable:
            # A signal cancels each thread's request, which the tool then counts as failed.
            self._cancellable -= count
            return
        latency_ms = {
            key: (whole(cells.get(name)) or 0) / 1000 or None for key, name in _LATENCY_COLUMNS.items()
        }
        self._block[kind] = _Row(seconds, count, rate, latency_ms)
        if kind == "total":
            # Nothing marks a block's end, and waiting for the next would make a live reader a period late.
            self._count_block()
        elif kind.endswith("_error") and self._subtracted is self._block:
            errors = max(_errors(self._block) - self._errors_before, 0)
            self.intervals.last = replace(self.intervals.last, errors=errors)

    def _follows_partial_block(self, kind: str, seconds: float) -> bool:
        """Rows are sorted by kind, so one that sorts earlier and is older opens the next block."""
        if self._at_block_start or not self._block:
            return False
        last = next(reversed(self._block))
        return kind < last and seconds > self._block[last].seconds

    def _end_block(self) -> None:
        self._count_block()
        if self._block:
            self._previous = self._block if self._at_block_start else {}
            self._block, self._block_counted = {}, False
        self._found_boundary = True

    @property
    def _at_block_start(self) -> bool:
        """A log that starts late may have lost rows of its first block. The next one counts for both."""
        return self.from_start or self._found_boundary

    def _count_block(self) -> None:
        if self._block_counted or not self._block or not self._at_block_start:
            return
        self._block_counted = True
        oldest = max(self._block.values(), key=lambda row: row.seconds)
        if self._finished and not self._previous and oldest.seconds > SHORT_RUN_SECONDS:
            return
        # Blocks come from a ticker, a whole number of seconds apart.
        ticked = self.intervals and not self._finished
        expected = self.clock + round(oldest.seconds - self.clock) if ticked else oldest.seconds
        end = oldest.time_nearest(expected)
        before, now = _total(self._subtracted), _total(self._block)
        if now[1] < before[1]:
            return
        if end <= self.clock:
            if not self._finished or now[1] == before[1]:
                return
            end = self.clock + 0.001
        errors = max(_errors(self._block) - _errors(self._subtracted), 0)
        mean, bound = latency.mean_since(before, now, rounding=0.001)
        latency_ms = latency.headline({"mean": mean})
        interval = Interval(self.clock, end, now[1] - before[1], errors, latency_ms, mean_at_most_ms=bound)
        self._errors_before += self.intervals.last.errors if self.intervals else 0
        self.intervals.append(interval)
        self._subtracted = self._block

    def report(self) -> Report:
        report = Report(intervals=self.intervals.copy(), complete=True)
        block = self._block
        kinds = _successes(block)
        is_whole = bool(block) and self._at_block_start and self._previous.keys() <= block.keys()
        is_whole &= _total(block)[1] <= sum(row.count for row in kinds.values())
        if not is_whole and "total" not in block:
            block, kinds = self._previous, _successes(self._previous)
        counts = {kind: row.count for kind, row in kinds.items()}
        latency.set_latency_by_kind(report, {kind: row.latency_ms for kind, row in kinds.items()}, counts)
        if "total" in block:
            report.set_throughput(block["total"].rate)
            report.latency_ms, report.latency_of = latency.headline(block["total"].latency_ms), "all"
        elif block and (self._finished or self._previous):
            report.set_throughput(sum(row.rate for row in kinds.values()))
        if report.throughput is not None:
            report.errors = _errors({**self._previous, **block}) if self._errors_known else None
            report.counters["operations"] = _total(block)[1]
        if not self.from_start and self.intervals:
            seconds = self.intervals[0].end
            report.note(f"the log lacks the run's start, so its first {seconds:g} s are one interval")
        if not (self._finished and is_whole):
            report.lacks_summary()
        return report
