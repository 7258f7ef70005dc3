"""reproduce, figures, leaderboard and reference, on a stand-in for a node whose policies serve set rates."""

import itertools
import json
import runpy
import shutil
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from memshift import load
from memshift.cli import app
from memshift.errors import BadInput
from memshift.node.outcomes import Ending
from memshift.papers.evidence import Reproduction
from memshift.papers.plan import read_record
from memshift.spec.catalogue import ROOT
from tests.campaign.stand_in import StandIn

RATES = {"memory.max": 50, "ample": 100, "stock": 60, "memory.low": 90, "memory.min": 90}
FILES = {
    "ticker/workload.yml": "about: Ticks.\nload: {command: 'tick {{ rate }}', parser: lines}\n",
    "ticks.yml": """
        parameters: {length: {paper: 30s, quick: 3s}}
        pool: {memory: 64MiB}
        tenants: {a: {workload: ./ticker, data: 1MiB}}
        phases: [{for: $length, load: {a: 100/s}}]
        """,
    "paper.yml": """
        cite: A paper made up for this test.
        set: {schedule: ticks.yml}
        experiments:
          one: {about: Two policies., vary: {policy: [stock, low]}, repeats: 3, quick_notes: Ticks stand in.}
          two: {about: Three., vary: {policy: [low, min, high]}, thin: [{policy: [low, min]}], repeats: 3}
        """,
    "claims.yml": """
        claims:
          helps: &one
            experiment: one
            says: Something.
            paper: none
            may_rest: true
            tests: goodput[policy=low] / goodput[policy=stock] > 1
          hurts: {<<: *one, tests: "goodput[policy=low] < 50"}
          better: {<<: *one, experiment: two, tests: "goodput[policy=min] / goodput[policy=low] > 1"}
          thinned: {<<: *one, experiment: two, tests: "goodput[policy=high] > 1"}
        """,
    "figures.yml": "figures: {table-1: {experiment: one, kind: table, measures: goodput, x: policy}}",
    "published/one.csv": "policy,goodput\nstock,10\nlow,20\n",
}


class Rated(StandIn):
    seconds, counters = 60, []

    def _rate(self, spec):
        (policy,) = spec.machines[0].policy
        return RATES.get(policy.params.get("knob", policy.name), 0)

    def fate(self, spec):
        return None if self._rate(spec) else Ending("unsupported", "the kernel has no such knob")

    def operations(self, spec):
        return itertools.repeat(max(0, self._rate(spec) - spec.seed % 97 / 50))


@pytest.fixture
def node(monkeypatch, write, tmp_path):
    for name, text in FILES.items():
        write(f"mine/{name}", text)
    monkeypatch.chdir(tmp_path)
    stand_in = Rated()
    monkeypatch.setattr("memshift.targets.open_target", lambda *_, **__: stand_in)
    return stand_in


def memshift(command, code=0):
    done = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout


def verdicts(folder):
    return pd.read_csv(f"{folder}/claims.csv").set_index("id")


def test_a_figure_that_cannot_be_drawn_is_reported_at_its_line(node, monkeypatch):
    memshift("reproduce mine/one --out out")
    Path("mine/figures.yml").write_text(FILES["figures.yml"].replace("kind: table", "kind: bars"))
    monkeypatch.setattr("memshift.report.figures.charts.MAX_PANELS", 1)
    with pytest.raises(BadInput, match=r"figures.yml.*1.*table-1: that makes 2 panels"):
        memshift("figures out")


