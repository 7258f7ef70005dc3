"""One run of a load generator: its output is kept and parsed as it arrives."""

from __future__ import annotations

import codecs
import math
import os
import select
import signal
import subprocess
from collections.abc import Callable

from memshift.node.containers import Process
from memshift.node.outcomes import Crashed
from memshift.node.parsers import parser_for
from memshift.node.parsers.base import Interval
from memshift.node.record import Record

# Time to print the last figures. It delays the tenant's next load, so it is short.
GRACE = 2.0
# A killed process may have to wait for its capped disk.
KILL_DEADLINE = 120.0
# A held tool reports its time of waiting at once, and that says nothing about the tenant.
HELD_SLACK = 0.25
# Tools report once a second, a little later under load.
REPORT_PERIOD = 1.1


class Transcript:
    def __init__(self, parser: str, file: str, record: Record, listener: Callable[[Interval], None]) -> None:
        self.file = file
        self.record = record
        self.clock = record.clock
        self.listener = listener
        self.parser = parser_for(parser)
        self.launched = self.clock.now()
        self.last_words = ""
        self.has_reported = False
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._least_lag = math.inf
        record.append(file, b"")

    @property
    def origin(self) -> float:
        """When the tool's own second 0 was. Where it does not say, its promptest report tells."""
        if self.parser.origin is not None:
            return self.clock.from_unix(self.parser.origin)
        # cassandra-stress counts from the whole second before it began.
        return max(self.launched - 1, self._least_lag) if math.isfinite(self._least_lag) else self.launched

    @property
    def output(self) -> str:
        return (self.record.folder / self.file).read_text(errors="replace")

    @property
    def complete(self) -> bool:
        reports = self.parser.reports()
        return all(report.complete for report in reports) if reports else not self.parser.reports_every_job

    def take(self, chunk: bytes) -> None:
        arrival = self.clock.now()
        self.record.append(self.file, chunk)
        text = self._decoder.decode(chunk)
        self.last_words = (self.last_words + text)[-400:]
        for interval in self.parser.feed(text):
            self._least_lag = min(self._least_lag, arrival - interval.end)
            if self.origin + interval.end > self.launched + HELD_SLACK:
                self.has_reported = True
                self.listener(interval)


class ToolRun(Transcript):
    def __init__(
        self, process: Process, parser: str, file: str, record: Record, listener: Callable[[Interval], None]
    ) -> None:
        super().__init__(parser, file, record, listener)
        self.process = process

    def follow(self, deadline: float, enough: Callable[[], bool] = lambda: False) -> bool:
        """Read until the tool ends, which gives True, or until the deadline."""
        while (left := deadline - self.clock.now()) > 0 and not self.clock.cancelled.is_set():
            if enough():
                break
            if select.select([self.process.output], [], [], min(left, 1.0))[0]:
                chunk = os.read(self.process.output.fileno(), 1 << 16)
                if not chunk:
                    return True
                self.take(chunk)
        return False

    def await_first_report(self) -> None:
        """A very short load may end before its tool has said anything, and would then count as no work."""
        if (now := self.clock.now()) - self.launched < 2 * REPORT_PERIOD:
            self.follow(now + REPORT_PERIOD, enough=lambda: self.has_reported)

    def end(self) -> int:
        """Stop the tool if it still runs, and give its exit status."""
        if not self.follow(self.clock.now() + 0.001):
            self.process.signal(signal.SIGINT)
            if not self.follow(self.clock.now() + GRACE):
                self.process.signal(signal.SIGKILL)
                self.follow(self.clock.now() + GRACE)
        self.process.output.close()
        try:
            return self.process.runtime.wait(KILL_DEADLINE)
        except subprocess.TimeoutExpired:
            raise Crashed(f"a process outlived SIGKILL by {KILL_DEADLINE:.0f} s") from None
