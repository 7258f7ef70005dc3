"""Every release must open whole what earlier ones stored in tests/store. Never regenerate those files.

format-1/ and archive-0.1.0.zip are from 0.1.0, and format-2/ is from 0.2.0. All three hold real trials.
"""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import memshift
from memshift.analysis.comparison import compare
from memshift.records import Inputs
from memshift.report.html import write_report
from memshift.report.study import as_document, open_study
from memshift.sides import open_side

STORED = Path(__file__).parents[1] / "store/format-1"


@pytest.mark.parametrize("table", ["trials", "phases"])
def test_its_tables_are_whole(table):
    then = pd.read_csv(STORED / f"{table}.csv")
    now = pd.read_csv(io.StringIO(getattr(memshift.load(STORED), table).to_csv(index=False)))
    pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False)


def test_its_scores_are_the_same():
    then = json.loads(STORED.with_suffix(".scores.json").read_text())["scores"]
    now = json.loads(json.dumps(as_document(open_study(STORED))))["scores"]
    assert [{key: row[key] for key in then[0]} for row in now] == then


def test_its_samples_and_events_reach_a_report(tmp_path):
    results = memshift.load(STORED)
    assert len(results.samples) == 3 * 4 * 2  # trials, seconds and tenants
    assert "protects 16 MiB with memory.low" in set(results.events["detail"])
    assert write_report(results, tmp_path / "report.html").read_text().count("<img") == 1 + 3


@pytest.mark.parametrize("name", ["format-1", "archive-0.1.0.zip", "format-2"])
def test_every_command_opens_it(stored, command, tmp_path, name):
    folder = stored(name)
    then, results = pd.read_csv(folder / "phases.csv"), memshift.load(folder)
    assert list(results.trials["status"]) == ["ok"] * 3 and len(results.samples) and len(results.events)
    assert len(results.phases) == len(then)
    assert len(json.loads(command("score", folder, "--json"))["scores"]) == 3
    command("report", folder, "--out", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<img") == 1 + 3
    command("compare", folder, folder)
    assert "No damage" in command("verify", folder)
    command("export", folder, "--out", tmp_path / "again.zip")
    zipfile.ZipFile(tmp_path / "again.zip").extractall(tmp_path / "again")
    assert memshift.load(tmp_path / "again").phases.equals(results.phases)
    assert "No damage" in command("verify", tmp_path / "again")


@pytest.mark.parametrize("name", ["format-1", "archive-0.1.0.zip"])
def test_format_1_keeps_its_figures_and_files_and_says_so(stored, command, caplog, name):
    folder = stored(name)
    files = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    command("score", folder)
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == files
    assert "3 of 3 trials keep their stored values: format 1" in caplog.text
    then = pd.read_csv(folder / "phases.csv")
    assert list(memshift.load(folder).phases["achieved"]) == list(then["achieved"])


def test_the_sentences_of_format_1_become_fields():
    results = memshift.load(STORED)
    hashes = {"seed": "080a9ed428559ef6", "schedule": "ae8e042ce0ba3296", "software": "165170f54f8a51cd"}
    hashes |= {"machine": "7e783bc287dc641a", "kernel": "b9c4ebc034ba6491", "policy": "5a756d9c2be488e3"}
    record = results.records[0]
    assert record.inputs == results.index.trials[0].inputs == Inputs(measurement=0, clock="virtual", **hashes)
    assert (record.derivation, record.memshift, record.commit) == ("675a4b6f7c80a558", None, None)
    assert results.campaign["format"] == 1 and results.campaign["policies"]["low"]["about"]


def test_a_comparison_across_formats_warns_of_their_different_rules(stored):
    old, new = (open_side(stored(name)) for name in ("archive-0.1.0.zip", "format-2"))
    assert any("different versions" in warning for warning in compare(old, new, force=True).warnings)
    assert not any("different versions" in warning for warning in compare(old, old).warnings)