def test_a_paper_goes_from_its_files_to_verdicts_and_reference_results(node, tmp_path):
    shown = memshift("reproduce mine --plan")
    assert shown.startswith("mine: 9 of 9 trials to run, 1 at a time; about 9 min and ")
    assert "| length | 30s | 3s | 1/10 |" in shown
    assert not (tmp_path / "results").exists()

    memshift("reproduce mine/one --out out")
    claims = verdicts("out")
    assert list(claims["verdict"]) == ["reproduced", "not reproduced", "not run", "not run"]
    assert claims.loc["mine/helps", "effect"] == pytest.approx(0.5, abs=0.04)
    assert list(claims.loc["mine/helps", ["published", "estimate"]]) == pytest.approx([2, 1.5], abs=0.04)
    assert claims.loc["mine/better", "reason"] == "two has not been run"

    assert "3 of 9 trials to run" in memshift("reproduce mine --out out")
    assert len(node.seeds) == 9
    claims = verdicts("out")
    assert claims.loc["mine/better", "verdict"] == "inconclusive"
    assert claims.loc["mine/better", "trials_needed"] > 3
    assert claims.loc["mine/thinned", "reason"] == "this profile leaves out all that it tests"
    page = (tmp_path / "out/claims.md").read_text()
    assert all(said in page for said in ("Ticks stand in.", "Thinned from 3 arms", "low never acted"))

    table = (tmp_path / "out/figures/mine/table-1.md").read_bytes()
    memshift("figures out --out again")
    assert (tmp_path / "again/mine/table-1.md").read_bytes() == table
    for _ in range(2):
        memshift("reference out --out kept")
    assert verdicts("kept").equals(claims)
    shutil.rmtree(tmp_path / "again")
    memshift("figures kept --out again")
    assert (tmp_path / "again/mine/table-1.md").read_bytes() == table and verdicts("again").equals(claims)
    assert (tmp_path / "kept/mine/README.md").read_text() in (tmp_path / "again/mine/README.md").read_text()
    for name in ("trials", "phases", "samples", "events"):
        ran, kept = (getattr(load(folder), name) for folder in ("out/mine", "kept"))
        pd.testing.assert_frame_equal(
            *(each.sort_values("trial", kind="stable", ignore_index=True) for each in (ran, kept))
        )

    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/claims.md").write_text("Mine.")
    for command, complaint in {
        "reproduce mine --out out --profile paper": "holds the profile 'quick'",
        "reference out --out out": "holds trials",
        "reference out --out notes": "claims.md exists, and memshift has no record",
        "figures out/mine": "say what to draw with --spec",
        "figures notes": "holds no reproduction",
        "reproduce mine/three": "unknown experiment 'three'",
        "reproduce mine --profile huge": "unknown profile 'huge'",
        "reproduce mine --only policy": "not of the form NAME=VALUE",
        "reproduce laniel2021": "did you mean 'laniel2020'",
    }.items():
        with pytest.raises(BadInput, match=complaint):
            memshift(command)


def test_the_stored_reference_results_take_another_paper_and_keep_their_verdicts(node):
    shutil.copytree(ROOT / "results/reference", "kept")
    before = verdicts("kept")
    memshift("reproduce mine --out out")
    memshift("reference out --out kept")
    after = verdicts("kept")
    assert after.loc["mine/helps", "verdict"] == "reproduced"
    pd.testing.assert_frame_equal(after.loc[before.index], before, check_dtype=False)


def test_reference_results_grow_without_the_earlier_trials(node, write, tmp_path):
    def contents(folder):
        files = (tmp_path / folder).rglob("*.*")
        return {file.relative_to(tmp_path / folder): file.read_bytes() for file in files}

    memshift("reproduce mine --out whole")
    memshift("reference whole --out at-once")
    for experiment in ("one", "two"):
        memshift(f"reproduce mine/{experiment} --out part")
        said = memshift("reference part --out kept")
        shutil.rmtree("part")
    assert "mine/one shares arms with new trials, and is dropped" in said
    write("mine/paper.yml", FILES["paper.yml"].replace("[low, min]}", "[min]}"))
    memshift("reproduce mine --out apart")
    memshift("reference apart --out at-once")
    for experiment in ("one", "two"):
        memshift(f"reproduce mine/{experiment} --out part")
        memshift("reference part --out grown")
        shutil.rmtree("part")
    # Two runs of a trial differ in when they began, so the packed files are compared by their rows.
    for name in ("phases", "samples"):
        pd.testing.assert_frame_equal(*(getattr(load(folder), name) for folder in ("grown", "at-once")))
    for name in ("claims.csv", "claims.md", "mine/experiments.json", "mine/README.md"):
        assert contents("grown")[Path(name)] == contents("at-once")[Path(name)]
    write("mine/paper.yml", FILES["paper.yml"])
    memshift("reference whole --out kept")
    memshift("reference whole --out at-once")
    before = contents("at-once")
    memshift("reference whole --out at-once")
    assert contents("at-once") == before

    memshift("reproduce mine --repeats 2 --out part")
    record = tmp_path / "part/mine/experiments.json"
    record.write_text(record.read_text().replace('"repeats": 2', '"repeats": 3', 1))
    assert memshift("reference part --out kept").splitlines()[:-1] == [
        "mine/one is not finished, and is left out",
        "mine/one shares arms with new trials, and is dropped: run it again",
        "mine/helps was reproduced, and is now not run",
        "mine/hurts was not reproduced, and is now not run",
    ]
    assert verdicts("kept").loc["mine/better", "trials"] == 2

    before = contents("kept")
    record.write_text(record.read_text().replace('"repeats": 2', '"repeats": 3'))
    with pytest.raises(BadInput, match="no experiment in part is finished"):
        memshift("reference part --out kept")
    record.write_text(record.read_text().replace('"profile": "quick"', '"profile": "paper"'))
    with pytest.raises(BadInput, match="holds the profile 'quick'"):
        memshift("reference part --out kept")
    assert contents("kept") == before


