"""filebench 1.4.9 and 1.5: `run`, and `psrun` with or without resets."""

import re
from dataclasses import dataclass

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Report
from memshift.node.parsers.numbers import NUMBER, decimal, whole
from memshift.node.parsers.runs import SHORT_RUN_SECONDS, LineParser, Run

_TIME = r"(?<![\d.,])(\d{1,9}[.,]\d{3}): "
_RUNNING = re.compile(rf"{_TIME}Running\.\.\.")
_SUMMARY = re.compile(
    rf"{_TIME}IO Summary:\s+({NUMBER}) ops,?\s+({NUMBER}) ops/s,?\s+\(?({NUMBER})/({NUMBER}) (?:rd/wr|r/w)"
    rf"\)?,?\s+({NUMBER})mb/s,?\s+(?:\S+ cpu/op,\s+)?(\S+)ms(?:/op| latency)"
)


@dataclass
class _Block:
    """One `IO Summary` line."""

    time: float
    operations: float
    rate: float
    transfers: float
    """Reads plus writes, a second."""
    megabytes: float
    mean_ms: float | None
    coarse: bool
    """Up to 1.5-alpha3 the mean has one decimal, and is per read or write instead of per operation."""

    @property
    def seconds(self) -> float:
        return self.operations / self.rate if self.rate else 0

    @property
    def timed(self) -> float:
        """The count that the mean is over."""
        return self.transfers * self.seconds if self.coarse else self.operations


def _block(line: str) -> _Block | None:
    found = _SUMMARY.search(line)
    if not found:
        return None
    time, count, rate, megabytes = decimal(found[1]), whole(found[2]), decimal(found[3]), decimal(found[6])
    if time is None or count is None or rate is None or megabytes is None:
        return None
    transfers = (whole(found[4]) or 0) + (whole(found[5]) or 0)
    coarse = found[7][-2:-1] in (".", ",")
    return _Block(time, count, rate, transfers, megabytes, decimal(found[7]), coarse)


class _FilebenchRun(Run):
    opening = re.compile(
        rf"^Filebench Version |{_TIME}(?:Running\.\.\.|Run took |IO Summary:|NO VALID RESULTS)"
    )

    def __init__(self) -> None:
        super().__init__()
        self._began: float | None = None
        self._blocks: list[_Block] = []
        self._accumulates: bool | None = None
        self._time_is_up = False
        self._ended = False
        self._failed = False

    def ends_before(self, line: str) -> bool:
        if line.startswith("Filebench") or _RUNNING.search(line):
            return self._began is not None or self._failed
        return self._ended

    def read(self, line: str) -> None:
        if block := _block(line):
            self._add(block)
        elif running := _RUNNING.search(line):
            self._began = decimal(running[1])
        else:
            self._time_is_up |= ": Run took " in line
            self._failed |= "NO VALID RESULTS" in line

    def _add(self, block: _Block) -> None:
        if self._began is None:
            self._began = block.time - block.seconds
        start, end = self.clock, round(block.time - self._began, 3)
        before = self._blocks[-1] if self._blocks else None
        if before and block.rate and self._accumulates is None:
            # Nothing says whether counters are reset, but count over rate is the time that they cover.
            self._accumulates = abs(block.seconds - end) < abs(block.seconds - (end - start))
        self._blocks.append(block)
        self._ended = self._time_is_up
        if end <= start or (self._ended and not before and end > SHORT_RUN_SECONDS):
            return
        operations, mean, at_most = block.operations, block.mean_ms, None
        if self._accumulates and before:
            operations = max(operations - before.operations, 0)
            then, now = (before.mean_ms or 0, before.timed), (mean or 0, block.timed)
            rounding = 0.1 if block.coarse else 0.001
            mean, at_most = latency.mean_since(then, now, rounding), latency.mean_at_most(then, now, rounding)
        latency_ms = latency.headline({"mean": mean}) if operations else {}
        self.intervals.append(Interval(start, end, operations, 0, latency_ms, mean_at_most_ms=at_most))

    def report(self) -> Report:
        report = Report(intervals=list(self.intervals), complete=self._ended)
        # With resets even the block after "Run took" is only the last period.
        blocks = self._blocks[-1:] if self._accumulates else self._blocks
        if len(blocks) == 1:
            report.set_throughput(blocks[0].rate)
            report.counters["megabytes_per_second"] = blocks[0].megabytes
        elif blocks and self.clock:
            report.set_throughput(sum(block.operations for block in blocks) / self.clock)
        if blocks:
            report.counters["operations"] = sum(block.operations for block in blocks)
            self._set_latency(report, blocks)
        if self._failed:
            report.fail("filebench said NO VALID RESULTS")
        elif not self._ended:
            report.lacks_summary()
        return report

    @staticmethod
    def _set_latency(report: Report, blocks: list[_Block]) -> None:
        mean = latency.weighted_mean((block.mean_ms, block.timed) for block in blocks)
        if mean is None:
            return
        report.latency_ms["mean"] = round(mean, 9)
        if blocks[0].coarse:
            report.latency_of = "read or write"
        if not mean:
            report.note(
                f"the mean latency is rounded to zero: under {0.05 if blocks[0].coarse else 0.0005} ms"
            )


class Filebench(LineParser):
    tool = "filebench"
    signature = _FilebenchRun.opening.pattern
    run_kinds = (_FilebenchRun,)


PARSER = Filebench
