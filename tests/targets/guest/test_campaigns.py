"""Whole campaigns through the command line, and guests that end badly."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import memshift
from memshift.images.kernels import build_kernel
from memshift.spec.catalogue import ROOT
from memshift.spec.kernel import load_kernel
from memshift.targets.guest import qemu

pytestmark = pytest.mark.guest

TINY = """
about: <script>Mine</script>
pool: {memory: 24MiB, disk: 16MiB/s}
tenants:
  a: {workload: fio-randread, data: 16MiB}
  b: {workload: fio-randread, data: 4MiB}
phases:
  - {for: 1s, load: {a: 1000/s}, scored: false}
  - {for: 2s, load: {a: 1000/s}}
"""


def guests_in(folder):
    def is_there(process):
        try:
            return (process / "cwd").readlink().is_relative_to(folder)
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if is_there(process)]


def test_ctrl_c_loses_nothing_and_resuming_gives_the_same_table(cli, write, tmp_path):
    command = ["run", write("tiny.yml", TINY), "--policy", "ample", "--repeats", "1", "--jobs", "1", "--out"]
    out = tmp_path / "a, $b"
    as_at_a_terminal = ["env", "--default-signal=INT"]  # a shell's background jobs ignore Ctrl-C
    running = subprocess.Popen(
        [*as_at_a_terminal, sys.executable, "-m", "memshift", *command, out], stderr=subprocess.PIPE
    )
    while not (list(out.glob("trials/*")) and guests_in(out)):
        assert running.poll() is None, running.stderr.read()
        time.sleep(0.1)
    running.send_signal(signal.SIGINT)
    assert b"the same command resumes" in running.communicate()[1]
    assert running.returncode == 130 and guests_in(out) == []
    assert len(memshift.load(out).trials) == 1

    resumed, undisturbed = cli(*command, out), cli(*command, tmp_path / "again")
    assert (resumed.returncode, undisturbed.returncode) == (0, 0), resumed.stderr
    assert "1 of 2 trials to run" in resumed.stderr
    assert (out / "phases.csv").read_bytes() == (tmp_path / "again/phases.csv").read_bytes()
    scores = {row["policy"]: row for row in json.loads(cli("score", out, "--json").stdout)["scores"]}
    assert (scores["partition"]["consolidation"]["mean"], scores["ample"]["consolidation"]["mean"]) == (0, 1)
    assert "&lt;script&gt;Mine" in (out / "report.html").read_text()


def test_the_probe_for_an_accelerator_tells_a_boot_from_a_stall():
    image = build_kernel(load_kernel("debian-6.12")).image
    assert qemu.boots(image, "tcg", deadline=300)
    assert not qemu.boots(image, "tcg", deadline=0.1)


@pytest.mark.slow
def test_wake_up_s_controls_show_that_it_measures_something(trials):
    results = trials("wake-up", ["partition", "ample", "oracle", "unfair"], repeats=3)
    starved = results.phases.query("tenant == 'c' and offered > 0").groupby("policy")["achieved"].mean()
    assert starved["partition"] <= 0.85 * starved["ample"]
    scores = results.scores().set_index("policy")
    assert scores.loc["oracle", "isolation"] >= 0.95 and scores.loc["oracle", "consolidation"] >= 0.8
    assert scores.loc["unfair", "isolation"] < 0.8


@pytest.mark.slow
def test_one_seed_gives_one_phase_table_however_busy_the_host(trials):
    def tables():
        return {(trials("wake-up", ["stock"]).folder / "phases.csv").read_text() for _ in range(5)}

    calm = tables()
    spin = ["timeout", "1h", "sh", "-c", "while :; do :; done"]
    spinners = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        assert len(calm | tables()) == 1
    finally:
        for spinner in spinners:
            spinner.terminate()
            spinner.wait()


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_memshift_runs_a_user_s_schedule(write, tmp_path, origin):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    run(sys.executable, "-m", "venv", "env")
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    package = next(tmp_path.glob("dist/*.whl")) if origin == "wheel" else f"git+{ROOT.as_uri()}"
    run("env/bin/pip", "install", "-q", "-c", ROOT / "constraints.txt", package)
    run("env/bin/memshift", "run", write("mine.yml", TINY).name, "--policy", "ample", "--repeats", "1")
    assert set(memshift.load(tmp_path / "results/mine").trials["status"]) == {"ok"}
