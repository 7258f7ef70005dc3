"""A lost trial shows in the progress and in the phase table."""

import re

import pandas as pd
import pytest

from memshift.campaign.plan import make_plan
from memshift.campaign.preflight import Request
from memshift.campaign.run import open_campaign
from memshift.cli._progress import run_with_progress
from memshift.node.outcomes import Ending
from memshift.report.study import open_study

from .stand_in import SCHEDULE, StandIn


class Flaky(StandIn):
    """The first trials of `low` crash."""

    def __init__(self, crashes):
        super().__init__()
        self.crashes = crashes

    def fate(self, spec):
        if "low" in repr(spec.machines[0].policy) and self.crashes:
            self.crashes -= 1
            return Ending("crashed", 'boom, "twice"\nover')
        return None


@pytest.mark.parametrize("crashes", [2, 3])
def test_the_phase_table_scores_as_its_folder_does(run, crashes):
    folder = run(Flaky(crashes), ["stock", "low"], repeats=3).folder
    whole, from_table = (open_study(source).scores for source in (folder, folder / "phases.csv"))
    assert whole.iloc[-1][["policy", "crashed", "ranked"]].tolist() == ["low", crashes, False]
    pd.testing.assert_frame_equal(from_table, whole)


def test_progress_is_a_few_lines_and_every_lost_trial(run, write, tmp_path, capsys):
    plan = make_plan([str(write("mine.yml", SCHEDULE))], ["stock", "low"], ["debian-6.12"], 5, 1)
    with open_campaign(Request(plan, tmp_path / "out", Flaky(2), "stand-in")) as campaign:
        run_with_progress(campaign)
    shown = capsys.readouterr().err
    assert re.findall(r"^\[(\d+)/20\] (?:\S+ left|finished)$", shown, re.MULTILINE) == ["5", "10", "15", "20"]
    assert len(re.findall(r"low #\d: crashed\n  boom", shown)) == 2 and ": ok" not in shown
