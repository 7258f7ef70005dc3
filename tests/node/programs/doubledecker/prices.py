"""python -m tests.node.programs.doubledecker.prices SSD_FOLDER: what a read costs, by where its page is.

It also times the transport that was not chosen, vhost-user, with a back end that does no work at all.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from memshift.build.host_cache import build_store
from memshift.images.cpio import archive
from memshift.images.kernels import build_debs
from memshift.node.host_cache import HostCache, Settings
from memshift.spec.kernel import load_kernel
from memshift.spec.units import MIB

from .real_guest import RealGuest

REPEATS, SIZE, BLOCKS = 5, "16M", ("4k", "64k")
GROUP = "/sys/fs/cgroup/a"
SPIN = "/sys/module/doubledecker/parameters/spin_us"
VIRTIO = (
    "virtio",
    "virtio_ring",
    "virtio_pci_modern_dev",
    "virtio_pci_legacy_dev",
    "virtio_pci",
    "virtio_blk",
)

times = defaultdict(list)


def time_reads(guest, case, block, file, options=""):
    """Reads each block once, in random order."""
    fio = f"fio --name=price --filename={file} --size={SIZE} --rw=randread --bs={block} --invalidate=0"
    report = json.loads(guest.run(f"within a {fio} --thread --output-format=json {options}"))
    latency = report["jobs"][0]["read"]["clat_ns"]
    times[case, block].append((latency["percentile"]["50.000000"] / 1000, latency["mean"] / 1000))


def time_the_cache(folder):
    with (
        HostCache(build_store(), Settings(32 * MIB, 32 * MIB, "exclusive"), folder) as cache,
        closing(RealGuest("doubledecker-6.12", cache.add_vm("vm"), folder)) as guest,
    ):
        guest.run(f"head -c {SIZE} /dev/urandom > /data/file && sync")
        forget = "dd if=/data/file iflag=nocache count=0 status=none"
        cap = f"echo $(cat /sys/block/${{DISK#/dev/}}/dev) rbps=%s > {GROUP}/io.max"
        for block in BLOCKS * REPEATS:
            for case, weights, spin in (
                ("memory hit", (1, 0), 100),
                ("memory hit, with no spinning", (1, 0), 0),
                ("SSD hit", (0, 1), 100),
            ):
                guest.container("a", "max", *weights)
                guest.run(f"echo {spin} > {SPIN}; {forget}; within a cat /data/file > /dev/null")
                guest.run(f"for _ in 1 2 3; do echo 1G > {GROUP}/memory.reclaim; done; true")
                hits = guest.counters()["hits"]
                time_reads(guest, case, block, "/data/file")
                assert guest.counters()["hits"] - hits >= 4096, "not every read was a hit"
            time_reads(guest, "guest's page cache", block, "/data/file")
            guest.run(forget)
            time_reads(guest, "miss, then the uncapped disk", block, "/data/file")
            guest.run(f"echo off > {GROUP}/memory.doubledecker; {forget}")
            time_reads(guest, "uncapped disk", block, "/data/file")
            guest.run(f"{forget}; {cap % (24 * MIB)}")
            time_reads(guest, "disk capped at 24 MiB/s", block, "/data/file")
            guest.run(cap % "max")
        assert not cache.faults()


def virtio_modules(folder):
    """The lean kernel has no virtio, so this runs on Debian's."""
    for package in build_debs(load_kernel("debian-6.12")):
        unpack = f"dpkg-deb --fsys-tarfile {package} | tar -x --wildcards '*/virtio*.ko*'"
        subprocess.run(unpack, shell=True, cwd=folder, stderr=subprocess.DEVNULL, check=False)
    subprocess.run("find . -name '*.ko.xz' -exec unxz {} +", shell=True, cwd=folder, check=True)
    found = [file for name in VIRTIO for file in folder.rglob(f"{name}.ko")]
    return archive({f"modules/9{order}.ko": file.read_bytes() for order, file in enumerate(found)})


def time_vhost_user(folder):
    socket = folder / "vhost.sock"
    export = f"vhost-user-blk,id=export,node-name=null,addr.type=unix,addr.path={socket}"
    device = f"""-object memory-backend-memfd,id=ram,size=256M,share=on -machine memory-backend=ram
        -chardev socket,id=vhost,path={socket} -device vhost-user-blk-pci,chardev=vhost""".split()
    with subprocess.Popen(
        ["qemu-storage-daemon", "--blockdev", "null-co,node-name=null", "--export", export]
    ) as daemon:
        try:
            modules = virtio_modules(folder)
            while not socket.exists() and daemon.poll() is None:
                time.sleep(0.1)
            with closing(RealGuest("debian-6.12", device, folder, more_initrd=modules)) as guest:
                guest.run(f"mkdir {GROUP}")
                for block in BLOCKS * REPEATS:
                    time_reads(guest, "direct read over vhost-user", block, "/dev/vda", "--direct=1")
                    time_reads(guest, "direct read of the uncapped disk", block, "$DISK", "--direct=1")
        finally:
            daemon.kill()


if __name__ == "__main__":
    for measure in (time_the_cache, time_vhost_user):
        with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
            measure(Path(scratch).absolute())
    print(f"Microseconds a read: the median of {REPEATS} runs, and their range")
    for (case, block), runs in times.items():
        spreads = [
            f"{statistics.median(of):.0f} ({min(of):.0f}-{max(of):.0f})" for of in zip(*runs, strict=True)
        ]
        print(f"{case:34} {block:>4}  median {spreads[0]:20} mean {spreads[1]}")
