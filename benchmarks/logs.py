"""The memory that `parse` takes for a very long log, in each of the shapes that could exhaust it."""

import json
import random
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.figures import Bench, Figure
from benchmarks.timing import MEMSHIFT, of_command

MB = 10**6
SIZE = 500 * MB
RECORDED = Path(__file__).parent.parent / "tests/node/parsers/recorded"

Pieces = Callable[[random.Random], Iterator[str]]


def _short_lines(draw: random.Random) -> Iterator[str]:
    return (f"t={t} ops={draw.randrange(10_000)}\n" for t in count(1))


def _histogram_lines(draw: random.Random) -> Iterator[str]:
    for t in count(1):
        buckets = ",".join(f"{1.1**n / 1000:.3g}:{draw.randrange(1000)}" for n in draw.sample(range(150), 30))
        yield f"t={t} ops={draw.randrange(10_000)} mean_ms={draw.random():.4f} histogram={buckets}\n"


def _sysbench_rows(draw: random.Random) -> Iterator[str]:
    for t in count(1):
        yield f"[ {t}s ] thds: 1 eps: {draw.uniform(1, 999):.2f} lat (ms,95%): {draw.uniform(1, 99):.2f}\n"


def _sysbench_runs(_: random.Random) -> Iterator[str]:
    run = (RECORDED / "sysbench/stall.txt").read_text()
    return (run for _ in count())


def _fio_documents(draw: random.Random) -> Iterator[str]:
    bins = dict.fromkeys(range(1000, 500_000, 1000), 0)
    for t in count(1):
        bins = {ns: total + draw.randrange(100) for ns, total in bins.items()}
        done = sum(bins.values())
        clat = {"mean": 250_000, "N": done, "bins": bins}
        read = {"iops": done / t, "runtime": t * 1000, "total_ios": done, "clat_ns": clat}
        job = {"jobname": "a", "eta": 9, "elapsed": t, "read": read, "write": {"iops": 0}}
        yield json.dumps({"fio version": "fio-3.33", "timestamp_ms": (1000 + t) * 1000, "jobs": [job]}) + "\n"


def _memtier_document(draw: random.Random) -> Iterator[str]:
    yield '{\n"ALL STATS":{\n"Totals":{\n"Count": 0\n,"Ops/sec": 1\n,"Time-Serie":{\n'
    for t in count():
        names = ("Average Latency", "Min Latency", "Max Latency", "p50.00", "p99.00", "p99.90")
        figures = "".join(f'\t\t\t\t\t,"{name}": {draw.uniform(0.1, 9):.3f}\n' for name in names)
        yield f'\t\t\t\t,"{t}":{{\n\t\t\t\t\t"Count": {draw.randrange(10_000)}\n{figures}\t\t\t\t\t}}\n'


# The tool, the log's pieces, and what ends it.
LOGS: dict[str, tuple[str, Pieces, str]] = {
    "short lines": ("lines", _short_lines, ""),
    "histograms": ("lines", _histogram_lines, ""),
    "sysbench rows": ("sysbench", _sysbench_rows, ""),
    "sysbench runs": ("sysbench", _sysbench_runs, ""),
    "fio json+": ("fio", _fio_documents, ""),
    "memtier JSON": ("memtier_benchmark", _memtier_document, "}\n}\n}\n}\n"),
}


def measure(folder: Path, name: str, size: int = SIZE) -> Figure:
    tool, pieces, ending = LOGS[name]
    log, written = folder / "long.log", 0
    with log.open("w") as file:
        for piece in pieces(random.Random(1)):
            if (written := written + file.write(piece)) >= size:
                break
        file.write(ending)
    cost = of_command(*MEMSHIFT, "parse", tool, log)
    log.unlink()
    return Figure(
        f"parse's peak memory, {size // MB} MB: {name}", "MB", size / MB, cost.peak_bytes / MB, cost
    )


def parse(bench: Bench) -> Iterator[Figure]:
    """`parse` on 500 MB logs, and its peak memory"""
    for name in LOGS:
        yield measure(bench.folder, name)
