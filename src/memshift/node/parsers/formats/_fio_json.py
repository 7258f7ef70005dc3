"""The jobs in fio's JSON documents: the difference between two of one job, and the sum of its copies."""

import re
from collections import Counter
from collections.abc import Mapping

from memshift.node.parsers import latency
from memshift.node.parsers.base import PERCENTILES, Interval, Report
from memshift.node.parsers.documents import Json, member, number_in

ALL_CLIENTS = "All clients"
# `mixed` replaces the others under unified_rw_reporting=1, and repeats their sum under `both`.
_DIRECTIONS = ("read", "write", "trim")
# What fio prints during a run's first three seconds, whether or not it has ended.
_UNKNOWN_ETA = 2**31 - 1
_SECONDS = {"": 1, "s": 1, "ms": 0.001, "m": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "k": 2**10, "kb": 2**10, "m": 2**20, "mb": 2**20, "g": 2**30, "gb": 2**30}


def _amount(option: object, units: Mapping[str, float]) -> float | None:
    found = re.fullmatch(r"(\d{1,18})([a-z]*)", str(option).lower())
    return int(found[1]) * units[found[2]] if found and found[2] in units else None


class _Direction:
    """A job's reads or writes since it began."""

    def __init__(self, stats: Json) -> None:
        self.iops = number_in(stats, "iops")
        self.seconds = (number_in(stats, "runtime") or 0) / 1000
        self.issued = number_in(stats, "total_ios")
        self.bytes = number_in(stats, "io_bytes") or 0
        if self.iops == 0 and self.issued and self.seconds:
            self.iops = self.issued / self.seconds  # version 2 prints whole numbers
        self.active = bool(self.iops or self.issued or self.bytes)
        self._per_ms = 1e6 if "clat_ns" in stats else 1e3
        self._clat = member(stats, "clat_ns") or member(stats, "clat")
        if "percentile" not in self._clat and "percentile" in member(stats, "lat_ns"):
            self._clat = stats["lat_ns"]  # lat_percentiles=1
        # Version 2's bins are keyed by bucket number, not by latency.
        self.bins = member(self._clat, "bins") if "clat_ns" in stats else {}
        # total_ios counts an I/O when it is issued, and a latency sample is taken when it succeeds.
        self.completed = number_in(self._clat, "N")
        mean = number_in(self._clat, "mean")
        self.mean_ms = mean / self._per_ms if mean else None
        if self.completed is None or (self.mean_ms is None and self.bytes):
            self.completed = self.issued  # an old fio, or gtod_reduce=1
        self.count = self.completed if self.completed is not None else (self.iops or 0) * self.seconds

    def latency_ms(self) -> dict[str, float | None]:
        table = member(self._clat, "percentile")
        found = {"mean": self.mean_ms}
        for key, rank in PERCENTILES.items():
            if value := number_in(table, f"{rank:f}") or number_in(table, f"{rank:.2f}"):
                found[key] = value / self._per_ms
        return found


class Job:
    """One job, or one reporting group, in one document."""

    def __init__(self, job: Json, document: Json) -> None:
        self.name = str(job.get("jobname", ""))
        self.elapsed = number_in(job, "elapsed") or 0
        self.error = number_in(job, "error") or 0
        # Only continue_on_error counts them; without it the first error ends the job.
        self.errors = number_in(job, "total_err") or int(bool(self.error))
        kinds = [kind for kind in _DIRECTIONS if member(job, kind)] or ["mixed"]
        every = {kind: _Direction(member(job, kind)) for kind in kinds}
        self.whole = ("write" in every or "mixed" in every) and all(
            direction.iops is not None for direction in every.values()
        )
        self.directions = {kind: direction for kind, direction in every.items() if direction.active}
        active = self.directions.values()
        self.seconds = max((direction.seconds for direction in active), default=0)
        self.count = sum(direction.count for direction in active)
        self.issued = sum(direction.issued or 0 for direction in active)
        self.mean_ms = latency.weighted_mean((direction.mean_ms, direction.count) for direction in active)
        printed = number_in(document, "timestamp")
        self.began = printed - self.seconds if printed and self.count else None
        """The Unix time, to a second."""
        options = {**member(document, "global options"), **member(job, "job options")}
        self.running = self._has_time_left(job, options)

    def _has_time_left(self, job: Json, options: Json) -> bool:
        """Return whether the job still runs. Nothing else tells a status document from the last one."""
        eta = number_in(job, "eta")
        if eta != _UNKNOWN_ETA:
            return bool(eta)
        runtime, size = _amount(options.get("runtime"), _SECONDS), _amount(options.get("size"), _BYTES)
        moved = sum(direction.bytes for direction in self.directions.values())
        return runtime is not None and self.seconds < runtime and moved != size and not self.error

    def histogram_since(self, before: "Job | None") -> dict[float, int] | None:
        histogram: dict[float, int] = {}
        for kind, direction in self.directions.items():
            if direction.count and not direction.bins:
                return None
            old = before.directions[kind].bins if before and kind in before.directions else {}
            try:
                for nanoseconds, count in direction.bins.items():
                    if (added := count - old.get(nanoseconds, 0)) > 0:
                        milliseconds = int(nanoseconds) / 1e6
                        histogram[milliseconds] = histogram.get(milliseconds, 0) + int(added)
            except (TypeError, ValueError, OverflowError):
                return None
        return histogram or None

    def interval_since(self, before: "Job | None", start: float, end: float) -> Interval:
        count, mean_ms, errors = (before.count, before.mean_ms, before.errors) if before else (0, None, 0)
        interval = Interval(start, end, self.count - count, max(self.errors - errors, 0))
        if interval.operations:
            mean = None
            if self.mean_ms and (mean_ms or not count):
                mean, _ = latency.mean_since((mean_ms or 0, count), (self.mean_ms, self.count), rounding=0)
            interval.histogram = self.histogram_since(before)
            ranks = latency.percentiles(interval.histogram or {})
            interval.latency_ms = latency.headline({"mean": mean, **ranks})
        return interval

    def report(self, *, ended: bool) -> Report:
        report = Report(self.name, complete=ended, errors=self.errors, counts_failures=True)
        active = self.directions
        if self.whole:
            iops = sum(direction.iops or 0 for direction in active.values())
            report.set_throughput(iops, self.errors / self.issued if self.issued else 0)
        for kind, direction in active.items():
            if direction.iops is not None:
                report.counters[f"{kind}_iops"] = direction.iops
        counts = {kind: direction.count for kind, direction in active.items() if direction.count}
        latency.set_latency_by_kind(report, {kind: active[kind].latency_ms() for kind in counts}, counts)
        if len(counts) > 1 and (histogram := self.histogram_since(None)):
            latency.set_latency(report, {"mean": self.mean_ms, **latency.percentiles(histogram)})
            report.latency_of = "all"
        if self.error:
            report.counters["job_error"] = self.error
            report.fail(f"the job failed with error {self.error:g}")
        return report


