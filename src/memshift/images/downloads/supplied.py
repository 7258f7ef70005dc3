"""Finds the programs that no registry packages, which the user supplies. No other tool replaces one."""

import os
import shutil
import tempfile
from pathlib import Path

from memshift.errors import CannotRun
from memshift.images.commands import Shell
from memshift.spec.tool import Tool


def variable(tool: Tool) -> str:
    return "MEMSHIFT_" + tool.name.upper().replace("-", "_")


def advice(tool: Tool) -> str:
    return (
        f"its makers publish it at {tool.definition.supplied}. Put a build that runs on Debian 12 on the "
        f"PATH, or set {variable(tool)} to the program or its .deb package"
    )


def find(tool: Tool) -> Path:
    named = os.environ.get(variable(tool))
    if named and not Path(named).is_file():
        raise CannotRun(f"{variable(tool)} names {named!r}, which is not a file")
    if found := named or shutil.which(tool.name):
        return Path(found).absolute()
    raise CannotRun(f"{tool.name} is missing: {advice(tool)}")


def copy(shell: Shell, tool: Tool, target: Path) -> None:
    source = find(tool)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if source.suffix == ".deb":
            shell.run("dpkg-deb", "--extract", source, scratch)
            programs = [file for file in Path(scratch).rglob(f"*bin/{tool.name}") if not file.is_symlink()]
            if not programs:
                raise CannotRun(f"the package {source} holds no program named {tool.name}")
            source = programs[0]
        shell.run("install", "-D", source, target / "bin" / tool.name)
