"""Presents a cgroup subtree of a running machine as the pool and the tenants that a policy knows."""

import fcntl
import math
import os
import time
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from memshift.errors import BadInput, CannotRun
from memshift.node.cgroups import Cgroup, keyed
from memshift.node.clock import Clock
from memshift.node.lending.journal import Journal, JournalledCgroup, Parent
from memshift.node.lending.limits import limits, lineage
from memshift.node.policies.base import PROTECTIONS, Arena, Member
from memshift.node.record import Record
from memshift.node.spec import Group

# The tenants are never promised more of the machine than this, since its other programs must run too.
MOST_OF_MACHINE = 0.9


class Log(Record):
    def __init__(self, prefix: str | None) -> None:
        """Print each decision after this prefix, or nothing without one."""
        super().__init__(Path(), Clock())
        self.clock.start(time.monotonic())
        self.prefix = prefix

    def log(self, stream: str, row: dict[str, Any]) -> None:
        if self.prefix is not None and row["kind"] == "decision":
            print(f"{self.prefix}{row['tenant'] or '.'!r} {row['detail']}", flush=True)


def lock(path: Path) -> None:
    """Keep other daemons out of the subtree and away from above it, until this process ends."""
    for each in (path, *(above for above in path.parents if (above / "cgroup.procs").exists())):
        try:
            fcntl.flock(
                os.open(each, os.O_RDONLY), (fcntl.LOCK_SH, fcntl.LOCK_EX)[each == path] | fcntl.LOCK_NB
            )
        except BlockingIOError:
            raise CannotRun(f"another memshift-lend already manages {each} or a part of it") from None


class Subtree:
    def __init__(
        self, path: Path, groups: list[str], shares: dict[str, int], journal: Journal, log: Log
    ) -> None:
        self.path, self.shares, self.journal = path, shares, journal
        self._scanned: dict[str, int] = {}
        chains = ((PurePath(name), *PurePath(name).parents) for name in groups)
        self.groups = sorted({str(each) for chain in chains for each in chain} - {"."})
        if not path.exists():
            raise CannotRun(f"there is no cgroup {path}")
        for folder in filter(Path.exists, (path, *(path / name for name in self.groups))):
            if "memory" not in _controllers(folder):
                raise BadInput(
                    f"the children of {folder} have no memory controller: "
                    "write +memory to its cgroup.subtree_control"
                )
        # Against the machine's pressure a protection needs the parent's too, unless that is the root.
        pressure = "machine" if lineage(path) else "limit"
        self.arena = Arena(0, pressure, Parent(path, journal), {}, log)

    def scan(self) -> None:
        """Follow cgroups that have come, gone or emptied, and shares and limits that have changed."""
        machine = int(MOST_OF_MACHINE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"))
        self.arena.memory = min([machine, *limits(self.path)])
        self.journal.forget_the_removed()
        self._scanned = self._inodes()
        groups = [name for name in self.groups if name in self._scanned]
        self.arena.groups = {name: Group(name, name, _group_of(name)) for name in groups}
        self.arena.group_cgroups = {name: Parent(self.path / name, self.journal) for name in groups}
        self.arena.tenants = {name: self._member(name) for name in sorted(self._scanned.keys() - groups)}

    def absent(self) -> list[str]:
        """Return the names in the options that no cgroup has now. They may yet come."""
        return sorted({*self.shares, *self.groups} - self._scanned.keys())

    def has_changed(self) -> bool:
        return self._inodes() != self._scanned

    def _inodes(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for at in ("", *(f"{name}/" for name in self.groups)):
            with suppress(FileNotFoundError):
                found |= {
                    at + each.name: each.inode() for each in os.scandir(self.path / at) if each.is_dir()
                }
        return found

    def check(self) -> None:
        """Refuse a set-up in which the shares would mean nothing."""
        if not self.arena.pool.file("memory.reclaim").exists():
            raise CannotRun("the kernel has no memory.reclaim, which came with Linux 5.19")
        total = min(self.arena.memory, sum(self.arena.shares.values()))
        if unknown := min(self.shares.keys() & self.groups, default=None):
            raise BadInput(f"--share names {unknown!r}, which is a group and no tenant")
        if self.arena.tenants and not total and not self.shares:
            raise BadInput(
                f"no tenant of {self.path} has a share: set their memory.low, or give --share NAME=SIZE"
            )
        for above in lineage(self.path)[1:]:
            protection = JournalledCgroup(above, self.journal).original("memory.min")
            if protection < total and self.arena.pool.read("memory.max") == "max":
                raise BadInput(
                    f"the shares would not hold, since {above} has less protection than they add up to: "
                    f"set its memory.min to {total}, or give {self.path} a memory.max"
                )

    def _member(self, name: str) -> Member:
        cgroup = JournalledCgroup(self.path / name, self.journal)
        share = self.shares.get(name, max(map(cgroup.original, PROTECTIONS)))
        running = bool(keyed(cgroup.read("cgroup.events"))["populated"])
        # A protection of `max` names no size, and as a share it would crowd out all the others.
        size = self.arena.memory // len(self._scanned) if share == math.inf else int(share)
        return Member(name, size, 1.0, None, cgroup, running, offered=None, group=_group_of(name))


def _group_of(name: str) -> str | None:
    return name.rpartition("/")[0] or None


def _controllers(folder: Path) -> list[str]:
    if not (folder / "cgroup.subtree_control").exists():
        raise BadInput(f"{folder} is not a cgroup of cgroup v2")
    return Cgroup(folder).read("cgroup.subtree_control").split()
