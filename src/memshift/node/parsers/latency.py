"""Latency arithmetic shared by the parsers."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate

from memshift.node.parsers.base import LATENCY_KEYS, PERCENTILES, Report


def percentiles(histogram: Mapping[float, int]) -> dict[str, float]:
    """Return the smallest latencies at or below which 50, 95 and 99% of the counts lie."""
    if not histogram:
        return {}
    latencies = sorted(histogram)
    below = list(accumulate(map(histogram.__getitem__, latencies)))
    return {key: latencies[bisect_left(below, below[-1] * rank / 100)] for key, rank in PERCENTILES.items()}


def merged(histograms: Iterable[Mapping[float, int]]) -> dict[float, int]:
    total: Counter[float] = Counter()
    for histogram in histograms:
        total.update(histogram)
    return dict(total)


def percentile_key(rank: str) -> str:
    """Name a percentile: `99.00` gives `p99`, and `99.90` gives `p99.9`."""
    return "p" + (rank.rstrip("0").rstrip(".") if "." in rank else rank)


def headline(latency_ms: Mapping[str, float | None]) -> dict[str, float]:
    """Return the known values among LATENCY_KEYS. Tools print zero for what they did not measure."""
    return {key: value for key in LATENCY_KEYS if (value := latency_ms.get(key))}


def weighted_mean(pairs: Iterable[tuple[float | None, float]]) -> float | None:
    """Return the mean of (mean, count) pairs, or None if nothing was counted or a mean is unknown."""
    total = count = 0.0
    for mean, weight in pairs:
        if weight:
            if mean is None:
                return None
            total += mean * weight
            count += weight
    return total / count if count else None


def mean_since(
    before: tuple[float, float], now: tuple[float, float], rounding: float
) -> tuple[float | None, float | None]:
    """Return the mean of what came between two cumulative (mean, count) pairs, or else an upper bound.

    Subtraction magnifies the `rounding` of the printed means. If that could move the mean by a tenth, only
    the bound is given, which can still show that a limit was kept.
    """
    if (added := now[1] - before[1]) <= 0:
        return None, None
    mean, error = (now[0] * now[1] - before[0] * before[1]) / added, rounding * now[1] / added
    if mean > 0 and error <= mean / 10:
        return mean, None
    return None, (mean + error if now[0] else None)


def leading_kind(counts: Mapping[str, float]) -> str:
    """Choose the kind of operation that represents a mix, since percentiles cannot be combined.

    It is the reads, which are what waits for memory. Without reads it is the most frequent kind.
    """
    return "read" if counts.get("read") else max(counts, key=counts.__getitem__)


def set_latency(report: Report, latency_ms: Mapping[str, float | None]) -> None:
    """Give `report` its latency. Values beyond LATENCY_KEYS become counters such as `p99.9_ms`."""
    report.latency_ms = headline(latency_ms)
    for key, value in latency_ms.items():
        if key not in LATENCY_KEYS and value:
            report.counters[f"{key}_ms"] = value


def set_latency_by_kind(
    report: Report, latency_ms: Mapping[str, Mapping[str, float | None]], counts: Mapping[str, float]
) -> None:
    """Give `report` its leading kind's latency, and every kind's as counters such as `read_p99_ms`."""
    for kind, values in latency_ms.items():
        report.counters.update({f"{kind}_{key}_ms": value for key, value in headline(values).items()})
    if counts:
        kind = leading_kind(counts)
        set_latency(report, latency_ms[kind])
        report.latency_of = kind if len(counts) > 1 else "all"
