"""The agent's code, packed to travel with each trial, so that changing it rebuilds no image."""

import importlib.util
import py_compile
import sys
from pathlib import Path

from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.images.cpio import archive
from memshift.spec.digest import digest

PACKAGE = Path(__file__).parents[1]
INSTALLED = "run/memshift/agent/memshift"


def build_agent() -> bytes:
    """A cpio archive. Its bytecode saves seconds in an emulated guest whose Python matches ours."""
    sources = {
        str(file.relative_to(PACKAGE)): file.read_text()
        for file in [PACKAGE / "errors.py", *sorted((PACKAGE / "node").rglob("*.py"))]
    } | {"__init__.py": ""}

    def build(folder: Path, _: Shell) -> None:
        files: dict[str, bytes] = {}
        source, bytecode = folder / "module.py", folder / "module.pyc"
        for name, code in sources.items():
            installed = Path(INSTALLED, name)
            source.write_text(code)
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
            py_compile.compile(str(source), str(bytecode), f"/{installed}", True, 0, unchecked)
            compiled = f"{installed.parent}/__pycache__/{installed.stem}.{sys.implementation.cache_tag}.pyc"
            files |= {str(installed): code.encode(), compiled: bytecode.read_bytes()}
        (folder / "agent.cpio").write_bytes(archive(files))

    key = digest(sources, importlib.util.MAGIC_NUMBER.hex())
    return (cached("agent", key, "the agent", build) / "agent.cpio").read_bytes()
