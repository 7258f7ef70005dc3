"""Builds tenants' data. The image's own tools prepare it once on the host, and each tenant gets a copy."""

import shlex
from functools import cache
from pathlib import Path

from memshift.errors import BadInput
from memshift.images.cache import cached, remove_tree
from memshift.images.commands import Shell
from memshift.images.disks import clear_marks, make_disk, mark_zeros
from memshift.images.image import Image, image_key
from memshift.node.containers import SYSTEM_FOLDERS, code_folder, environment
from memshift.spec.contents import data_in
from memshift.spec.digest import digest, sparse_digest
from memshift.spec.schedule import Schedule, Tenant
from memshift.spec.trial import held_bytes
from memshift.spec.units import MIB, format_size

DATA_SEED = 1
DISK_FORMAT = 3  # of a cached disk and its hash
PREPARE_DEADLINE = "6h"
USUAL_IMAGE = 300 * MIB  # for estimates only

# The image is read-only and the network is a loopback of its own, as in a tenant's container.
_IN_IMAGE = """
    set -e; node=$1 root=$2 data=$3 scratch=$4 input=$5 deadline=$6 recipe=$7; shift 7
    mount --bind "$root" "$root"; mount -o remount,bind,ro "$root"
    mount -t proc proc "$root/proc"; mount --rbind /dev "$root/dev"; mount -t tmpfs tmpfs "$root/dev/shm"
    mount -t sysfs -o ro sys "$root/sys"
    mount --bind "$data" "$root/data"; mount --bind "$scratch" "$root/tmp"
    [ -z "$input" ] || mount --bind "$input" "$root/tmp/input"
    [ -z "$input" ] || mount -o remount,bind,ro "$root/tmp/input"
    chroot "$node" busybox ip link set lo up; hostname localhost
    exec timeout "$deadline" env -i "$@" "$(command -v chroot)" "$root" sh -ec "cd /data; $recipe"
"""
INPUT = "/tmp/input"
_input_digest = cache(digest)  # An input may be large, and is asked for often.

# The server is asked to end, so that what it leaves on the disk needs no recovery.
_POPULATE = """
sh -c {command} & server=$!
tries=0
until sh -c {ready} > /tmp/ready.log 2>&1; do
    if ! kill -0 $server || [ $((tries += 1)) -gt 900 ]; then
        cat /tmp/ready.log; echo the server never answered; exit 1
    fi
    sleep 1
done
sh -ec {populate}
kill $server; wait $server || [ $? = 143 ]
"""


def _recipe(tenant: Tenant) -> str:
    definition = tenant.workload.definition

    def step(command: str) -> str:
        return shlex.quote(tenant.render(command, seed=DATA_SEED, input=tenant.input and INPUT))

    recipe = f"sh -ec {step(definition.prepare or 'true')}"
    if (server := definition.server) and server.populate:
        steps = {"command": server.command, "ready": server.ready, "populate": server.populate}
        recipe += _POPULATE.format_map({name: step(command) for name, command in steps.items()})
    return recipe


def _input(tenant: Tenant, copy: Path) -> Path | str:
    """Return the tenant's input, or a copy of it if some of its files are left out."""
    if tenant.input and tenant.input.is_dir() and (contents := data_in(tenant.input)).left_out:
        contents.copy_to(copy)
        return copy
    return tenant.input or ""


def data_recipe(tenant: Tenant) -> list[str]:
    """Return the commands that make the tenant's data, and a hash of what they read."""
    return [_recipe(tenant), _input_digest(tenant.input)]


def _dataset_key(tenant: Tenant) -> str:
    return digest(image_key([tenant.workload]), *data_recipe(tenant))


def dataset(tenant: Tenant, image: Image) -> Path:
    def build(folder: Path, shell: Shell) -> None:
        data, scratch = folder / "data", folder / "tmp"
        data.mkdir()
        scratch.mkdir()
        if tenant.input:
            (scratch / "input").mkdir() if tenant.input.is_dir() else (scratch / "input").touch()
        own_root = image.tree / tenant.workload.root.lstrip("/") if tenant.workload.root else None
        places = (image.tree, own_root or image.tree, data, scratch, _input(tenant, folder / "input"))
        arguments = (*places, PREPARE_DEADLINE, _recipe(tenant), *environment(own_root))
        shell.as_root("unshare", "--net", "sh", "-c", _IN_IMAGE, "sh", *arguments)
        shell.reclaim(folder)
        remove_tree(scratch)
        remove_tree(folder / "input")

    what = f"{format_size(tenant.data)} of data for {tenant.workload.name}"
    return cached("data", _dataset_key(tenant), what, build) / "data"