def test_a_paper_can_be_run_and_kept_arm_by_arm(node):
    memshift("reproduce mine/one --only policy=low --out out")
    assert "kept in part: 1 of its 2 arms" in memshift("reference out --out kept")
    claims = verdicts("kept")
    assert claims.loc["mine/helps", "reason"] == "one has not been run in full"
    assert claims.loc["mine/hurts", "verdict"] == "not reproduced"
    memshift("reproduce mine/one --out out")
    assert len(node.seeds) == 6 and verdicts("out").loc["mine/helps", "verdict"] == "reproduced"


def test_a_test_that_changes_after_its_trials_is_marked_even_if_they_are_resumed(node, write, tmp_path):
    def design():
        return read_record(tmp_path / "out/mine")["experiments"]["one"]["design"]

    memshift("reproduce mine/one --out out")
    before = design()
    write("mine/claims.yml", FILES["claims.yml"].replace("< 50", "< 95").replace("Something.", "Reworded."))
    memshift("reproduce mine/one --out out")
    changed = verdicts("out")["cautions"].str.contains("changed after its trials were planned")
    assert list(changed[:2]) == [False, True] and design() == before
    memshift("reproduce mine/one --repeats 4 --out out")
    assert design() != before and "its design has 3" in verdicts("out").loc["mine/helps", "cautions"]
    memshift("reproduce mine/one --out out")
    assert design() == before and verdicts("out").loc["mine/helps", "trials"] == 3
    write("mine/paper.yml", FILES["paper.yml"].replace("repeats: 3", "repeats: 4"))
    memshift("reproduce mine/one --out out")
    assert "its design has 3" in verdicts("out").loc["mine/helps", "cautions"]


def test_a_level_with_a_clock_of_its_own_gets_a_campaign_of_its_own(node, write, tmp_path):
    levels = "{length: {3s: {}, 4s: {length: 4s, clock: cpu}}}"
    write(
        "mine/paper.yml",
        (tmp_path / "mine/paper.yml").read_text()
        + f"  three: {{about: Clocks., vary: {levels}, repeats: 3}}\n",
    )
    memshift("reproduce mine/three --out out")
    memshift("reference out --out kept")
    for campaign in ("guest", "guest-cpu"):
        assert len(load(f"out/mine/{campaign}").trials) == 3
        assert (tmp_path / f"kept/mine/{campaign}.tar.xz").exists()
    assert len(Reproduction.open(tmp_path / "kept/mine").finished("three")) == 6
    assert "Target: guest and guest-cpu." in (tmp_path / "kept/claims.md").read_text()
    memshift("reproduce mine/three --target guest --out flat")
    assert not read_record(tmp_path / "flat/mine")["experiments"]["three"]["as_designed"]


def test_a_papers_campaigns_on_two_targets_open_and_score_as_one(node, write, tmp_path):
    write("mine/tocks.yml", FILES["ticks.yml"])
    scored = (
        "{about: Scored., target: uml, set: {schedule: tocks.yml}, vary: {policy: [low, partition, ample]}"
    )
    write("mine/paper.yml", (tmp_path / "mine/paper.yml").read_text() + f"  three: {scored}, repeats: 3}}\n")
    memshift("reproduce mine --out out")
    memshift("reference out --out kept")
    assert sorted(file.name for file in (tmp_path / "kept/mine").glob("*.xz")) == [
        "guest.tar.xz",
        "uml.tar.xz",
    ]
    for folder in ("out", "out/mine", "kept", "kept/mine"):
        assert len(load(folder).trials) == 18 and set(load(folder).scores()["schedule"]) == {"tocks"}
        assert "have no scores: ticks on" in " ".join(memshift(f"score {folder}").split())
    memshift("report kept")
    assert "tocks" in (tmp_path / "kept/report.html").read_text()

    memshift("reproduce mine/one --target guest --out flat")
    with pytest.raises(BadInput, match="holds the trials of one target"):
        memshift("reproduce mine --out flat")
    packed = tmp_path / "kept/mine/uml.tar.xz"
    packed.write_bytes(packed.read_bytes()[:-200])
    with pytest.raises(BadInput, match=r"uml\.tar\.xz is damaged"):
        load("kept")
    with tarfile.open(packed, "w:xz") as archive:
        archive.add(tmp_path / "mine/ticks.yml", "trials/../../escaped")
    with pytest.raises(BadInput, match="was not written by memshift"):
        load("kept")


