"""Users' workloads, from folders outside the checkout, and what becomes of those that misbehave."""

import pytest

from memshift.images.image import base_tree

pytestmark = pytest.mark.guest

# Each folder's commands differ from test to test, which rebuilds no image.
REPORT = "for t in $(seq {{ seconds }}); do sleep 1; echo t=$t ops=%s; done; sleep 9"
SERVER = """
about: A server from a root file system that holds a single program
image: rootfs
prepare: echo 30 > answer
server:
  command: {command}
  ready: test -e /tmp/up
  settings: cat /tmp/up
  expect: {{cache: {cache}}}
load:
  parser: lines
  inside: false
  overload: too much
  command: {load}
"""
# It takes some CPU, or the kernel's counts would belie what its client reports.
HEALTHY = "echo cache on > /tmp/up; while sleep 1; do true; done"
SCHEDULE = """
pool: {{memory: 32MiB}}
tenants:
  server: {{workload: {folder}/from-folder, data: 1MiB}}
  packed: {{workload: {folder}/from-archive, data: 1MiB}}
phases:
  - {{for: 5s, load: {{server: max, packed: max}}}}
"""


@pytest.fixture
def run(trials, write, oci_archive, tmp_path):
    busybox = (base_tree() / "usr/bin/busybox").read_bytes()

    def run_with(command=HEALTHY, cache="on", load=REPORT % "$(cat answer)", policy="stock", expect="ok"):
        write("from-folder/workload.yml", SERVER.format(command=command, cache=cache, load=load))
        write("from-folder/rootfs/bin/sh", "").write_bytes(busybox)
        (tmp_path / "from-folder/rootfs/bin/sh").chmod(0o755)
        load = f"test ! -e /usr -a ! -e /gone && {REPORT % '$(($(cat /count) * FACTOR))'}"
        write(
            "from-archive/workload.yml",
            f"about: No shell\nimage: a.tar\nload:\n  parser: lines\n  command: {load}",
        )
        layers = [{"count": "1", "gone": ""}, {"count": "10", ".wh.gone": ""}]
        oci_archive(tmp_path / "from-archive/a.tar", layers, Env=["FACTOR=7"])
        return trials(SCHEDULE.format(folder=tmp_path), [policy], expect=expect)

    return run_with


def test_each_runs_in_its_own_root_and_overload_is_a_result(run):
    once = "test -e /tmp/gave-up || { touch /tmp/gave-up; sleep 1; echo t=1 ops=5; echo too much; exit 1; }"
    results = run(load=f"{once}; {REPORT % '$(cat answer)'}")
    by_second = results.samples.set_index(["tenant", "t"]).throughput
    assert by_second["packed", 3] == pytest.approx(70)
    assert by_second["server", 1] == pytest.approx(5, rel=0.5)
    assert by_second["server", 4] == pytest.approx(30)
    assert list(results.events.query("kind == 'overload'").tenant) == ["server"]


def test_an_oom_kill_is_a_result_that_keeps_the_seconds_before_it(run):
    greedy = "echo cache on > /tmp/up; sleep 3; exec tail /dev/zero"
    results = run(command=greedy, load="sleep 1; echo t=1 ops=30; while pidof sleep tail; do sleep 1; done")
    by_second = results.samples.set_index(["tenant", "t"]).throughput
    assert by_second["server", 1] > 15
    assert by_second["server", 5] == 0
    assert "server" in set(results.events.query("kind == 'oom'").tenant)


def test_a_client_that_gives_up_on_a_starved_server_is_a_result(run):
    """Without swap, `high` throttles the server for good, and never kills it."""
    greedy = "echo cache on > /tmp/up; exec tail /dev/zero"
    results = run(command=greedy, load="sleep 4.2; echo timed out; exit 1", policy="high")
    assert results.trials.oom_kills.sum() == 0
    assert "timed out" in results.events.query("kind == 'stall'").detail.item()
    assert results.phases.query("tenant == 'server'").achieved.item() == 0


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"cache": "off"}, "has cache = on, where off was asked for"),
        ({"command": "echo no such table; exit 3"}, "ended with status 3: no such table"),
    ],
)
def test_a_server_that_is_wrong_or_dead_fails_the_trial(run, fault, reason):
    assert reason in run(**fault, expect="failed").trials.reason[0]


def test_a_client_s_death_counts_against_a_contestant_and_fails_only_ample(run):
    impatient = "sleep 1; echo t=1 ops=30; echo timed out; exit 1"
    results = run(load=impatient, policy="low")
    server = results.phases.set_index("tenant").loc["server"]
    assert (server.killed, server.achieved) == (1, pytest.approx(30 / 5, rel=0.1))
    assert "timed out" in results.events.query("kind == 'died'").detail.item()
    assert "timed out" in run(load=impatient, policy="ample", expect="failed").trials.reason[0]
