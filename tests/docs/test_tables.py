"""The manual's tables of measurements are those that `make docs` writes from the stored results."""

import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.figures import duration, ratio
from benchmarks.stored import store
from benchmarks.timing import Cost
from memshift.errors import BadInput
from memshift.sensitivity.table import COLUMNS

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "docs/tables.py"))
END = "<!-- end of table -->\n"


@pytest.fixture
def fill(tmp_path, write):
    """Fill a page that has this text, from the files in the test's folder."""
    return lambda text: SCRIPT["filled"](write("page.md", text), tmp_path)


def test_every_page_agrees_with_the_stored_results():
    stale = [path.name for path, content in SCRIPT["renewed"](ROOT).items() if path.read_bytes() != content]
    assert not stale, "run `make docs`"


def test_every_stored_measurement_is_shown_once():
    shown = [
        name for page in ROOT.glob("docs/*.md") for *_, name in SCRIPT["BLOCK"].findall(page.read_text())
    ]
    stored = [f"measurements/{file.name}" for file in ROOT.glob("results/reference/measurements/*.csv")]
    assert stored and all(shown.count(name) == 1 for name in stored)


def test_the_readme_follows_the_stored_demo(tmp_path):
    stored = tmp_path / SCRIPT["STORED"] / SCRIPT["DEMO"]
    stored.parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/analysis/unscored-rows.csv", stored)
    readme = Path(shutil.copy(ROOT / "README.md", tmp_path))
    (tmp_path / SCRIPT["STORED"] / "leaderboard").mkdir()
    (tmp_path / SCRIPT["STORED"] / "leaderboard/leaderboard.csv").touch()
    shutil.copy(ROOT / SCRIPT["STORED"] / "claims.csv", tmp_path / SCRIPT["STORED"])
    files = SCRIPT["renewed"](tmp_path)
    text = files[readme].decode()
    assert "| mine | 0.980 [0.97, 0.99] | 0.578 [0.57, 0.59] | 0 of 3 |" in text
    assert SCRIPT["BLOCK"].sub("", text) == SCRIPT["BLOCK"].sub("", readme.read_text())
    assert b"mine (3)" in files[tmp_path / SCRIPT["PLOT"]]
    readme.write_bytes(files[readme])
    assert SCRIPT["renewed"](tmp_path) == files


def test_a_plain_table_has_its_method_as_caption_and_the_prose_stays(fill, write):
    write("disk.csv", "# fio measured\n# these.\nDisk,Latency\nssd,0.10 ms\n")
    mark = "<!-- table: plain disk.csv -->\n"
    table = "fio measured these.\n\n| Disk | Latency |\n|---|---|\n| ssd | 0.10 ms |\n\n"
    assert fill(f"A.\n{mark}old\n{END}B.\n{mark}{END}") == f"A.\n{mark}{table}{END}B.\n{mark}{table}{END}"


def test_a_benchmark_that_runs_again_replaces_only_its_own_rows(fill, tmp_path):
    calm, busy = Cost(wall=2, cpu=2, host_cpu=2, load=1), Cost(wall=8, cpu=2, host_cpu=16, load=8)
    file = tmp_path / "speed.csv"
    store(file, "one", [duration("old", 3, calm), duration("older", 3, calm)], "laptop", "0000001")
    store(file, "two", [ratio("gain", 1.8, calm, calm, at_least=True)], "laptop", "0000001")
    store(file, "one", [duration("new", 10, busy)], "server", "12e4567")
    assert fill(f"<!-- table: benchmarks speed.csv -->\n{END}").splitlines()[3:-2] == [
        "| new | at most 10 s | 8 s, on a busy host; 2 s by CPU time | server | 12e4567 |",
        "| gain | at least 1.8 x | 1 x, missed | laptop | 0000001 |",
    ]


def test_a_sensitivity_table_shows_intervals_and_what_was_not_run(fill, tmp_path):
    ran = {"variant": "baseline", "policy": "low", "schedule": "wake-up", "kernel": "k", "verdict": "holds"}
    ran |= {"trials": 3, "collapses": 1, "isolation": 0.9, "isolation_low": 0.8, "isolation_high": 1}
    left_out = {"variant": "lru=mglru", "policy": "low", "trials": 0, "verdict": "not run"}
    pd.DataFrame([ran, left_out], columns=[*COLUMNS, "verdict"]).to_csv(tmp_path / "s.csv", index=False)
    text = fill(f"<!-- table: sensitivity s.csv -->\n{END}")
    assert "`wake-up` on `k`" in text
    assert "| baseline | low | holds | 0.900 [0.80, 1.00] | – | 1 of 3 |" in text
    assert "| lru=mglru | low | not run | – | – | – |" in text


def test_sizes_stand_side_by_side_and_a_wide_gap_is_marked(fill, write):
    rows = "a,mglru,low,1,0.3\na:scale=4,mglru,low,0.98,0.45\nb,mglru,low,1,1\n"
    write("s.csv", f"schedule,lru,policy,isolation,consolidation\n{rows}")
    text = fill(f"<!-- table: sizes s.csv -->\n{END}")
    assert "| a | mglru | low | 1.00, 0.30 | 0.98, 0.45 | 0.15 (!) |" in text
    assert "| b | mglru | low | 1.00, 1.00 | – | – |" in text


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        (f"<!-- table: plain bare.csv -->\n{END}", "say how it was measured"),
        (f"<!-- table: plain ragged.csv -->\n{END}", "not as wide"),
        (f"<!-- table: plain absent.csv -->\n{END}", "does not exist"),
        (f"<!-- table: fancy bare.csv -->\n{END}", "choose from plain"),
        (f"<!-- table: bare.csv -->\n{END}", "malformed"),
        (f"<!-- table: plain bare.csv -->\nProse.\n<!-- table: plain bare.csv -->\n{END}", "incomplete"),
    ],
)
def test_a_table_that_cannot_be_written_is_refused(fill, write, page, complaint):
    write("bare.csv", "a,b\n1,2\n")
    write("ragged.csv", "# By fio.\na,b\n1\n")
    with pytest.raises(BadInput, match=complaint):
        fill(page)
