"""Planning, resuming and storing, on a stand-in for a node."""

import pandas as pd
import pytest

import memshift
from memshift.analysis.phase_table import read_phase_table
from memshift.campaign.plan import make_plan
from memshift.campaign.preflight import Request
from memshift.campaign.run import open_campaign
from memshift.errors import BadInput, CannotRun
from memshift.node.outcomes import Ending
from memshift.results.folder import REPORT

from .stand_in import SCHEDULE, StandIn


def test_controls_are_added_and_every_trial_has_its_own_seed(run):
    trials = run(StandIn()).trials
    assert sorted(set(trials["policy"])) == ["ample", "partition", "stock"]
    assert trials["seed"].nunique() == trials["trial"].nunique() == 6


def test_the_seed_decides_the_order():
    def order(seed):
        plan = make_plan(["wake-up"], ["stock", "low", "min"], ["debian-6.12"], 3, seed)
        return [
            (trial.repeat, trial.policy.name) for trial in sorted(plan.trials, key=lambda trial: trial.order)
        ]

    assert order(1) == order(1) != order(2)
    assert [repeat for repeat, _ in order(1)] == [1] * 5 + [2] * 5 + [3] * 5


def test_a_missed_sample_is_counted_and_never_made_up(run):
    results = run(StandIn(), repeats=1)
    assert set(results.trials["missed_samples"]) == {1}
    own = results.samples.query("policy == 'stock' and tenant == 'NA'")
    assert own["refaults"].isna().tolist() == [False, True, True]
    row = results.phases.query("policy == 'stock' and tenant == 'NA'").iloc[0]
    assert (row["achieved"], row["throughput"], row["refaults"]) == (80, 100, 15)
    assert pd.isna(row["footprint_bytes"])


def test_names_stay_text_in_the_phase_table(run):
    file = run(StandIn(), repeats=1).folder / "phases.csv"
    assert ",'=a," in file.read_text()
    assert set(read_phase_table(file)["tenant"]) == {"=a", "NA"}


def test_an_interrupted_campaign_resumes_to_the_same_table(run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(StandIn([None, None, *[KeyboardInterrupt()] * 4]))
    assert len(memshift.load(tmp_path / "out").trials) == 2
    resumed = StandIn()
    tables = [
        (results.folder / "phases.csv").read_text() for results in (run(resumed), run(StandIn(), out="b"))
    ]
    assert len(resumed.seeds) == 4
    assert tables[0] == tables[1]


def test_only_a_failure_is_tried_again(run):
    first, second = (
        StandIn([Ending(status, "why") for status in ("crashed", "failed", "unsupported")]),
        StandIn(),
    )
    run(first)
    statuses = run(second).trials["status"].value_counts().to_dict()
    assert second.seeds == [first.seeds[1]]
    assert statuses == {"ok": 4, "crashed": 1, "unsupported": 1}


def test_a_campaign_grows_without_losing_trials(run):
    run(StandIn())
    node = StandIn()
    results = run(node, policies=["low"], repeats=3)
    assert len(node.seeds) == 5
    assert results.trials["policy"].value_counts().to_dict() == {
        "low": 3,
        "partition": 3,
        "ample": 3,
        "stock": 2,
    }


@pytest.mark.parametrize(
    ("change", "named"),
    [({"seed": 2}, "the seed"), ({"schedule": SCHEDULE.replace("64", "32")}, "the schedule")],
)
def test_unlike_trials_are_never_mixed(run, change, named):
    folder = run(StandIn(), policies=["stock", "low"]).folder
    with pytest.raises(BadInput, match=named):
        run(StandIn(), **change)
    assert len(memshift.load(folder).trials) == 8
    REPORT.write({folder / "report.html": "A report."})
    assert len(run(StandIn(), replace=True, **change).trials) == 6
    assert len(list((folder / "superseded").iterdir())) == 8 and not (folder / "report.html").exists()


def test_a_reworded_description_changes_no_trial(run):
    run(StandIn())
    node = StandIn()
    assert run(node, schedule="about: New words.\n" + SCHEDULE).campaign["schedules"]["mine"]["about"]
    assert node.seeds == []


def test_a_folder_of_other_files_is_left_alone(run, write):
    write("out/phases.csv", "mine")
    with pytest.raises(BadInput, match="holds other files"):
        run(StandIn())


def test_two_commands_cannot_share_a_folder(run, tmp_path):
    plan = make_plan(["wake-up"], ["stock"], ["debian-6.12"], 1, 1)
    with open_campaign(Request(plan, tmp_path / "out", StandIn(), "stand-in")):
        with pytest.raises(CannotRun, match="another memshift"):
            run(StandIn())
        assert memshift.load(tmp_path / "out").samples.empty


def test_a_newer_format_is_refused(write):
    with pytest.raises(BadInput, match="newer memshift"):
        memshift.load(write("out/campaign.json", '{"format": 99}').parent)


def test_a_scaled_policy_cannot_serve_both_profiles():
    both = ["carver2019/partly-idle:profile=quick|paper"]
    assert len(make_plan(both, ["stock"], ["debian-6.12"], 1, 1).schedules) == 2
    with pytest.raises(BadInput, match="senpai is scaled"):
        make_plan(both, ["senpai"], ["debian-6.12"], 1, 1)
