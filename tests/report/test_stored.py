"""A stored campaign's report, which reads the samples a policy at a time."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import memshift
from memshift.errors import BadInput
from memshift.report.html import render
from memshift.report.study import from_results
from memshift.results.checksums import write_checksums

CAMPAIGN = Path(__file__).parents[1] / "store/format-1"


def test_some_samples_are_those_of_the_whole_table():
    results = memshift.load(CAMPAIGN)
    trials = list(results.trials["trial"][1:])
    some = results.samples_of(trials, ["t", "tenant", "goodput", "pglost"])
    whole = results.samples.loc[results.samples["trial"].isin(trials), some.columns]
    assert len(some) == 16
    pd.testing.assert_frame_equal(some, whole.reset_index(drop=True), check_dtype=False)
    assert results.samples_of([], ["t"]).columns[-1] == "t"


def test_the_page_is_the_same_without_the_whole_table():
    results = memshift.load(CAMPAIGN)
    page = render(from_results(results))
    assert "samples" not in vars(results) and page.count("the only trial") >= 3
    assert len(results.samples) and render(from_results(results)) == page


def test_altered_samples_reach_no_page(tmp_path):
    results = memshift.load(shutil.copytree(CAMPAIGN, tmp_path / "campaign"))
    first, second, _ = sorted(results.folder.glob("trials/*"))
    write_checksums(first)
    shutil.copy(second / "samples.parquet", first)
    with pytest.raises(BadInput, match="altered"):
        render(from_results(results))
