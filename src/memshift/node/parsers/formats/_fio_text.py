"""fio's default text report, versions 2 and 3."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from memshift.node.parsers import latency
from memshift.node.parsers.base import PERCENTILES, Report
from memshift.node.parsers.formats._fio_json import ALL_CLIENTS
from memshift.node.parsers.numbers import NUMBER, decimal

BANNER = re.compile(r"^fio-\d+\.\d+|\): rw=\w+, bs=")
_JOB = re.compile(r"^(.{0,200}?): \(groupid=(\d+), jobs=\d+\): err= ?(\d{1,9})\b(?:.*?pid=(\d+))?")
_PRINTED = re.compile(r" (\d\d):(\d\d):(\d\d) \d{4}$")
_HOST = re.compile(r"hostname=\S+, be=|<[^>]{1,200}> ")
_DIRECTION = re.compile(rf"^\s*(read|write|trim|mixed) ?: .*?\b(?:IOPS|iops)=({NUMBER})([kKM]?) ?,")
_RUNTIME = re.compile(r"(?:/|runt= *)(\d{1,15})msec")
_MEAN = re.compile(rf"^\s*clat \((\w+)\): .*?avg= *({NUMBER}),")
_PERCENTILES = re.compile(r"^\s*(\w+) percentiles \((\w+)\):")
_PERCENTILE = re.compile(r"\b(\d\d?[.,]\d\d)th=\[ *(\d{1,15})\]")
_ISSUED = re.compile(
    r"^\s*issued[ a-z/]*: total=(?:r=)?(\d{1,18})[,/](?:w=)?(\d{1,18})[,/](?:d=)?(\d{1,18})[ ,]"
)
_ERRORS = re.compile(r"^\s*errors\s*: total=(\d{1,18}),")
_PER_MS = {"nsec": 1e6, "usec": 1e3, "msec": 1.0}
_SCALE = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6}


@dataclass
class _Direction:
    iops: float
    seconds: float
    latency_ms: dict[str, float | None] = field(default_factory=dict)


class _TextJob:
    def __init__(self, heading: re.Match[str]) -> None:
        self.name, self.group, self.pid = heading[1], heading[2], heading[4]
        time = _PRINTED.search(heading.string)
        self._printed = int(time[1]) * 3600 + int(time[2]) * 60 + int(time[3]) if time else None
        self._error = int(heading[3])
        self._errors = 0
        self._directions: dict[str, _Direction] = {}
        self._direction: _Direction | None = None
        self._percentiles_per_ms: float | None = None
        self._issued: dict[str, int] | None = None

    @property
    def issued(self) -> int | None:
        return None if self._issued is None else sum(self._issued.values())

    @property
    def seconds(self) -> float:
        return max((direction.seconds for direction in self._directions.values()), default=0)

    def continues(self, before: "_TextJob") -> bool:
        """Return whether this is a later status report of the same job. In a container, runs share a pid."""
        if (self.name, self.group, self.pid) != (before.name, before.group, before.pid):
            return False
        if self.issued is None or not before.issued:
            return True
        gap = 0 if self._printed is None or before._printed is None else self._printed - before._printed
        # The time has no date, and is rounded down.
        overlaps = gap % 86400 <= self.seconds + 1
        went_on = self.issued > before.issued and self.seconds > before.seconds
        return overlaps and (went_on or self.issued == before.issued)

    def read(self, line: str) -> None:
        if (found := _DIRECTION.match(line)) and (iops := decimal(found[2])) is not None:
            runtime = _RUNTIME.search(line)
            self._direction = _Direction(iops * _SCALE[found[3]], int(runtime[1]) / 1000 if runtime else 0)
            self._directions[found[1]] = self._direction
        elif issued := _ISSUED.match(line):
            self._issued = dict(zip(("read", "write", "trim"), map(int, issued.groups()), strict=True))
        elif errors := _ERRORS.match(line):
            self._errors = int(errors[1])
        elif self._direction:
            self._read_latency(line, self._direction.latency_ms)

    def _read_latency(self, line: str, latency_ms: dict[str, float | None]) -> None:
        if (mean := _MEAN.match(line)) and mean[1] in _PER_MS:
            latency_ms["mean"] = (decimal(mean[2]) or 0) / _PER_MS[mean[1]]
        elif table := _PERCENTILES.match(line):
            self._percentiles_per_ms = _PER_MS.get(table[2]) if table[1] in ("clat", "lat") else None
        elif self._percentiles_per_ms:
            for rank, value in _PERCENTILE.findall(line):
                if (key := latency.percentile_key(rank.replace(",", "."))) in PERCENTILES:
                    latency_ms.setdefault(key, int(value) / self._percentiles_per_ms)

    def report(self) -> Report:
        report = Report(self.name, counts_failures=True)
        rates = {kind: self._iops(kind, direction) for kind, direction in self._directions.items()}
        report.counters = {f"{kind}_iops": rate for kind, rate in rates.items()}
        latency_ms = {kind: direction.latency_ms for kind, direction in self._directions.items()}
        latency.set_latency_by_kind(report, latency_ms, rates)
        issued = self._issued
        if issued is None or ("mixed" not in rates and any(issued[kind] for kind in issued.keys() - rates)):
            report.lacks_summary()
        else:
            report.complete = True
            report.errors = self._errors or int(bool(self._error))
            total = rates.get("mixed", sum(rates.values()))
            report.set_throughput(total, report.errors / max(sum(issued.values()), 1))
        if self._error:
            report.counters["job_error"] = self._error
            report.fail(f"the job failed with error {self._error}")
        return report

    def _iops(self, kind: str, direction: _Direction) -> float:
        """Return the count over the time if it agrees with `IOPS=49.5k`, which keeps only three digits."""
        issued = (self._issued or {}).get(kind)
        exact = issued / direction.seconds if issued and direction.seconds else direction.iops
        agrees = not direction.iops or abs(exact - direction.iops) <= max(direction.iops / 100, 1)
        return exact if agrees else direction.iops


def _together(jobs: list[_TextJob]) -> Report:
    """Add up the copies that `numjobs` makes of a job. Their percentiles cannot be added."""
    parts = [job.report() for job in jobs]
    if len(parts) == 1:
        return parts[0]
    report = Report(parts[0].name, counts_failures=True, complete=True, latency_of=parts[0].latency_of)
    if all(part.throughput is not None for part in parts):
        report.throughput = sum(part.throughput or 0 for part in parts)
        report.goodput = sum(part.goodput or 0 for part in parts)
        report.errors = sum(part.errors or 0 for part in parts)
        for name in dict.fromkeys(name for part in parts for name in part.counters if name.endswith("_iops")):
            report.counters[name] = sum(part.counters.get(name, 0) for part in parts)
        rates = (part.counters.get(f"{report.latency_of}_iops", part.throughput or 0) for part in parts)
        means = zip((part.latency_ms.get("mean") for part in parts), rates, strict=True)
        report.latency_ms = latency.headline({"mean": latency.weighted_mean(means)})
    for note in (note for part in parts for note in part.notes):
        report.fail(note)
    return report


class FioText:
    """What follows one banner. fio prints all its jobs in a block, once or with each status report."""

    def __init__(self) -> None:
        self._has_banner = False
        self._has_clients = False
        self._ended: list[Report] = []
        self._earlier: list[_TextJob] = []
        self._block: list[_TextJob] = []
        self._block_ended = False

    @property
    def has_jobs(self) -> bool:
        return bool(self._block)

    def only_repeats(self, issued: Mapping[str, float]) -> bool:
        """Return whether the text so far only repeats a JSON document whose jobs issued these I/Os."""
        names = {job.name for job in self._block}
        totals = {name: sum(job.issued or 0 for job in self._block if job.name == name) for name in names}
        return totals.items() <= issued.items()

    def read(self, line: str) -> None:
        if heading := _JOB.match(line):
            self._begin(_TextJob(heading))
        elif line.startswith("Run status group"):
            # A client prints this after each host, and their sum at the very end.
            self._block_ended = not self._has_clients
        elif self._block:
            self._block[-1].read(line)
        else:
            self._has_banner |= bool(BANNER.search(line))
            self._has_clients |= bool(_HOST.match(line))

    def _begin(self, job: _TextJob) -> None:
        first = self._block[0] if self._block else None
        repeats = first and (first.name, first.group, first.pid) == (job.name, job.group, job.pid)
        if job.name != ALL_CLIENTS and (self._block_ended or (repeats and not self._has_clients)):
            ended, self._earlier = self._settled()
            self._ended += self._reports_of(ended)
            self._block = []
        self._block_ended = False
        self._block.append(job)

    def _settled(self) -> tuple[list[_TextJob], list[_TextJob]]:
        """Return the jobs of an earlier run, if the last block began another, and this run's latest."""
        pairs = list(zip(self._block, self._earlier, strict=False))
        if pairs and all(job.continues(before) for job, before in pairs):
            return [], self._block + self._earlier[len(pairs) :]
        return self._earlier, self._block

    def take_ended(self) -> list[Report]:
        ended, self._ended = self._ended, []
        return ended

    def reports(self) -> list[Report]:
        if self._has_banner and not self._block:
            report = Report(counts_failures=True)
            report.lacks_summary()
            return [report]
        earlier, latest = self._settled()
        if any(job.name == ALL_CLIENTS for job in latest):
            earlier, latest = [], earlier + latest
        return self._ended + self._reports_of(earlier) + self._reports_of(latest)

    def _reports_of(self, jobs: list[_TextJob]) -> list[Report]:
        if any(job.name == ALL_CLIENTS for job in jobs):
            return [job.report() for job in sorted(jobs, key=lambda job: job.name != ALL_CLIENTS)]
        copies: dict[tuple[str, str], list[_TextJob]] = {}
        for job in jobs:
            copies.setdefault((job.name, job.group), []).append(job)
        reports = [_together(each) for each in copies.values()]
        if reports and not self._has_banner:
            reports[0].note("the log lacks fio's first lines, so jobs or copies of this one may be missing")
        return reports
