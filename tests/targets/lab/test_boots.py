"""What a node is booted with, so that its own size and defaults do not change a trial."""

from dataclasses import replace
from itertools import groupby
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from memshift.errors import BadInput
from memshift.spec.kernel import load_kernel
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.targets import open_target
from memshift.targets.base import Booking
from memshift.targets.lab.scheduler import Scheduler
from memshift.targets.lab.stage import LabStage
from memshift.targets.local import guest_memory, machine_memory

from .test_scheduler import drain, trials


def stage(kernel="debian-6.12"):
    bundle = SimpleNamespace(name="kernel-1", identity={"release": "6.12", "version": "#1"})
    software = MagicMock(bundles=[])
    return LabStage(software, load_kernel(str(kernel)), bundle, {}, 120)


def test_huge_pages_are_off_as_in_a_guest_unless_the_kernel_asks(write):
    def modes(kernel):
        return [word for word in stage(kernel).kernel.cmdline.split() if word.startswith("transparent_huge")]

    assert modes("debian-6.12") == ["transparent_hugepage=never"]
    own = write("own.yml", "extends: debian-6.12\ncmdline: transparent_hugepage=always")
    assert modes(own)[-1] == "transparent_hugepage=always"


@pytest.mark.parametrize(
    ("schedule", "policy", "sized"),
    [
        ("wake-up", "stock", False),
        ("wake-up", "low+damon", True),
        ("wake-up", "idle-ratio", True),
        ("cold-memory", "ample", True),
    ],
)
def test_only_trials_that_depend_on_the_machines_size_ask_for_one(schedule, policy, sized):
    loaded = load_schedule(schedule)
    assert machine_memory(loaded, load_policy(policy)) == (guest_memory(loaded) if sized else None)


def test_each_size_is_a_boot_of_its_own():
    node = SimpleNamespace(survey={"settings": {}})
    assert len({stage().boot_key(node, memory) for memory in (None, 1 << 30, 2 << 30)}) == 3


def test_trials_of_one_size_share_a_boot():
    planned = [
        replace(each, memory=1 << 30) if each.policy == "partition" else each for each in trials(2, "A")
    ]
    taken = drain(Scheduler(planned, ["n"]), "n")
    assert [memory for memory, _ in groupby(trial.memory for trial in taken)] == [None, 1 << 30, None]


def test_a_list_of_modules_needs_a_kernel_to_trim(write, tmp_path, monkeypatch):
    lab = open_target("lab", inventory=write("lab.ini", ""), modules=write("lsmod", "Module"))
    monkeypatch.setattr(lab, "obtain", lambda _: None)
    with pytest.raises(BadInput, match="--modules trims a kernel that is compiled"):
        lab.build(Booking([], [load_kernel("debian-6.12")], [], tmp_path))
