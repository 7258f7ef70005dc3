"""The Makefile's own targets. Each runs in a clone of the last commit, which leaves your results alone."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Bench, Figure, duration
from benchmarks.timing import Cost, of_command

CHECKOUT = Path(__file__).parents[1]
MINUTE = 60


def _clone(bench: Bench) -> Path:
    of_command("git", "clone", "--quiet", CHECKOUT, bench.folder / "clone")
    return bench.folder / "clone"


def _make(bench: Bench, target: str) -> Cost:
    """With caches of its own, which are empty at first."""
    ours = ("MEMSHIFT_CACHE", "PYTHONPATH", "MAKEFLAGS")
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    environment["XDG_CACHE_HOME"] = str(bench.folder / "cache")
    return of_command("make", target, cwd=bench.once(_clone), env=environment)


def demo(bench: Bench) -> Iterator[Figure]:
    """`make demo`, the second time"""
    _make(bench, "demo")
    shutil.rmtree(bench.once(_clone) / "results/demo")  # or it would resume, and run nothing
    yield duration("make demo, warm", 3 * MINUTE, _make(bench, "demo"))


def fresh(bench: Bench) -> Iterator[Figure]:
    """`make test` in a fresh clone, with an empty cache"""
    yield duration("make test, in a fresh clone", 25 * MINUTE, bench.once(_first_test)[1])


def test(bench: Bench) -> Iterator[Figure]:
    """`make test`, the second time"""
    yield duration("make test, warm", 10 * MINUTE, _make(bench.once(_first_test)[0], "test"))


def _first_test(bench: Bench) -> tuple[Bench, Cost]:
    apart = Bench(bench.folder / "fresh")  # from the demo's clone and cache
    return apart, _make(apart, "test")
