"""`--target grid5000` as a user meets it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext

import pytest

import memshift
from memshift.campaign.plan import make_plan
from memshift.campaign.preflight import Request
from memshift.errors import BadInput
from memshift.targets import open_target
from memshift.targets.base import Booking
from memshift.targets.lab.target import Lab
from tests.targets.lab.machines import KERNELS, SCHEDULE, Machine, provisioned_disk, wait_until

from .stand_in import BASIC, Fault


def test_a_dry_run_prints_the_requests_and_sends_none(cli, site, profile, tmp_path):
    done = cli(
        "run", "wake-up", "--target", "grid5000", "--reservation", profile(), "--dry-run", cwd=tmp_path
    )
    assert re.findall("^[A-Z]+ .*", done.stdout, re.M) == [
        "POST /sites/nancy/jobs",
        "POST /sites/nancy/deployments",
        "DELETE /sites/nancy/jobs/JOB",
    ], done.stderr
    assert "{cluster='gros'}/nodes=2,walltime=01:" in done.stdout and "s3cret" not in done.stdout
    assert not site.log and not (tmp_path / "results").exists()


def test_the_walltime_follows_the_plan_and_the_nodes(profile, tmp_path):
    def minutes(repeats, nodes):
        target = open_target("grid5000", reservation=str(profile(nodes=nodes)))
        plan = make_plan(["wake-up"], ["stock"], ["debian-6.12"], repeats, 1)
        asked = json.loads(target.dry_run(Request(plan, tmp_path, target, "grid5000").booking())[1])[
            "resources"
        ]
        hours, minutes, _ = map(int, asked.rpartition("=")[2].split(":"))
        assert (hours * 60 + minutes) * 60 > 3 * repeats * target.trial_seconds(plan.schedules[0]) / nodes
        return hours * 60 + minutes

    assert minutes(200, 1) > 24 * 60 > minutes(200, 4) > minutes(4, 4)


STORED = {"trial": "a", "schedule": "s", "kernel": "k", "policy": "p", "repeat": 1, "seed": 1, "status": "ok"}


@pytest.mark.parametrize("ran_on", [{"cluster": "dahu.grenoble"}, {}])
def test_another_machine_s_trials_never_pass_for_this_cluster_s(site, profile, write, ran_on):
    out = write("out/campaign.json", json.dumps({"format": 1, "trials": [STORED]})).parent
    write("out/trials/a/trial.json", json.dumps(STORED | {"hardware": {"cpus": 4}} | ran_on))
    target = open_target("grid5000", reservation=str(profile()))
    with (
        pytest.raises(BadInput, match=r"did not run on gros\.nancy"),
        target.session(Booking([], [], [], out)),
    ):
        pass
    assert not site.log


@pytest.mark.parametrize(("schedule", "reserves"), [("wake-up", False), ("prashanth2017/one-read", True)])
def test_a_resumed_campaign_reserves_at_once_only_to_host_guests(
    profile, write, monkeypatch, schedule, reserves
):
    out = write("out/campaign.json", json.dumps({"format": 1, "trials": [STORED]})).parent
    write("out/trials/a/trial.json", json.dumps(STORED | {"hardware": {"cpus": 4}, "cluster": "gros.nancy"}))
    target, sessions = open_target("grid5000", reservation=str(profile())), []
    monkeypatch.setattr(target, "build", lambda _: None)
    monkeypatch.setattr(Lab, "session", lambda _, asked: nullcontext(sessions.append(asked)))
    plan = make_plan([schedule], ["stock"], ["debian-6.12"], 1, 1)
    with target.session(Request(plan, out, target, "grid5000").booking()):
        assert bool(sessions) == reserves


def test_doctor_asks_the_site_and_changes_nothing(site, profile):
    def verdict(**changes):
        return open_target("grid5000", reservation=str(profile(**changes))).checks()[-1]

    assert verdict().passed and "did you mean 'gros'" in verdict(cluster="gross").detail
    assert all(request.startswith("GET") for request, _ in site.log)
    with pytest.raises(BadInput, match=r"needs --reservation.* gros"):
        open_target("grid5000")


@pytest.fixture
def gateway(site, write, tmp_path, monkeypatch):
    """A guest that is both the gateway and, under a name that only it knows, the one node."""
    (tmp_path / "node").mkdir()
    with Machine(provisioned_disk(), tmp_path / "node") as node:
        node.ssh(f"echo 127.0.0.1 {site.hosts[0]} >> /etc/hosts")
        # In place of the user's own ~/.ssh/config.
        config = write("ssh_config", f"IdentityFile {node.key}\nUserKnownHostsFile {node.known_hosts}\n")
        ssh = write(
            "bin/ssh", f'#!/bin/sh\nexec {shutil.which("ssh")} -F {config} -o ConnectTimeout=120 "$@"\n'
        )
        ssh.chmod(0o755)
        monkeypatch.setenv("PATH", f"{ssh.parent}:{os.environ['PATH']}")
        yield {
            "gateway": f"tester@127.0.0.1:{node.port}",
            "key": str(node.key),
            "vars": {"ansible_timeout": 120},
        }


@pytest.mark.guest
@pytest.mark.slow
def test_from_a_reservation_to_a_report(site, profile, gateway, cli, tmp_path):
    out = tmp_path / "out"
    # On a busy host, an emulated node outlasts the walltime that is derived for a real one.
    reservation = profile(nodes=1, walltime="12h", **gateway)
    command = [
        "run",
        SCHEDULE,
        "--target",
        "grid5000",
        "--reservation",
        reservation,
        "--out",
        out,
    ]
    command += ["--kernel", KERNELS[0], "--policy", "partition", "--repeats", 1, "--silence", 600]

    def interrupt(by):
        polled = len(site.bodies(r"GET /jobs/\d+"))
        with subprocess.Popen([sys.executable, "-m", "memshift", *map(str, command)]) as waiting:
            wait_until(lambda: len(site.bodies(r"GET /jobs/\d+")) > polled or waiting.poll(), "a job")
            waiting.send_signal(by)
        return waiting.returncode

    site.course = ["waiting"]
    assert interrupt(signal.SIGTERM) == 130 and not site.live()
    assert interrupt(signal.SIGKILL) == -9 and site.live() == [1001]

    site.jobs[1001]["_course"] = ["waiting", "tolaunch", "running"]
    site.outcomes, site.faults = [site.hosts[:1]], [Fault("PUT .*", 502, f"Authorization: Basic {BASIC}")]
    done = cli(*command)
    assert done.returncode == 0 and "Attached to job 1001" in done.stderr, done.stderr[-4000:]
    assert list(memshift.load(out).trials["status"]) == ["ok", "ok"] and (out / "report.html").exists()
    assert (len(site.jobs), len(site.deployments), site.live()) == (2, 2, [])
    written = [file.read_bytes() for file in out.rglob("*") if file.is_file()]
    for content in [*written, done.stdout.encode(), done.stderr.encode()]:
        assert b"s3cret" not in content and BASIC.encode() not in content

    # Neither a finished campaign nor one that its folder refuses reserves anything.
    assert (cli(*command).returncode, cli(*command, "--seed", 2).returncode, len(site.jobs)) == (0, 2, 2)

    # A further trial, in a job whose walltime is nearly over.
    site.course = ["running"]
    site.on_request = lambda _: 1002 in site.jobs and site.jobs[1002].update(walltime=200)
    done = cli(*command, "--policy", "stock")
    assert done.returncode == 3 and "resume" in done.stderr, done.stderr[-4000:]
    assert len(memshift.load(out).trials) == 2 and len(site.jobs) == 3 and not site.live()
