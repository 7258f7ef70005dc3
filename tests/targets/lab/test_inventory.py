"""Inventories and options. Reading an inventory reaches no machine."""

import socket
import subprocess
import time

import pytest

from memshift.errors import BadInput
from memshift.targets import open_target
from memshift.targets.lab.checks import incomparable
from memshift.targets.lab.inventory import read_inventory


def effective(host):
    said = subprocess.run([*host.ssh, "-G", host.address], capture_output=True, text=True, check=True).stdout
    return dict(line.partition(" ")[::2] for line in said.splitlines())


def test_an_inventory_means_what_it_means_to_ansible(write, monkeypatch):
    monkeypatch.setenv("ANSIBLE_LOG_PATH", str(log := write("ansible.log", "")))
    write("group_vars/rack.yml", "ansible_become_password: s3cret\nmemshift_boot_seconds: 900\n")
    file = write(
        "lab.yml",
        """
        rack:
          hosts: {"n[1:2]": }
          vars:
            ansible_host: "127.0.0.{{ inventory_hostname[1:] }}"
            ansible_port: 2201
            ansible_user: ops
            ansible_ssh_common_args: -F /dev/null -o ProxyJump=gate@127.0.0.1:2202
        others:
          hosts: {left-out: {ansible_connection: winrm}}
        """,
    )
    first, second = read_inventory(file, limit="rack")
    config = effective(second)
    assert (first.name, second.name, second.boot_seconds, second.sudo_password) == ("n1", "n2", 900, "s3cret")
    assert [config[key] for key in ("hostname", "port", "user")] == ["127.0.0.2", "2201", "ops"]
    assert config["proxyjump"].replace("[", "").replace("]", "") == "gate@127.0.0.1:2202"
    assert config["batchmode"] == "yes" and "controlpath" not in config
    assert "s3cret" not in repr(second) + log.read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[rack:hots]\nn1\n", "is not an Ansible inventory: .*hots"),
        ("# nothing\n", "has no host"),
        ("n1 ansible_connection=local\n", "host n1: it is the machine that memshift runs on"),
        ("n1 ansible_ssh_common_args='-o StrictHostKeyChecking=no'\n", "turn off the check of host keys"),
        ("n1 ansible_host='{{ typo }}'\n", "host n1: .*'typo' is undefined"),
    ],
)
def test_a_faulty_inventory_is_refused_with_its_reason(write, text, message):
    with pytest.raises(BadInput, match=message):
        read_inventory(write("lab.ini", text))


@pytest.mark.parametrize(
    ("target", "given", "message"),
    [
        ("guest", {"inventory": "lab.ini"}, "--inventory has no effect"),
        ("lab", {"cpus": 2}, "--cpus has no effect"),
        ("lab", {"clock": "virtual"}, "with --target lab: .*clock"),
        ("lab", {}, "needs --inventory"),
    ],
)
def test_no_option_is_ignored(target, given, message):
    with pytest.raises(BadInput, match=message):
        open_target(target, **given).default_jobs([])


def test_doctor_names_dead_nodes(cli, write, record_property):
    """One refuses the connection, and one takes it and says nothing, as a hung machine does."""
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as mute:
        closed.bind(("127.0.0.1", 0))
        ports = {"off": closed.getsockname()[1], "hung": mute.getsockname()[1]}
        lines = [f"{name} ansible_host=127.0.0.1 ansible_port={port}\n" for name, port in ports.items()]
        began = time.monotonic()
        done = cli("doctor", "--target", "lab", "--inventory", write("lab.ini", "".join(lines)))
    record_property("seconds", time.monotonic() - began)
    off, hung = (next(line for line in done.stdout.splitlines() if f" {name}: " in line) for name in ports)
    assert done.returncode == 3
    assert off.startswith("FIX") and "Connection refused" in off
    assert hung.startswith("FIX") and "timed out" in hung


def test_unlike_nodes_are_told_apart():
    def survey(boot_id, cpus):
        return {"boot_id": boot_id, "hardware": {"cpu_model": "X", "cpus": cpus}}

    assert incomparable({"a": survey("1", 8), "b": survey("2", 8)}) is None
    assert "cpus is 8 on a, b but 4 on c" in incomparable(
        {"a": survey("1", 8), "b": survey("2", 8), "c": survey("3", 4)}
    )
    assert "a and b are one machine" in incomparable({"a": survey("1", 8), "b": survey("1", 8)})
