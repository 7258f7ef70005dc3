"""Applies git's rules for ignored files. A .gitignore counts even where there is no repository, or no git."""

import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class Rules:
    specs: tuple[tuple[Path, "GitIgnoreSpec"], ...] = ()
    """Each with the folder that its patterns start at. A later one outranks an earlier one."""
    tracked: frozenset[Path] = frozenset()

    def with_file(self, file: Path, folder: Path) -> "Rules":
        if not file.is_file():
            return self
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in file.read_text("utf-8-sig", "surrogateescape").splitlines():
            with suppress(ValueError):  # git also takes a broken pattern to match nothing.
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        return Rules((*self.specs, (folder, GitIgnoreSpec(patterns))), self.tracked)

    def within(self, folder: Path) -> "Rules":
        return self.with_file(folder / ".gitignore", folder)

    def ignore(self, path: Path) -> bool:
        slash = "/" if self.specs and path.is_dir() else ""
        for folder, spec in reversed(self.specs):
            if (verdict := spec.check_file(f"{path.relative_to(folder)}{slash}").include) is not None:
                return verdict and path not in self.tracked
        return False


def rules_above(folder: Path) -> Rules:
    """Return the rules that a resolved folder inherits from the repository around it.

    A repository that ignores the whole folder says nothing about which of its files matter.
    """
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if top is None:
        return Rules()
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    personal = _git(top, "config", "--path", "core.excludesFile").strip() or default
    local = _git(top, "rev-parse", "--git-path", "info/exclude").strip() or ".git/info/exclude"
    rules = Rules().with_file(top / personal, top).with_file(top / local, top)
    below = [each for each in reversed((folder, *folder.parents)) if each != top and each.is_relative_to(top)]
    for each in below:
        rules = rules.within(each.parent)
        if rules.ignore(each):
            return Rules()
    files = [folder / name for name in _git(folder, "ls-files", "-z").split("\0") if name]
    return Rules(rules.specs, frozenset(path for file in files for path in (file, *file.parents)))


def _git(folder: Path, *arguments: str) -> str:
    """Return git's output, which is empty if git is missing or fails."""
    if not shutil.which("git"):
        return ""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-C", str(folder), *arguments]
    return subprocess.run(command, capture_output=True, errors="surrogateescape", check=False).stdout
