"""filebench 1.4.9 and 1.5: `run`, and `psrun` with or without resets."""

import math
import re
from dataclasses import dataclass

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Report
from memshift.node.parsers.numbers import NUMBER, decimal, whole
from memshift.node.parsers.packed import Packed
from memshift.node.parsers.runs import SHORT_RUN_SECONDS, LineParser, Run

_TIME = r"(?<![\d.,])(\d{1,9}[.,]\d{3}): "
_RUNNING = re.compile(rf"{_TIME}Running\.\.\.")
_TOOK = re.compile(rf"{_TIME}Run took (\d{{1,9}})")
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
        """Return the count of operations that the mean covers."""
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
        self._blocks: Packed[_Block] = Packed()
        self._accumulates: bool | None = None
        self._took: int | None = None
        self._ended = False
        self._failed = False

    def ends_before(self, line: str) -> bool:
        if line.startswith("Filebench") or _RUNNING.search(line):
            return self._began is not None or self._failed
        if (took := _TOOK.search(line)) and self._blocks and not self.from_start:
            before = self._blocks.last
            was_a_whole_run = len(self._blocks) == 1 and before.seconds > int(took[2]) - 0.5
            return self._ended or was_a_whole_run or (decimal(took[1]) or 0) < before.time
        return self._ended or not self._goes_on_with(_block(line))

    def _goes_on_with(self, block: _Block | None) -> bool:
        """Return whether a block covers the time since the one before, or since the start."""
        if block is None or self._began is None or not self._blocks:
            return True
        before = self._blocks.last
        if self.from_start or not block.rate:
            return block.time >= before.time
        # Periods are whole seconds, and only the last block can follow another at once.
        if self._took is None and block.time - before.time < 0.5:
            return False
        return any(abs(block.time - start - block.seconds) < 0.5 for start in (before.time, self._began))

    def read(self, line: str) -> None:
        if block := _block(line):
            self._add(block)
        elif running := _RUNNING.search(line):
            self._began, self.from_start = decimal(running[1]), True
        elif took := _TOOK.search(line):
            self._took = int(took[2])
        else:
            self._failed |= "NO VALID RESULTS" in line

    def _add(self, block: _Block) -> None:
        if self._began is None:
            self._began = block.time - block.seconds
        start, end = self.clock, round(block.time - self._began, 3)
        before = self._blocks.last if self._blocks else None
        if before and block.rate and self._accumulates is None:
            # Nothing says whether counters are reset, but count over rate is the time that they cover.
            self._accumulates = abs(block.seconds - end) < abs(block.seconds - (end - start))
        self._blocks.append(block)
        self._ended = self._took is not None
        if end <= start or (self._ended and not before and end > SHORT_RUN_SECONDS):
            return
        operations, mean, bound = block.operations, block.mean_ms, None
        if self._accumulates and before:
            operations = max(operations - before.operations, 0)
            then, now = (before.mean_ms or 0, before.timed), (mean or 0, block.timed)
            mean, bound = latency.mean_since(then, now, rounding=0.1 if block.coarse else 0.001)
        latency_ms = latency.headline({"mean": mean}) if operations else {}
        self.intervals.append(Interval(start, end, operations, 0, latency_ms, mean_at_most_ms=bound))

    def report(self) -> Report:
        report = Report(intervals=self.intervals.copy(), complete=self._ended)
        # With resets even the block after "Run took" is only the last period.
        blocks = Packed([self._blocks.last]) if self._accumulates else self._blocks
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
        covered = max(self.clock, blocks.last.seconds) if blocks else 0
        if not self.from_start and blocks and covered < (self._took or math.inf) - 0.5:
            report.fail("the log lacks the run's start, so figures and times count from its first block")
        return report

    @staticmethod
    def _set_latency(report: Report, blocks: Packed[_Block]) -> None:
        mean = latency.weighted_mean((block.mean_ms, block.timed) for block in blocks)
        if mean is None:
            return
        report.latency_ms["mean"] = round(mean, 9)
        if blocks[0].coarse:
            report.latency_of = "read or write"
        if not mean:
            bound = 0.05 if blocks[0].coarse else 0.0005
            report.note(f"the mean latency is rounded to zero: under {bound} ms")


class Filebench(LineParser):
    tool = "filebench"
    signature = _FilebenchRun.opening.pattern
    run_kinds = (_FilebenchRun,)
