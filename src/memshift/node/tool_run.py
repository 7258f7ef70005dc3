"""One run of a load generator: its output is kept and parsed as it arrives."""

import codecs
import math
import os
import select
import signal
import time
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
PIPE = 1 << 16


Listener = Callable[[Interval], None]


class Transcript:
    """A tool's output. It is parsed only for a listener, since parsing is slow in an emulated guest."""

    def __init__(self, parser: str, file: str, record: Record, listener: Listener | None) -> None:
        self.file = file
        self.record = record
        self.clock = record.clock
        self.listener = listener
        self.parser = parser_for(parser)
        self.launched = self.clock.now()
        self.tail = ""
        self.reports = 0
        self.given_origin: float | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._min_lag = math.inf
        record.append(file, b"")

    @property
    def origin(self) -> float:
        """Return when the tool's own second 0 was. If it does not say, its promptest report shows it."""
        if self.given_origin is not None:
            return self.given_origin
        if self.parser.origin is not None:
            return self.clock.from_unix(self.parser.origin)
        # cassandra-stress counts from the whole second before it began.
        return max(self.launched - 1, self._min_lag) if math.isfinite(self._min_lag) else self.launched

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
        self.tail = (self.tail + text)[-400:]
        if not self.listener:
            return
        for interval in self.parser.feed(text):
            self._min_lag = min(self._min_lag, arrival - interval.end)
            if self.origin + interval.end > self.launched + HELD_SLACK:
                self.reports += 1
                self.listener(interval)


class ToolRun(Transcript):
    def __init__(
        self, process: Process, parser: str, file: str, record: Record, listener: Listener | None
    ) -> None:
        super().__init__(parser, file, record, listener)
        self.process = process
        self.counts: dict[str, float | None] = {}  # The kernel's counts, for checking the tool's own.
        self._output_bytes = 0

    def take(self, chunk: bytes) -> None:
        reports = self.reports
        super().take(chunk)
        self._output_bytes += len(chunk)
        if self.reports > reports:
            self._count("moved_by_report")

    def _count(self, name: str) -> None:
        self.counts[name] = self.process.bytes_moved(self._output_bytes)

    def follow(self, deadline: float, enough: Callable[[], bool] = lambda: False) -> bool:
        """Read until the tool ends, which gives True, or until the deadline."""
        while (left := deadline - self.clock.now()) > 0 and not self.clock.cancelled.is_set():
            if enough():
                break
            if self.read(min(left, 1.0)):
                return True
        return False

    def read(self, timeout: float) -> bool:
        """Wait this long for output, and take all that there is. True means that the tool has ended."""
        while select.select([self.process.output], [], [], timeout)[0]:
            chunk = os.read(self.process.output.fileno(), PIPE)
            if not chunk:
                return True
            self.take(chunk)
            if len(chunk) == PIPE:  # A tool that floods its pipe must not keep us past a deadline.
                break
            timeout = 0
        return False

    def await_first_report(self) -> None:
        """Wait for a very short load's first report, without which it would count as no work."""
        if (now := self.clock.now()) - self.launched < 2 * REPORT_PERIOD:
            self.follow(now + REPORT_PERIOD, enough=lambda: self.reports > 0)

    def end(self, request: signal.Signals = signal.SIGINT) -> int:
        """Stop the tool if it still runs, and give its exit status."""
        self.counts["stopped"] = self.clock.now()
        if not self.follow(self.clock.now() + 0.001):
            self._count("moved_by_stop")
            self.process.signal(request)
            if not self.follow(self.clock.now() + GRACE):
                self.process.signal(signal.SIGKILL)
                self.follow(self.clock.now() + GRACE)
        self.process.output.close()
        deadline = time.monotonic() + KILL_DEADLINE
        while not self.process.ended:
            if time.monotonic() > deadline:
                raise Crashed(f"a process outlived SIGKILL by {KILL_DEADLINE:.0f} s")
            time.sleep(0.005)
        self._count("moved_bytes")
        status = self.process.runtime.wait()
        if status < 0:  # crun was killed too, and so never added the tool's counts to its own.
            self.counts = {"stopped": self.counts["stopped"]}
        return status
