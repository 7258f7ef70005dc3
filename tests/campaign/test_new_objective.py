"""A new objective is one file: it needs no edit elsewhere to be scheduled, run, scored and reported."""

import itertools
import json
import sys

import pytest
from typer.testing import CliRunner

from memshift.analysis import objectives
from memshift.cli import app
from memshift.errors import BadInput

from .stand_in import SCHEDULE, StandIn

FAIRNESS = '''
    """A toy objective: how evenly the tenants are served."""

    from memshift.analysis.objectives.base import Metric, Objective, Words


    class Fairness(Objective):
        name = "fairness"
        words = Words(
            isolation="how the worst-served tenant fared",
            consolidation="the lowest goodput over the highest",
            measure="goodput",
            gain="served its tenants {:.0%} evenly",
            no_gain="starved a tenant",
            loss="",
            consolidation_axis="1: even",
            metrics="The gap between the tenants.",
        )
        metrics = (Metric("gap", "gap /s", ".0f"),)

        def consolidation(self, partition, ample):
            return self.contest.goodput.min(axis=1) / self.contest.goodput.max(axis=1)

        def why_no_consolidation(self):
            return ""

        def measure(self, partition, ample):
            goodput = self.contest.goodput
            return goodput.max(axis=1, keepdims=True) - goodput.min(axis=1, keepdims=True)

        def warnings(self, policy):
            yield "Fairness is a toy."


    OBJECTIVE = Fairness
'''


class Uneven(StandIn):
    """Under every policy, one tenant serves 100 operations a second and the other 60."""

    def operations(self, spec):
        return itertools.cycle((100, 100, 100, 60, 60, 60))


@pytest.fixture
def fairness(write, monkeypatch):
    folder = write("objectives/fairness.py", FAIRNESS).parent
    monkeypatch.setattr(
        objectives.__spec__, "submodule_search_locations", [*objectives.__path__, str(folder)]
    )
    monkeypatch.setattr(objectives, "__path__", objectives.__spec__.submodule_search_locations)
    yield
    sys.modules.pop(f"{objectives.__name__}.fairness", None)


def memshift(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_schedule_names_it_and_every_output_uses_it(fairness, run):
    folder = run(Uneven(), schedule=f"objective: fairness\n{SCHEDULE}").folder
    for source in (folder, folder / "phases.csv"):
        stock = json.loads(memshift("score", source, "--json"))["scores"][0]
        assert (stock["policy"], stock["objective"]) == ("stock", "fairness")
        assert (stock["consolidation"]["mean"], stock["metrics"]["gap"]["mean"]) == pytest.approx((0.6, 40))
    assert "served its tenants 60% evenly" in " ".join(memshift("score", folder).split())

    memshift("report", folder)
    page = (folder / "report.html").read_text()
    for words in ("the lowest goodput over the highest", "gap /s", "Fairness is a toy."):
        assert words in page


def test_without_its_file_the_name_is_refused(run):
    with pytest.raises(BadInput, match="unknown objective 'fairness': the choices are footprint, makespan"):
        run(Uneven(), schedule=f"objective: fairness\n{SCHEDULE}")
