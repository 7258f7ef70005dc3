"""The stored results are those of today's designs, and give today's verdicts and figures."""

import pytest

import memshift
from memshift.papers import definition, plan
from memshift.papers.outputs import CLAIMS, PAGE, Outputs
from memshift.papers.reference import MAX_BYTES
from memshift.spec.catalogue import ROOT
from tests.report.test_latex import compile_in_article

pytestmark = pytest.mark.xdist_group("reference")

REFERENCE = ROOT / "results/reference"


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    out = tmp_path_factory.mktemp("figures")
    Outputs(REFERENCE).write(out)
    return out


@pytest.mark.parametrize("name", definition.names())
def test_each_experiment_ran_as_it_is_designed_today(name):
    stored = plan.read_record(REFERENCE / name)["experiments"]
    today = plan.Selection(definition.load_paper(name), "quick").add(stored).setups
    for key in ("inputs", "repeats", "as_designed"):
        assert {each: stored[each][key] for each in stored} == {each: today[each][key] for each in stored}


def test_the_verdicts_follow_from_the_stored_trials(drawn):
    for name in CLAIMS[2:]:
        assert (drawn / name).read_text() == (REFERENCE / name).read_text()


@pytest.mark.parametrize("name", definition.names())
def test_each_paper_has_a_page_with_a_figure(drawn, name):
    page = (REFERENCE / name / PAGE).read_text()
    pictures = [file.name for file in (REFERENCE / name).glob("*.png")]
    assert pictures and all(f'src="{each}"' in page and (drawn / name / each).exists() for each in pictures)
    assert (drawn / name / PAGE).read_text().startswith(page)


def test_the_papers_tables_fit_a_two_column_article(drawn, tmp_path):
    tables = [file.read_text() for file in sorted(drawn.rglob("*.tex"))]
    assert len(tables) > 10 and not compile_in_article(tmp_path, tables)


def test_they_open_as_one_campaign_within_their_size():
    results = memshift.load(REFERENCE)
    assert {name.partition("/")[0] for name in results.trials["schedule"]} == set(definition.names())
    assert "memoplight" in set(results.scores()["policy"])
    assert sum(file.stat().st_size for file in REFERENCE.rglob("*") if file.is_file()) <= MAX_BYTES
