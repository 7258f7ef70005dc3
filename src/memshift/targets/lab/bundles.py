"""Packs what a node is sent: the guests' own image and data, and a kernel's packages."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memshift.errors import BadInput
from memshift.images.agent import helper_zip
from memshift.images.cache import cached
from memshift.images.commands import Shell, program
from memshift.images.datasets import own_datasets
from memshift.images.image import Image, build_image
from memshift.images.kernels import build_debs
from memshift.images.kernels.bootable import BootableKernel, assemble
from memshift.node.containers import code_folder
from memshift.spec.digest import digest, file_digest
from memshift.spec.kernel import Kernel, load_kernels
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule import Schedule

# Part of every bundle's cache key. Raise it when their content changes.
FORMAT = 1
_PACK = ("tar", "--create", "--zstd", "--sort=name", "--owner=0", "--group=0", "--numeric-owner")


@dataclass(frozen=True)
class Bundle:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "bundle.tar.zst"

    @property
    def name(self) -> str:
        """Return its kind, and the start of its file's hash."""
        return (self.folder / "name").read_text()

    @property
    def identity(self) -> dict[str, str]:
        """Return the identity of the kernel in a kernel's bundle."""
        return BootableKernel(self.folder).identity


@dataclass(frozen=True)
class Software:
    """All that one schedule needs on a node, but for the agent."""

    image: Image
    root: Bundle
    data: dict[str, Bundle]  # The keys are folders of the trial's data.

    @property
    def bundles(self) -> list[Bundle]:
        return [self.root, *(each for each in self.data.values() if each != self.root)]


def software(schedule: Schedule) -> Software:
    image = build_image(schedule.workloads, schedule.packages)
    root = _of_folder("image", image.tree, image.manifest["sha256"], f"the image for {schedule.name}")
    data = {code_folder(tenant.slot): root for tenant in schedule.tenants if tenant.own_code}
    for tenant, made in own_datasets(schedule, image):
        # A data set that is made again has the same key, and may have other bytes.
        key = digest(made.parent.name, made.parent.stat().st_mtime_ns)
        data[tenant.slot] = _of_folder("data", made, key, f"the data for {tenant.workload.name}")
    return Software(image, root, data)


def kernel_bundle(kernel: Kernel, modules: Path | None = None) -> Bundle:
    """Pack the files of a kernel's packages, to be installed apart from the node's own kernels."""
    program("depmod")
    debs = build_debs(kernel, modules if kernel.source.needs_compiling else None)

    def build(folder: Path, shell: Shell) -> None:
        unpacked = folder / "unpacked"
        for deb in debs:
            shell.run("dpkg-deb", "--extract", deb, unpacked)
        pack_kernel(unpacked, folder, shell)
        shutil.rmtree(unpacked)

    return Bundle(cached("bundles", digest(FORMAT, debs), f"the bundle of {kernel.name}", build))


def pack_kernel(unpacked: Path, folder: Path, shell: Shell) -> None:
    content = unpacked / "bundle"
    content.mkdir()
    for part in ("vmlinuz", "config"):
        places = [*unpacked.glob(f"boot/{part}-*"), *unpacked.glob(f"usr/lib/modules/*/{part}*")]
        if not (found := [file for file in places if file.is_file()]):
            raise BadInput(f"{shell.what} cannot be made: the kernel's packages hold no {part}")
        shutil.copyfile(found[0], content / part)
    (content / "config").rename(content / "config.in")
    assemble(content, content / "vmlinuz", content / "config.in", None)
    release = BootableKernel(content).identity["release"]
    (content / "identity.json").rename(folder / "identity.json")
    for for_guests in ("image", "modules.cpio", "config.in"):
        (content / for_guests).unlink()
    (content / "release").write_text(release)

    base = unpacked / "usr" if (unpacked / "usr/lib/modules").exists() else unpacked
    modules = base / "lib/modules" / release
    modules.mkdir(parents=True, exist_ok=True)
    shell.run("depmod", "--basedir", base, release)
    modules.rename(content / "modules")
    _pack("kernel", content, folder, shell, "--mtime=@0")


def by_names(schedules: list[str], kernels: list[str]) -> list[Bundle]:
    loaded, candidates = list(map(load_schedule, schedules)), load_kernels(kernels)
    return [
        *(bundle for each in loaded for bundle in software(each).bundles),
        *map(kernel_bundle, candidates),
    ]


def helper_file() -> Path:
    """Return the node helper as a program for Ansible to run."""

    def build(folder: Path, _: Shell) -> None:
        (folder / "helper.pyz").write_bytes(helper_zip())

    return cached("bundles", digest(helper_zip().hex()), "the node helper", build) / "helper.pyz"


def _of_folder(kind: str, content: Path, key: str, what: str) -> Bundle:
    build = partial(_pack, kind, content)
    return Bundle(cached("bundles", digest(FORMAT, kind, key), f"the bundle of {what}", build))


def of_file(name: str, file: Path) -> Bundle:
    """Pack a file of the build cache, for guests that the node hosts. It goes on the node's data disk."""

    def build(folder: Path, shell: Shell) -> None:
        (folder / "content").mkdir()
        (folder / "content" / name).symlink_to(file.absolute())
        _pack("data", folder / "content", folder, shell, "--dereference", "--sparse")
        shutil.rmtree(folder / "content")

    key = digest(FORMAT, name, file.parent.name, file.stat().st_mtime_ns)
    return Bundle(cached("bundles", key, f"the bundle of the guests' {name}", build))


def _pack(kind: str, content: Path, folder: Path, shell: Shell, *options: str) -> None:
    file = Bundle(folder).file
    shell.run(*_PACK, *options, "--file", file, ".", cwd=content)
    (folder / "name").write_text(f"{kind}-{file_digest(file)[:32]}")
