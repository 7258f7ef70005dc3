"""Faults that only real guests show. tests/targets/guest/test_campaigns.py has Ctrl-C."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import memshift
from memshift.campaign.verification import verify
from memshift.spec.catalogue import ROOT

pytestmark = pytest.mark.guest

TINY = """\
pool: {memory: 12MiB, disk: 16MiB/s}
tenants:
  a: {workload: fio-randread, data: 16MiB}
phases:
  - {for: 2s, load: {a: 500/s}}
"""
CONTROLS = ["--policy", "ample", "--repeats", "1", "--jobs", "1"]


@pytest.fixture(autouse=True)
def family(monkeypatch):
    """Gives the processes that descend from this test's. At its end, none is left, and no mount."""
    mounts = Path("/proc/self/mounts").read_text()
    monkeypatch.setenv("MEMSHIFT_TEST", mark := uuid.uuid4().hex)

    def members():
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark.encode() in (process / "environ").read_bytes():
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    yield members
    assert eventually(lambda: not members(), 30), members()
    assert Path("/proc/self/mounts").read_text() == mounts


def eventually(condition, seconds):
    return any(condition() or time.sleep(0.25) for _ in range(seconds * 4))


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "memshift", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def guest_of(running, family):
    def guests():
        assert running.poll() is None, running.stderr.read()
        return [pid for pid, name in family().items() if name.startswith("qemu")]

    while True:  # `qemu --version` comes first
        for pid in guests():
            with suppress(OSError):
                if b"-kernel" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    return pid
        time.sleep(0.25)


@pytest.mark.slow
def test_a_killed_qemu_fails_its_trial_and_a_second_command_is_turned_away(cli, write, tmp_path, family):
    command = ["run", write("tiny.yml", TINY), *CONTROLS, "--out", out := tmp_path / "out"]
    with started(*command) as running:
        os.kill(guest := guest_of(running, family), signal.SIGSTOP)
        second = cli(*command)
        os.kill(guest, signal.SIGKILL)
        said = running.communicate()[1]
    assert second.returncode == 3 and "another memshift is using" in second.stderr
    assert running.returncode == 1 and "QEMU ended with status -9" in said and "runs them again" in said
    assert sorted(memshift.load(out).trials["status"]) == ["failed", "ok"]
    assert memshift.load(out).phases["trial"].nunique() == 1 and not verify(out).faults


def test_a_panic_is_a_crash_with_its_console_kept(trials, write):
    kernel = write("panics.yml", "extends: debian-6.12\nsettings: {files: {/proc/sysrq-trigger: c}}")
    results = trials(TINY, ["stock"], kernel=kernel, expect="crashed")
    assert "Kernel panic" in results.trials["reason"].item()
    assert "sysrq" in next(results.folder.glob("trials/*/raw/console.log")).read_text()


def test_a_hang_ends_at_its_deadline(trials, write):
    kernel = write("hangs.yml", "extends: debian-6.12\ncmdline: rdinit=/none root=/dev/none rootwait")
    results = trials(TINY, ["stock"], kernel=kernel, expect="crashed", silence=10)
    assert "hung" in results.trials["reason"].item()
    assert list(results.folder.glob("trials/*/raw/console.log"))


def test_a_disk_that_fills_under_a_guest_stores_no_crash(write, small_disk, family):
    command = ["run", write("tiny.yml", TINY), *CONTROLS, "--out", out := small_disk.path / "out"]
    with started(*command) as running:
        guest_of(running, family)
        small_disk.fill()
        said = running.communicate()[1]
    assert running.returncode == 3 and f"holds {out}" in said and "same command again" in said
    assert not list(out.glob("trials/*")) and not (out / ".unfinished").exists()
    small_disk.free()
    assert not verify(out).faults


def with_a_deaf_tool(tmp_path, first, more_keys=""):
    """TINY, with a load generator that runs `first` and then reports its rate until it is killed."""
    # Under the catalogue's name and with its files, it needs no image of its own.
    folder = shutil.copytree(ROOT / "workloads/fio-randread", tmp_path / "fio-randread")
    kept = (folder / "workload.yml").read_text().partition("load:\n")[0]
    deaf = f"trap '' INT TERM HUP; {first} t=0; "
    deaf += "while sleep 1; do echo t=$((t+=1)) ops={{ rate }}; done"
    (folder / "workload.yml").write_text(f"{kept}load:\n  parser: lines\n  command: {deaf}\n{more_keys}")
    return TINY.replace("fio-randread", str(folder))


@pytest.mark.slow
def test_a_short_load_counts_though_the_one_before_outlives_it(trials, tmp_path):
    schedule = with_a_deaf_tool(tmp_path, "kill -STOP $$;", "  held: 2MiB\n")
    results = trials(schedule + "  - {for: 1s, load: {a: 200/s}}\n  - {for: 4s}\n", ["ample"])
    assert results.samples.set_index("t")["throughput"][3] == pytest.approx(200, rel=0.2)


