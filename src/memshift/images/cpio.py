"""Writes cpio archives for an initramfs. They can be joined end to end, and hold no times or owners."""

import stat
from pathlib import PurePosixPath


def archive(files: dict[str, bytes]) -> bytes:
    """Pack files, all executable, with the folders that lead to them."""
    folders = sorted({str(folder) for name in files for folder in PurePosixPath(name).parents} - {"."})
    entries = [_entry(folder, stat.S_IFDIR, b"") for folder in folders]
    entries += [_entry(name, stat.S_IFREG, content) for name, content in files.items()]
    return b"".join([*entries, _entry("TRAILER!!!", 0, b"")])


def _entry(name: str, kind: int, content: bytes) -> bytes:
    path = name.encode() + b"\0"
    # inode, mode, owner, group, links, time, size, four device numbers, name length, checksum
    fields = (0, kind | 0o755, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(path), 0)
    return _padded(b"070701" + b"".join(b"%08x" % field for field in fields) + path) + _padded(content)


def _padded(content: bytes) -> bytes:
    return content + b"\0" * (-len(content) % 4)
