"""memtier_benchmark 1 and 2: progress lines, the text table and the JSON file, alone or in one stream."""

import re
from collections.abc import Sequence

from memshift.node.parsers import latency
from memshift.node.parsers.base import Interval, Parser, Report
from memshift.node.parsers.documents import Documents, Json, member, number_in, salvage
from memshift.node.parsers.formats._memtier_json import Section, TimeSeries, latency_ms
from memshift.node.parsers.formats._memtier_progress import Progress
from memshift.node.parsers.numbers import decimal

# With --run-count the average comes last, and is the result.
_TITLES = ("ALL STATS", "AGGREGATED AVERAGE RESULTS", "BEST RUN RESULTS", "WORST RUN RESULTS")
# With --json-out-file=/dev/stdout the run's messages land inside the document, the first after a comma.
_TEXT_LINE = re.compile(r'^[ \t]*,?([^\s"{}\[\],].*|\[RUN #.*)\n', re.MULTILINE)
_COLUMN = re.compile(r"(?:(Avg\.|p[\d.]+) +)?Latency|\S+")
_KINDS = "Ops/sec of each kind, summed"
_COUNTERS = {
    "Hits/sec": "hits_per_second",
    "Misses/sec": "misses_per_second",
    "Connection Errors": "connection_errors",
}


def _title(text: str) -> str | None:
    return next((title for title in _TITLES if text.startswith(title)), None)


def _column_name(column: re.Match[str]) -> str:
    """Return the name that the JSON file has for a column of the table."""
    if not column[0].endswith("Latency"):
        return column[0]
    if column[1] in (None, "Avg."):
        return "Latency"
    return column[1] if "." in column[1] else f"{column[1]}.00"


class _Invocation:
    """One call of the tool. Its JSON and its table say the same, the JSON in more detail."""

    def __init__(self, from_start: bool) -> None:
        self.progress = Progress(from_start)
        self.tables: dict[str, Json] = {}
        self.sections: dict[str, Section] = {}
        self.connections = 0.0
        self.damaged = False

    @property
    def has_results(self) -> bool:
        return bool(self.tables or self.sections or self.damaged)

    def agrees_with(self, title: str, rate: float | None) -> bool:
        section = self.sections.get(title)
        known = section.rate if section else number_in(self.tables.get(title, {}), "Ops/sec")
        return not known or not rate or abs(known - rate) < 0.011

    def reports(self) -> list[Report]:
        titles = [title for title in _TITLES if title in self.sections or title in self.tables]
        if not titles or titles[0] not in _TITLES[:2]:
            titles.insert(0, _TITLES[0])
        return [self._report(title, is_result=title == titles[0]) for title in titles]

    def _report(self, title: str, *, is_result: bool) -> Report:
        report = Report(title, counts_failures=True, complete=True)
        section, table = self.sections.get(title), self.tables.get(title, {})
        totals = {**table, **(section.totals if section else {})}
        rate = number_in(totals, "Ops/sec")
        if rate == 0:
            totals = {**totals, **table} if number_in(table, "Ops/sec") else {}
            rate = number_in(totals, "Ops/sec") or 0
        report.intervals = self._intervals(section, is_result=is_result)
        if rate == 0 and not report.intervals and (rate := self._rate_of_kinds(title)):
            report.note("the rate under Totals is zero although there was work, so it is taken from the rest")
        if is_result and not (section and section.has_every_second):
            report.starts_at(self.progress.unseen)
            if (first_run := self.progress.first_run) > 1:
                report.note(f"the log starts in run {first_run}, and times count from its start")
        if is_result and self.progress.seen:
            report.errors = self.progress.error_replies
        report.set_throughput(rate, self._failed_share(section) if is_result else None)
        if rate or report.intervals:
            from_table = {key: value for key, value in latency_ms(table).items() if value}
            latency.set_latency(report, {**(section.latency_ms if section else {}), **from_table})
        for name, counter in _COUNTERS.items():
            if (value := number_in(totals, name)) is not None:
                report.counters[counter] = value
        if rate is None:
            report.lacks_summary()
        if section and section.interrupted:
            report.note("a signal ended the run")
        if self.damaged:
            report.fail("the JSON is cut off or damaged")
        if not self.progress.has_every_error:
            report.errors = report.goodput = None
            report.note("error replies count as operations; only the whole standard error tells them apart")
        if self.connections > 1 and any(row.latency_ms.keys() - {"mean"} for row in report.intervals):
            report.note("the tool takes each second's percentiles from one of its connections")
        return report

    def _rate_of_kinds(self, title: str) -> float:
        section = self.sections.get(title)
        if section and section.count and section.seconds:
            return section.count / section.seconds
        return (section.rate_of_kinds if section else 0) or self.tables.get(title, {}).get(_KINDS, 0)

    def _intervals(self, section: Section | None, *, is_result: bool) -> Sequence[Interval]:
        if not is_result:
            return section.intervals(lambda _: 0) if section else []
        if section and (section.has_every_second or not self.progress.intervals):
            return section.intervals(self.progress.errors_among)
        return self.progress.intervals.copy()

    def _failed_share(self, section: Section | None) -> float | None:
        errors = self.progress.error_replies
        if not errors:
            return 0
        replies = sum(row.operations + row.errors for row in self._intervals(section, is_result=True))
        return errors / replies if replies else None


