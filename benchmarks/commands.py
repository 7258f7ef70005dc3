"""The commands that should answer at once."""

import subprocess
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.figures import Bench, Figure, duration
from benchmarks.timing import MEMSHIFT, median, of_call, of_command
from memshift.errors import BadInput, CannotRun
from memshift.spec.catalogue import Kind

RUNS = 7
HEAD = "pool: {memory: 64GiB}\ntenants: {a: {workload: fio-randread, data: 1MiB}}\n"
HUNDRED = "|".join(map(str, range(1, 101)))


def help_and_list(_: Bench) -> Iterator[Figure]:
    """`memshift --help` and `memshift list`"""
    for words in (["--help"], *(["list", str(kind)] for kind in Kind)):
        cost = median(of_command(*MEMSHIFT, *words) for _ in range(RUNS))
        yield duration(" ".join(["memshift", *words]), 0.3, cost)


def refusals(bench: Bench) -> Iterator[Figure]:
    """how soon input beyond a limit is refused"""
    endless, long, swelling = (bench.folder / name for name in ("endless.yml", "long.yml", "swelling.zip"))
    endless.write_text(
        "l0: &l0 [a, a]\n" + "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}]\n" for n in range(60))
    )
    long.write_text(HEAD + "phases: [{repeat: 1000000, phases: [{for: 1s, load: {a: max}}]}]")
    _write_swelling(swelling)
    cases: dict[str, list[object]] = {
        "YAML that expands without bound": ["check", endless],
        "a million phases": ["check", long],
        "a million trials": [
            "plan",
            "wake-up",
            "--policy",
            f"tmo:speedup={HUNDRED}:shrink={HUNDRED}",
            "--repeats",
            100,
        ],
        "an archive of terabytes": ["rerun", swelling, "--out", bench.folder / "swollen"],
    }
    for what, words in cases.items():
        yield duration(f"refusing {what}", 2, median(of_call(partial(_refused, words)) for _ in range(3)))


def _refused(words: list[object]) -> None:
    done = subprocess.run(list(map(str, [*MEMSHIFT, *words])), capture_output=True, text=True, check=False)
    if done.returncode != BadInput.exit_code or not any(
        word in done.stderr for word in ("limit", "at most", "more than")
    ):
        raise CannotRun(f"{words[0]} named no limit: {done.stderr[-400:]}")


def _write_swelling(file: Path) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("huge", b"")
        archive.infolist()[0].file_size = 4 << 40  # as the directory states it
