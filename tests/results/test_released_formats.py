"""format-1/ was stored by the first release. Every later one must open it whole. Never regenerate it."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import memshift
from memshift.report.document import as_document
from memshift.report.html import write_report
from memshift.report.study import open_study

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