class MemtierBenchmark(Parser):
    tool = "memtier_benchmark"
    signature = r'\[RUN #\d+[ \]]|"run information"|"key_pattern"|^Type +Ops/sec |Connections per thread'

    def __init__(self) -> None:
        super().__init__()
        self._documents = Documents()
        self._series = TimeSeries()
        self._invocation: _Invocation | None = None
        self._damaged_seen = 0
        self._table_title: str | None = None
        self._untitled_table = False
        self._columns: list[str] = []
        self._rate_of_kinds = 0.0

    @property
    def buffered(self) -> int:
        return super().buffered + self._documents.buffered + len(self._series.pending)

    def _open_reports(self) -> list[Report]:
        return self._invocation.reports() if self._invocation else []

    def _read_lines(self, lines: str) -> None:
        for index, piece in enumerate(_TEXT_LINE.split(lines.replace("\u00a0", " "))):
            if index % 2:
                self._read_line(piece.strip())
            elif piece:
                for document in self._documents.read(self._series.take_from(piece)):
                    self._note_damage()
                    if isinstance(document, dict):
                        self._read_document(document)
                self._note_damage()

    def _note_damage(self) -> None:
        if self._documents.damaged > self._damaged_seen and self._invocation:
            self._invocation.damaged = True
        self._damaged_seen = self._documents.damaged

    def _current(self, *, fresh: bool = False) -> _Invocation:
        if fresh or self._invocation is None:
            self._retire(self._open_reports())
            self._invocation = _Invocation(self.from_start)
        return self._invocation

    def _read_line(self, line: str) -> None:
        if "[RUN #" in line or (self._invocation and "error response" in line):
            current = self._current()
            ended = "[RUN #" in line and current.has_results and current.progress.seen
            if ended or current.progress.ends_before(line):
                current = self._current(fresh=True)
            if interval := current.progress.read(line):
                self._publish(interval)
        elif title := _title(line):
            if self._untitled_table and title in (_TITLES[1], _TITLES[3]):
                # The log starts within the tables of several runs, and that one was the best or the worst.
                self._current().tables.pop(_TITLES[0], None)
            self._table_title, self._untitled_table = title, False
        elif line.startswith("Type ") and "Ops/sec" in line:
            self._current()
            self._columns = [_column_name(column) for column in _COLUMN.finditer(line)]
            self._rate_of_kinds = 0
        elif line.startswith("Totals ") and self._columns:
            self._read_totals(line.split())
        elif self._columns and len(cells := line.split()) == len(self._columns):
            self._rate_of_kinds += decimal(cells[1]) or 0
        elif line.endswith("Connections per thread"):
            self._current()

    def _read_totals(self, cells: list[str]) -> None:
        columns, self._columns = self._columns, []
        title, current = self._table_title or _TITLES[0], self._current()
        self._untitled_table = self._table_title is None
        row: Json = {}
        if len(cells) == len(columns):
            row = {name: decimal(cell) for name, cell in zip(columns[:-1], cells, strict=False)}
            row[_KINDS] = self._rate_of_kinds
        fresh = title in current.tables or not current.agrees_with(title, row.get("Ops/sec"))
        self._current(fresh=fresh).tables[title] = row

    def _read_document(self, document: Json, *, whole: bool = True) -> None:
        sections = {
            title: Section(member(document, key), self._series) for key in document if (title := _title(key))
        }
        if not sections and "key_pattern" not in member(document, "configuration"):
            return
        current = self._current()
        agrees = all(current.agrees_with(title, each.rate) for title, each in sections.items())
        current = self._current(fresh=bool(current.sections) or not agrees)
        current.sections = sections
        current.damaged |= not whole
        run = member(document, "run information")
        threads, per_thread = number_in(run, "Threads"), number_in(run, "Connections per thread")
        current.connections = (threads or 0) * (per_thread or 0)
        if self._in_first_run and (section := sections.get(_TITLES[0])):
            self.origin = section.origin
            self._publish_remainder(current.progress, section)

    def _publish_remainder(self, progress: Progress, section: Section) -> None:
        """Publish the time that no progress line has covered."""
        if not progress.intervals:
            for interval in section.intervals(progress.errors_among) if self._publishing else ():
                self._publish(interval)
        elif section.count:
            goes_on = section.count > progress.replies or section.seconds > progress.clock + 0.5
            if goes_on and (last := progress.advance(section.seconds, section.count)):
                self._publish(last)

    def _is_whole(self, line: str) -> bool:
        """The last cell of a `Totals` row is not used."""
        return line.lstrip().startswith("Totals") or super()._is_whole(line)

    def _finish(self) -> None:
        if unfinished := self._documents.close():
            self._read_document(salvage(unfinished), whole=False)
            self._note_damage()
