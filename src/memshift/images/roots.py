"""Packs a workload's own root file system, a folder or an OCI image archive, as one archive for a node."""

import json
import os
import tarfile
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from memshift.errors import BadInput
from memshift.images import oci
from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.images.tools import PACK
from memshift.images.unpacking import NotWhole, TooLarge
from memshift.node.containers import ENVIRONMENT, ENVIRONMENT_FILE
from memshift.spec.contents import data_in
from memshift.spec.digest import digest
from memshift.spec.tool import INCLUDE
from memshift.spec.workload import Workload

MOUNT_POINTS = ("data", "dev", "proc", "sys", "tmp")
# Commands need a shell and a container needs `sleep`. Last on the PATH, these serve an image that has none.
FALLBACKS = ".memshift/bin"


def root_key(workload: Workload) -> str:
    assert workload.image
    # A hash of files leaves out what a root also rests on: its links and modes.
    paths = root_paths(workload.image, workload.included_in_image)
    shape = [
        (
            str(path.relative_to(workload.image)),
            path.lstat().st_mode,
            path.is_symlink() and str(path.readlink()),
        )
        for path in paths
    ]
    files = [path for path in paths if path.is_file() and not path.is_symlink()]
    return digest(workload.name, shape, files if workload.image.is_dir() else workload.image, workload.files)


def root_paths(root: Path, include: Collection[Path]) -> list[Path]:
    """Return the paths of a root file system. Its links point within it, so they are not followed."""
    if not root.is_dir():
        return []
    contents = data_in(root, include, follow_links=False)
    contents.tell(INCLUDE)
    return [path for path in sorted(root.rglob("*")) if not contents.excludes(path.relative_to(root))]


def root_archive(workload: Workload, busybox: Path) -> Path:
    def build(folder: Path, shell: Shell) -> None:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))
            files, environment = _layers(workload, scratch, shell)
            layers = [stack.enter_context(tarfile.open(file)) for file in files]
            root = stack.enter_context(tarfile.open(folder / "root.tar", "w"))
            oci.flatten(layers, root)
            workload.contents.copy_to(scratch / "own")
            _add_ours(root, workload, scratch / "own", busybox, environment)

    key = digest(root_key(workload), busybox)
    return cached("roots", key, f"the root of {workload.name}", build) / "root.tar"


def _layers(workload: Workload, scratch: Path, shell: Shell) -> tuple[list[Path], list[str]]:
    assert workload.image
    if workload.image.is_dir():
        paths = root_paths(workload.image, workload.included_in_image)
        names = [".", *(f"./{path.relative_to(workload.image)}" for path in paths)]
        (scratch / "names").write_bytes(b"\0".join(map(os.fsencode, names)))
        chosen = ["--no-recursion", "--null", f"--files-from={scratch / 'names'}"]
        shell.run(*PACK, "--file", scratch / "layer", *chosen, cwd=workload.image)
        return [scratch / "layer"], []
    try:
        return oci.unpack(workload.image, scratch)
    except TooLarge:
        raise
    except (tarfile.TarError, EOFError, KeyError, ValueError) as error:
        cause = error.cause if isinstance(error, NotWhole) else error
        raise BadInput(f"{workload.image} is not a whole OCI image archive: {cause}") from None


def _add_ours(
    root: tarfile.TarFile, workload: Workload, copy: Path, busybox: Path, environment: list[str]
) -> None:
    add = partial(oci.add_entry, root, mode=0o755)
    for name in MOUNT_POINTS:
        add(name, type=tarfile.DIRTYPE)
    add(f"{FALLBACKS}/sh", busybox.read_bytes())
    add(f"{FALLBACKS}/sleep", type=tarfile.SYMTYPE, linkname="sh")
    variables = dict(entry.partition("=")[::2] for entry in [*ENVIRONMENT, *environment])
    variables["PATH"] += f":/{FALLBACKS}"
    add(ENVIRONMENT_FILE, json.dumps([f"{key}={text}" for key, text in variables.items()]).encode())
    for name in workload.contents.top:
        root.add(copy / name, f"opt/memshift/workloads/{workload.name}/{name}", filter=oci.as_root)
