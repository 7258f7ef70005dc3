"""Makes the folder that `hosting` runs, and turns what it leaves there into a trial's raw record."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from memshift.build.host_cache import build_store
from memshift.images.disks import copy_in, copy_out, make_disk
from memshift.node import spec as node
from memshift.spec.trial import derive_seed
from memshift.spec.units import MIB
from memshift.targets.base import Ending
from memshift.targets.guest import qemu
from memshift.targets.guest.boot import Boot, Life
from memshift.targets.guest.hosting import HOST, ORDER, REPORT, SHARED, STORE, place

RESULTS = "results.img"
OUTPUT_BYTES_PER_SECOND = 128 << 10  # for each tenant; fio's histograms are the largest
# What runs on the host, beside `memshift.node`.
HOSTS_CODE = tuple(Path(__file__).with_name(f"{name}.py") for name in ("hosting", "cache_keeper", "watch"))


def results_disk(spec: node.TrialSpec, folder: Path) -> Path:
    disk = folder / RESULTS
    output = spec.duration * len(spec.tenants) * OUTPUT_BYTES_PER_SECOND
    content = json.dumps(asdict(spec)).encode()  # large where it carries a wrapped program
    make_disk(disk, "memshift-results", (32 + len(content) // MIB) * MIB + output)
    copy_in(disk, "trial.json", content)
    return disk


def own_spec(spec: node.TrialSpec, index: int) -> node.TrialSpec:
    """With a seed of its own, or like machines would draw the same numbers."""
    return replace(spec.seen_by(spec.machines[index]), seed=derive_seed(spec.seed, place(index)))


def lay_out(folder: Path, spec: node.TrialSpec, boot: Boot, silence: float) -> None:
    """`boot` has the disks that trials share. The guests look for them, and the kernel, in `folder`."""
    if spec.phases[0].cache:
        shutil.copy(build_store(), folder / STORE)
    arguments = {}
    for index in range(len(spec.machines)):
        (own := folder / place(index)).mkdir()
        results = results_disk(replace(own_spec(spec, index), waits_for_host=True), own)
        (own / "initrd").write_bytes(boot.initrd)
        disks = [*boot.disks, qemu.Disk(results, keep_writes=True)]
        kernel, *paths = [*(Path("..", name) for name in SHARED), Path(RESULTS)]
        arguments[own.name] = qemu.arguments(boot.machine, kernel, boot.cmdline, disks, paths, spec.seed)
    (folder / ORDER).write_text(json.dumps({"spec": asdict(spec), "qemu": arguments, "silence": silence}))


def gather(folder: Path, spec: node.TrialSpec, raw: Path) -> Ending | None:
    """Each guest's files go to a folder of `raw`, and the host's to another."""
    raw.mkdir(exist_ok=True)
    shutil.move(folder / HOST, raw / HOST)
    endings = []
    for index, life in enumerate(json.loads((raw / HOST / REPORT).read_text())["lives"]):
        own = folder / place(index)
        said = (own / "console.log").read_bytes(), (own / "qemu.log").read_text(errors="replace")
        endings.append(keep(own, Life(said[0], life["hung"], life["status"], said[1]), raw / own.name))
    return worst(spec, endings)


def keep(folder: Path, life: Life, record: Path) -> Ending | None:
    """Makes `record` of the results disk in `folder`."""
    copy_out(folder / RESULTS, "/raw", folder)
    (folder / "raw").mkdir(exist_ok=True)
    (folder / "raw/console.log").write_bytes(life.console)
    shutil.copytree(folder / "raw", record, dirs_exist_ok=True)
    return life.ending


def worst(spec: node.TrialSpec, endings: list[Ending | None]) -> Ending | None:
    """A crash is a result, which the harness's trouble with another guest does not undo."""
    named = [
        replace(ending, reason=f"{machine.name}: {ending.reason}") if machine.name else ending
        for machine, ending in zip(spec.machines, endings, strict=False)
        if ending
    ]
    return min(named, key=lambda ending: ending.status != "crashed", default=None)
