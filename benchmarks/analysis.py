"""Scoring and reporting a large campaign."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import browser
from benchmarks.figures import Bench, Figure, duration, ratio
from benchmarks.timing import MEMSHIFT, Cost, median, of_command
from memshift.errors import CannotRun
from memshift.spec.units import MIB

REPEATS = 32  # of ten policies in four cases: 1,280 trials


def _write(folder: Path, repeats: int) -> Path:
    from benchmarks.made_up import write_campaign

    return write_campaign(folder, repeats)


def _campaign(bench: Bench, repeats: int) -> Path:
    # Apart, since a command's peak memory starts from that of the process that forked it.
    with ProcessPoolExecutor(1) as apart:
        return apart.submit(_write, bench.folder / f"made-up-{repeats}", repeats).result()


def _command(bench: Bench, name: str, repeats: int) -> Cost:
    return of_command(*MEMSHIFT, name, bench.once(_campaign, repeats))


def score(bench: Bench) -> Iterator[Figure]:
    """`score` on 1,280 trials of 12 phases"""
    yield duration("score, 1,280 trials", 10, bench.once(_command, "score", REPEATS))


def report(bench: Bench) -> Iterator[Figure]:
    """`report` on the same, and its peak memory"""
    cost = bench.once(_command, "report", REPEATS)
    yield duration("report, 1,280 trials", 60, cost)
    yield Figure("report's peak memory", "MiB", 1024, cost.peak_bytes / MIB, cost)


def page(bench: Bench) -> Iterator[Figure]:
    """opening that report in Chromium"""
    if not (chromium := shutil.which("chromium")):
        raise CannotRun("it needs Chromium: sudo apt-get install chromium")
    bench.once(_command, "report", REPEATS)
    file = bench.once(_campaign, REPEATS) / "report.html"
    yield duration("the report's page opens", 3, median(browser.opening(chromium, file) for _ in range(3)))


def tenfold(bench: Bench) -> Iterator[Figure]:
    """`score` and `report` on ten times as many trials"""
    for name in ("score", "report"):
        few, many = (bench.once(_command, name, repeats) for repeats in (REPEATS, 10 * REPEATS))
        yield ratio(f"{name}, 12,800 trials against 1,280", 12, many, few)
