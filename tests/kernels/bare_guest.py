"""Boots a kernel with nothing but busybox, to test the series without the agent in between."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /data /etc
touch /etc/fstab
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
echo +memory > /sys/fs/cgroup/cgroup.subtree_control
until [ -e /dev/pmem0 ]; do sleep 0.1; done
mount -t ext4 /dev/pmem0 /data
fallocate -l 64M /data/swap
. /lib.sh; . /cases.sh; . /churn.sh
{script}
echo "guest done"
poweroff -f
"""

KERNEL_COMPLAINT = re.compile(r"^\[.*(?:BUG|WARNING|INFO: |Oops|panic|KASAN|Call Trace).*", re.MULTILINE)


def boot(image: Path, script: str, folder: Path, *, cpus: int, deadline: float) -> str:
    """Run a shell script in the guest and return the console, which must show no complaint of the kernel."""
    initramfs, disk, console = _initramfs(script, folder), folder / "disk", folder / "console.log"
    subprocess.run(["mke2fs", "-qt", "ext4", "-b", "4096", disk, "128M"], check=True, capture_output=True)
    # Counting instructions makes one CPU's results independent of the host's load.
    clock = "-icount shift=2,sleep=off" if cpus == 1 else ""
    machine = f"""qemu-system-x86_64 -accel tcg -smp {cpus} {clock} -nodefaults -display none -no-reboot
        -M q35,nvdimm=on -m 256,slots=1,maxmem=2G -device nvdimm,memdev=disk
        -object memory-backend-file,id=disk,share=off,mem-path=disk,size=128M -serial file:console.log"""
    command = [*machine.split(), "-kernel", str(image), "-initrd", str(initramfs)]
    command += ["-append", "console=ttyS0 loglevel=5 panic=-1"]
    subprocess.run(command, cwd=folder, check=True, timeout=deadline)
    text = console.read_text(errors="replace")
    assert not KERNEL_COMPLAINT.findall(text), f"see {console}"
    assert "guest done" in text, f"see {console}"
    return text


def numbers(text: str) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def _initramfs(script: str, folder: Path) -> Path:
    busybox = shutil.which("busybox")
    assert busybox, "these tests need the package busybox-static"
    root = folder / "root"
    (root / "bin").mkdir(parents=True)
    shutil.copy(busybox, root / "bin")
    for file in HERE.glob("*.sh"):
        shutil.copy(file, root)
    (root / "init").write_text(INIT.format(script=script))
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*"))).encode()
    archive = subprocess.run(
        [busybox, "cpio", "-o", "-H", "newc"], input=names, cwd=root, check=True, capture_output=True
    )
    (folder / "initramfs").write_bytes(archive.stdout)
    return folder / "initramfs"
