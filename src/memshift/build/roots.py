"""A workload's own root file system, from a folder or an OCI image archive, as one archive for a node."""

import io
import json
import tarfile
import tempfile
from contextlib import ExitStack
from pathlib import Path

from memshift.build import oci
from memshift.build.cache import cached
from memshift.build.commands import Shell
from memshift.build.tools import PACK
from memshift.build.unpacking import NotWhole, TooLarge
from memshift.errors import BadInput
from memshift.node.containers import ENVIRONMENT, ENVIRONMENT_FILE
from memshift.spec.digest import digest
from memshift.spec.workload import Workload

MOUNT_POINTS = ("data", "dev", "proc", "sys", "tmp")
# Commands need a shell and a container needs `sleep`. Last on the PATH, these serve an image that has none.
FALLBACKS = ".memshift/bin"


def root_key(workload: Workload) -> str:
    assert workload.image
    # A hash of files leaves out what a root also rests on: its links and modes.
    shape = [
        (
            str(path.relative_to(workload.image)),
            path.lstat().st_mode,
            path.is_symlink() and str(path.readlink()),
        )
        for path in sorted(workload.image.rglob("*"))
    ]
    files = [path for path in sorted(workload.image.rglob("*")) if path.is_file() and not path.is_symlink()]
    content = files if workload.image.is_dir() else workload.image
    return digest(workload.name, shape, content, [(file.name, file) for file in workload.files])


def root_archive(workload: Workload, busybox: Path) -> Path:
    def build(folder: Path, shell: Shell) -> None:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))
            files, environment = _layers(workload, scratch, shell)
            layers = [stack.enter_context(tarfile.open(file)) for file in files]
            root = stack.enter_context(tarfile.open(folder / "root.tar", "w"))
            oci.flatten(layers, root)
            _add_ours(root, workload, busybox, environment)

    return (
        cached("roots", digest(root_key(workload), busybox), f"the root of {workload.name}", build)
        / "root.tar"
    )


def _layers(workload: Workload, scratch: Path, shell: Shell) -> tuple[list[Path], list[str]]:
    assert workload.image
    if workload.image.is_dir():
        shell.run(*PACK, "--file", scratch / "layer", ".", cwd=workload.image)
        return [scratch / "layer"], []
    try:
        return oci.unpack(workload.image, scratch, shell)
    except (tarfile.TarError, EOFError, KeyError, ValueError) as error:
        if isinstance(error, TooLarge):
            raise
        cause = error.cause if isinstance(error, NotWhole) else error
        raise BadInput(f"{workload.image} is not a whole OCI image archive: {cause}") from None


def _add_ours(root: tarfile.TarFile, workload: Workload, busybox: Path, environment: list[str]) -> None:
    def add(name: str, kind: bytes, content: bytes = b"", target: str = "") -> None:
        entry = tarfile.TarInfo(name)
        entry.type, entry.mode, entry.size, entry.linkname = kind, 0o755, len(content), target
        root.addfile(entry, io.BytesIO(content))

    for name in MOUNT_POINTS:
        add(name, tarfile.DIRTYPE)
    add(f"{FALLBACKS}/sh", tarfile.REGTYPE, busybox.read_bytes())
    add(f"{FALLBACKS}/sleep", tarfile.SYMTYPE, target="sh")
    variables = dict(entry.partition("=")[::2] for entry in [*ENVIRONMENT, *environment])
    variables["PATH"] += f":/{FALLBACKS}"
    add(
        ENVIRONMENT_FILE,
        tarfile.REGTYPE,
        json.dumps([f"{key}={text}" for key, text in variables.items()]).encode(),
    )
    for file in workload.files:
        root.add(file, f"opt/memshift/workloads/{workload.name}/{file.name}", filter=oci.as_root)
