import base64
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import typer
from rich.console import Console
from scipy.spatial.distance import pdist
from typer.testing import CliRunner

from memshift.cli.report import report
from memshift.cli.score import score
from memshift.errors import BadInput
from memshift.report.html import write_report
from memshift.report.reading import scalings
from memshift.report.score_plot import fan_out
from memshift.report.study import from_results
from memshift.report.sweep_plot import curves
from memshift.report.terminal import print_scores
from memshift.report.timelines import timelines

ODD = "_<b>[/x]$\\y$\x1b&"
SHOWN = "<b>[/x]$\\y$\\x1b&"
TABLE = "policy,repeat,phase,tenant,offered,achieved\npartition,1,1,a,,50\nample,1,1,a,,100\nNA,1,1,a,,40\n"


def printed(results):
    console = Console(file=io.StringIO(), width=80)
    print_scores(results, console)
    return console.file.getvalue()


def figures(page):
    """The words in each figure."""
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return ["".join(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    return tmp_path / "table.csv"


def test_the_terminal_table_fits_80_columns_with_whole_figures(campaign):
    text = printed(campaign({"memoplight:period=10s:step=5%": (0.2, 0, 0.1)}))
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"ample +1.000 \[1.00, 1.00\] +1.000 \[1.00, 1.00\] +0 of 3 +1.00×", text)
    assert text.count("consolidation  collapses") == text.count("─\n") == 1
    assert "…" not in text


def test_the_page_opens_with_the_setting_and_draws_each_group(campaign):
    page = write_report(campaign(kernels=["old", "new"])).read_text()
    first = page.partition("<section")[2]  # the list of sections above it repeats each reading
    places = [first.index(words) for words in ("new (6.12.9", "168 MiB", "virtual", "stock hurt", "<img")]
    assert places == sorted(places)
    drawn = figures(page)
    assert len(drawn) == page.count("src=") == 2 * (1 + 4)
    assert "stock (3)" in drawn[0]
    assert all(title in drawn[1] for title in ("Throughput", "latency", "Footprint", "Disk I/O"))
    assert "http" not in page.replace("http-equiv", "")


def test_both_outputs_state_the_set_up(campaign):
    results = campaign()
    assert re.search("Huge pages +not recorded", printed(results))
    results.trials = results.trials.assign(huge_pages="madvise", disk="ssd, modelled: 0.12 ms")
    results.index.schedules["wake-up"]["size_warnings"] = ["Tenant a is so small that size decides."]
    for text in (printed(results), write_report(results).read_text()):
        assert "ssd, modelled: 0.12 ms; 24 MiB/s for each tenant" in text and "madvise" in text
        assert "so small that size decides" in text and "rests on goodput alone" in text


def test_a_footprint_that_is_read_every_few_seconds_is_drawn_unbroken(campaign):
    results = campaign(repeats=1)
    (group,) = from_results(results).groups
    whole = results.samples.assign(footprint_bytes=results.samples["t"] * 2.0**20)
    sparse = whole.assign(footprint_bytes=whole["footprint_bytes"].where(whole["t"] % 5 == 1))
    assert next(timelines(group, [sparse], results.decisions)) == next(
        timelines(group, [whole], results.decisions)
    )


def test_a_report_shows_what_cannot_be_judged(table):
    table.write_text(TABLE.replace(",50", ",0"))
    report(table)
    page = table.with_suffix(".html").read_text()
    assert "got 40% under NA" in page and "NA has no isolation" in page


def test_names_stay_text(campaign):
    results = campaign({ODD: (0.5, 0, 1)}, tenants=[ODD, "b", "c"], kernels=[ODD], schedule=ODD)
    text = printed(results)
    assert SHOWN in text
    page = write_report(results).read_text()
    assert "&lt;b&gt;[/x]" in page
    assert "<b>[/x]" not in page
    assert "\x1b" not in text + page
    assert all(SHOWN in figure for figure in figures(page))


def test_a_campaign_without_a_scored_trial_still_has_a_report(campaign):
    results = campaign()
    results.trials = results.trials.assign(status="failed", reason="no QEMU")
    results.phases, results.samples = results.phases[:0], results.samples[:0]
    assert "failed (no QEMU)" in printed(results)
    assert "failed (no QEMU)" in write_report(results).read_text()


def test_many_trials_keep_the_page_small(campaign):
    assert write_report(campaign(repeats=150)).stat().st_size < 600_000


def test_coincident_dots_are_moved_apart_and_others_stay():
    points = np.array([[0.0, 0.0]] * 30 + [[500, 500]])
    shown = fan_out(points, 10)
    assert pdist(shown).min() >= 10
    assert np.abs(shown[:30]).max() < 50
    assert shown[[0, -1]].tolist() == [[0, 0], [500, 500]]


def test_score_prints_json_alone(table):
    app = typer.Typer()
    app.command()(score)
    first = json.loads(CliRunner().invoke(app, [str(table), "--json"]).stdout)["scores"][0]
    assert (first["schedule"], first["policy"], first["trials"], first["crashed"]) == (None, "NA", 1, None)
    assert first["consolidation"] == {"mean": -0.2, "low": None, "high": None, "worst": -0.2}


def test_a_bare_table_gets_a_report_beside_it(table):
    report(table)
    assert len(figures(table.with_suffix(".html").read_text())) == 1


@pytest.mark.parametrize(("name", "start"), [("plot.png", b"\x89PNG"), ("plot.svg", b"<?xml")])
def test_the_plot_can_be_saved_alone(table, name, start):
    table.write_text(TABLE.replace("100", "50"))  # Without contention there is still a plot.
    report(table, table.parent / name)
    assert (table.parent / name).read_bytes().startswith(start)


def test_the_report_takes_a_slack(table):
    table.write_text(
        "policy,repeat,phase,tenant,offered,achieved,mean_ms\n"
        "partition,1,1,a,9,9,1\nample,1,1,a,9,9,1\nx,1,1,a,9,9,3\n"
    )
    report(table, slack="7ms")
    page = table.with_suffix(".html").read_text()
    assert "a slack of 7 ms" in page and "<td>0.800</td>" in page


def test_a_report_never_replaces_its_data(table):
    with pytest.raises(BadInput, match="must end in"):
        report(table, table)
    source = table.rename(table.with_suffix(".html"))
    with pytest.raises(BadInput, match="overwrite"):
        report(source)
    assert source.read_text() == TABLE


def test_decisions_are_drawn_on_the_timeline_of_the_policy_that_made_them(campaign):
    results = campaign(repeats=1)
    (group,) = from_results(results).groups
    drawn = {
        policy: svg.decode() for policy, _, svg in timelines(group, [results.samples], results.decisions)
    }
    assert re.findall(r'id="decisions-(\d)"', drawn["low"]) == ["0", "3"]  # tenant a, and the pool
    assert "decisions-" not in drawn["stock"]


def test_a_sweep_gets_a_curve_and_a_scaled_policy_its_factors(campaign):
    results = campaign({f"tmo:speedup={by}": (1 - by / 1000, 0, 0.5 + by / 400) for by in (100, 10, 50)})
    results.index.policies["tmo:speedup=10"].scaling = {"tmo": {"speedup": 10}}
    study = from_results(results)
    ((_, svg),) = curves(study.groups[0])
    assert re.findall(r">(10|50|100)</text>", svg.decode()) == ["10", "50", "100"] * 3
    assert list(scalings(study.groups[0])) == ["tmo:speedup=10 ran with its time constants divided by 10."]
