"""Changes a file in each way that there is, while its pages are in the host, and reads it back.

Prints, for each way, whether the content was right, and how many pages came from the host.
"""

import ctypes
import fcntl
import json
import mmap
import os
import struct
import subprocess
from pathlib import Path

from memshift.node import cache_client

PAGE, PAGES = 4096, 64
FILE, CGROUP = Path("/data/file"), Path("/sys/fs/cgroup/changes")
KEEP_SIZE, PUNCH, COLLAPSE, ZERO, INSERT = 1, 2, 8, 16, 32
START, LENGTH = 8 * PAGE, 4 * PAGE


def shell(command):
    subprocess.run(command, shell=True, check=True)


def write(offset, data, flags=0):
    file = os.open(FILE, os.O_WRONLY | os.O_CREAT | flags)
    with mmap.mmap(-1, len(data)) as aligned:
        aligned.write(data)
        os.pwrite(file, aligned, offset)
    os.close(file)


def fallocate(mode, offset=START, length=LENGTH):
    with FILE.open("r+b") as file:
        assert not ctypes.CDLL(None).fallocate(
            file.fileno(), mode, ctypes.c_long(offset), ctypes.c_long(length)
        )


def forget():
    """Empties the guest's own cache of the file, without a put."""
    with FILE.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def evict():
    forget()
    FILE.read_bytes()
    before = cache_client.counters()["puts"]
    for _ in range(10):
        subprocess.run(
            f"echo 8M > {CGROUP}/memory.reclaim", shell=True, stderr=subprocess.DEVNULL, check=False
        )
        if cache_client.counters()["puts"] - before >= PAGES:
            return
    raise RuntimeError("reclaim did not put the file")


def overwritten(old, offset, new):
    return old[:offset] + new + old[offset + len(new) :]


def writer(offset, length, flags=0):
    def change(old):
        write(offset, new := os.urandom(length), flags)
        return overwritten(old, offset, new)

    return change


def zeroer(mode, offset, length):
    def change(old):
        fallocate(mode, offset, length)
        return overwritten(old, offset, bytes(length))

    return change


def mapped_write(old):
    with FILE.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[START : START + 5] = b"fresh"
    return overwritten(old, START, b"fresh")


def write_from_outside(old):
    shell(f"echo 0 > {CGROUP.parent}/cgroup.procs; head -c {PAGE} /dev/zero 1<> {FILE}")
    return overwritten(old, 0, bytes(PAGE))


def truncate(old):
    os.truncate(FILE, START + 100)
    os.truncate(FILE, len(old))
    return old[: START + 100].ljust(len(old), b"\0")


def collapse(old):
    fallocate(COLLAPSE)
    return old[:START] + old[START + LENGTH :]


def insert(old):
    fallocate(INSERT)
    return old[:START] + bytes(LENGTH) + old[START:]


def reuse_inode(old):
    inode = FILE.stat().st_ino
    FILE.unlink()
    FILE.touch()
    assert FILE.stat().st_ino == inode
    # A truncation would flush by itself.
    fallocate(0, 0, len(old))
    return bytes(len(old))


def donate_extents(old):
    other = Path("/data/other")
    other.write_bytes(os.urandom(len(old)))
    with other.open("r+b") as taker, FILE.open("r+b") as donor:
        os.fsync(taker.fileno())
        blocks, move_extents = len(old) // os.statvfs(FILE).f_bsize, 0xC028660F
        fcntl.ioctl(taker, move_extents, struct.pack("II4Q", 0, donor.fileno(), 0, 0, blocks, 0))
    return bytes(len(old))  # ext4 marks what the donor gets as unwritten


def drop_inode(old):
    shell("sync; echo 3 > /proc/sys/vm/drop_caches")
    return old


def change_while_unmounted(old):
    with FILE.open("rb") as file:
        fibmap, size = 1, os.statvfs(FILE).f_bsize
        block = int.from_bytes(fcntl.ioctl(file, fibmap, bytes(4)), "little")
    shell(
        f"busybox umount /data && dd if=/dev/zero of=$DISK bs={size} seek={block} count=1"
        " conv=fsync status=none && busybox mount -t ext4 $DISK /data"
    )
    return overwritten(old, 0, bytes(size))


CHANGES = {
    "nothing": lambda old: old,
    "drop inode": drop_inode,
    "write": writer(START, LENGTH),
    "partial write": writer(START + 1024, 1024),
    "direct write": writer(START, LENGTH, os.O_DIRECT),
    "mapped write": mapped_write,
    "write from outside": write_from_outside,
    "truncate": truncate,
    "punch": zeroer(PUNCH | KEEP_SIZE, START, LENGTH),
    "partial punch": zeroer(PUNCH | KEEP_SIZE, START + 1024, 1024),
    "zero": zeroer(ZERO, START + 100, LENGTH),
    "collapse": collapse,
    "insert": insert,
    "donate extents": donate_extents,
    "reuse inode": reuse_inode,
    "change while unmounted": change_while_unmounted,
}


def attempt(change):
    FILE.unlink(missing_ok=True)
    write(0, old := os.urandom(PAGES * PAGE))
    evict()
    expected = change(old)
    forget()
    before = cache_client.counters()["hits"]
    return {"right": FILE.read_bytes() == expected, "hits": cache_client.counters()["hits"] - before}


CGROUP.mkdir()
cache_client.join(CGROUP, "changes", 1, 1)
(CGROUP / "cgroup.procs").write_text("0")
print(json.dumps({name: attempt(change) for name, change in CHANGES.items()}))
