"""After a parser changes, stored values are derived again from the raw files, without a guest."""

import errno
import itertools
import json
import logging
import shutil
from dataclasses import replace

import pytest

import memshift
from memshift import versions
from memshift.analysis.comparison import compare
from memshift.campaign.verification import verify
from memshift.derive import raw
from memshift.regression.nightly.history import History, Night
from memshift.results import checksums
from memshift.results.campaign import MIXED, Results
from memshift.results.folder import CampaignFolder
from memshift.sides import open_side
from tests.campaign.test_damage import contents, cut, killed_at


@pytest.fixture
def before(stored, command):
    """The results of a campaign that is up to date."""
    command("score", folder := stored("format-2"))
    shutil.rmtree(folder / "superseded", ignore_errors=True)
    results = memshift.load(folder)
    assert len(results.samples) and results.phases["mean_ms"].max() > 0
    return results


@pytest.fixture
def folder(before, monkeypatch, caplog):
    """The same campaign, after a release whose parser doubles every mean latency."""

    def doubled(interval):
        means = {"mean": 2 * mean} if (mean := interval.latency_ms.get("mean")) else {}
        return replace(interval, latency_ms=interval.latency_ms | means)

    def reports(*arguments, parse=raw.reports):
        return [replace(each, intervals=list(map(doubled, each.intervals))) for each in parse(*arguments)]

    monkeypatch.setattr(raw, "reports", reports)
    monkeypatch.setattr(versions, "DERIVATION", versions.DERIVATION + 1)
    caplog.set_level(logging.INFO, "memshift")
    return before.folder


def latency(results, table="phases"):
    return getattr(results, table)["mean_ms"].sum()


def derivations(folder):
    return {json.loads(file.read_text())["derivation"] for file in folder.glob("trials/*/trial.json")}


def test_score_stores_the_new_figures_and_keeps_the_old(before, folder, command, caplog):
    table = (folder / "phases.csv").read_text()
    records = {file.parent.name: file.read_text() for file in folder.glob("trials/*/trial.json")}
    command("score", folder)
    assert "Derived 3 trials again" in caplog.text and derivations(folder) == {versions.DERIVATION}
    after = memshift.load(folder)
    for name in ("phases", "samples"):
        assert latency(after, name) == pytest.approx(2 * latency(before, name), rel=1e-4)
    assert after.trials.equals(before.trials)
    assert (folder / "superseded/phases.csv-1").read_text() == table != (folder / "phases.csv").read_text()
    for trial, record in records.items():
        assert (folder / f"superseded/{trial}-1/trial.json").read_text() == record
        assert not checksums.fault(folder / f"superseded/{trial}-1")
    assert (verify(folder).whole, verify(folder).faults) == (3, [])
    command("export", folder, "--out", folder.with_suffix(".zip"))
    files = contents(folder)
    command("score", folder)
    assert contents(folder) == files


def test_a_copy_that_shares_the_files_by_links_stays_as_it_was(folder, command):
    with (store := CampaignFolder(folder)).claimed():
        earlier = store.keep_whole()
    files = contents(earlier)
    command("score", folder)
    assert contents(earlier) == files and not verify(earlier).faults


def test_load_gives_the_new_figures_and_writes_nothing(before, folder, caplog):
    files, results = contents(folder), memshift.load(folder)
    for name in ("phases", "samples"):
        assert latency(results, name) == pytest.approx(2 * latency(before, name), rel=1e-4)
    assert results.events.equals(before.events)
    assert contents(folder) == files and "for this use only" in caplog.text


def test_a_folder_that_another_command_holds_gives_the_new_figures(before, folder, caplog):
    with CampaignFolder(folder).claimed():
        files, results = contents(folder), Results(folder, update=True)
        assert contents(folder) == files and "another memshift is using" in caplog.text
    assert latency(results) == pytest.approx(2 * latency(before), rel=1e-4)


def test_a_read_only_folder_gives_the_new_figures(before, folder, monkeypatch, caplog):
    def refuse(path, _):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr("memshift.results.folder.exclusive", refuse)  # permissions do not bind root
    assert latency(Results(folder, update=True)) == pytest.approx(2 * latency(before), rel=1e-4)
    assert "Read-only file system" in caplog.text


def prune(trial):
    """Moves the trial into a nightly history, which prunes it."""
    history = History(trial.parents[2] / "history")
    history.nights = [Night(1, ""), Night(2, "")]
    (place := history.path / "nights/0001/campaigns/tonight/trials").mkdir(parents=True)
    moved = trial.rename(place / trial.name)
    history.prune(keep=1)
    moved.rename(trial)


@pytest.mark.parametrize(
    ("spoil", "said"), [(prune, "were pruned"), (lambda trial: cut(trial / "raw/runs.jsonl"), "are damaged")]
)
def test_a_trial_that_cannot_be_derived_again_is_never_mixed_in_silently(
    folder, command, caplog, spoil, said
):
    spoil(trial := next(folder.glob("trials/*")))
    files = contents(trial)
    warnings = json.loads(command("score", folder, "--json"))["warnings"]
    assert contents(trial) == files and any(MIXED in warning for warning in warnings)
    assert "1 of 3 trials keep their stored values" in caplog.text and said in caplog.text
    side = open_side(folder)
    assert any("different versions" in warning for warning in compare(side, side).warnings)


def test_an_older_memshift_leaves_newer_figures_alone(folder, command, monkeypatch, caplog):
    command("score", folder)
    files = contents(folder)
    monkeypatch.setattr(versions, "DERIVATION", versions.DERIVATION - 1)
    command("score", folder)
    assert contents(folder) == files and "a newer memshift derived them" in caplog.text


@pytest.mark.slow
def test_a_kill_before_any_write_of_an_update_loses_nothing(folder, tmp_path):
    calm = Results(shutil.copytree(folder, tmp_path / "calm"), update=True)
    for step in itertools.count():
        out = shutil.copytree(folder, tmp_path / f"out-{step}")
        if not killed_at(step, out, lambda out=out: Results(out, update=True)):
            break
        assert memshift.load(out).phases.equals(calm.phases) and not verify(out).faults, step
        Results(out, update=True)
        assert derivations(out) == {versions.DERIVATION} and len(list(out.glob("trials/*"))) == 3, step
        assert (out / "phases.csv").read_text() == (calm.folder / "phases.csv").read_text(), step
        assert len(list(out.glob("superseded/*/trial.json"))) == 3 and not verify(out).faults, step
    assert step > 30
