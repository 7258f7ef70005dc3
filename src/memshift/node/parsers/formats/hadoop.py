"""A Hadoop MapReduce client's log. Each job is a report with counters and `elapsed_s`, and no rate."""

import re
from datetime import datetime

from memshift.node.parsers.base import Report, without_time_stamps
from memshift.node.parsers.numbers import NUMBER, whole
from memshift.node.parsers.runs import LineParser, Run

_JOB_ID = r"(job_\w{1,60})"
_RUNNING = re.compile(rf"Running job: {_JOB_ID}")
_ENDED = re.compile(
    rf"Job {_JOB_ID} (?:completed successfully|failed with state (\w+))|Job complete: {_JOB_ID}"
)
_COUNT = re.compile(r"(?:^|\s)Counters: (\d{1,6})$")
_COUNTER = re.compile(rf"(\S[^=]{{0,200}})=({NUMBER})$")
_LOG_TIME = re.compile(r"(?<!\d)(\d{4}|\d\d)[-/](\d\d)[-/](\d\d)[ T](\d\d):(\d\d):(\d\d)(?:[,.](\d{3}))?")


def _log_time(line: str) -> datetime | None:
    # The last one is Hadoop's own, should something else have stamped the line too.
    stamps = _LOG_TIME.findall(line)
    if not stamps:
        return None
    year, month, day, hour, minute, second, milli = (int(part or 0) for part in stamps[-1])
    try:
        return datetime(year if year > 99 else 2000 + year, month, day, hour, minute, second, milli * 1000)
    except ValueError:
        return None


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Job(Run):
    opening = re.compile(f"{_RUNNING.pattern}|{_ENDED.pattern}")

    def __init__(self) -> None:
        super().__init__()
        self._name: str | None = None
        self._began: datetime | None = None
        self._finished: datetime | None = None
        self._state: str | None = None
        self._announced: int | None = None
        self._group = ""
        self._margin = 0
        self._counters: dict[str, float] = {}

    def ends_before(self, line: str) -> bool:
        ended = _ENDED.search(line)
        return not ended or self._state is not None or self._name != (ended[1] or ended[3])

    def read(self, line: str) -> None:
        if running := _RUNNING.search(line):
            self._name, self._began = running[1], _log_time(line)
        elif ended := _ENDED.search(line):
            self._name, self._state = ended[1] or ended[3], ended[2] or "SUCCEEDED"
            self._finished = _log_time(line[: ended.start()])
        elif "Job Failed: " in line or "IOException: Job failed!" in line:
            self._state = "FAILED"  # Hadoop 1 calls a failed job complete first
        elif self._state is None:
            return  # in local mode each task logs counters of its own before the job's
        elif self._announced is None:
            if (count := _COUNT.search(line)) and "Final Counters" not in line:
                self._announced, self._margin = int(count[1]), _indentation(without_time_stamps(line))
        elif len(self._counters) < self._announced:
            self._read_counter(line)

    def _read_counter(self, line: str) -> None:
        # Hadoop 1 puts the logger's prefix before every row.
        logged = line.partition("JobClient:")[2]
        row = logged or without_time_stamps(line)
        if _indentation(row) <= (0 if logged else self._margin):
            return
        counter = _COUNTER.match(row.strip())
        if counter is None:
            self._group = row.strip()
        elif (value := whole(counter[2])) is not None:
            name = counter[1].strip()
            self._counters[f"{self._group}: {name}" if name in self._counters else name] = value

    def report(self) -> Report:
        report = Report(self._name, counters=dict(self._counters), complete=True)
        if self._began and self._finished and self._finished >= self._began:
            report.counters["elapsed_s"] = (self._finished - self._began).total_seconds()
        elif self._state is not None:
            report.note("the log lacks the job's start or its time stamps, so the elapsed time is unknown")
        if self._state is None:
            report.fail("the log ends before the job does")
        elif self._state != "SUCCEEDED":
            report.errors = 1
            report.fail(f"the job ended in state {self._state}")
        else:
            report.errors = 0
            if len(self._counters) != self._announced:
                report.fail("the job's counters are missing or cut off")
        return report


class Hadoop(LineParser):
    tool = "hadoop"
    signature = _Job.opening.pattern
    keeps_time_stamps = True
    keeps_indentation = True
    reports_every_job = True
    run_kinds = (_Job,)