def test_a_reproduction_of_the_first_release_is_drawn_and_kept(node, write, tmp_path):
    shutil.copytree(ROOT / "tests/store/format-1", "old/mine")
    trials = load("old/mine").trials
    names = trials[["schedule", "kernel", "policy"]].drop_duplicates().to_dict("records")
    arms = [each | {"labels": {"policy": each["policy"]}} for each in names]
    setup = {
        "about": "Old.",
        "repeats": 1,
        "arms": arms,
        "arms_in_paper": len(arms),
        "scaling": [],
        "notes": [],
    }
    record = {"paper": str(tmp_path / "mine"), "profile": "quick", "notes": [], "experiments": {"one": setup}}
    write("old/mine/experiments.json", json.dumps(record))
    assert "mine/table-1" in memshift("figures old")
    memshift("reference old --out kept")
    assert set(load("kept").trials["trial"]) == set(
        trials.query("repeat == 1 and status != 'failed'")["trial"]
    )


def test_verdicts_that_were_stored_without_trials_are_kept_aside_whole(node, write, tmp_path):
    shutil.copytree(ROOT / "tests/golden/stored/nicodemus2020", "kept/nicodemus2020")
    write("kept/nicodemus2020/verdicts.json", "{}")
    before = {file.name: file.read_bytes() for file in (tmp_path / "kept/nicodemus2020").iterdir()}
    with pytest.raises(BadInput, match="no trials to draw"):
        memshift("figures kept")
    memshift("reproduce mine --out out")
    assert "has verdicts without their trials" in memshift("reference out --out kept")
    memshift("reference out --out kept")
    assert {
        file.name: file.read_bytes() for file in tmp_path.glob("kept/superseded/nicodemus2020-1/*")
    } == before


def test_the_leaderboard_ranks_a_campaign_that_users_can_also_draw(
    node, write, tmp_path, monkeypatch, capsys
):
    shown = memshift(
        "leaderboard mine/ticks.yml --policy stock,low,min,high,contention --repeats 3 --out board", 3
    )
    ranks = pd.read_csv("board/leaderboard.csv").set_index("policy")["rank"]
    assert ranks.dropna().to_dict() == {"low": 1, "min": 1, "stock": 3}
    assert "high has no rank: unsupported: the kernel has no such knob" in shown
    assert "contention has no rank: policy 'contention' on ticks" in shown
    memshift("reference board --out kept")
    assert (tmp_path / "kept/leaderboard/leaderboard.md").read_text() in shown

    good = "figures: {mine: {kind: table, measures: goodput, x: policy, order: {policy: [min]}}}"
    memshift(f"figures board --spec {write('own.yml', good)}")
    assert list(pd.read_csv("board/figures/mine.csv")["policy"][:2]) == ["min", "stock"]
    for old, new, complaint in (
        ("x: policy, order: {policy: [min]}", "x: tenant", "would average over each policy"),
        ("[min]", "[mim]", "unknown policy 'mim': did you mean 'min'"),
        ("goodput", "pglost", "no trial gives a value for pglost"),
        ("x: policy", "x: policy, series: tenet", "unknown dimension 'tenet'"),
        ("mine:", "../up:", "names files"),
    ):
        with pytest.raises(BadInput, match=f"own.yml:1: .*{complaint}"):
            memshift(f"figures board --spec {write('own.yml', good.replace(old, new))}")

    monkeypatch.setattr(sys, "argv", ["example.py", "board"])
    runpy.run_path(str(ROOT / "analysis/example.py"))
    assert "unsupported" in capsys.readouterr().out


def test_an_unfinished_leaderboard_is_no_reference(node, tmp_path):
    memshift("leaderboard mine/ticks.yml --policy stock --repeats 1 --out board")
    shutil.rmtree(next((tmp_path / "board/trials").iterdir()))
    with pytest.raises(BadInput, match="incomplete"):
        memshift("reference board --out kept")


def test_a_single_run_stays_one_where_another_experiment_repeats_it(node, write, tmp_path):
    once = "  once: {about: A single run., vary: {policy: [stock, min]}, repeats: 1}\n"
    write("mine/paper.yml", (tmp_path / "mine/paper.yml").read_text() + once)
    memshift("reproduce mine --out out")
    stored = Reproduction.open(tmp_path / "out/mine")
    assert [stored.table(name, "goodput")["trial"].nunique() for name in ("one", "once")] == [6, 2]
