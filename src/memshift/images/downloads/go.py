"""Builds Go programs from a pinned module with a pinned compiler. The module's go.sum pins all the rest."""

import re
import tempfile
from pathlib import Path

from memshift.images.commands import Shell
from memshift.images.downloads import conda, require_checksum
from memshift.spec.tool import GoProgram

SETTINGS = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOFLAGS": "-modcacherw", "GOWORK": "off"}


def build(shell: Shell, wanted: GoProgram, target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        scratch = Path(folder)
        conda.unpack(wanted.compiler, scratch / "compiler")
        root, modules = scratch / "compiler/go", scratch / "modules"
        places = {"GOROOT": str(root), "GOMODCACHE": str(modules), "GOCACHE": str(scratch / "objects")}

        def go(*arguments: str | Path, cwd: Path) -> None:
            shell.run(root / "bin/go", *arguments, cwd=cwd, env=SETTINGS | places)

        go("mod", "download", wanted.module, cwd=scratch)
        (checksum,) = modules.rglob("*.ziphash")
        require_checksum(wanted.module, wanted.sum, checksum.read_text().strip())
        shell.run("cp", "-r", "--no-preserve=mode", modules / _escaped(wanted.module), scratch / "source")
        program = scratch / "source" / wanted.program
        if wanted.without_imports:
            _drop_imports(program / "main.go", wanted.without_imports)
        go("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", f"{target}/bin/", cwd=program)


def _escaped(module: str) -> str:
    """Return the name of a module's folder in Go's cache."""
    return re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", module)


def _drop_imports(file: Path, pattern: str) -> None:
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(line for line in lines if not re.match(rf'\s*_ ".*{pattern}', line)))
