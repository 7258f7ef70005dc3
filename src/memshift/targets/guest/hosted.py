"""Makes the folder in which `node.hosting` runs a trial's guests, and turns what it leaves into a record."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from memshift.build.host_cache import build_store
from memshift.node import spec as node
from memshift.node.hosting import HOST, ORDER, REPORT, SHARED, STORE, guest_folder
from memshift.node.outcomes import Ending
from memshift.node.supervisor import Exit
from memshift.targets.guest import qemu
from memshift.targets.local_stage import RESULTS, copy_record, own_spec, results_disk, worst_ending


def lay_out(folder: Path, spec: node.TrialSpec, boot: qemu.Boot, silence: float) -> None:
    """Write all but the kernel and the disks of `boot`, which the guests will look for in `folder`."""
    if spec.phases[0].cache:
        shutil.copy(build_store(), folder / STORE)
    kernel, *paths = [*(Path("..", name) for name in SHARED), Path(RESULTS)]
    arguments = {}
    for index in range(len(spec.machines)):
        (own := folder / guest_folder(index)).mkdir()
        results = results_disk(replace(own_spec(spec, index), waits_for_host=True), own)
        (own / "initrd").write_bytes(boot.initrd)
        disks = [*boot.disks, qemu.Disk(results, keep_writes=True)]
        arguments[own.name] = replace(boot, kernel=kernel, disks=disks).arguments(paths, spec.seed)
    (folder / ORDER).write_text(json.dumps({"spec": asdict(spec), "qemu": arguments, "silence": silence}))


def gather(folder: Path, spec: node.TrialSpec, raw: Path) -> Ending | None:
    """Move each guest's files to a folder of `raw`, and the host's to another."""
    raw.mkdir(exist_ok=True)
    shutil.move(folder / HOST, raw / HOST)
    endings = []
    for index, report in enumerate(json.loads((raw / HOST / REPORT).read_text())["lives"]):
        own = folder / guest_folder(index)
        ended = Exit.read(own, report["hung"], report["status"])
        copy_record(own, ended, raw / own.name)
        endings.append(ended.guest_ending("QEMU"))
    return worst_ending(spec, endings)
