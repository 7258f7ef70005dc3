"""The figures that a researcher draws from a campaign: scores, sweeps, distributions and timelines."""

import numpy as np
import pandas as pd
import pytest

from memshift import load
from memshift.errors import BadInput
from memshift.papers.drawings import gather
from memshift.papers.evidence import Measured
from memshift.papers.outputs import write_own
from memshift.papers.plan import NAMES
from memshift.report.figures import charts
from memshift.report.figures.layout import Layout
from memshift.spec.catalogue import ROOT
from memshift.spec.figure import FigureEntry
from tests.papers import test_commands
from tests.papers.test_commands import memshift, node  # noqa: F401

REAL = ROOT / "tests/store/format-2"


@pytest.fixture
def drawn(write, tmp_path):
    def draw(campaign, figure):
        write_own(
            tmp_path / campaign, write("own.yml", f"figures: {{mine: {{{figure}}}}}"), tmp_path / "drawn"
        )
        return pd.read_csv(tmp_path / "drawn/mine.csv")

    return draw


def test_a_score_in_a_figure_is_that_of_the_table_with_its_interval(node, drawn):  # noqa: F811
    memshift("run mine/ticks.yml --policy stock,low --repeats 4 --out run")
    scores = load("run").scores().set_index("policy")
    table = drawn("run", "kind: table, measures: [isolation, consolidation], x: policy")
    assert len(table) == 8
    for row in table.itertuples():
        expected = scores.loc[row.policy, [row.measure, f"{row.measure}_low", f"{row.measure}_high"]]
        assert [row.mean, row.low, row.high] == pytest.approx(list(expected), abs=1e-6)


def test_a_swept_parameter_is_a_dimension_in_rising_order(node, drawn, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setitem(test_commands.RATES, "lend", 80)
    memshift("run mine/ticks.yml:length=4s|3s --policy stock,lend:caution=10|2 --repeats 1 --out run")
    table = drawn("run", "kind: table, measures: consolidation, x: caution, series: [policy_family, length]")
    assert table[["policy_family", "length", "caution"]].to_numpy().tolist() == [
        ["lend", length, caution] for length in ("3s", "4s") for caution in (2, 10)
    ]
    assert (
        "as caution was not swept for them: stock, partition, ample"
        in (tmp_path / "drawn/mine.md").read_text()
    )
    with pytest.raises(BadInput, match="would average over each schedule"):
        drawn("run", "kind: table, measures: goodput, x: policy.caution")


def test_values_can_be_percentages_of_one_level(node, drawn):  # noqa: F811
    memshift("run mine/ticks.yml --policy stock --repeats 3 --out run")
    table = drawn("run", "kind: table, measures: goodput, x: policy, percent_of: {policy: partition}")
    assert dict(table[["policy", "mean"]].to_numpy()) == pytest.approx(
        {"stock": 120, "partition": 100, "ample": 202}, abs=4
    )


def test_the_latency_distribution_agrees_with_the_phase_tables_percentiles():
    results = load(REAL)
    table = (
        Measured(results)
        .table("", "latency_distribution")
        .set_index(["trial", "phase", "tenant"])
        .sort_index()
    )
    rows = results.phases.query("percentiles_from == 'histogram'")
    assert len(rows)
    for row in rows.itertuples():
        own = table.loc[row.trial, row.phase, row.tenant]
        for percentile, slower in ((row.p50_ms, 50), (row.p99_ms, 1)):
            assert ((own["value"] <= slower) == (own["latency"] >= percentile)).all()


def test_distributions_are_pooled_by_requests_and_drawn_where_they_fall(drawn):
    results = load(REAL)
    table = drawn(REAL, "kind: lines, measures: latency_distribution, x: latency, series: policy, log: true")
    ample = table.query("policy == 'ample'")
    buckets = results.latencies.query("policy == 'ample' and scored")
    for point in ample.itertuples():
        slower = buckets["requests"].where(buckets["latency_ms"] > point.latency, 0)
        shares = slower.groupby(buckets["trial"]).sum() / buckets.groupby("trial")["requests"].sum()
        assert point.mean == pytest.approx(100 * shares.mean(), abs=1e-5)
    assert np.ptp(table["mean"]) == pytest.approx(100) and len(ample) < 80
    with pytest.raises(BadInput, match="needs `latency` as its x"):
        drawn(REAL, "kind: bars, measures: latency_distribution, x: policy")


def test_a_timeline_marks_its_phases_and_carries_its_note():
    results = load(REAL)
    figure = FigureEntry(kind="lines", measures="goodput", x="t", series="policy")
    page = charts._page(Layout(figure, gather(figure, {"": NAMES}, Measured(results), None), "Scaled."))
    (schedule,) = results.index.schedules.values()
    marks = [line.get_xdata()[0] for line in page.axes[0].lines if len(line.get_xdata()) == 2]
    assert marks == [phase["start"] for phase in schedule["phases"][1:]] != []
    assert page.get_supxlabel() == "Scaled."


def test_the_score_plot_comes_as_a_pdf_of_one_column(tmp_path):
    memshift(f"report {ROOT / 'results/reference/demo/phases.csv'} --out {tmp_path / 'scores.pdf'}")
    content = (tmp_path / "scores.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 239.76" in content and b"/FontFile2" in content and b"/Type3" not in content