@pytest.mark.slow
def test_a_load_generator_that_never_exits_holds_up_nothing(trials, tmp_path):
    schedule = with_a_deaf_tool(tmp_path, "setsid sleep 9999 &") + "  - {for: 9s, load: {a: 200/s}}\n"
    results = trials(schedule, ["ample"])
    samples = results.samples.set_index("t")["throughput"]
    first = next(results.folder.glob("trials/*/raw/t0-0.txt"))
    assert len(first.read_text().splitlines()) < 7, "it outlived its phase of 2 s by far"
    assert (samples[1], samples[9]) == pytest.approx((500, 200), rel=0.2)


@pytest.mark.slow
def test_fifty_kills_change_nothing(cli, write, tmp_path, family):
    command = ["run", write("tiny.yml", TINY), "--policy", "stock", "--repeats", "1", "--jobs", "2", "--out"]
    assert cli(*command, tmp_path / "warm").returncode == 0
    began = time.monotonic()
    assert cli(*command, tmp_path / "calm").returncode == 0
    lasts, table = time.monotonic() - began, (tmp_path / "calm/phases.csv").read_bytes()

    def stored():
        return {file: file.read_bytes() for file in out.glob("trials/*/trial.json")}

    def check_and_start_afresh():
        assert (out / "phases.csv").read_bytes() == table
        assert before.items() <= stored().items() and len(stored()) == 3
        assert not verify(out).faults and not (out / "superseded").exists()
        shutil.rmtree(out)

    chance, out, kills, before = random.Random(1), tmp_path / "out", [], {}
    while len(kills) < 50:
        before = stored()
        with started(*command, out) as running, suppress(subprocess.TimeoutExpired):
            assert running.wait(chance.uniform(0, lasts)) == 0, running.stderr.read()
        # However the host's load changes, the moments stay spread over a whole run.
        lasts *= 0.8 if running.returncode == 0 else 1.05
        if running.returncode == 0:
            check_and_start_afresh()
            continue
        kills.append(len(stored()))
        assert eventually(lambda: not family(), 30), family()
        assert before.items() <= stored().items()
    assert cli(*command, out).returncode == 0
    check_and_start_afresh()
    print(f"Trials stored at each kill: {kills}")
    assert len(set(kills)) >= 3


@pytest.fixture
def user(write):
    """Runs an installed memshift as an ordinary user with an empty cache, and gives that user's home.

    Root becomes `nobody`, who has a range of ids only within a mount namespace of the test's.
    """
    with tempfile.TemporaryDirectory() as name:
        home, prefix = Path(name), []
        subprocess.run(["/usr/bin/python3", "-m", "venv", home / "env"], check=True)
        subprocess.run([home / "env/bin/pip", "install", "-qc", ROOT / "constraints.txt", ROOT], check=True)
        if os.geteuid() == 0:
            shutil.chown(home, "nobody", "nogroup")
            script = 'mount --bind "$0" /etc/subuid && mount --bind "$0" /etc/subgid && exec "$@"'
            prefix = ["unshare", "--mount", "sh", "-c", script, write("ids", "nobody:200000:65536\n")]
            prefix += ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        ours = ("MEMSHIFT_SUDO", "MEMSHIFT_CACHE", "XDG_CACHE_HOME", "PYTHONPATH")
        environment = {key: value for key, value in os.environ.items() if key not in ours}
        environment |= {"HOME": name, "PATH": "/usr/bin:/bin", "USER": home.owner(), "LOGNAME": home.owner()}

        def run(*arguments, expect=0):
            command = [*prefix, home / "env/bin/memshift", *arguments]
            done = subprocess.run(
                command, cwd=home, env=environment, capture_output=True, text=True, check=False
            )
            assert done.returncode == expect, done.stdout + done.stderr
            return done.stdout + done.stderr

        yield run, home


@pytest.mark.slow
def test_an_ordinary_user_builds_runs_repairs_and_prunes(user):
    run, home = user
    (home / "tiny.yml").write_text(TINY)
    run("doctor")
    assert "Building a minimal Debian" in run("run", "tiny.yml", *CONTROLS)
    cache, out = home / ".cache/memshift", home / "results/tiny"
    table = (out / "phases.csv").read_bytes()
    assert {file.lstat().st_uid for file in cache.rglob("*")} == {home.stat().st_uid} != {0}

    disks = ["images/*/root.img", "disks/*/data.img", "snapshots/*/state.zst"]
    spoilt = [*(next(cache.glob(pattern)) for pattern in disks), next(out.glob("trials/*/samples.parquet"))]
    for file in spoilt:
        os.truncate(file, 1000)
    assert run("verify", out, expect=1).count("cut short") == len(spoilt)
    assert "1 of 2 trials to run" in run("run", "tiny.yml", *CONTROLS)
    assert (out / "phases.csv").read_bytes() == table
    run("verify", out)
    run("cache", "prune", "--all")
    assert not list(cache.glob("*/*/"))
