"""The Contention Service's algorithms: the controller as a function, the stresser on made-up kernel files."""

import json
import subprocess
import time
from dataclasses import replace

import pytest

from memshift.build.programs import build_program
from memshift.node.policies.contention import Contention, State, Stress, Totals

MB, MIB, PAGE = 10**6, 1 << 20, 4096
BEFORE = Totals(rss=900 * MB, inactive=100 * MB, tasks=4)
COLD = Totals(rss=1000 * MB, inactive=401 * MB, tasks=4)
ZONEINFO = """\
Node 0, zone      DMA
  pages free     3840
        boost    0
        min      20
        low      25
        high     30
        managed  3840
  pagesets
    cpu: 0
              high:     186
Node 0, zone    DMA32
  pages free     60000
        min      600
        low      750
        high     900
        managed  96160
"""


def triggered(now, before=BEFORE, **params):
    return Contention(**params).decide(now, State("watching", before))[1].stage == "loading"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, True),
        ({"inactive": 400 * MB}, False),
        ({"inactive": 106 * MB, "active_file": 101 * MB}, True),
        ({"inactive": 106 * MB, "inactive_file": 101 * MB}, True),
        ({"inactive": 106 * MB, "active_file": 100 * MB, "inactive_file": 100 * MB}, False),
        ({"inactive": 105 * MB, "active_file": 500 * MB}, False),
        ({"rss": 900 * MB}, False),
        ({"tasks": 0}, False),
    ],
)
def test_it_triggers_on_activity_and_many_inactive_pages_that_have_grown(changes, expected):
    assert triggered(replace(COLD, **changes)) == expected


def test_the_literal_gate_also_wants_a_new_task():
    assert not triggered(COLD, gate="literal")
    assert triggered(replace(COLD, tasks=5), gate="literal")


def test_shrinking_lowers_the_size_of_a_large_file_list():
    small = Totals(rss=30 * MB, inactive=4 * MB, inactive_file=4 * MB, tasks=1)
    assert triggered(small, Totals(), shrink=32) and not triggered(small, Totals())


def starts(cycles, **params):
    policy, state, found = Contention(**params), None, []
    for cycle, seen in enumerate(cycles):
        actions, state = policy.decide(seen, state)
        found += [cycle for action in actions if isinstance(action, Stress)]
    return found


@pytest.mark.parametrize("counter", ["refaults", "major_faults"])
def test_the_stresser_waits_for_a_cycle_of_at_most_a_thousand_faults(counter):
    cycles = [replace(COLD, **{counter: count}) for count in (0, 5000, 6001, 7001, 7032)]
    assert starts(cycles) == [3]
    assert starts(cycles, shrink=32) == [4]


def test_after_the_stresser_it_pauses_and_then_compares_with_what_is_left():
    left = Totals(rss=200 * MB, inactive=90 * MB, tasks=4)
    run = [COLD, COLD, replace(left, stressing=True), left, left]
    grown = replace(left, rss=210 * MB, inactive=100 * MB)
    assert starts([*run, left, left]) == [1]
    assert starts([*run, grown, grown]) == [1, 6]


def test_the_stresser_gets_the_zones_watermarks_summed():
    assert Contention().arguments(ZONEINFO, 10) == [
        *("2", "0.04", "128", "3", "4096"),
        *(str(775 * PAGE), str(100 * PAGE), "60.0"),
    ]
    assert Contention(watermark="min", speedup=4).arguments(ZONEINFO, 10)[5::2] == [str(620 * PAGE), "15.0"]


class Machine:
    """The files that the stresser reads: 8 MiB free above a watermark of 2, and tenants of 1,000 pages."""

    def __init__(self, folder):
        self.folder = folder
        self.free(10)
        self.refaults(0)
        self.put("memory.current", f"{1000 * PAGE}\n")
        self.put("cgroup.events", "populated 1\nfrozen 0\n")

    def put(self, name, text):
        (self.folder / "new").write_text(text)
        (self.folder / "new").rename(self.folder / name)

    def free(self, mib):
        self.put("meminfo", f"MemTotal:  999999 kB\nMemFree:   {mib << 10} kB\n")

    def refaults(self, each):
        self.put("memory.stat", f"workingset_refault_anon {500 + each}\nworkingset_refault_file {each}\n")

    def start(self, distance=8 * MIB, seconds=60):
        arguments = [self.folder / "meminfo", self.folder, 2, 0.04, 128, 3, PAGE, 2 * MIB, distance, seconds]
        self.process = subprocess.Popen(
            [build_program("stresser"), *map(str, arguments)], stdout=subprocess.PIPE
        )

    def await_memory(self, mib):
        deadline = time.monotonic() + 30
        while self.held() < mib * MIB:
            assert time.monotonic() < deadline
            time.sleep(0.001)

    def held(self):
        with open(f"/proc/{self.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if line.startswith("RssAnon")) << 10

    def report(self):
        return json.loads(self.process.communicate(timeout=30)[0])


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.process.kill()
    machine.process.wait()


def test_the_stresser_fills_to_the_watermark_and_ends_at_four_refaults_in_a_hundred_pages(machine):
    machine.start()
    machine.await_memory(7.5)
    machine.refaults(19)
    time.sleep(0.1)
    assert machine.process.poll() is None
    machine.refaults(20)
    report = machine.report()
    assert report.items() >= {"ended": "refaults", "peak_bytes": 8 * MIB, "refaults": 40, "rounds": 1}.items()


def test_the_stresser_grows_once_more_than_the_watermark_distance_is_free(machine):
    # What is free here never falls, so it grows at each pass, and must end soon.
    machine.free(3)
    machine.start(distance=MIB - 1, seconds=5)
    machine.await_memory(3)
    machine.refaults(20)
    assert machine.report()["peak_bytes"] >= 3 * MIB


def test_the_stresser_gives_up_on_idle_tenants_and_on_none(machine):
    machine.start(seconds=0.05)
    assert machine.report()["ended"] == "the time limit"
    machine.put("cgroup.events", "populated 0\nfrozen 0\n")
    machine.start()
    assert machine.report()["ended"] == "the tenants' exit"


def test_only_the_gate_always_triggers_while_usage_is_level():
    assert not triggered(COLD, COLD)
    assert triggered(COLD, COLD, gate="always")
    assert not triggered(replace(COLD, tasks=0), COLD, gate="always")
