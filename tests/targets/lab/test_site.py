"""A plain machine becomes a node, and is restored."""

import json
import os
import subprocess
import sys

import pytest

from memshift.images.commands import program
from memshift.images.image import PLAYBOOKS
from memshift.spec.digest import file_digest

from .machines import plain_disk, wait_until, write_inventory

pytestmark = [pytest.mark.guest, pytest.mark.slow]

SETTINGS = """
    systemctl is-active cron apt-daily.timer
    tail -n +2 /proc/swaps | wc -l
    cat /sys/kernel/mm/transparent_hugepage/enabled
    grep -c memshift /boot/grub/grub.cfg
    findmnt -n -o SOURCE /var/lib/memshift/data
    find /etc -name '*memshift*'
"""
FILES = "find /etc /boot /opt /run/memshift* /var/lib/memshift -printf '%p %T@\\n' 2>&1 | sort | md5sum"
DATA_DISK = PLAYBOOKS / "roles/node/files/data-disk.sh"


def ansible_playbook(inventory, *words):
    command = [sys.executable, "-m", "ansible", "playbook", "-i", inventory, PLAYBOOKS / "site.yml", *words]
    careless = os.environ | {"ANSIBLE_HOST_KEY_CHECKING": "False", "ANSIBLE_SSH_ARGS": "-o ControlPath=none"}
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=careless, check=False
    )


def test_a_plain_machine_is_provisioned_once_and_restored(boot, cli, tmp_path):
    blank, foreign, unknown = disks = [tmp_path / name for name in ("blank", "foreign", "unknown")]
    unknown.write_bytes(b"records of a database that uses the bare disk")
    for disk in disks:
        disk.touch()
        os.truncate(disk, 3 << 30 if disk == blank else 16 << 20)
    subprocess.run([program("mke2fs"), "-qF", "-t", "ext4", "-L", "thesis", foreign], check=True)
    others = list(map(file_digest, (foreign, unknown)))
    machine = boot(disk=plain_disk(os.environ.get("MEMSHIFT_TEST_SUITE", "bookworm")), spare_disks=disks)
    machine.variables |= {"memshift_data_disk": "/dev/vdb", "memshift_huge_pages": "never"}
    lab = ("--inventory", write_inventory(tmp_path, node=machine))
    plain, files = machine.ssh(SETTINGS), machine.ssh(FILES)
    assert plain.splitlines()[:3] == ["active", "active", "1"]

    doctor = cli("doctor", "--target", "lab", *lab)
    assert doctor.returncode == 3 and "it is a plain machine: run `memshift provision`" in doctor.stdout

    own = {"memshift_own_boot_id": machine.ssh("cat /proc/sys/kernel/random/boot_id")}
    refused = ansible_playbook(lab[1], "-e", json.dumps(own))
    assert refused.returncode and "it is the machine that memshift runs on" in refused.stdout

    known = machine.known_hosts.read_text()
    machine.known_hosts.write_text(f"{known.split()[0]} {machine.key.with_suffix('.pub').read_text()}")
    assert "Host key verification failed" in ansible_playbook(lab[1]).stdout
    assert "Host key verification failed" in cli("doctor", "--target", "lab", *lab).stdout
    machine.known_hosts.write_text(known)

    for disk, reason in {"vda": "is mounted", "vdc": "(ext4 thesis)", "vdd": "no known kind"}.items():
        script = f"sh -s /dev/{disk} /var/lib/memshift/data 2>&1 <<'END'\n{DATA_DISK.read_text()}END\n"
        assert reason in machine.ssh(script, check=False)
    assert machine.ssh(FILES) == files

    first = ansible_playbook(lab[1], "-e", json.dumps(own | {"memshift_this_machine": True}))
    assert first.returncode == 0, first.stdout + first.stderr
    provisioned = machine.ssh(SETTINGS).splitlines()
    assert provisioned[:4] == ["inactive", "inactive", "0", "always madvise [never]"]
    assert provisioned[4] != "0" and provisioned[5] == "/dev/vdb"

    files = machine.ssh(FILES)
    second = cli("provision", *lab)
    assert (second.returncode, second.stdout) == (0, "node: provisioned, nothing changed\n"), second.stderr
    doctor = cli("doctor", "--target", "lab", *lab)
    assert doctor.returncode == 0, doctor.stdout
    assert machine.ssh(FILES) == files

    restored = cli("provision", *lab, "--restore")
    assert restored.returncode == 0, restored.stderr
    wait_until(lambda: machine.ssh(SETTINGS) == plain, "the plain machine's settings", seconds=300)
    assert list(map(file_digest, (foreign, unknown))) == others
