"""Stored results that are cut short, altered or outdated: `verify` finds it, and resuming repairs it."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import memshift
from memshift.campaign import identity
from memshift.campaign.verification import verify
from memshift.errors import BadInput
from memshift.node.outcomes import Ending
from memshift.results.folder import CampaignFolder

from .stand_in import SCHEDULE, StandIn

FORMAT_1 = Path(__file__).parents[1] / "store/format-1"


def cut(file):
    os.truncate(file, file.stat().st_size // 2)


def drop_last_line(file):
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))


def changing(old, new):
    def change(file):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    return change


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def faults(folder):
    return {str(fault.path.relative_to(folder)): fault.what for fault in verify(folder).faults}


def test_a_whole_campaign_verifies_and_ordinary_tools_agree(run, command):
    out = run(StandIn(), repeats=1).folder
    before, done = contents(out), command("verify", out)
    assert done.exit_code == 0 and "3 trials whole by checksum" in done.stdout
    assert contents(out) == before
    subprocess.run(
        ["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=next(out.glob("trials/*")), check=True
    )


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("trial.json", cut),
        ("trial.json", changing('"achieved": 80', '"achieved": 90')),
        ("trial.json", Path.unlink),
        ("samples.parquet", cut),
        ("raw/t0", changing("40", "41")),
        ("raw/runs.jsonl", Path.unlink),
        ("SHA256SUMS", drop_last_line),
        ("SHA256SUMS", Path.unlink),
    ],
)
def test_a_damaged_trial_is_found_kept_and_run_again(run, command, caplog, name, spoil):
    out = run(StandIn(), repeats=1).folder
    table, trial = (out / "phases.csv").read_text(), next(out.glob("trials/*"))
    spoil(trial / name)
    done = command("verify", out)
    assert done.exit_code == 1 and f"{trial}: {name} is" in done.stdout and "repairs it" in done.stdout
    with pytest.raises(BadInput, match="is damaged"):
        command("export", out)
    run(node := StandIn(), repeats=1)
    assert len(node.seeds) == 1 and "runs again" in caplog.text
    assert (out / "phases.csv").read_text() == table and not faults(out)
    assert (out / f"superseded/{trial.name}-1/raw/node.json").exists()


def test_an_altered_figure_is_never_scored_or_drawn(run):
    out = run(StandIn(), repeats=1).folder
    cut(next(out.glob("trials/*/samples.parquet")))
    with pytest.raises(BadInput, match=r"samples\.parquet is cut short.*repairs it"):
        len(memshift.load(out).samples)
    changing('"achieved": 80', '"achieved": 90')(next(out.glob("trials/*/trial.json")))
    with pytest.raises(BadInput, match=r"trial\.json is cut short or altered"):
        memshift.load(out).scores()


def test_a_trial_that_is_gone_or_stands_for_another_is_found(run):
    out = run(StandIn(), repeats=1).folder
    first, second, third = out.glob("trials/*")
    shutil.rmtree(second)
    shutil.rmtree(third)
    shutil.copytree(first, second)
    found = faults(out)
    assert "another trial's" in found[f"trials/{second.name}"] and "gone" in found[f"trials/{third.name}"]
    assert run(StandIn(), repeats=1).trials["seed"].nunique() == 3


def test_a_damaged_trial_that_is_not_asked_for_is_named(run, caplog):
    results = run(StandIn(), policies=["low"], repeats=1)
    cut(results.folder / "trials" / results.trials.set_index("policy").trial["low"] / "raw/t0")
    assert "low" not in set(run(StandIn(), repeats=1).trials["policy"])
    assert "run mine debian-6.12 low #1 again" in caplog.text


def listed_twice(file):
    index = json.loads(file.read_text())
    file.write_text(json.dumps(index | {"trials": index["trials"] * 2}))


@pytest.mark.parametrize("spoil", [cut, Path.unlink, listed_twice, changing('"repeat": 1', '"repeat": 7')])
def test_a_damaged_index_is_written_anew_from_the_trials(run, spoil):
    out = run(StandIn(), repeats=2).folder
    spoil(out / "campaign.json")
    assert list(faults(out)) == ["campaign.json"]
    results = run(node := StandIn(), repeats=1)
    assert node.seeds == [] and len(results.trials) == 6 and not faults(out)


def test_a_damaged_index_lets_no_changed_schedule_in(run):
    cut(run(StandIn(), repeats=1).folder / "campaign.json")
    with pytest.raises(BadInput, match="the schedule"):
        run(StandIn(), schedule=SCHEDULE.replace("64", "32"))


@pytest.mark.parametrize(
    ("spoil", "said"), [(drop_last_line, "lacks rows"), (changing(",80,", ",90,"), "agree")]
)
def test_a_table_that_the_trials_do_not_bear_out_is_found(run, spoil, said):
    out = run(StandIn(), repeats=1).folder
    spoil(out / "phases.csv")
    assert said in faults(out)["phases.csv"]
    run(StandIn(), repeats=1)
    assert not faults(out)


def test_crashes_failures_and_trials_yet_to_run_are_no_damage(run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(StandIn([Ending("crashed", "why"), Ending("failed", "why"), KeyboardInterrupt()]), repeats=1)
    found = verify(tmp_path / "out")
    assert (found.whole, found.not_run, found.faults) == (2, 1, [])


def test_the_campaigns_within_a_folder_are_verified_also_while_they_run(run, command, tmp_path):
    out = run(StandIn(), repeats=1, out="papers/one").folder
    drop_last_line(out / "phases.csv")
    with CampaignFolder(out).claimed():
        (found,) = json.loads(command("verify", tmp_path / "papers", "--json").stdout)["campaigns"]
    assert (found["running"], found["whole"], found["faults"]) == (True, 3, [])
    with pytest.raises(BadInput, match="not a campaign"):
        command("verify", tmp_path / "ticker")


def test_the_first_release_s_trials_verify_as_far_as_they_can(command):
    before, done = contents(FORMAT_1), command("verify", FORMAT_1)
    assert done.exit_code == 0 and "3 without checksums, which read well" in done.stdout
    assert contents(FORMAT_1) == before


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        *itertools.product(["trial.json", "samples.parquet", "raw/counters.jsonl"], [cut]),
        ("raw/t0-0.txt", Path.unlink),
    ],
)
def test_damage_is_found_without_checksums_too(tmp_path, name, spoil):
    out = shutil.copytree(FORMAT_1, tmp_path / "old")
    spoil(out / "trials/3638fbc787ad4a4a" / name)
    assert faults(out)["trials/3638fbc787ad4a4a"].startswith(name)


def test_after_an_upgrade_the_old_campaign_is_refused_or_kept_whole(run, tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    before = contents(out)
    with pytest.raises(BadInput, match=r"(?s)run by memshift 0\.1\.0.*Nothing is lost.*--replace"):
        run(StandIn(), repeats=1)
    assert contents(out) == before | {out / ".lock": b""}
    assert set(run(StandIn(), repeats=1, replace=True).trials["schedule"]) == {"mine"}
    assert memshift.load(out / "earlier/1").scores().equals(memshift.load(FORMAT_1).scores())
    assert not faults(out / "earlier/1")


def test_a_release_that_adds_a_part_to_the_ids_counts_no_trial_twice(run, monkeypatch):
    run(StandIn(), repeats=1)
    monkeypatch.setattr(identity.Trial, "id", property(lambda trial: f"{trial.planned.seed:x}"))
    assert len(run(StandIn(), repeats=1, replace=True).trials) == 3


def test_a_newer_format_is_neither_read_nor_repaired(run, command):
    out = run(StandIn(), repeats=1).folder
    changing('"format": 2', '"format": 3')(out / "campaign.json")
    cut(next(out.glob("trials/*/trial.json")))
    before = contents(out)
    for name in ("verify", "score", "report", "export"):
        with pytest.raises(BadInput, match="newer memshift: upgrade"):
            command(name, out)
    with pytest.raises(BadInput, match="newer memshift: upgrade"):
        run(StandIn(), replace=True)
    assert contents(out) == before


def killed_at(step, folder, work):
    """Runs `work` in a copy of this process, which is killed just before that change to the folder."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    steps = itertools.count()

    def count(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        changes = writes or event in ("os.rename", "os.mkdir", "os.remove", "os.link")
        if changes and str(details[0]).startswith(f"{folder}/") and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    try:
        work()
    finally:
        os._exit(0)


@pytest.mark.slow
def test_a_kill_before_any_write_loses_nothing(run, tmp_path):
    """Random moments seldom fall between two writes, so this takes each in turn, of a run that replaces."""
    old = run(StandIn(), ["ample"], repeats=1, seed=2, out="old")
    table = (run(StandIn(), ["ample"], repeats=1, out="calm").folder / "phases.csv").read_text()
    for step in itertools.count():
        out = shutil.copytree(old.folder, tmp_path / f"out-{step}")
        if not killed_at(step, out, lambda out=out: run(StandIn(), ["ample"], 1, replace=True, out=out)):
            break
        finished = {trial.name for trial in [*out.glob("trials/*"), *out.glob(".incoming/*")]}
        finished -= set(old.trials["trial"])
        run(node := StandIn(), ["ample"], repeats=1, replace=True, out=out)
        assert len(node.seeds) == 2 - len(finished), step
        assert (out / "phases.csv").read_text() == table and not faults(out), step
        assert memshift.load(out / "earlier/1").phases.equals(old.phases), step
    assert step > 30
