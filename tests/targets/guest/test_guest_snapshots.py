"""Trials that share a snapshot must still be repeatable, and independent of each other."""

import pytest

from memshift.images.cache import forget
from memshift.images.commands import Shell
from memshift.targets.guest import snapshots

pytestmark = pytest.mark.guest

SCHEDULE = """
pool: {memory: 12MiB, disk: 16MiB/s}
tenants:
  a: {workload: fio-randread, data: 16MiB}
phases:
  - {for: 2s, load: {a: 300/s}}
"""


def raw_files(results):
    return [
        {file.name: file.read_bytes() for file in raw.iterdir()}
        for raw in results.folder.glob("trials/*/raw")
    ]


def test_seeds_that_share_a_snapshot_draw_their_own_numbers(trials):
    results = trials(SCHEDULE, ["stock"], repeats=2)
    draws = {
        line for raw in raw_files(results) for line in raw["console.log"].splitlines() if b"drew" in line
    }
    assert len(draws) == 2
    # Only the blocks that fio chose decide how many were read in each second.
    assert results.samples.groupby("trial")["read_bytes"].agg(tuple).nunique() == 2


@pytest.mark.slow
def test_a_snapshot_that_is_made_again_gives_the_same_trial(trials, monkeypatch):
    def afresh(kind, key, *arguments, cached=snapshots.cached):
        forget(kind, key)
        return cached(kind, key, *arguments)

    monkeypatch.setattr(snapshots, "cached", afresh)
    assert raw_files(trials(SCHEDULE, ["stock"])) == raw_files(trials(SCHEDULE, ["stock"]))


@pytest.mark.parametrize(("pauses", "warned"), [([0, 0, 0.003], False), ([0] * snapshots.MAX_BOOTS, True)])
def test_a_guest_boots_again_until_its_clock_has_leapt(monkeypatch, tmp_path, caplog, pauses, warned):
    left = list(pauses)

    def boot(*_):
        (tmp_path / snapshots.STATE).write_bytes(b"state")
        return b"%d left" % len(left), left.pop(0)

    monkeypatch.setattr(snapshots, "_boot_to_the_pause", boot)
    snapshots._save(None, tmp_path, None, tmp_path, Shell(tmp_path / "log", "a snapshot"))
    assert (tmp_path / "console.log").read_text() == "1 left"
    assert ("never leapt" in caplog.text) == warned


@pytest.mark.slow
def test_a_trial_can_boot_for_itself(trials, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_SNAPSHOTS", "0")
    monkeypatch.delattr(snapshots, "resume")
    assert trials(SCHEDULE, ["stock"]).phases["refaults"].item() > 0
