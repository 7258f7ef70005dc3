"""Devices, closed loops, the sampling period and a load generator that serves a whole trial."""

from pathlib import Path

import pytest

from memshift.errors import BadInput
from memshift.node.spec import ClosedLoop, Device
from memshift.spec.device import describe
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import program, trial_spec
from memshift.targets.guest import qemu
from memshift.targets.local import guest_memory

SCHEDULE = """
pool: {memory: 64MiB}
tenants:
  a: {workload: toucher, data: 8MiB}
phases:
  - {for: 7s, load: {a: 10/s}}
  - {for: 1s}
"""


@pytest.fixture
def changed(write):
    return lambda old="", new="": load_schedule(str(write("s.yml", SCHEDULE.replace(old, new))))


def test_the_device_is_a_preset_a_user_s_own_or_none(changed):
    def device(written):
        return changed("64MiB", f"64MiB, device: {written}").pool.device

    assert changed().pool.device == device("ssd") and describe(device("ssd")).startswith("ssd, modelled")
    assert device("{latency: 2ms, bandwidth: 200MB/s, depth: 4}") == Device(0.002, 200_000_000, 4)
    assert (
        describe(device("hdd")) == "hdd, modelled: 12.7 ms for a random read, 156 MB/s, 32 requests at once"
    )
    assert device("none") is None


def test_a_closed_loop_offers_no_rate_and_is_one_line_of_the_plan(changed):
    schedule = changed("10/s", "{clients: 4, think: 1ms, working_set: 50%}")
    load = schedule.phases[0].load["a"]
    assert (load.offered, load.closed_loop) == (None, ClosedLoop(4, 0.001))
    served = program(schedule.tenants[0], schedule.phases, seed=1)
    assert served.continuous.startswith("exec toucher serve")
    assert served.load_runs[0].command.startswith("0 7 0 4 0.001 0.5 ")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("64MiB", "64MiB, device: sdd", ":1: device: unknown device 'sdd': did you mean 'ssd'"),
        ("64MiB", "64MiB, device: ", ":1: device: unknown device nothing"),
        ("64MiB", "64MiB, device: {latency: 2ms}", "'bandwidth' is missing"),
        ("64MiB", "64MiB, device: {latency: 2, bandwidth: 1GB/s}", "needs a unit"),
        ("64MiB", "64MiB, device: {latency: 2ms, bandwidth: 1GB/s, depth: 500}", "depth: .* 128"),
        ("10/s", "{clients: 4}", ":5: .*both 'clients' and 'think'"),
        ("10/s", "{rate: 10/s, think: 1ms}", "sets its own pace"),
        ("10/s", "{working_set: 5%}", "give a 'rate'"),
        ("8MiB}", "8MiB, params: {skew: 1.2}}", 'needs order == "zipf"'),
        ("8MiB}", "8MiB, params: {anonymous: 30%}}", 'needs memory != "anonymous"'),
        ("8MiB}", "8MiB, params: {block: 1000B}}", "block % 4096"),
        ("pool:", "sample_period: 0.5s\npool:", "whole number of seconds"),
    ],
)
def test_a_mistake_is_named(changed, old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        changed(old, new)


def test_a_tool_without_closed_loops_refuses_one(write):
    text = SCHEDULE.replace("toucher", "fio-randread").replace("10/s", "{clients: 1, think: 1ms}")
    with pytest.raises(BadInput, match="fio-randread cannot run a closed loop"):
        load_schedule(str(write("s.yml", text)))


def test_samples_follow_the_period_and_every_boundary(changed):
    def times(schedule):
        return trial_spec(schedule, load_policy("stock"), None, 1).sample_times

    assert times(changed()) == list(range(9))
    assert times(changed("pool:", "sample_period: 3s\npool:")) == [0, 3, 6, 7, 8]
    assert len(times(changed("7s", "10h"))) < 125


def test_many_phases_fit_a_small_guest(write):
    text = """
        pool: {memory: 108MiB}
        tenants:
          a: &reader {workload: fio-randread, data: 48MiB}
          b: *reader
          c: *reader
        phases: [{repeat: 1200, rotate: [a, b, c], phases: [{for: 5s, load: {a: 1000/s, b: 500/s}}]}]
    """
    assert guest_memory(load_schedule(str(write("s.yml", text)))) < 1200 << 20


@pytest.mark.parametrize(("written", "shift"), [("", 0), (", instruction: 4ns", 2)])
def test_the_schedule_sets_the_virtual_cpu_s_speed(changed, written, shift):
    instruction = changed("64MiB", f"64MiB{written}").pool.instruction_ns
    machine = qemu.Machine("virtual", "tcg", 1, 1 << 29, "", instruction_ns=instruction)
    assert f"-icount shift={shift}," in " ".join(
        qemu.Boot(machine, Path("image"), "", b"", []).arguments([], 1)
    )
