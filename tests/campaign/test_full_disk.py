"""A small file system fills during a build, a trial and a report. test_guest_faults.py has a real guest."""

import errno
import time

import pytest

import memshift
from memshift.campaign.health_check import POLL
from memshift.campaign.verification import verify
from memshift.images.cache import cached
from memshift.images.disk_space import explained
from memshift.images.disks import make_disk
from memshift.images.kernels.build_tree import blaming_the_source
from memshift.node.outcomes import Ending

from .stand_in import StandIn


def assert_says_what_to_do(failure, place):
    assert failure.value.errno == errno.ENOSPC
    assert f"holds {place}" in explained(failure.value) and "same command again" in explained(failure.value)


@pytest.mark.parametrize(
    "step",
    [
        lambda folder, shell: (folder / "file").write_bytes(bytes(9 << 20)),
        lambda folder, shell: shell.run("sh", "-c", "head -c 9M /dev/zero > file 2> /dev/null", cwd=folder),
        lambda folder, shell: make_disk(folder / "disk", "label", 0, folder.parents[2] / "content"),
    ],
    ids=["python", "a program that says nothing", "mke2fs"],
)
def test_during_a_build(small_disk, monkeypatch, step):
    def build(folder, shell):
        with blaming_the_source():  # or `bisect` would skip a good commit
            step(folder, shell)

    monkeypatch.setenv("MEMSHIFT_CACHE", str(cache := small_disk.path / "cache"))
    (small_disk.path / "content").mkdir()
    (small_disk.path / "content/file").write_bytes(b"1" * (9 << 20))
    small_disk.fill(but=8 << 20)
    with pytest.raises(OSError) as failure:
        cached("tools", "key", "a tool", build)
    assert_says_what_to_do(failure, cache)
    assert {file.name for file in (cache / "tools").iterdir()} == {"key.lock", "key.log"}
    small_disk.free()
    assert cached("tools", "key", "a tool", build).exists()


def test_during_a_trial(run, small_disk):
    out = small_disk.path / "out"
    with pytest.raises(OSError) as failure:
        run(StandIn([None, small_disk.fill]), repeats=1, out=out)
    assert_says_what_to_do(failure, out)
    assert len(memshift.load(out).trials) == 1 and not list(out.glob(".*.partial"))
    small_disk.free()
    assert len(run(node := StandIn(), repeats=1, out=out).trials) == 3 and len(node.seeds) == 2
    assert not verify(out).faults


def test_a_guest_that_fell_silent_on_a_full_disk_has_not_crashed(run, small_disk):
    def silenced():
        small_disk.fill()
        time.sleep(4 * POLL)
        small_disk.free()  # as its scratch files go
        return Ending("crashed", "the guest hung")

    with pytest.raises(OSError, match="No space"):
        run(StandIn([silenced]), repeats=1, out=small_disk.path / "out")
    assert set(run(StandIn(), repeats=1, out=small_disk.path / "out").trials["status"]) == {"ok"}


@pytest.mark.slow
def test_during_a_report(run, cli, small_disk):
    out = run(StandIn(), repeats=1, out=small_disk.path / "out").folder
    assert cli("report", out).returncode == 0
    last, before = (out / "report.html").read_text(), set(out.iterdir())
    small_disk.fill(but=4096)
    done = cli("report", out)
    assert done.returncode == 3 and f"holds {out}/report.html is full" in done.stderr
    assert (out / "report.html").read_text() == last and set(out.iterdir()) == before
