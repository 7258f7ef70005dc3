import re
import subprocess
import sys

import matplotlib
import pandas as pd
import pytest
from PIL import Image

from memshift.analysis.measures import MEASURES
from memshift.papers import definition, drawings
from memshift.papers.evidence import Published
from memshift.report.figures import OURS, PUBLISHED, charts, write_figure
from memshift.report.figures.layout import Layout
from memshift.spec.catalogue import ROOT
from memshift.spec.figure import FigureEntry

ODD = "a_b & $5 <i>|%"
VALUES = pd.DataFrame(
    [
        {
            "source": source,
            "measure": "goodput",
            "policy": policy,
            "tenant": tenant,
            "trial": trial,
            "value": value,
        }
        for source, trials in ((OURS, (9, 10, 11)), (PUBLISHED, (500,)))
        for policy in ("stock", ODD)
        for tenant in "ab"
        for trial, value in enumerate(trials)
    ]
)
BARS = {"kind": "bars", "measures": "goodput", "x": "policy", "series": "tenant"}


def drawn(folder, **changes):
    write_figure(folder / "fig-1.2", FigureEntry(**BARS | changes), VALUES)
    return {file.suffix: file.read_bytes() for file in folder.glob("fig-*")}


def test_a_figure_comes_in_every_form_at_column_width_with_its_fonts(tmp_path):
    files = drawn(tmp_path)
    assert set(files) == {".pdf", ".svg", ".png", ".csv", ".md", ".tex"}
    assert Image.open(tmp_path / "fig-1.2.png").width == round(3.33 * 300)
    assert b"/FontFile2" in files[".pdf"]
    assert b"/Type3" not in files[".pdf"]
    assert b"<text" not in files[".svg"]
    assert not re.search(rb"CreationDate|dc:date", files[".pdf"] + files[".svg"])
    first = pd.read_csv(tmp_path / "fig-1.2.csv").iloc[0]
    assert list(first[["mean", "low", "high", "trials"]]) == pytest.approx([10, 7.5159, 12.4841, 3], abs=1e-4)


def test_the_same_values_give_the_same_bytes_in_another_process(tmp_path):
    with matplotlib.rc_context({"font.size": 20}):
        here = drawn(tmp_path / "here")
    script = f"import runpy, pathlib; runpy.run_path({__file__!r})['drawn'](pathlib.Path('there'))"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert {file.suffix: file.read_bytes() for file in (tmp_path / "there").glob("fig-*")} == here


def test_tables_follow_the_users_labels_and_order(tmp_path):
    files = drawn(
        tmp_path, kind="table", labels={"stock": "Linux", "tenant=a": "Alpha"}, order={"policy": [ODD]}
    )
    assert set(files) == {".csv", ".md", ".tex"}
    header, _, first, second = files[".md"].decode().splitlines()[2:]
    assert header == "| Policy | Alpha, memshift | Alpha, published | b, memshift | b, published |"
    assert first.startswith(r"| a_b & $5 \<i>\|% | 10.00 [7.51, 12.49] | 500.0 |")
    assert second.startswith("| Linux |")
    assert (
        rb"\textless{}i\textgreater{}\textbar{}\%" in files[".tex"] and b"{[}7.51, 12.49{]}" in files[".tex"]
    )


@pytest.mark.filterwarnings("error")
def test_dots_keep_their_layout_where_only_the_paper_has_a_row(tmp_path):
    panels = pd.concat(VALUES.assign(tenant=tenant) for tenant in "abcd")
    values = panels[(panels["source"] == PUBLISHED) | (panels["policy"] == "stock")]
    figure = FigureEntry(kind="dots", measures="goodput", x="policy", panels="tenant")
    write_figure(tmp_path / "dots", figure, values)
    assert (tmp_path / "dots.png").exists()


def test_a_panel_that_only_the_paper_has_is_left_out():
    values = VALUES[(VALUES["source"] == PUBLISHED) | (VALUES["tenant"] == "a")]
    figure = FigureEntry(kind="dots", measures="goodput", x="policy", panels="tenant")
    titles = [axes.get_title("left") for axes in charts._page(Layout(figure, values)).axes]
    assert titles == ["a, memshift", "a, published"]


def test_a_factor_may_be_named_as_a_measure_is():
    table = Published(definition.load_paper("carver2019")).table("fig-5.6", "pass_time")
    assert dict(table[["cpu", "value"]].to_numpy()) == {"10%": 34.9, "100%": 2.9}


def test_a_figure_that_has_lost_its_trials_is_removed(tmp_path):
    drawn(tmp_path, kind="table")
    write_figure(tmp_path / "fig-1.2", FigureEntry(**BARS), pd.DataFrame())
    assert not list(tmp_path.iterdir())


def test_the_manual_lists_every_measure():
    section = (ROOT / "docs/papers.md").read_text().partition("## Measures")[2].partition("Each is")[0]
    rows = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")]
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == set(MEASURES)


@pytest.mark.slow
@pytest.mark.parametrize("name", definition.names())
def test_every_figure_of_a_paper_can_be_drawn(made_up, tmp_path, name):
    paper, stored = made_up(name)
    assert drawings.draw_figures(paper, stored, paper.figures, tmp_path) == dict.fromkeys(paper.figures, True)
