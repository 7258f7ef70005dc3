"""The whole command, with stand-ins for the node and the guest whose policies serve set rates."""

import itertools
import json
from pathlib import Path

import pytest

from memshift.node.outcomes import Ending
from memshift.spec.resolving import load_schedule
from memshift.targets.base import Check
from tests.campaign.stand_in import StandIn
from tests.regression.conftest import command as command

SCHEDULE = """\
pool: {memory: 64MiB}
tenants: {a: {workload: ./ticker, data: 1MiB}}
phases: [{for: 3s, load: {a: 100/s}}]
"""
CALIBRATE = "calibrate mine.yml --target lab --out out"


class Side(StandIn):
    counters = []

    def __init__(self):
        super().__init__()
        self.rates = {"memory.max": 50, "ample": 100, "stock": 60, "memory.low": 90}
        self.devices, self.timed, self.noise = set(), 0, 0.002

    def time_disk(self):
        self.timed += 1
        return super().time_disk() | {"random_read_s": 0.002 * self.timed}

    def operations(self, spec):
        (machine,) = spec.machines
        self.devices.add(machine.pool.device)
        policy = machine.policy[0].params.get("knob", machine.policy[0].name)
        return itertools.repeat(self.rates[policy] - spec.seed % 97 * self.noise)

    def facts(self):
        return {"node": "secret-host", "hardware": {"cpus": 64}}


@pytest.fixture
def sides(monkeypatch, write):
    write("ticker/workload.yml", "about: Ticks.\nload: {command: 'tick {{ rate }}', parser: lines}\n")
    write("mine.yml", SCHEDULE)
    found = {"lab": Side(), "guest": Side()}
    monkeypatch.setattr("memshift.targets.open_target", lambda name, **_: found[name])
    return found.values()


@pytest.fixture
def calibrate(command):
    def run(more="", code=0):
        done = command(*f"{CALIBRATE} {more}".split())
        assert done.code == code, done.out
        return " ".join(done.out.split())

    return run


def summary():
    return json.loads(Path("out/calibration.json").read_text())


def test_the_guest_gets_the_nodes_disk_and_the_file_names_no_host(sides, calibrate, write):
    node, guest = sides
    assert "The scores agree. The orders of the policies agree." in calibrate()
    (device,) = guest.devices
    assert (device.latency, device.bandwidth, device.iops) == (0.002, 400e6, 9000)
    pasted = Path("out/device.yml").read_text() + "  memory: 64MiB\n" + SCHEDULE.partition("\n")[2]
    assert load_schedule(str(write("pasted.yml", pasted))).pool.device == device
    assert sorted(node.seeds) == sorted(guest.seeds) and len(node.seeds) == 12

    assert summary()["agreement"] == {"scores": "agree", "order": "agree"}
    assert summary()["node"]["hardware"] == {"cpus": 64}
    assert summary()["guest"]["scores"]["low"]["consolidation"] == pytest.approx(0.8, abs=0.01)
    text = Path("out/calibration.json").read_text()
    assert "secret-host" not in text and str(Path.cwd()) not in text and len(text) < 4000


@pytest.mark.parametrize(("stock", "order"), [(75, "agree"), (99, "differ")])
def test_scores_can_differ_with_the_order_or_without(sides, calibrate, stock, order):
    _, guest = sides
    guest.rates["stock"] = stock
    assert "stock's consolidation rises from 0.20" in calibrate()
    assert summary()["agreement"] == {"scores": "differ", "order": order}


def test_what_noise_hides_does_not_agree(sides, calibrate):
    for side in sides:
        side.rates["stock"], side.noise = 89, 0.2
    calibrate()
    assert summary()["agreement"] == {"scores": "unsettled", "order": "unsettled"}


def test_too_few_trials_settle_nothing_and_more_keep_the_device(sides, calibrate):
    node, guest = sides
    calibrate("--repeats 1")
    assert summary()["agreement"] == {"scores": "unsettled", "order": "unsettled"}
    calibrate()
    assert (node.timed, len(guest.devices), len(guest.seeds)) == (1, 1, 12)
    calibrate("--replace")
    assert (summary()["device"]["latency"], len(node.seeds), len(guest.seeds)) == ("4ms", 12, 24)


def test_one_contestant_has_no_order(sides, calibrate):
    assert "order" not in calibrate("--policy low")
    assert summary()["agreement"] == {"scores": "agree", "order": None}


def test_a_node_whose_trials_fail_agrees_with_nothing(sides, calibrate):
    node, _ = sides
    node.endings = [Ending("failed", "the kernel did not boot on secret-host")] * 12
    calibrate(code=1)
    assert summary()["agreement"] == {"scores": "unsettled", "order": "unsettled"}
    assert "secret-host" not in Path("out/calibration.json").read_text()


@pytest.mark.parametrize(
    ("more", "words"),
    [("--target guest", "has no real disk"), ("--policy ample", "a contestant"), ("--scale 1|2", "sweep")],
)
def test_bad_input_is_refused_before_any_trial(sides, calibrate, more, words):
    assert words in calibrate(more, code=2) and not Path("out").exists()


def test_the_node_is_not_used_if_no_guest_could_follow(sides, calibrate):
    node, guest = sides
    assert "On the node: 12 of 12 trials" in calibrate("--plan")
    guest.checks = lambda: [Check("QEMU", False, "it is missing")]
    assert "QEMU: it is missing" in calibrate(code=3)
    assert not node.seeds and not node.timed
