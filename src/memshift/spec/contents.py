"""Chooses which of a folder's files go into hashes, images, results and archives."""

import logging
import os
import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from memshift import outputs
from memshift.spec import catalogue
from memshift.spec.ignoring import Rules, rules_above
from memshift.spec.units import abridged

HISTORY = "version-control data"
PRIVATE = "may hold secrets"
IGNORED = "ignored by git"
OUTPUT = "memshift's own output"

_HISTORY = re.compile(r"\.git(ignore|attributes|modules)?|\.hg(ignore|tags)?|\.svn|\.bzr|\.jj|_darcs")
_PRIVATE = re.compile(
    r"\.env([._~-].*|rc)?|.+\.env|\.(netrc|npmrc|pypirc|pgpass|git-credentials|vault[_-]pass.*)"
    r"|\.(ssh|aws|gnupg|kube|docker|direnv)|\.python-grid5000\.yaml|id_(rsa|dsa|ecdsa|ed25519)"
)
_ANSIBLE_PASSWORD = re.compile(rb"ansible_(\w+_)?pass(word)?['\"]?\s*[=:]")
# Beside a lock file, each of these shows that a folder holds results.
_STATE = ("campaign.json", "history.json", "bisect.json", "new/.lock")
MAX_NAMED = 30

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contents:
    """The chosen files of a folder, and the reason for each that is left out. Paths start at `folder`."""

    folder: Path
    files: list[Path] = field(default_factory=list)
    empty_folders: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)

    def under(self, name: str) -> "Contents":
        """Return the contents of one folder at the top."""
        files, empty = (
            [path.relative_to(name) for path in paths if path.parts[0] == name]
            for paths in (self.files, self.empty_folders)
        )
        return Contents(self.folder / name, files, empty)

    @property
    def top(self) -> list[str]:
        """Return the names of the files and folders at the top."""
        return sorted({path.parts[0] for path in (*self.files, *self.empty_folders)})

    def copy_to(self, target: Path) -> None:
        for folder in (Path(), *self.empty_folders, *(file.parent for file in self.files)):
            (target / folder).mkdir(parents=True, exist_ok=True)
        for file in self.files:
            shutil.copy2(self.folder / file, target / file)

    def lacks(self, path: Path) -> str | None:
        """Return why an existing file is left out, or None."""
        return self.excludes(path) if (self.folder / path).exists() else None

    def excludes(self, path: Path) -> str | None:
        """Return why a path or a folder above it is left out, or None."""
        return next((self.left_out[each] for each in (path, *path.parents) if each in self.left_out), None)

    def require_named(self, command: str, prefix: str, remedy: str) -> None:
        """Raise if a command names a file that is left out. `prefix` is the folder's path in the command."""
        for name in re.findall(rf"(?<![\w.-]){re.escape(prefix)}([\w./+-]+)", command):
            if why := self.lacks(Path(name)):
                raise ValueError(f"a command needs {name}, which is left out ({why}). {remedy}")

    def tell(self, remedy: str) -> None:
        """Warn once of what is left out, and say how to include it."""
        named = [f"{path} ({why})" for path, why in self.left_out.items() if path.name != outputs.RECORD]
        if named:
            advice = "" if set(self.left_out.values()) <= {HISTORY, OUTPUT} else f" {remedy}"
            _warn_once(f"Left out of {self.folder.resolve()}: {abridged(named, MAX_NAMED)}.{advice}")


@cache
def _warn_once(message: str) -> None:
    log.warning("".join(char if char.isprintable() else "?" for char in message))


def why_private(name: str) -> str | None:
    """Return the reason to leave out any file or folder of this name, or None."""
    return HISTORY if _HISTORY.fullmatch(name) else PRIVATE if _PRIVATE.fullmatch(name) else None


def code_in(folder: Path, include: Collection[Path] = (), skip: Collection[Path] = ()) -> Contents:
    """Choose a workload's, a tool's or a policy's files. Those in `include` are always kept."""
    real = folder.resolve()
    if _is_copy(real):
        return _Walk(folder, include, skip, whole=True).contents(None)
    own = not any(real.is_relative_to(catalogue.ROOT / kind) for kind in catalogue.Kind)
    return _Walk(folder, include, skip).contents(rules_above(real) if own else Rules())