def summed(jobs: list[Json]) -> list[Json]:
    """Return a document's jobs, with all clients first, or the copies that `numjobs` makes as one job."""
    hosts = {(str(job["hostname"]), str(job.get("port"))) for job in jobs if "hostname" in job}
    totals = [job for job in jobs if job["jobname"] == ALL_CLIENTS]
    if totals:
        return [totals[-1], *(job for job in jobs if job["jobname"] != ALL_CLIENTS)]
    if len(hosts) > 1:
        return [{**_sum(jobs), "jobname": ALL_CLIENTS}, *jobs]
    copies: dict[tuple[str, str], list[Json]] = {}
    for job in jobs:
        copies.setdefault((str(job["jobname"]), str(job.get("groupid"))), []).append(job)
    return [each[0] if len(each) == 1 else _sum(each) for each in copies.values()]


def _sum(jobs: list[Json]) -> Json:
    """Return the entry that `group_reporting` would have printed."""
    total = {**jobs[0], "total_err": _total(jobs, "total_err")}
    total["error"] = max(number_in(job, "error") or 0 for job in jobs)
    for kind in (*_DIRECTIONS, "mixed"):
        if any(parts := [member(job, kind) for job in jobs]):
            total[kind] = _sum_of_directions(parts)
    return total


def _sum_of_directions(parts: list[Json]) -> Json:
    total: Json = {key: _total(parts, key) for key in ("iops", "total_ios", "io_bytes")}
    total["runtime"] = max(number_in(part, "runtime") or 0 for part in parts)
    if total["total_ios"] and total["runtime"] and total["iops"] is not None:
        # Copies that end at different times did not keep their rates up side by side.
        total["iops"] = total["total_ios"] / total["runtime"] * 1000
    weights = [number_in(part, "total_ios") or number_in(part, "iops") or 0 for part in parts]
    for name in ("clat", "clat_ns", "lat_ns"):
        if name in parts[0]:
            latencies = [member(part, name) for part in parts]
            total[name] = _sum_of_latencies(latencies, weights, has_bins=name != "clat")
    return total


def _sum_of_latencies(parts: list[Json], weights: list[float], *, has_bins: bool) -> Json:
    """Combine latencies. Percentiles cannot be added, so there are none unless json+ gave the histograms."""
    counts = [number_in(part, "N") or weight for part, weight in zip(parts, weights, strict=True)]
    mean = latency.weighted_mean(zip((number_in(part, "mean") for part in parts), counts, strict=True))
    total: Json = {"N": _total(parts, "N"), "mean": mean}
    bins: Counter[str] = Counter()
    for part in parts if has_bins else ():
        own = member(part, "bins")
        bins.update({key: int(number_in(own, key) or 0) for key in own if key.isdecimal() and len(key) < 19})
    if bins.total():
        ranks = latency.percentiles({int(key): count for key, count in bins.items()})
        total |= {"bins": bins, "percentile": {f"{PERCENTILES[key]:f}": ns for key, ns in ranks.items()}}
    return total


def _total(parts: list[Json], key: str) -> float | None:
    values = [number_in(part, key) for part in parts]
    return None if None in values else sum(filter(None, values))
