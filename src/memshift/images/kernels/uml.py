"""A kernel built as User-Mode Linux: the same source, patches and fragments, with kernels/uml/ added."""

import difflib
import re
from dataclasses import replace
from pathlib import Path

from memshift.errors import BadInput
from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.images.kernels import compiled, kconfig, packaged
from memshift.images.kernels.bootable import BootableKernel
from memshift.node import programs
from memshift.spec import catalogue
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel

ARCH = "um"
ADDITIONS = catalogue.ROOT / "kernels" / "uml"
FRAGMENTS = (compiled.FRAGMENTS / "guest.config", compiled.FRAGMENTS / "uml.config")
# The options that a Debian package's source is built with as Debian has them. They shape reclaim, or policies
# read and drive them.
DEBIANS_OPTIONS = re.compile(
    r"CONFIG_(HZ_\d+|LRU_GEN(_ENABLED)?|PSI(_DEFAULT_DISABLED)?|SWAP|ZSWAP(_DEFAULT_ON|_SHRINKER_DEFAULT_ON)?"
    r"|MEMCG_V1|COMPACTION|IDLE_PAGE_TRACKING|DAMON(_VADDR|_PADDR|_SYSFS|_RECLAIM|_LRU_SORT)?)"
)
_IMAGE_PACKAGE = re.compile(r"linux-image(-\d+\.\d+)?-amd64")


def with_source(kernel: Kernel) -> Kernel | None:
    """Return the kernel as one that can be compiled, or None if it exists only as a binary."""
    if kernel.source.needs_compiling:
        return kernel
    if found := _IMAGE_PACKAGE.fullmatch(kernel.source.package or ""):
        package = f"linux-source{found[1] or ''}"
        return replace(kernel, source=kernel.source.model_copy(update={"package": package}))
    return None


def build_uml_kernel(kernel: Kernel) -> BootableKernel:
    if not (compilable := with_source(kernel)):
        raise BadInput(without_source(kernel))
    wanted = kconfig.read_options(*FRAGMENTS, *kernel.config)
    if compilable is not kernel:
        debians = kconfig.read_options(packaged.for_guests(kernel).folder / "config")
        wanted |= {name: option for name, option in debians.items() if DEBIANS_OPTIONS.fullmatch(name)}
    return compiled.lean(compilable, "uml", wanted, ARCH, lambda tree: [_additions(), _hooks(kernel, tree)])


def without_source(kernel: Kernel) -> str:
    return (
        f"the kernel {kernel.name} exists only as a binary, and User-Mode Linux is built from source: "
        "use --target guest"
    )


def _hooks(kernel: Kernel, tree: Path) -> Path:
    """Return the patch that was written for this version of Linux, or for the nearest one before it."""
    numbers = re.findall(r"^(?:VERSION|PATCHLEVEL) *= *(\d+)", (tree / "Makefile").read_text(), re.MULTILINE)
    ports = {tuple(map(int, patch.stem.split("."))): patch for patch in ADDITIONS.glob("*.patch")}
    if not (earlier := [version for version in ports if version <= tuple(map(int, numbers))]):
        raise BadInput(
            f"the kernel {kernel.name} is Linux {'.'.join(numbers)}, and --target uml needs "
            f"{ports[min(ports)].stem} or later: use --target guest"
        )
    return ports[max(earlier)]


def _additions() -> Path:
    """Return a patch that adds the files which are the same for every version."""
    sources = [ADDITIONS / "Makefile", *sorted(ADDITIONS.glob("*.c")), programs.FOLDER / "disktiming.h"]
    files = {f"arch/um/memshift/{file.name}": file.read_text() for file in sources}
    files["arch/um/include/shared/memshift.h"] = (ADDITIONS / "memshift.h").read_text()

    def write(folder: Path, _: Shell) -> None:
        with (folder / "additions.patch").open("w") as patch:
            for name, text in files.items():
                patch.writelines(difflib.unified_diff([], text.splitlines(True), "/dev/null", f"b/{name}"))

    return cached("programs", digest(files), "the additions to User-Mode Linux", write) / "additions.patch"
