"""Lab machines for tests: a plain disk with GRUB, systemd and sshd, in QEMU, reached over loopback alone."""

import os
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memshift.images.cache import cached
from memshift.images.commands import dies_with_parent
from memshift.images.image import PLAYBOOKS
from memshift.spec.digest import digest
from memshift.targets.lab.bundles import by_names

FINISH = Path(__file__).with_name("plain_disk.sh")
PACKAGES = (
    "systemd-sysv,udev,dbus,libpam-systemd,cron,openssh-server,sudo,python3,python3-apt,iproute2,e2fsprogs,"
    "grub-pc-bin,grub2-common,initramfs-tools,zstd,linux-image-cloud-amd64"
)
SCHEDULE = Path(__file__).with_name("pair.yml")
KERNELS = ("debian-6.1", "debian-6.12")
PATIENCE = 1200
DISK_BYTES, FIRST_SECTOR = 6 << 30, 2048


def plain_disk(suite="bookworm"):
    """A folder with disk.img, the key that logs in to it, and its host key."""

    def build(folder, shell):
        for key in ("key", "host_key"):
            shell.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", folder / key)
        tree, disk = folder / "tree", folder / "disk.img"
        options = ["--mode=unshare", "--variant=apt", f"--include={PACKAGES}", "--dpkgopt=force-unsafe-io"]
        options += ["--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/locale/*"]
        options += [f'--customize-hook=sh {FINISH} "$1" {folder}', "--skip=cleanup/apt/lists"]
        mirror = os.environ.get("MEMSHIFT_DEBIAN_MIRROR")
        shell.as_root("mmdebstrap", *options, suite, tree, *filter(None, [mirror]))

        grub = tree / "boot/grub/i386-pc"
        partition = struct.pack("<B3xB3xII", 0x80, 0x83, FIRST_SECTOR, DISK_BYTES // 512 - FIRST_SECTOR)
        with disk.open("wb") as image:
            image.write((grub / "boot.img").read_bytes()[:446] + partition.ljust(64, b"\0") + b"\x55\xaa")
            image.write((grub / "core.img").read_bytes())
            image.truncate(DISK_BYTES)
        size = f"{DISK_BYTES // 1024 - FIRST_SECTOR // 2}k"
        layout = f"offset={FIRST_SECTOR * 512},lazy_itable_init=0,lazy_journal_init=0"
        shell.as_root("mke2fs", "-qF", "-t", "ext4", "-E", layout, "-d", tree, disk, size)
        shell.as_root("rm", "-rf", "--one-file-system", tree)

    return cached("test-machines", digest(suite, PACKAGES, FINISH), f"a plain {suite} disk", build)


def provisioned_disk():
    """The plain disk after `memshift provision`, with SCHEDULE's bundles and both KERNELS on it."""
    plain = plain_disk()

    def build(folder, shell):
        shell.run("cp", "-a", "--sparse=always", *plain.iterdir(), folder)
        with tempfile.TemporaryDirectory() as scratch, Machine(folder, Path(scratch), keep=True) as machine:
            inventory = write_inventory(Path(scratch), node=machine)
            wanted = [f"--schedule={SCHEDULE}", f"--kernel={','.join(KERNELS)}"]
            shell.run(sys.executable, "-m", "memshift", "provision", f"--inventory={inventory}", *wanted)
            machine.power_off()

    recipe = [PLAYBOOKS / "site.yml", PLAYBOOKS / "roles/node"]
    bundles = [bundle.name for bundle in by_names([str(SCHEDULE)], list(KERNELS))]
    return cached("test-machines", digest(plain.name, recipe, bundles), "a provisioned disk", build)


def write_inventory(folder, **machines):
    lines = [
        " ".join([name, *(f"{key}={shlex.quote(str(value))}" for key, value in machine.variables.items())])
        for name, machine in machines.items()
    ]
    (folder / "inventory.ini").write_text("\n".join(["[nodes]", *lines, ""]))
    return folder / "inventory.ini"


def wait_until(condition, what, seconds=PATIENCE, pause=2):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(pause)
    return found


class Machine:
    """It reaches nothing, and only its SSH port can be reached. Its disk changes only with `keep`."""

    def __init__(self, disk, scratch, keep=False, spare_disks=(), card="virtio-net-pci", cpus=1):
        self.scratch = scratch
        self.key, self.known_hosts = disk / "key", scratch / "known_hosts"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {(disk / 'host_key.pub').read_text()}")
        self.options = ["-F", "/dev/null", "-o", f"UserKnownHostsFile={self.known_hosts}"]
        self.variables = {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "tester",
            "ansible_ssh_private_key_file": self.key,
            # An emulated machine on a busy host is slow to answer.
            "ansible_ssh_common_args": shlex.join([*self.options, "-o", "ConnectTimeout=90"]),
            "ansible_timeout": 90,
        }
        words = [
            "-nodefaults",
            "-display",
            "none",
            "-M",
            "q35",
            "-cpu",
            "qemu64",
            "-smp",
            str(cpus),
            "-m",
            "1G",
        ]
        words += ["-serial", "file:console.log", "-monitor", "stdio", "-device", "virtio-rng-pci"]
        words += ["-netdev", f"user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{self.port}-:22"]
        words += ["-device", f"{card},netdev=net,romfile="]
        for file in (disk / "disk.img", *spare_disks):
            snapshot = "off" if keep or file in spare_disks else "on"
            words += ["-drive", f"file={file},format=raw,if=virtio,cache=unsafe,snapshot={snapshot}"]
        self.qemu = subprocess.Popen(
            dies_with_parent("qemu-system-x86_64", *words),
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )

    def __enter__(self):
        try:
            self.wait_until_up()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def console(self):
        file = self.scratch / "console.log"
        return file.read_text(errors="replace") if file.exists() else ""

    def wait_until_up(self):
        def up():
            assert self.qemu.poll() is None, "QEMU ended"
            return self.ssh("systemctl is-system-running --wait; echo up", check=False).endswith("up")

        wait_until(up, "the machine to boot")

    def ssh(self, script, check=True):
        """Runs a script as root, and gives its output."""
        login = ["-i", self.key, "-p", str(self.port), "-o", "BatchMode=yes", "-o", "ConnectTimeout=60"]
        command = ["ssh", *self.options, *login, "-o", "ServerAliveInterval=30", "root@127.0.0.1", "sh"]
        done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def monitor(self, command):
        self.qemu.stdin.write(f"{command}\n".encode())
        self.qemu.stdin.flush()

    def power_off(self):
        self.ssh("systemctl poweroff", check=False)
        self.qemu.wait(PATIENCE)

    def kill(self):
        self.qemu.kill()
        self.qemu.wait()
        self.qemu.stdin.close()
