"""Adds up the copies of a job and the clients, which fio lists one by one."""

from collections import Counter

from memshift.node.parsers import latency
from memshift.node.parsers.base import PERCENTILES
from memshift.node.parsers.documents import Json, member, number_in

ALL_CLIENTS = "All clients"
_DIRECTIONS = ("read", "write", "trim", "mixed")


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
    for kind in _DIRECTIONS:
        if any(parts := [member(job, kind) for job in jobs]):
            total[kind] = _direction(parts)
    return total


def _direction(parts: list[Json]) -> Json:
    total: Json = {key: _total(parts, key) for key in ("iops", "total_ios", "io_bytes")}
    total["runtime"] = max(number_in(part, "runtime") or 0 for part in parts)
    if total["total_ios"] and total["runtime"] and total["iops"] is not None:
        # Copies that end at different times did not keep their rates up side by side.
        total["iops"] = total["total_ios"] / total["runtime"] * 1000
    weights = [number_in(part, "total_ios") or number_in(part, "iops") or 0 for part in parts]
    for name in ("clat", "clat_ns", "lat_ns"):
        if name in parts[0]:
            total[name] = _latency([member(part, name) for part in parts], weights, has_bins=name != "clat")
    return total


def _latency(parts: list[Json], weights: list[float], *, has_bins: bool) -> Json:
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
