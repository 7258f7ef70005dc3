import threading
from types import SimpleNamespace

import pytest

from memshift.targets.guest import watch
from memshift.targets.guest.watch import ending

PANIC = "[ 9.1] Kernel panic - not syncing: "


@pytest.mark.parametrize(
    ("console", "hung", "status", "errors", "expected"),
    [
        ("memshift: finished", None, 0, "", None),
        (PANIC + "Fatal exception", None, 0, "", "crashed"),
        ("BUG: unable to handle page fault\n" + PANIC + "Attempted to kill init!", None, 0, "", "crashed"),
        ("memshift: alive 3", "silent", -9, "", "crashed"),
        ("memshift: alive 3", None, 0, "", "crashed"),
        (PANIC + "Attempted to kill init!", None, 0, "", "failed"),
        ("memshift: failed: no disk\nmemshift: finished", None, 0, "", "failed"),
        ("memshift: alive 3", None, -9, "", "failed"),
        ("memshift: alive 3", None, 0, "qemu: terminating on signal 15", "failed"),
    ],
)
def test_the_kernel_is_blamed_only_for_its_own_faults(console, hung, status, errors, expected):
    end = ending(console, hung, status, errors)
    assert (end and end.status) == expected


@pytest.mark.parametrize(
    ("ran", "starved", "hung"),
    [
        pytest.param(0, 60, False, id="starved, and its thread then ends"),
        pytest.param(0, 0, True, id="asleep"),
        pytest.param(1, 60, True, id="spinning on a busy host"),
    ],
)
def test_silence_is_a_hang_unless_the_host_is_to_blame(monkeypatch, write, ran, starved, hung):
    readings = iter([[watch._Seconds(ran, starved)]])
    monkeypatch.setattr(watch, "_threads", lambda _: next(readings, []))
    qemu = SimpleNamespace(poll=iter([None, None, None, 0]).__next__)
    assert bool(watch.watch(qemu, write("console.log", ""), 1, 0.01, threading.Event())) == hung
