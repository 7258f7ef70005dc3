"""Compiles the node's C programs. They travel beside the agent, with the trials that need them."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from memshift.errors import CannotRun
from memshift.images.agent import INSTALLED
from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.node import programs
from memshift.node.policies import mechanism
from memshift.node.policies.daemon import Daemon
from memshift.node.spec import Mechanism
from memshift.spec.digest import digest

# Static, since a node's C library may be older than this machine's.
FLAGS = ("-O2", "-static", "-pthread", "-s", "-Wl,--gc-sections")


def build_program(name: str, flags: Sequence[str] = FLAGS) -> Path:
    """Compile NAME.c or the folder NAME if it has changed, and return the executable."""
    sources = sorted((programs.FOLDER / name).glob("*.c")) or [programs.FOLDER / f"{name}.c"]

    def build(folder: Path, shell: Shell) -> None:
        if not shutil.which("cc"):
            raise CannotRun(f"{name} needs cc: install it with `sudo apt-get install gcc libc6-dev`")
        shell.run("cc", *flags, "-o", folder / name, *sources)

    key = digest(list(flags), *sources, *sorted(sources[0].parent.glob("*.h")))
    return cached("programs", key, f"the program {name}", build) / name


def packed_programs(names: Iterable[str]) -> dict[str, bytes]:
    """Return the programs' executables, by their paths on the node."""
    return {f"{INSTALLED}/node/programs/{name}": build_program(name).read_bytes() for name in sorted(names)}


def policy_programs(mechanisms: list[Mechanism]) -> dict[str, bytes]:
    kinds = [mechanism(part.name) for part in mechanisms]
    return packed_programs({name for kind in kinds if issubclass(kind, Daemon) for name in kind.programs})
