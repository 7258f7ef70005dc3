"""A guest that spins, panics or is killed ends, keeps its console, and leaves nothing behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import memshift

pytestmark = pytest.mark.guest

SPINS = "import threading, time\nthreading.Timer(0.5, lambda: globals().update(done=1)).start()\n"
SPINS += "while 'done' not in globals(): pass"


def console(results):
    return next(results.folder.glob("trials/*/raw/console.log")).read_text()


def test_a_program_that_spins_ends_at_the_deadline_and_is_no_result(uml, scripted):
    results = uml(scripted(SPINS), ["stock"], expect="failed", silence=3)
    assert "add --clock cpu" in results.trials["reason"].item()
    assert "the phases begin" in console(results)


def test_on_the_cpu_clock_timers_interrupt_that_program(uml, scripted):
    results = uml(scripted(SPINS), ["stock"], clock="cpu")
    assert results.phases["cpu_s"].item() > 0.45


def test_a_panic_is_a_crash_with_its_console(uml, scripted, write):
    kernel = write("k.yml", "{extends: debian-6.12, settings: {files: {/proc/sys/vm/panic_on_oom: '2'}}}")
    results = uml(
        scripted("b'a' * (100 << 20)", "{memory: 32MiB, swap: 0}"), ["stock"], kernel, expect="crashed"
    )
    assert "Kernel panic" in results.trials["reason"].item()
    assert "panic_on_oom is enabled" in console(results)


def processes_in(folder):
    """A guest's processes all work in its trial's folder. A zombie has none, and holds no memory."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if str(link.readlink()).startswith(f"{folder}/"):
                found.append(link.parent.name)
        except OSError:
            continue
    return found


def until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("processes", [1, 3, 6])
def test_a_kill_leaves_no_process_or_file_and_loses_no_finished_trial(cli, write, tmp_path, processes):
    """The number of the guest's processes sets the moment: as it starts, boots, or runs its tenants."""
    schedule = write(
        "s.yml",
        """
        pool: {memory: 64MiB}
        tenants: {a: &a {workload: toucher, data: 8MiB}, b: *a, c: *a}
        phases: [{for: 20s, load: {a: 10/s, b: 10/s, c: 10/s}}]
        """,
    )
    out, shared_memory = tmp_path / "out", set(Path("/dev/shm").glob("vm_file*"))
    run = ["run", schedule, "--target", "uml", "--policy", "partition", "--repeats", 1, "--jobs", 1]
    with subprocess.Popen([sys.executable, "-m", "memshift", *map(str, [*run, "--out", out])]) as campaign:
        try:
            until(lambda: list(out.glob("trials/*/trial.json")), 1800)  # It may have a kernel to build.
            until(lambda: len(processes_in(out)) >= processes, 60)
        finally:
            campaign.send_signal(signal.SIGKILL)
    until(lambda: not processes_in(out), 5)
    assert set(Path("/dev/shm").glob("vm_file*")) == shared_memory

    (finished,) = out.glob("trials/*/trial.json")
    before = finished.read_bytes()
    assert cli(*run, "--out", out).returncode == 0
    assert finished.read_bytes() == before
    assert [json.loads(file.read_text())["status"] for file in out.glob("trials/*/trial.json")] == ["ok"] * 2


def test_a_process_that_the_host_kills_is_no_tenants_death(write, tmp_path):
    schedule = write(
        "s.yml",
        """
        pool: {memory: 64MiB}
        tenants: {a: {workload: toucher, data: 8MiB, params: {memory: file}}}
        phases: [{for: 60s, load: {a: 3000/s}}]
        """,
    )
    out = tmp_path / "out"
    run = ["run", schedule, "--target", "uml", "--policy", "partition", "--repeats", 1, "--jobs", 1]

    def cpu_times():
        return {pid: int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in processes_in(out)}

    with subprocess.Popen([sys.executable, "-m", "memshift", *map(str, [*run, "--out", out])]) as campaign:
        until(lambda: any(b"phases begin" in log.read_bytes() for log in out.rglob("console.log")), 1800)
        time.sleep(0.3)
        before = cpu_times()
        time.sleep(0.3)
        spent = {pid: total - before.get(pid, 0) for pid, total in cpu_times().items()}
        # The kernel is the busiest, and the tenant comes next.
        os.kill(int(sorted(spent, key=spent.get)[-2]), signal.SIGKILL)
    trials = memshift.load(out).trials
    assert campaign.returncode == 1 and sorted(trials["status"]) == ["failed", "ok"]
    assert "this machine killed or stopped a process of the guest" in trials["reason"].dropna().item()
