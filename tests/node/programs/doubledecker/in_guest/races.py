"""races.py ROUNDS: changes a small file and reads it back, while others keep reading and reclaiming it."""

import json
import mmap
import os
import sys
from contextlib import suppress
from multiprocessing import Process
from pathlib import Path

SIZE, FILE, CGROUP = 64 * 4096, "/data/file", Path("/sys/fs/cgroup/a")


def keep_reading():
    while True:
        os.pread(buffered, SIZE, 0)


def keep_reclaiming():
    while True:
        with suppress(BlockingIOError):
            (CGROUP / "memory.reclaim").write_text("1M")


def is_stale_after(turn):
    content = turn.to_bytes(4, "little") * (SIZE // 4)
    aligned[:] = content
    if turn % 4 == 3:
        os.ftruncate(buffered, 0)
        os.ftruncate(buffered, SIZE)
        content = bytes(SIZE)
    elif turn % 4 == 2:
        os.pwrite(buffered, content, 0)
        os.fdatasync(buffered)
        os.posix_fadvise(buffered, 0, 0, os.POSIX_FADV_DONTNEED)
    else:
        os.pwrite(direct, aligned, 0)
    return any(os.pread(buffered, SIZE, 0) != content for _ in range(2))


buffered, direct = os.open(FILE, os.O_RDWR | os.O_CREAT), os.open(FILE, os.O_RDWR | os.O_DIRECT)
aligned = mmap.mmap(-1, SIZE)
(CGROUP / "cgroup.procs").write_text("0")
for rival in (keep_reading, keep_reclaiming):
    Process(target=rival, daemon=True).start()
print(json.dumps({"stale": sum(map(is_stale_after, range(int(sys.argv[1]))))}))
