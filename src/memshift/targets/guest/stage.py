"""One trial in one guest. The spec goes in on a disk, and the results come out of it after power-off."""

import re
import tempfile
import threading
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from memshift.build.programs import packed_programs, policy_programs
from memshift.images.agent import build_agent
from memshift.images.cpio import archive
from memshift.images.datasets import build_data_disk
from memshift.images.image import build_image
from memshift.images.kernels import BootableKernel
from memshift.images.stub_libraries import stub_libraries
from memshift.node import disk_model
from memshift.node import spec as node
from memshift.spec.device import describe
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.spec.schedule import Schedule
from memshift.spec.trial import kernel_spec
from memshift.targets.base import Ending, Stage
from memshift.targets.guest import hosting, layout, qemu, snapshots
from memshift.targets.guest.boot import Boot, Patience

INIT = Path(__file__).with_name("init.sh")
START = Path(__file__).with_name("start.py")
CMDLINE = "console=ttyS0 quiet panic=-1 oops=panic nokaslr transparent_hugepage=never"
# The TSC is the virtual clock itself, in ns. To measure and test it would be seconds of spinning, and its
# watchdog would wake an idle guest twice a second.
VIRTUAL_TIME = "tsc=reliable tsc_early_khz=1000000 no_timer_check"
TRACING = "trace_eval_init,tracer_init_tracefs,"
# Self-tests and set-up that no trial uses, and that take an emulated guest seconds. Hardening, and the
# workarounds for a real processor's flaws, decide nothing about reclaim. A program that is loaded at a
# new address each time must also be translated anew.
EMULATION_SHORTCUTS = (
    "cryptomgr.notests rodata=off mitigations=off norandmaps init_on_alloc=0 hardened_usercopy=off "
    "randomize_kstack_offset=off lsm=capability initcall_blacklist="
    f"jent_mod_init,load_system_certificate_list,{TRACING}slab_sysfs_init"
)
# On a busy host the kernel's test of its timer can fail and panic. It can also misjudge the TSC's rate, so
# the watchdog must stay. But giving up the TSC later patches code, which can crash several emulated CPUs.
BUSY_HOST, BUSY_HOST_SMP = "no_timer_check", "tsc=unstable"
HUGE_PAGES = "/sys/kernel/mm/transparent_hugepage"


@cache
def _shared(content: bytes) -> bytes:
    """One copy for all the stages of a sweep."""
    return content


def _with_huge_pages(kernel: node.Kernel) -> node.Kernel:
    """Under 512 MiB, Linux clears every setting of huge pages as it boots, even one from its command line."""
    asked = re.findall(r"\btransparent_hugepage=(\w+)", kernel.own_cmdline)
    mode = kernel.settings.get(f"{HUGE_PAGES}/enabled", asked[-1] if asked else "never")
    usual = {"defrag": "madvise", "khugepaged/defrag": "1", "use_zero_page": "1", "enabled": mode}
    files = {f"{HUGE_PAGES}/{name}": value for name, value in usual.items()}
    return kernel if mode == "never" else replace(kernel, settings=files | kernel.settings)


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
        self.hosted = schedule.needs_host
        self.bootable = bootable
        self.image = build_image(schedule.workloads)
        self.data_disk, data_digest = build_data_disk(schedule, self.image)
        busybox = (self.image.tree / "usr/bin/busybox").read_bytes()
        scripts = {"init": INIT.read_bytes(), "run/memshift/agent/start.py": START.read_bytes()}
        scripts |= stub_libraries(schedule, self.image) if machine.accelerator == "tcg" else {}
        scripts |= packed_programs([disk_model.PROGRAM] if schedule.pool.device else [])
        start = archive(scripts | {"bin/busybox": busybox}) + build_agent()
        self.initrd = _shared(start + bootable.modules)

        shortcuts = EMULATION_SHORTCUTS if machine.accelerator == "tcg" else ""
        if "trace_event=" in kernel.cmdline:
            shortcuts = shortcuts.replace(TRACING, "")
        if machine.clock == "wall" and machine.accelerator == "tcg":
            shortcuts += f" {BUSY_HOST}" + f" {BUSY_HOST_SMP}" * (machine.cpus > 1)
        if machine.clock == "virtual":
            shortcuts += f" {VIRTUAL_TIME}"
        self.kernel = _with_huge_pages(kernel_spec(kernel, bootable.identity, f"{CMDLINE} {shortcuts}"))
        self.kernel_digest = digest(bootable.identity["sha256"], asdict(self.kernel))
        hosts_code = [Path(qemu.__file__), *(layout.HOSTS_CODE if self.hosted else ())]
        self.software_digest = digest(self.image.manifest["sha256"], data_digest, start.hex(), *hosts_code)
        self.tool_versions = self.image.manifest["tool_versions"]
        # In virtual time the host's own processor decides nothing.
        host = {"host_cpu": qemu.cpu_model()} if machine.clock == "wall" else {}
        self.hardware = {"node": "guest", **asdict(machine), **host, "disk": describe(schedule.pool.device)}

    def run(self, spec: node.TrialSpec, raw: Path, cancel: threading.Event) -> Ending | None:
        with tempfile.TemporaryDirectory(dir=raw.parent) as name:
            scratch = Path(name)
            if not self.hosted:
                return self._alone(spec, scratch, raw, cancel)
            if self.machine.clock == "wall":
                self.lay_out(spec, scratch)
                for link, file in self.shared_files.items():
                    (scratch / link).symlink_to(file.absolute())
                hosting.host(scratch, scratch, cancel)
                return layout.gather(scratch, spec, raw)
            # In virtual time no guest can feel another, so they may as well take turns.
            endings = []
            for index in range(len(spec.machines)):
                (own := scratch / hosting.place(index)).mkdir()
                endings.append(self._alone(layout.own_spec(spec, index), own, raw / own.name, cancel))
            return layout.worst(spec, endings)

    @property
    def shared_files(self) -> dict[str, Path]:
        return dict(zip(hosting.SHARED, (self.bootable.image, self.image.disk, self.data_disk), strict=True))

    def lay_out(self, spec: node.TrialSpec, folder: Path) -> None:
        """All that `hosting` needs, but for the shared files."""
        layout.lay_out(folder, spec, self._boot(spec), self.silence)

    def _boot(self, spec: node.TrialSpec, *more_disks: qemu.Disk) -> Boot:
        disks = [qemu.Disk(self.image.disk, read_only=True), qemu.Disk(self.data_disk), *more_disks]
        initrd = self.initrd + archive(policy_programs(spec.machines[0].policy))
        return Boot(self.machine, self.bootable.image, self.kernel.cmdline, initrd, disks)

    def _alone(
        self, spec: node.TrialSpec, scratch: Path, raw: Path, cancel: threading.Event
    ) -> Ending | None:
        spec = replace(spec, virtual_time=self.machine.clock == "virtual")
        boot = self._boot(spec, qemu.Disk(layout.results_disk(spec, scratch), keep_writes=True))
        patience = Patience(spec.duration, self.silence, cancel)
        if self.machine.snapshot:
            life = snapshots.resume(
                boot, digest(self.kernel_digest, self.software_digest), spec.seed, scratch, patience
            )
        else:
            life = boot.run(spec.seed, scratch, patience)
        return layout.keep(scratch, life, raw)