def own_datasets(schedule: Schedule, image: Image) -> list[tuple[Tenant, Path]]:
    """Return the data of each tenant that has its own, and check that it fits those that share it."""
    made = {tenant.name: dataset(tenant, image) for tenant in schedule.tenants}
    for tenant in schedule.tenants:
        if tenant.files_of:
            _check_shared(tenant, _sizes(made[tenant.name]), _sizes(made[tenant.files_of]))
    return [(tenant, made[tenant.name]) for tenant in schedule.tenants if not tenant.files_of]


def _sizes(folder: Path) -> dict[Path, int]:
    return {file.relative_to(folder): file.stat().st_size for file in folder.rglob("*") if file.is_file()}


def _check_shared(tenant: Tenant, wanted: dict[Path, int], found: dict[Path, int]) -> None:
    """The owner must have the files that the tenant would have made, or its tool might make them anew."""
    what = f"tenant {tenant.name!r} cannot use the files of {tenant.files_of!r}"
    if wanted and not any(wanted.values()):
        raise BadInput(f"{what}: with these parameters, {tenant.workload.name} keeps no data in files")
    for name, size in sorted(wanted.items()):
        if found.get(name, -1) < size:
            has = f"has {format_size(found[name])}" if name in found else "is not among them"
            raise BadInput(
                f"{what}: {tenant.workload.name} needs {format_size(size)} in {str(name)!r}, which {has}. "
                "The workload `backup` reads any files"
            )


def stored_bytes(schedule: Schedule) -> int:
    """Estimate the size of what a trial's data disk starts with."""
    data = sum(tenant.own_data for tenant in schedule.tenants if _is_prepared(tenant))
    return data + USUAL_IMAGE * sum(tenant.own_code for tenant in schedule.tenants)


def _is_prepared(tenant: Tenant) -> bool:
    definition = tenant.workload.definition
    return bool(definition.prepare or (definition.server and definition.server.populate))


def spare_bytes(schedule: Schedule) -> int:
    """Return the disk space for swap and for what the tenants write."""
    spare = schedule.pool.swap
    for tenant in schedule.tenants:
        # Each waiting filebench keeps its tables in a file.
        spare += 2 * tenant.data + max(256 * MIB, held_bytes(tenant, schedule.phases) + 64 * MIB)
    return spare


def data_disk_key(schedule: Schedule) -> str:
    parts = [_dataset_key(tenant) for tenant in schedule.tenants]
    parts += [digest(tenant.slot, tenant.files_of) for tenant in schedule.tenants if tenant.files_of]
    parts += [digest(each.slot, image_key(schedule.workloads)) for each in schedule.tenants if each.own_code]
    if schedule.packages and any(each.own_code for each in schedule.tenants):
        parts.append(digest(schedule.packages))
    return digest(parts, spare_bytes(schedule), DISK_FORMAT)


def _copy_code(tenant: Tenant, image: Image, content: Path, shell: Shell) -> None:
    """Copy the folders that the tenant's container sees, each to its own path below the tenant's copy."""
    (copy := content / code_folder(tenant.slot)).mkdir()
    folders = [tenant.workload.root] if tenant.workload.root else SYSTEM_FOLDERS
    paths = [folder.lstrip("/") for folder in folders]
    shell.run("cp", "-a", "--reflink=auto", "--parents", *paths, copy.absolute(), cwd=image.tree)


def build_data_disk(schedule: Schedule, image: Image) -> tuple[Path, str]:
    """Return a disk with a folder for each tenant, and its hash."""

    def build(folder: Path, shell: Shell) -> None:
        content = folder / "content"
        content.mkdir()
        for tenant, data in own_datasets(schedule, image):
            shell.run("cp", "-a", "--reflink=auto", data, content / tenant.slot)
        for tenant in schedule.tenants:
            if tenant.own_code:
                _copy_code(tenant, image, content, shell)
        marked = mark_zeros(content)
        make_disk(folder / "data.img", "memshift-data", spare_bytes(schedule), content)
        if marked:
            clear_marks(folder / "data.img")
        remove_tree(content)
        (folder / "sha256").write_text(sparse_digest(folder / "data.img"))

    folder = cached("disks", data_disk_key(schedule), f"the data disk for {schedule.name}", build)
    return folder / "data.img", (folder / "sha256").read_text()
