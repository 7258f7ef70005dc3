"""Reads text output as a series of runs, line by line."""

import re
from dataclasses import replace
from typing import ClassVar

from memshift.node.parsers.base import Interval, Parser, Report
from memshift.node.parsers.packed import Packed

SHORT_RUN_SECONDS = 2
"""A run that ends this soon had no time for a periodic row, so its summary serves as one."""
FIRST_ROW_SECONDS = 1.5
"""No tool's second row comes this soon at its usual period of a second or more."""


class Timeline:
    """The intervals of a run, in a log that may have lost its start."""

    def __init__(self, from_start: bool) -> None:
        self.intervals: Packed[Interval] = Packed()
        self.from_start = from_start
        """No row is missing before the first. A banner shows that, where the parser does not know it."""
        self.unseen = 0.0
        """The seconds at the run's start that the output does not describe."""

    @property
    def clock(self) -> float:
        """Return the end of the last interval."""
        return self.intervals.last.end if self.intervals else self.unseen


class Run(Timeline):
    """One run of a tool."""

    opening: ClassVar[re.Pattern[str]]
    """Matches any line that shows a run to have begun, since a log may lack the banner."""

    def __init__(self) -> None:
        super().__init__(from_start=True)
        self.instants: list[float] = []
        self.first_second: Interval | None = None
        """The rates in a late log's first row, whose period is not known yet."""

    def may_follow_lost_rows(self, time: float) -> bool:
        """Return whether a row at `time` is the first in a log that could have lost its start."""
        return not self.from_start and not self.clock and time > FIRST_ROW_SECONDS

    def restore_first_row(self, period: float) -> None:
        """Put back a late log's first row, once later rows have shown the period."""
        rates, self.first_second = self.first_second, None
        start = max(round(self.unseen - period, 3), 0)
        if rates and (seconds := self.unseen - start) > 0:
            operations, errors = rates.operations * seconds, rates.errors * seconds
            first = replace(rates, start=start, end=self.unseen, operations=operations, errors=errors)
            self.intervals, self.unseen = Packed([first, *self.intervals]), start

    def read(self, line: str) -> None:
        raise NotImplementedError

    def ends_before(self, line: str) -> bool:
        """Return whether `line`, which matches an `opening`, belongs to another run."""
        raise NotImplementedError

    def close(self) -> None:
        """Deal with whatever was held back for more lines."""

    def report(self) -> Report:
        raise NotImplementedError


class LineParser(Parser):
    """Hands each line to the current run, and starts runs as they come."""

    run_kinds: ClassVar[tuple[type[Run], ...]]
    keeps_indentation: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        self._run: Run | None = None

    def _open_reports(self) -> list[Report]:
        if self._run is None:
            return []
        report = self._run.report()
        report.instants = list(self._run.instants)
        report.starts_at(self._run.unseen)
        return [report]

    def _read_lines(self, lines: str) -> None:
        for line in map(str.rstrip if self.keeps_indentation else str.strip, lines.split("\n")):
            if line:
                self._start_run_at(line)
                if self._run:
                    self._run.read(line)
                    self._publish_new(self._run.intervals)

    def _start_run_at(self, line: str) -> None:
        for kind in self.run_kinds:
            if kind.opening.search(line):
                if not isinstance(self._run, kind) or self._run.ends_before(line):
                    self._finish()
                    self._retire(self._open_reports())
                    self._run = kind()
                    self._run.from_start = self.from_start
                return

    def _finish(self) -> None:
        if self._run:
            self._run.close()
            self._publish_new(self._run.intervals)
