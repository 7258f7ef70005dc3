"""Compiles DoubleDecker's store, which runs in the host of the guests."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from memshift.build.programs import FLAGS
from memshift.errors import CannotRun
from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.node import programs
from memshift.spec.digest import digest

SOURCE = programs.FOLDER / "doubledecker"


def build_store(flags: Sequence[str] = tuple(FLAGS)) -> Path:
    """The executable, in a folder that is named for its source."""

    def build(folder: Path, shell: Shell) -> None:
        if not shutil.which("cc"):
            raise CannotRun("DoubleDecker needs cc: install it with `sudo apt-get install gcc libc6-dev`")
        shell.run("cc", "-D_GNU_SOURCE", *flags, "-o", folder / SOURCE.name, *sorted(SOURCE.glob("*.c")))

    key = digest({file.name: file.read_text() for file in sorted(SOURCE.glob("*.[ch]"))}, list(flags))
    return cached("programs", key, "DoubleDecker's store", build) / SOURCE.name
