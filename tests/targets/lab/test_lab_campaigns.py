"""Campaigns on machines that boot, hang up and die. They are emulated, so no figure here means anything."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby

import pytest

import memshift
from memshift.campaign.plan import make_plan
from memshift.campaign.preflight import Request
from memshift.campaign.run import open_campaign
from memshift.images.kernels import build_kernel
from memshift.spec.kernel import load_kernel
from memshift.targets import open_target
from memshift.targets.lab import bundles

from .machines import KERNELS, PATIENCE, SCHEDULE, records, wait_until, write_inventory

pytestmark = [pytest.mark.guest, pytest.mark.slow]

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
STARTED = "ls /var/lib/memshift/trials/*/*/start.json"


def lab(inventory):
    return "--target", "lab", "--inventory", inventory, "--silence", PATIENCE


def run_only(inventory, out, policy, kernel):
    """One trial, without the controls."""
    plan = make_plan([str(SCHEDULE)], [policy], [str(kernel)], 1, 1)
    plan = replace(plan, trials=plan.trials[:1])
    with open_campaign(
        Request(plan, out, open_target("lab", inventory=inventory, silence=PATIENCE), "lab", 1)
    ) as campaign:
        campaign.run(lambda *_: None)
    (record,) = records(out)
    return record


@contextmanager
def in_background(log, *arguments):
    with log.open("a") as output:
        run = subprocess.Popen(
            [sys.executable, "-m", "memshift", *map(str, arguments)], stdout=output, stderr=output
        )
    try:
        yield run
    finally:
        run.kill()
        run.wait()


def under_way(machine, run, log, but="none"):
    """Waits for a trial to be running on the machine, and gives its id and the time of its start."""
    script = f"""
        for _ in $(seq 100); do
            for trial in /var/lib/memshift/trials/*/*; do
                [ "${{trial##*/}}" != {but} ] && [ -e $trial/start.json ] && [ ! -e $trial/ending.json ] &&
                    echo ${{trial##*/}} && exec cat $trial/start.json
            done
            sleep 3
        done
    """

    def look():
        assert run.poll() is None, log.read_text()
        return machine.ssh(script, check=False)

    trial, facts = wait_until(look, "a trial to start").split(maxsplit=1)
    return {"trial": trial, **json.loads(facts)}


def test_a_campaign_on_two_kernels_ends_in_a_report(boot, cli, tmp_path):
    node, out = boot(cpus=2), tmp_path / "out"
    # The node is its own jump host.
    jump = f"ssh {' '.join(node.options)} -i {node.key} -p {node.port} -W 127.0.0.1:22 root@127.0.0.1"
    node.variables["ansible_ssh_extra_args"] = f'-o ProxyCommand="{jump}"'
    inventory = write_inventory(tmp_path, node=node)
    done = cli("run", SCHEDULE, "--kernel", ",".join(KERNELS), "--repeats", 1, "--out", out, *lab(inventory))
    assert done.returncode == 0, done.stderr
    assert "debian-6.12" in (out / "report.html").read_text()

    trials = records(out)
    boots = [list(block) for _, block in groupby(trials, key=lambda trial: trial["boot_id"])]
    assert [[trial["kernel"] for trial in block] for block in boots] == [[name] * 3 for name in KERNELS]
    for trial in trials:
        assert trial["kernel_release"].startswith(trial["kernel"].removeprefix("debian-") + ".")
        assert "cloud" not in trial["kernel_release"] and "panic=10" in trial["cmdline"]
        assert (trial["node"], trial["clock"], trial["swap_bytes"]) == ("node", "wall", 0)
        assert "memory_recursiveprot" not in trial["cgroup_mount_options"]
        assert trial["cores"] == {"agent": [0], "clients": [0], "t0": [1], "t1": [1]}
        assert trial["measured"]["disk_read_bytes_per_s"] > 0 and trial["hardware"]["cpus"] == 2
    assert (memshift.load(out).phases["achieved"] > 0).all()
    assert node.ssh("ls -A /var/lib/memshift/trials; ls -d /var/lib/memshift/lease.json", check=False) == ""


def test_a_kernel_that_cannot_boot_leaves_the_node_in_use(node, cli, write, tmp_path, monkeypatch):
    inventory, known_good = write_inventory(tmp_path, node=node), node.ssh("uname -r")
    first_boot = node.ssh(BOOT_ID)

    # Debian's image without its modules.
    package = write("bare/DEBIAN/control", "Package: bare\nVersion: 1\nArchitecture: amd64\n").parents[1]
    (package / "boot").mkdir()
    built = build_kernel(load_kernel("debian-6.12"))
    shutil.copyfile(built.image, package / "boot/vmlinuz-bare")
    shutil.copyfile(built.folder / "config", package / "boot/config-bare")
    subprocess.run(["dpkg-deb", "-Znone", "--build", package], capture_output=True, check=True)
    with monkeypatch.context() as patched:
        patched.setattr(bundles, "build_debs", lambda *_: [package.with_suffix(".deb")])
        refused = run_only(inventory, tmp_path / "refused", "stock", "debian-6.12")
    assert refused["status"] == "unsupported"
    assert "virtio_blk for the disk vda" in refused["reason"] and "virtio_net" in refused["reason"]
    assert node.ssh(BOOT_ID) == first_boot

    broken = write("broken.yml", "extends: debian-6.1\ncmdline: rdinit=/nowhere\n")
    done = cli(
        "run", SCHEDULE, "--kernel", broken, "--repeats", 1, "--out", tmp_path / "out", *lab(inventory)
    )
    assert done.returncode == 1
    assert f"the kernel broken did not boot on node, which fell back to {known_good}" in done.stderr
    assert [(trial["status"], trial["boot_failed"]) for trial in records(tmp_path / "out")] == [
        ("failed", True)
    ] * 3
    assert node.console.count("Kernel panic - not syncing") == 1
    assert node.ssh("uname -r") == known_good and node.ssh(BOOT_ID) != first_boot


def test_each_trial_starts_clean_and_a_panic_is_a_result(node, write, tmp_path):
    inventory = write_inventory(tmp_path, node=node)
    tuned = write("tuned.yml", "extends: debian-6.1\nsettings: {lru: mglru, swappiness: 7}\n")
    legacy = run_only(inventory, tmp_path / "legacy", "soft", "debian-6.1")
    first = run_only(inventory, tmp_path / "first", "stock", tuned)
    # The node did boot with cgroup v1, where Linux 6.1 discards this write.
    assert legacy["status"] == "unsupported" and "ignores memory.soft_limit_in_bytes" in legacy["reason"]
    assert (first["status"], first["lru"]) == ("ok", "mglru")
    assert first["boot_id"] != legacy["boot_id"]

    node.ssh("""
        mkdir -p /sys/fs/cgroup/memshift-daemon/left; cd /sys/fs/cgroup/memshift-daemon/left
        sleep 9999 > /dev/null 2>&1 & echo $! > cgroup.procs; echo 1 > cgroup.freeze
        echo always > /sys/kernel/mm/transparent_hugepage/enabled; echo 9999999 > /proc/sys/vm/dirty_bytes
        swapon /swapfile
    """)
    second = run_only(inventory, tmp_path / "second", "stock", "debian-6.1")
    assert second["boot_id"] == first["boot_id"]
    found = [second[key] for key in ("status", "lru", "swappiness", "huge_pages", "swap_bytes")]
    assert found == ["ok", "classic", "60", "never", 0]
    assert node.ssh("cat /proc/sys/vm/dirty_bytes; grep -lx sleep /proc/*/comm; true") == "0"

    node.ssh(f"(until {STARTED}; do sleep 2; done; sleep 5; echo c > /proc/sysrq-trigger) > /dev/null 2>&1 &")
    assert run_only(inventory, tmp_path / "panic", "stock", "debian-6.1")["status"] == "crashed"
    assert "cloud" in node.ssh("uname -r")


def test_no_trial_is_lost_or_counted_twice(boot, cli, tmp_path):
    one, two, out, log = boot("one"), boot("two"), tmp_path / "out", tmp_path / "log"
    inventory = write_inventory(tmp_path, one=one, two=two)
    command = ("run", SCHEDULE, "--kernel", KERNELS[1], "--repeats", 1, *lab(inventory))

    def said(words):
        return log.read_text().count(words)

    with in_background(log, *command, "--out", out) as run:
        # A link drops under a trial, for longer than ssh bears.
        cut_off = under_way(one, run, log)
        drops = said("one: the link dropped")
        one.monitor("set_link net off")
        # A node dies under a trial.
        doomed = under_way(two, run, log)
        two.kill()
        wait_until(lambda: said("one: the link dropped") > drops, "the link to drop")
        one.monitor("set_link net on")
        # memshift is killed under a trial.
        orphan = under_way(one, run, log, but=cut_off["trial"])
    assert orphan["trial"] not in [trial["trial"] for trial in records(out)]

    intruder = cli(*command, "--out", tmp_path / "other")
    assert intruder.returncode == 3 and "one: it is locked by" in intruder.stderr
    resumed = cli(*command, "--out", out)
    assert resumed.returncode == 0, resumed.stderr

    trials = {trial["trial"]: trial for trial in records(out)}
    assert [(trial["status"], trial["node"]) for trial in trials.values()] == [("ok", "one")] * 3
    assert doomed["trial"] in trials and not (out / "superseded").exists()
    phases = memshift.load(out).phases
    assert len(phases) == 6 and not phases.duplicated(["policy", "tenant"]).any()
    for begun in (cut_off, orphan):
        assert trials[begun["trial"]]["started"] == begun["started"]


# Nicodemus's Figure 6.11, at a size that an emulated node holds.
SMALL_PAPER = {
    "paper.yml": """
        cite: A small copy of one experiment.
        experiments:
          limits:
            about: The limit that VEMoC gives one job.
            set: {schedule: nicodemus2020/batch, policy: vemoc, shrink: 64, speedup: 12, slack: 2MiB}
            vary: {first_job: [j1, j2, j4]}
            repeats: 1
        """,
    "claims.yml": """
        claims:
          used: {experiment: limits, says: Jobs use it., paper: none, tests: "limit_use[first_job=j1] > 50"}
        """,
    "figures.yml": """
        figures:
          fig-6.11: {experiment: limits, kind: lines, measures: job_limit, x: t, series: first_job}
        """,
}


def test_a_papers_experiment_runs_on_a_node(node, cli, write, tmp_path):
    out, inventory = tmp_path / "out", write_inventory(tmp_path, node=node)
    for name, text in SMALL_PAPER.items():
        write(f"small/{name}", text)
    done = cli("reproduce", tmp_path / "small", *lab(inventory), "--out", out)
    assert done.returncode == 0, done.stderr[-4000:]
    results = memshift.load(out / "small")
    assert list(results.trials["status"]) == ["ok"] * 3
    assert list(results.jobs["outcome"]) == ["finished"] * 3
    assert (results.trials["actions"] > 0).all()
    assert list((out / "figures/small").glob("fig-6.11*.pdf"))
