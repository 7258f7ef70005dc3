"""The target's own decisions, against a script that answers as Vagrant 2.3 does."""

import os
import subprocess

import pytest

from memshift.errors import CannotRun
from memshift.spec.catalogue import ROOT
from memshift.targets import open_target
from memshift.targets.base import Booking, Check
from memshift.targets.lab.checks import PROVISION
from memshift.targets.lab.provision import Outcome

VAGRANT = """
    #!/bin/sh
    cd "$VAGRANT_DOTFILE_PATH"; echo "$* in $VAGRANT_CWD" >> calls
    case $1 in
    status)
        [ -e broken ] &&
            printf '%s\\n' '1,,error-exit,Error,No provider%!(VAGRANT_COMMA) sorry.\\n' && exit 1
        for name in node1 node2; do
            echo "1,$name,provider-name,libvirt"; echo "1,$name,state,$(cat state)"
        done;;
    up) echo running > state;;
    ssh-config) for number in 1 2; do
        echo "Host node$number"; echo "  HostName 127.0.0.1"; echo "  User vagrant"; echo "  Port 220$number"
        echo "  UserKnownHostsFile /dev/null"; echo "  StrictHostKeyChecking no"
        echo '  IdentityFile "/my keys/private_key"'; echo
        done;;
    esac
"""


@pytest.fixture
def state(write, monkeypatch):
    program = write("bin/vagrant", VAGRANT)
    program.chmod(0o755)
    folder = write("100% state/state", "not_created").parent
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("VAGRANT_DOTFILE_PATH", str(folder))
    monkeypatch.delenv("VAGRANT_CWD", raising=False)
    return folder


def test_it_starts_and_provisions_only_what_needs_it_and_checks_host_keys(state, monkeypatch, tmp_path):
    looked_at, provisioned = [], []

    def check_nodes(hosts):
        looked_at.extend(hosts)
        return [Check("provisioned", bool(provisioned), "" if provisioned else PROVISION)]

    monkeypatch.setattr("memshift.targets.vagrant.target.check_nodes", check_nodes)
    monkeypatch.setattr(
        "memshift.targets.vagrant.target.provision", lambda i: provisioned.append(i) or Outcome({}, {})
    )
    for _ in range(2):
        with open_target("vagrant").obtain(Booking([], [], [], tmp_path)):
            pass
    assert len(provisioned) == (state / "calls").read_text().count(f"up --no-provision in {ROOT}") == 1
    host = looked_at[1]
    settings = subprocess.run(
        [*host.ssh, "-G", host.address], capture_output=True, text=True, check=True
    ).stdout
    keys = f"userknownhostsfile {state}/machines/node2/libvirt/known_hosts"
    expected = {keys, "port 2202", "user vagrant", "hostkeyalias node2", "stricthostkeychecking accept-new"}
    assert expected <= set(settings.splitlines()) and "/my keys/private_key" in host.ssh


def test_doctor_starts_nothing(state):
    checks = {check.name: check for check in open_target("vagrant").checks()}
    assert checks["node2"].detail == "not_created, under libvirt" and not checks["node2"].needed
    assert "up" not in (state / "calls").read_text().split()


def test_vagrant_s_own_error_is_passed_on(state):
    (state / "broken").touch()
    with pytest.raises(CannotRun, match=r"`vagrant status` failed: No provider, sorry\.$"):
        open_target("vagrant").default_jobs([])
