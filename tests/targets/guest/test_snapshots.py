"""What snapshots need from the host. test_guest_snapshots.py boots real guests from them."""

import os
import subprocess
import time

import pytest

from memshift.errors import BadInput, CannotRun
from memshift.images.cache import cached, keep_latest
from memshift.images.disks import copy_in, copy_out, make_disk
from memshift.spec.digest import digest
from memshift.targets.guest import qemu, snapshots
from memshift.targets.guest.monitor import Monitor


def test_the_cache_keeps_what_was_used_last(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path))
    entries = [cached("things", digest(key), "a thing", lambda *_: None) for key in "abc"]
    for age, entry in enumerate(entries):
        os.utime(entry, (age, age))
    entries[0].touch()
    keep_latest("things", 2)
    assert [entry.exists() for entry in entries] == [True, False, True]


def test_a_disk_with_a_spec_on_it_has_the_same_bytes_each_time(tmp_path):
    disks = [tmp_path / "first", tmp_path / "second"]
    for disk, mask in zip(disks, (0o022, 0o077), strict=True):
        before = os.umask(mask)
        make_disk(disk, "memshift-results", 0)
        copy_in(disk, "trial.json", b"{}")
        os.umask(before)
        time.sleep(1 if disk == disks[0] else 0)
    assert disks[0].read_bytes() == disks[1].read_bytes()
    copy_out(disks[0], "/trial.json", tmp_path)
    assert (tmp_path / "trial.json").read_bytes() == b"{}"


def test_a_misspelt_switch_is_refused(monkeypatch):
    monkeypatch.setenv("MEMSHIFT_SNAPSHOTS", "no")
    with pytest.raises(BadInput, match="must be 0 or 1"):
        snapshots.wanted()


def test_a_state_that_cannot_be_loaded_never_lets_the_guest_run():
    command = [qemu.QEMU, *qemu.BARE, "-M", "none", "-S", "-qmp", "stdio"]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as guest:
        try:
            with pytest.raises(CannotRun, match="loadvm"):
                Monitor(guest).run(Monitor.restore)
        finally:
            guest.kill()
