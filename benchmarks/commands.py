"""The commands that should answer at once."""

from collections.abc import Iterator

from benchmarks.figures import Bench, Figure, duration
from benchmarks.timing import MEMSHIFT, median, of_command
from memshift.spec.catalogue import Kind

RUNS = 7


def help_and_list(_: Bench) -> Iterator[Figure]:
    """`memshift --help` and `memshift list`"""
    for words in (["--help"], *(["list", str(kind)] for kind in Kind)):
        cost = median(of_command(*MEMSHIFT, *words) for _ in range(RUNS))
        yield duration(" ".join(["memshift", *words]), 0.3, cost)
