"""What memshift says about stored results must not change by accident.

After a correction, name it in CHANGELOG.md and run `pytest tests/golden --renew-golden`.
stored/ holds real trials from the reference results of 0.1.0. It is a copy, so that new reference
results change no expected output.
"""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from typer.testing import CliRunner

from memshift.analysis.ranking import standings
from memshift.cli import app
from memshift.papers import claim_tables
from memshift.papers.definition import load_paper
from memshift.papers.evidence import Measured, Reproduction
from memshift.papers.verdicts import judge
from memshift.records import Index
from memshift.report.study import open_study

HERE = Path(__file__).parent
SOURCES = {"campaign": "format-1", "table": "phases.csv"}
# The last digits of a float depend on the processor and on numpy's version.
LONG_NUMBER = re.compile(r"-?\d+\.\d{7,}(?:e[-+]\d+)?|-?\d(?:\.\d+)?e-\d+")
# A figure's bytes depend on the fonts that are installed.
IMAGE = re.compile(r"base64,[\w+/=]+")


@pytest.fixture
def golden(request):
    """Compares a text with the file of this name in expected/."""

    def check(name, text):
        text = LONG_NUMBER.sub(lambda number: f"{round(float(number[0]), 9):z.6g}", IMAGE.sub("", text))
        text = "".join(f"{line.rstrip()}\n" for line in text.splitlines())
        file = HERE / "expected" / name
        if request.config.getoption("--renew-golden"):
            file.write_text(text, encoding="utf-8")
        assert text.splitlines() == file.read_text(encoding="utf-8").splitlines()

    return check


@pytest.fixture
def memshift(tmp_path, monkeypatch):
    """Runs a command in a folder that holds the sources, so that no output has a path of this machine."""
    shutil.copytree(HERE.parent / "store/format-1", tmp_path / "format-1")
    shutil.copy(HERE / "stored/phases.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    terminal = {"COLUMNS": "120", "FORCE_COLOR": None, "TTY_COMPATIBLE": "0"}

    def run(*arguments, exit_code=0):
        result = CliRunner().invoke(app, arguments, env=terminal, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.stdout

    return run


@pytest.mark.parametrize("source", SOURCES)
def test_score(memshift, golden, source):
    golden(f"score-{source}.txt", memshift("score", SOURCES[source]))
    golden(f"score-{source}.json", memshift("score", SOURCES[source], "--json"))


@pytest.mark.parametrize("source", SOURCES)
def test_report(memshift, golden, source):
    memshift("report", SOURCES[source], "--out", "page.html")
    golden(f"report-{source}.html", Path("page.html").read_text(encoding="utf-8").partition("</style>")[2])


def test_compare_a_campaign_with_itself(memshift, golden):
    golden("compare-campaign.txt", memshift("compare", "format-1", "format-1", "--all"))


@pytest.mark.parametrize(
    ("base", "new", "exit_code"), [("low", "stock", 1), ("high", "low", 1), ("low", "min", 0)]
)
def test_compare_tables(memshift, golden, base, new, exit_code):
    """One policy's trials stand for another's on a new kernel."""
    phases = pd.read_csv("phases.csv").query("schedule == 'wake-up'")
    for policy in (base, new):
        side = phases[phases["policy"].isin([policy, "partition", "ample"])]
        side.replace({"policy": {policy: "tested"}}).to_csv(f"{policy}.csv", index=False)
    for option, suffix in (("--all", "txt"), ("--text", "mail"), ("--json", "json")):
        output = memshift("compare", f"{base}.csv", f"{new}.csv", option, exit_code=exit_code)
        golden(f"compare-{base}-{new}.{suffix}", output)


def test_ranks(golden):
    scores = open_study(HERE / "stored/phases.csv").scores
    tables = {
        objective: standings(own, {"partition", "ample", "oracle"})
        for objective, own in scores.groupby("objective")
    }
    golden("ranks.csv", pd.concat(tables, names=["objective", "row"]).to_csv())


class Totals(Measured):
    """The reference results keep each trial's totals, and none of its samples or events."""

    def of(self, trials, measure):
        stored = measure in ("makespan", "turnaround", "limit_use", "reserved", "host_use")
        return super().of(trials, measure) if stored else pd.DataFrame()


def test_verdicts(golden):
    folder = HERE / "stored/nicodemus2020"
    trials = pd.read_csv(folder / "trials.csv", dtype={"trial": str})
    campaign = {
        "schedules": {name: {"phases": []} for name in trials["schedule"]},
        "policies": {name: {} for name in trials["policy"]},
    }
    results = SimpleNamespace(
        trials=trials,
        index=Index(**campaign, trials=[]),
        events=pd.DataFrame(columns=["trial", "kind", "t"]),
        jobs=pd.DataFrame(columns=["trial", "outcome"]),
    )
    record = json.loads((folder / "experiments.json").read_text(encoding="utf-8"))
    judgements = judge(load_paper(folder.name), Reproduction(record, Totals(results)))
    golden("claims.csv", claim_tables.claims_table(judgements, "quick").to_csv(index=False))
    golden("claim-parts.csv", claim_tables.parts_table(judgements).to_csv(index=False))
