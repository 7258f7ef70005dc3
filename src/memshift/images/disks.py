"""Makes and reads ext4 disk images without mounting them."""

import hashlib
import mmap
import os
import stat
import tempfile
import uuid
from pathlib import Path

from memshift.errors import CannotRun
from memshift.images import disk_space
from memshift.images.commands import capture, dies_with_parent
from memshift.spec.units import MIB, PAGE

# A disk's bytes steer the guest, so they must not depend on the time or on chance.
_EPOCH = "1767225600"
# A journal would make one tenant wait for another's capped disk.
_FEATURES = "^has_journal,^resize_inode,^metadata_csum"
ALIGNMENT = 16 * MIB
_ROOT_INODE, _FIRST_INODE = 2, 12
# It stands at the start of each block of zeros while mke2fs runs.
MARK = hashlib.sha256(b"memshift: a block of zeros").digest()
ZEROS = bytes(PAGE)


def make_disk(image: Path, label: str, spare: int, content: Path | None = None) -> None:
    """Make a sparse image that holds `content` and has `spare` bytes free."""
    entries = list(content.rglob("*")) if content else []
    used = sum(-(-entry.lstat().st_size // 4096) * 4096 for entry in entries)
    inodes = len(entries) + 1024 + spare // (64 << 10)
    with image.open("wb") as file:
        file.truncate((round((used + spare) * 1.03 + inodes * 256) // ALIGNMENT + 2) * ALIGNMENT)
    identity = uuid.uuid5(uuid.NAMESPACE_OID, label)
    extended = f"hash_seed={identity},root_owner=0:0,nodiscard,lazy_itable_init=1"
    options = ["-t", "ext4", "-b", "4096", "-m", "0", "-N", str(inodes), "-O", _FEATURES, "-E", extended]
    names = ["-L", label, "-U", str(identity)]
    _e2fsprogs("mke2fs", image, "-qF", *options, *names, *(["-d", str(content)] if content else []))
    if entries:
        _forget_reads(image, len({entry.lstat().st_ino for entry in entries}))


def _forget_reads(image: Path, count: int) -> None:
    """Reset the access and change times, which mke2fs copies, so that equal files give an equal disk."""
    inodes = [_ROOT_INODE, *range(_FIRST_INODE, _FIRST_INODE + count)]
    script = "".join(f"sif <{inode}> {time} @{_EPOCH}\n" for inode in inodes for time in ("atime", "ctime"))
    _e2fsprogs("debugfs", image, "-w", "-f", "-", script=script)


def copy_in(image: Path, name: str, content: bytes) -> None:
    """Add a file to the image's top folder. Unlike mke2fs, this takes no owner or time from the host."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, name).write_bytes(content)
        Path(scratch, name).chmod(0o644)
        _e2fsprogs("debugfs", image, "-w", "-R", f"write {name} {name}", cwd=Path(scratch))


def copy_out(image: Path, folder: str, target: Path) -> None:
    """Copy a folder of the image into `target`, as far as it can be read."""
    _e2fsprogs("debugfs", image, "-R", f"rdump {folder} .", cwd=target)


def _e2fsprogs(name: str, image: Path, *options: str, cwd: Path | None = None, script: str = "") -> None:
    command = dies_with_parent(name, *options, image.absolute())
    environment = {"E2FSPROGS_FAKE_TIME": _EPOCH, "LC_ALL": "C"}
    # It gets its own process group, so that Ctrl-C does not cut off a finished trial's files.
    done = capture(*command, input=script, env=environment, cwd=cwd, process_group=0)
    disk_space.raise_if_full(image.parent, done.stderr)  # debugfs exits 0 whatever happens.
    if done.returncode:
        raise CannotRun(f"{name} failed: {done.stderr.strip()}")


def mark_zeros(folder: Path) -> bool:
    """Mark the blocks of zeros in place, so give it a copy. Return whether there were any.

    mke2fs would leave holes for them, which a tenant reads for free. `clear_marks` restores them on the disk.
    """
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return sum(map(_mark, files)) > 0


def _mark(file: Path) -> int:
    status = file.stat()
    with file.open("rb") as content:
        blocks = enumerate(iter(lambda: content.read(PAGE), b""))
        zeros = [
            index * PAGE for index, block in blocks if len(block) >= len(MARK) and ZEROS.startswith(block)
        ]
    if zeros:
        file.chmod(status.st_mode | stat.S_IWUSR)
        with file.open("r+b") as content:
            for at in zeros:
                os.pwrite(content.fileno(), MARK, at)
        file.chmod(status.st_mode)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    return len(zeros)


def clear_marks(image: Path) -> None:
    with image.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        at = 0
        while (at := content.find(MARK, at)) >= 0:
            content[at : at + len(MARK)] = bytes(len(MARK))
