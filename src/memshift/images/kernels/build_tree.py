"""A source tree and its objects, kept between builds so that a small change compiles in seconds."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memshift.errors import BadInput, CannotRun, MemshiftError
from memshift.files import write_json
from memshift.images.commands import Shell
from memshift.images.kernels.patches import apply_patches
from memshift.images.kernels.sources import Snapshot, fingerprint

PC = "x86_64"
_MACHINE_FAULTS = (
    *("No space left", "Disk quota", "is missing:", "changed while"),
    *("Killed signal", "Error 137", "signal 9", "Cannot allocate memory", "out of memory"),
)


class DoesNotBuild(MemshiftError):
    """Building this source again would fail again."""


class DoesNotFit(DoesNotBuild, BadInput):
    """A patch does not apply to it, or an option does not take effect in it."""


class DoesNotCompile(DoesNotBuild, CannotRun):
    pass


class BuildTree:
    def __init__(self, folder: Path, shell: Shell, stamp: str, arch: str = PC) -> None:
        self.folder = folder
        self.source = folder / "source"
        self.objects = folder / "objects"
        self.config = self.objects / ".config"
        self.shell = shell
        self.stamp = stamp
        self.arch = arch
        # Equal inputs give an equal kernel. The stamp shows in `uname -v`, where the node checks it.
        self.environment = {
            "KBUILD_BUILD_VERSION": f"1.{stamp}",
            "KBUILD_BUILD_TIMESTAMP": "2026-01-01",
            "KBUILD_BUILD_USER": "memshift",
            "KBUILD_BUILD_HOST": "memshift",
            "GIT_CEILING_DIRECTORIES": str(folder),
            "MAKEFLAGS": "",
        }

    def make(self, *arguments: str) -> None:
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        command = ["make", "-C", self.source, f"O={self.objects}", f"ARCH={self.arch}", jobs, *arguments]
        self.shell.run(*map(str, command), env=self.environment)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Delete all that a killed build wrote, since a killed compiler leaves half a file that looks new."""
        flag = self.folder / "building"
        self.objects.mkdir(parents=True, exist_ok=True)
        if flag.exists():
            for file in list(self.objects.rglob("*")):
                if file.is_file() and not file.is_symlink() and file.stat().st_mtime >= flag.stat().st_mtime:
                    file.unlink()
        flag.touch()
        try:
            yield
        except MemshiftError:  # make ended by itself, and cleaned up
            flag.unlink()
            raise
        flag.unlink()

    def update_source(self, snapshot: Snapshot, patches: list[Path]) -> None:
        """Touch only the files that differ from the last build's."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            patched = Path(name)
            touched = apply_patches(snapshot, patches, patched)
            wanted = {name: content for name, content in snapshot.files.items() if name not in touched}
            wanted |= {name: fingerprint(patched / name) for name in touched if (patched / name).exists()}
            # A linked file keeps its old time, so make would overlook it in a tree that it has built.
            link = snapshot.frozen and not self.config.exists()
            for name in self._forget_outdated(wanted):
                _place((patched if name in touched else snapshot.folder) / name, self.source / name, link)
                if not snapshot.frozen and fingerprint(self.source / name) != wanted[name]:
                    raise CannotRun(f"{snapshot.folder / name} changed while it was being read: build again")
        write_json(self.folder / "files.json", wanted)

    def _forget_outdated(self, wanted: dict[str, str]) -> list[str]:
        """Return the files to put in place, and list them as unknown in case the build is killed."""
        listing = self.folder / "files.json"
        present = json.loads(listing.read_text()) if listing.exists() else {}
        outdated = [name for name, content in wanted.items() if present.get(name) != content]
        gone = present.keys() - wanted.keys()
        write_json(listing, present | dict.fromkeys([*outdated, *gone], ""))
        for name in gone:
            (self.source / name).unlink(missing_ok=True)
        return outdated


@contextmanager
def blaming_the_source() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise DoesNotFit(str(error)) from None
    except CannotRun as error:
        if any(fault in str(error) for fault in _MACHINE_FAULTS):
            raise
        raise DoesNotCompile(str(error)) from None


def _place(origin: Path, target: Path, link: bool) -> None:
    if _same(origin, target):  # Equal files from two kinds of source have different fingerprints.
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    if link:
        os.link(origin, target, follow_symlinks=False)
    else:
        shutil.copy(origin, target, follow_symlinks=False)


def _same(origin: Path, target: Path) -> bool:
    try:
        ours, theirs = target.lstat(), origin.lstat()
    except FileNotFoundError:
        return False
    if os.path.samestat(ours, theirs):
        return True
    if stat.S_ISLNK(ours.st_mode) or stat.S_ISLNK(theirs.st_mode):
        return fingerprint(origin) == fingerprint(target)
    alike = ours.st_size == theirs.st_size and not (ours.st_mode ^ theirs.st_mode) & stat.S_IXUSR
    return alike and origin.read_bytes() == target.read_bytes()
