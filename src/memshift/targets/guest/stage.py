"""One trial in one guest. The spec goes in on a disk, and the results come out of it after power-off."""

import json
import tempfile
import threading
from dataclasses import asdict
from pathlib import Path

from memshift.build.agent import build_agent
from memshift.build.cpio import archive
from memshift.build.datasets import build_data_disk
from memshift.build.disks import copy_in, copy_out, make_disk
from memshift.build.image import build_image
from memshift.build.kernels import BootableKernel
from memshift.build.programs import policy_programs
from memshift.build.stand_ins import stand_ins
from memshift.node import spec as node
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.spec.schedule import Schedule
from memshift.spec.units import MIB
from memshift.targets.base import Ending, Stage
from memshift.targets.guest import qemu, snapshots
from memshift.targets.guest.boot import Boot, Patience

INIT = Path(__file__).with_name("init.sh")
START = Path(__file__).with_name("start.py")
CMDLINE = "console=ttyS0 quiet panic=-1 oops=panic nokaslr"
TRACING = "trace_eval_init,tracer_init_tracefs,"
# Self-tests and set-up that no trial uses, and that take an emulated guest seconds. The workarounds for
# a real processor's flaws have nothing to do in an emulated one. A program that is loaded at a new
# address each time must also be translated anew.
EMULATION_SHORTCUTS = (
    "cryptomgr.notests rodata=off mitigations=off norandmaps initcall_blacklist="
    f"jent_mod_init,load_system_certificate_list,{TRACING}slab_sysfs_init"
)
OUTPUT_BYTES_PER_SECOND = 128 << 10  # for each tenant; fio's histograms are the largest


class GuestStage(Stage):
    def __init__(
        self,
        schedule: Schedule,
        kernel: Kernel,
        bootable: BootableKernel,
        machine: qemu.Machine,
        silence: float,
    ) -> None:
        self.machine = machine
        self.silence = silence
        self.bootable = bootable
        self.image = build_image(schedule.workloads)
        self.data_disk, data_digest = build_data_disk(schedule, self.image)
        busybox = (self.image.tree / "usr/bin/busybox").read_bytes()
        scripts = {"init": INIT.read_bytes(), "run/memshift/agent/start.py": START.read_bytes()}
        scripts |= stand_ins(schedule, self.image) if machine.accelerator == "tcg" else {}
        start = archive(scripts | {"bin/busybox": busybox}) + build_agent()
        self.initrd = start + bootable.modules

        identity, settings = bootable.identity, kernel.settings
        shortcuts = EMULATION_SHORTCUTS if machine.accelerator == "tcg" else ""
        if "trace_event=" in kernel.cmdline:
            shortcuts = shortcuts.replace(TRACING, "")
        cmdline = " ".join(f"{CMDLINE} {shortcuts} {kernel.cmdline}".split())
        self.kernel = node.Kernel(
            identity["release"],
            identity["version"],
            identity.get("config_sha256"),
            cmdline,
            settings.lru,
            settings.as_files(),
            kernel.cmdline,
        )
        self.kernel_digest = digest(identity["sha256"], asdict(self.kernel))
        self.software_digest = digest(self.image.manifest["sha256"], data_digest, start.hex())
        self.tool_versions = self.image.manifest["tool_versions"]
        # In virtual time the host's own processor decides nothing.
        host = {"host_cpu": qemu.cpu_model()} if machine.clock == "wall" else {}
        self.hardware = {"node": "guest", **asdict(machine), **host}

    def run(self, spec: node.TrialSpec, raw: Path, cancel: threading.Event) -> Ending | None:
        with tempfile.TemporaryDirectory(dir=raw.parent) as name:
            scratch = Path(name)
            results = _results_disk(spec, scratch)
            disks = [
                qemu.Disk(self.image.disk, read_only=True),
                qemu.Disk(self.data_disk),
                qemu.Disk(results, keep_writes=True),
            ]
            initrd = self.initrd + archive(policy_programs(spec.machines[0].policy))
            boot = Boot(self.machine, self.bootable.image, self.kernel.cmdline, initrd, disks)
            patience = Patience(spec.duration, self.silence, cancel)
            if self.machine.snapshot:
                life = snapshots.resume(
                    boot, digest(self.kernel_digest, self.software_digest), spec.seed, scratch, patience
                )
            else:
                life = boot.run(spec.seed, scratch, patience)
            copy_out(results, "/raw", raw.parent)
            raw.mkdir(exist_ok=True)
            (raw / "console.log").write_bytes(life.console)
            return life.ending


def _results_disk(spec: node.TrialSpec, scratch: Path) -> Path:
    disk = scratch / "results.img"
    output = spec.duration * len(spec.machines[0].tenants) * OUTPUT_BYTES_PER_SECOND
    content = json.dumps(asdict(spec)).encode()  # large where it carries a wrapped program
    make_disk(disk, "memshift-results", (32 + len(content) // MIB) * MIB + output)
    copy_in(disk, "trial.json", content)
    return disk
