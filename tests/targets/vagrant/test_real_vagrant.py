"""The Vagrantfile and its target, with real Vagrant, vagrant-libvirt and an emulated machine."""

import os
import subprocess

import pytest

import memshift
from memshift.spec.catalogue import ROOT
from tests.targets.lab.machines import KERNELS, SCHEDULE, provisioned_disk

from .libvirt_session import libvirt_session

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("vagrant")]


def vagrant(environment, *arguments):
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT, "stdout": subprocess.PIPE}
    return subprocess.run(
        ["vagrant", *arguments], cwd=ROOT, env=environment, text=True, check=False, **options
    )


@pytest.fixture(scope="module")
def libvirt(tmp_path_factory):
    with libvirt_session(tmp_path_factory.mktemp("vagrant"), provisioned_disk()) as environment:
        yield environment


def test_the_vagrantfile_is_valid_and_refuses_a_bad_size(tmp_path):
    environment = os.environ | {
        "VAGRANT_HOME": str(tmp_path / "home"),
        "VAGRANT_DOTFILE_PATH": str(tmp_path / "state"),
        "VAGRANT_DEFAULT_PROVIDER": "libvirt",
        "VAGRANT_CHECKPOINT_DISABLE": "1",
        "LIBVIRT_DEFAULT_URI": f"qemu+unix:///session?socket={tmp_path}/none",
    }
    assert "validated successfully" in vagrant(environment | {"MEMSHIFT_NODES": "2"}, "validate").stdout
    refused = vagrant(environment | {"MEMSHIFT_MEMORY_MIB": "4GB"}, "validate")
    assert refused.returncode and "MEMSHIFT_MEMORY_MIB must be a whole number" in refused.stdout


@pytest.mark.guest
def test_the_target_makes_a_machine_and_runs_a_campaign_on_it(libvirt, cli, tmp_path):
    options = ["--kernel", KERNELS[0], "--policy", "partition", "--repeats", 1, "--silence", 600]
    done = cli("run", SCHEDULE, "--target", "vagrant", *options, "--out", tmp_path, env=libvirt)
    assert done.returncode == 0, done.stderr[-4000:]
    assert list(memshift.load(tmp_path).trials["status"]) == ["ok", "ok"]
    assert (tmp_path / "report.html").exists()


@pytest.mark.guest
def test_vagrant_up_runs_the_playbook(libvirt):
    done = vagrant(libvirt, "up", "--provision")
    assert done.returncode == 0 and "unreachable=0    failed=0" in done.stdout, done.stdout[-4000:]