def data_in(folder: Path, include: Collection[Path] = (), follow_links: bool = True) -> Contents:
    """Choose the files of a data set. git's rules do not apply, since they usually ignore data."""
    return _Walk(folder, include, follow_links=follow_links).contents(None)


def fit_to_publish(folder: Path) -> Contents:
    """Choose from the unfiltered copy that memshift 0.1.0 stored. Only the copy's own rules apply."""
    return _Walk(folder, follow_links=False).contents(Rules())


def _is_copy(folder: Path) -> bool:
    """Return whether this is a campaign's or an archive's copy, whose files were chosen already."""
    return any(
        each.name == "sources" and (each.parent / "campaign.json").is_file() for each in folder.parents
    )


def _has_ansible_password(path: Path) -> bool:
    """Recognise an inventory by its password, since it has no fixed name and may lie in any folder."""
    if path.suffix not in ("", ".ini", ".yml", ".yaml", ".json") or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_ANSIBLE_PASSWORD.search(file.read(1 << 20)))


def _is_results_folder(folder: Path) -> bool:
    """Recognise results or the cache, which would change the hash of the folder around them with each run."""
    names = {entry.name for entry in folder.iterdir()}
    starting = names <= {".lock", ".unfinished", ".grid5000"}
    claimed = ".lock" in names and (starting or any((folder / mark).exists() for mark in _STATE))
    return claimed or ".holds" in names or {"campaign.json", "trials"} <= names


class _Walk:
    def __init__(
        self,
        folder: Path,
        include: Collection[Path] = (),
        skip: Collection[Path] = (),
        whole: bool = False,
        follow_links: bool = True,
    ) -> None:
        self._found = Contents(folder)
        self._top = folder.resolve()
        self._include, self._skip = (
            {self._top / os.path.normpath(p) for p in paths} for paths in (include, skip)
        )
        self._leads_in = {above for path in self._include for above in path.parents}
        self._whole = whole
        self._follow_links = follow_links

    def contents(self, rules: Rules | None) -> Contents:
        self._visit(self._top, rules, None, frozenset())
        return self._found

    def _visit(self, folder: Path, rules: Rules | None, outer: str | None, above: frozenset[Path]) -> None:
        """Sort a folder's entries. `outer` is why the folder is left out, apart from what is included."""
        if folder.resolve() in above:  # a link to a folder above would never end
            return
        rules, written = rules and rules.within(folder), outputs.recorded_names(folder) | {outputs.RECORD}
        entries = [path for path in sorted(folder.iterdir()) if path.name != "__pycache__"]
        before = len(self._found.files) + len(self._found.empty_folders)
        for path in (path for path in entries if path not in self._skip):
            is_link = path.is_symlink() and not self._follow_links
            is_folder, wanted = path.is_dir() and not is_link, path in self._include
            why = None if wanted else outer or (OUTPUT if path.name in written else self._why(path, rules))
            if is_folder and not (why or wanted) and _is_results_folder(path):
                why = OUTPUT
            if is_folder and (not why or path in self._leads_in):
                self._visit(path, None if wanted else rules, why, above | {folder.resolve()})
            elif why:
                self._found.left_out[path.relative_to(self._top)] = why
            elif is_link or path.is_file():
                self._found.files.append(path.relative_to(self._top))
        if folder != self._top and before == len(self._found.files) + len(self._found.empty_folders):
            self._found.empty_folders.append(folder.relative_to(self._top))

    def _why(self, path: Path, rules: Rules | None) -> str | None:
        why = why_private(path.name)
        if not why and self._follow_links and path.is_symlink():
            why = why_private(path.resolve().name)
        if self._whole:
            return why if why == HISTORY else None
        if why or not rules:
            return why
        return IGNORED if rules.ignore(path) else PRIVATE if _has_ansible_password(path) else None
