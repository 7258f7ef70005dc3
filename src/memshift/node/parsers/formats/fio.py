"""fio 2 and 3: JSON and json+, with or without `--status-interval`, and the text report."""

from dataclasses import dataclass, field, replace

from memshift.node.parsers.base import Interval, Parser, Report
from memshift.node.parsers.documents import Documents, Json, number_in, salvage
from memshift.node.parsers.formats._fio_json import Job, summed
from memshift.node.parsers.formats._fio_text import BANNER, FioText
from memshift.node.parsers.packed import Packed

_BATCH = 4


@dataclass
class _Series:
    """A job through the documents of one run."""

    latest: Job
    origin: float | None
    # Each can hold a histogram, and a run can have hundreds of jobs.
    intervals: Packed[Interval] = field(default_factory=lambda: Packed(batch=_BATCH))
    subtracted: Job | None = None
    documents: int = 0
    interrupted: bool = False

    def add(self, job: Job, now: float | None) -> None:
        self.latest = job
        self.documents += 1
        if now is not None:
            self._correct_origin(now - job.seconds, earliest=now - job.elapsed)
        start = self.intervals.last.end if self.intervals else 0.0
        # `runtime` stands still until the first completion, so the time stamps are the clock.
        end = job.seconds if now is None or self.origin is None else round(now - self.origin, 3)
        if end > start:
            self.intervals.append(job.interval_since(self.subtracted, start, end))
            self.subtracted = job

    def _correct_origin(self, origin: float, earliest: float) -> None:
        """fio reads `runtime`, waits for each job's pending I/O, and only then stamps the document.

        A stall during the first document therefore makes the start look later than it was.
        """
        if self.origin is None or not earliest <= origin < self.origin - 0.05:
            return
        shift, self.origin = self.origin - origin, origin
        shifted = (
            replace(each, start=each.start and round(each.start + shift, 3), end=round(each.end + shift, 3))
            for each in self.intervals
        )
        self.intervals = Packed(shifted, _BATCH)

    def rows(self) -> Packed[Interval]:
        """Return the intervals. A plain run has none, since its only document is its summary."""
        return self.intervals if self.documents > 1 or self.latest.running or self.interrupted else Packed()

    def is_continued_by(self, job: Job, now: float | None) -> bool:
        before = self.latest
        if job.name != before.name or job.count < before.count or job.elapsed < before.elapsed:
            return False
        if now is None or self.origin is None or not self.intervals:
            if job.began and before.began and job.count > before.count:
                return job.began < before.began + max(before.seconds - 1, 2)
            return before.running or job.count == before.count or job.seconds > before.seconds + 0.5
        last_seen = self.origin + self.intervals.last.end
        if before.running:
            # A killed run ends with a status document, so only the next one's start tells them apart.
            return not job.elapsed or now - job.elapsed < last_seen + 1
        # A job that was held can show no time left as it starts. `elapsed` is its process's age, rounded up.
        return not before.count or min(now - job.seconds, now - job.elapsed + 1) < last_seen

    def report(self) -> Report:
        ended = self.interrupted or not self.latest.running
        report = self.latest.report(ended=ended)
        report.intervals = self.rows().copy()
        if self.interrupted:
            report.note("a signal ended the run")
        if not ended:
            report.note("the last document was printed while the job still ran")
        return report


class Fio(Parser):
    tool = "fio"
    signature = r'"fio version"|\): rw=\w+, bs=|^fio-\d+\.\d+|\(groupid=\d+, jobs='

    def __init__(self) -> None:
        super().__init__()
        self._documents = Documents()
        self._text = FioText()
        self._run: list[_Series] = []
        self._signalled = False
        self._starts_in_document = False
        self._damaged_before = 0
        self._cut_off: Json = {}

    @property
    def buffered(self) -> int:
        return super().buffered + self._documents.buffered

    def _read_lines(self, lines: str) -> None:
        for piece in self._documents.read(lines):
            if isinstance(piece, dict):
                self._read_document(piece)
            else:
                for line in filter(None, map(str.strip, piece.split("\n"))):
                    self._read_line(line)

    def _read_line(self, line: str) -> None:
        if BANNER.search(line) and (self._run or self._text.has_jobs):
            self._end_run()
        self._signalled |= "terminating on signal" in line
        self._starts_in_document |= line[0] in '"]}' and self._in_first_run and not self._run
        self._text.read(line)
        if not self._run:
            self._retire(self._text.take_ended())

    def _end_run(self) -> None:
        self._retire(self._open_reports())
        self._run, self._text = [], FioText()
        self._starts_in_document, self._damaged_before = False, self._documents.damaged

    def _read_document(self, document: Json) -> None:
        jobs = _jobs(document)
        if not jobs:
            return
        if not all(job.whole for job in jobs):
            self._documents.damaged += 1
            return
        stamp = number_in(document, "timestamp_ms")
        now = stamp / 1000 if stamp else None
        run = self._run
        if len(run) != len(jobs) or not all(map(_Series.is_continued_by, run, jobs, [now] * len(jobs))):
            if run or not self._text.only_repeats({job.name: job.issued for job in jobs}):
                self._end_run()
            self._run = [_Series(job, now - (job.seconds or job.elapsed) if now else None) for job in jobs]
        for series, job in zip(self._run, jobs, strict=True):
            series.interrupted |= self._signalled
            series.add(job, now)
        self._signalled = False
        if self._in_first_run:
            self.origin = self._run[0].origin
            self._publish_new(self._run[0].rows())

    def _finish(self) -> None:
        if unfinished := self._documents.close():
            self._cut_off = salvage(unfinished)

    def _open_reports(self) -> list[Report]:
        reports = [series.report() for series in self._run]
        if not reports and "fio version" in self._cut_off:
            reports = [job.report(ended=False) for job in _jobs(self._cut_off)] or [Report()]
        for report in reports:
            if self._documents.damaged > self._damaged_before:
                report.fail("a JSON document is cut off or damaged")
            if self._starts_in_document:
                report.note("the log starts within a JSON document, which is left out")
        # With --output-format=normal,json the text only repeats the JSON, less exactly.
        names = {None, *(report.name for report in reports)} if reports else set()
        return reports + [report for report in self._text.reports() if report.name not in names]


def _jobs(document: Json) -> list[Job]:
    jobs = document.get("jobs", document.get("client_stats"))
    if not isinstance(jobs, list):
        return []
    named = [job for job in jobs if isinstance(job, dict) and "jobname" in job]
    return [Job(job, document) for job in summed(named)]
