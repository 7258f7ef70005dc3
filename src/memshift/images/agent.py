"""Packs `memshift.node`, which holds all the code that runs on a node.

It travels with each trial instead of being in the image, so that changing it rebuilds no image.
"""

import importlib.util
import io
import py_compile
import sys
import zipfile
from functools import cache
from pathlib import Path

from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.node import FOLDER, INSTALLED_IN
from memshift.spec.digest import digest

INSTALLED = f"{INSTALLED_IN}/memshift"


def agent_files() -> dict[str, bytes]:
    """Return the files that a trial runs, by their paths on the node.

    They include bytecode, which saves seconds in an emulated guest whose Python matches ours.
    """
    sources = {name: code for name, code in _sources().items() if not name.startswith("node/helper/")}

    def build(folder: Path, _: Shell) -> None:
        for name, code in sources.items():
            (source := folder / "code" / name).parent.mkdir(parents=True, exist_ok=True)
            source.write_text(code)
            bytecode = source.parent / f"__pycache__/{source.stem}.{sys.implementation.cache_tag}.pyc"
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
            py_compile.compile(str(source), str(bytecode), f"/{INSTALLED}/{name}", True, 0, unchecked)

    key = digest(INSTALLED, sources, importlib.util.MAGIC_NUMBER.hex())
    code = cached("agent", key, "the agent", build) / "code"
    files = sorted(code.rglob("*.py*"))
    return {f"{INSTALLED}/{file.relative_to(code)}": file.read_bytes() for file in files}


@cache
def helper_zip() -> bytes:
    """Return a zip from which a lab node's own Python imports the node helper, or runs it for Ansible."""
    files = {f"memshift/{name}": code for name, code in _sources().items()}
    files["__main__.py"] = "from memshift.node.helper.serve import for_ansible\nfor_ansible()\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, code in files.items():
            archive.writestr(zipfile.ZipInfo(name), code, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _sources() -> dict[str, str]:
    """The top package is left empty, because ours imports what a node lacks."""
    files = [FOLDER.parent / "errors.py", *sorted(FOLDER.rglob("*.py"))]
    return {str(file.relative_to(FOLDER.parent)): file.read_text() for file in files} | {"__init__.py": ""}
