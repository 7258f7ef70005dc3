"""A schedule with machines or a host cache: the node stays on its own kernel, and hosts the guests."""

import base64
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from memshift.errors import CannotRun
from memshift.images.agent import PACKAGE
from memshift.images.commands import program
from memshift.images.datasets import build_data_disk
from memshift.images.image import build_image
from memshift.images.kernels import build_kernel
from memshift.node import spec as node
from memshift.spec.kernel import Kernel
from memshift.spec.schedule import Schedule
from memshift.targets.base import Ending
from memshift.targets.guest import guest_memory, hosted_cpus, hosting, layout, qemu
from memshift.targets.guest.stage import GuestStage
from memshift.targets.lab.bundles import of_file
from memshift.targets.lab.link import Refused
from memshift.targets.lab.node import Node
from memshift.targets.lab.stage import LabStage, noise

MAX_CPUS = 8  # as in Prashanth's largest guest


def build_for_guests(schedule: Schedule, kernel: Kernel) -> None:
    """All that needs no node."""
    build_data_disk(schedule, build_image(schedule.workloads))
    build_kernel(kernel)


def hypervisor(surveys: dict[str, dict[str, Any]]) -> dict[str, Any]:
    for name in (name for name, survey in surveys.items() if not survey["hypervisor"]["qemu"]):
        raise CannotRun(
            f"this schedule runs in guests, and {name} has no QEMU to host them: set memshift_guests=true "
            "in the inventory, and run `memshift provision` again"
        )
    (first, found), *others = ((name, survey["hypervisor"]) for name, survey in surveys.items())
    for name, other in (each for each in others if each[1] != found):
        raise CannotRun(f"the nodes would not host guests alike: {first} has {found}, and {name} has {other}")
    return dict(found)


class HostedStage(LabStage):
    def __init__(
        self,
        schedule: Schedule,
        kernel: Kernel,
        hardware: dict[str, Any],
        host: dict[str, Any],
        silence: float,
    ) -> None:
        """`host` is what `hypervisor` gives."""
        cpus = hosted_cpus(schedule, hardware["physical_cores"], MAX_CPUS)
        machine = qemu.Machine(
            "wall", "kvm" if host["kvm"] else "tcg", cpus, guest_memory(schedule), host["qemu"]
        )
        self.guests = GuestStage(schedule, kernel, build_kernel(kernel), machine, silence)
        self.host = host
        self.silence = silence
        self.shared = {name: of_file(name, file) for name, file in self.guests.shared_files.items()}
        self.kernel, self.kernel_digest = self.guests.kernel, self.guests.kernel_digest
        self.software_digest, self.tool_versions = self.guests.software_digest, self.guests.tool_versions
        virtual = {key: value for key, value in self.guests.hardware.items() if key != "host_cpu"}
        self.hardware = virtual | {"node": "lab", "hardware": hardware}

    def boot_key(self, on: Node) -> None:
        return None

    def boot(self, on: Node) -> None:
        on.reboot()  # a candidate is booted only once, so this leads to the node's own kernel

    def start(self, on: Node, trial: str, spec: node.TrialSpec) -> list[str]:
        if on.survey["hypervisor"] != self.host:  # one that joined late
            raise Refused(f"it has {on.survey['hypervisor']} to host guests, and the others have {self.host}")
        on.deliver(list(self.shared.values()))
        return self.send(on, trial, self.order(spec), fresh=False)

    def order(self, spec: node.TrialSpec) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "results/raw").mkdir(parents=True)
            self.guests.lay_out(spec, folder / "results/raw")
            _copy_hosts_code(folder / "code")
            tar = [
                program("tar"),
                "--create",
                "--gzip",
                "--sparse",
                "--owner=0",
                "--group=0",
                "code",
                "results",
            ]
            packed = subprocess.run(tar, cwd=folder, capture_output=True, process_group=0, check=True).stdout
        return {
            "guests": base64.b64encode(packed).decode(),
            "shared": {name: bundle.name for name, bundle in self.shared.items()},
            **{"cores": {}, "knobs": [], "duration": spec.duration, "silence": self.silence},
        }

    def conclude(self, spec: node.TrialSpec, raw: Path, ending: Ending | None) -> Ending | None:
        with tempfile.TemporaryDirectory(dir=raw.parent) as scratch:
            left = raw.rename(Path(scratch, "raw"))
            if ending:  # the node's kernel is not the one under test
                ending = Ending("failed", f"the guests' host broke: {ending.reason}")
            else:
                ending = layout.gather(left, spec, raw)
            (raw / hosting.HOST).mkdir(parents=True, exist_ok=True)
            for file in [*left.glob("*.log"), *left.glob("host-knobs.json")]:
                file.rename(raw / hosting.HOST / file.name)
        return ending

    def cautions(self, spec: node.TrialSpec, outcome: dict[str, Any]) -> list[str]:
        emulated = ["it offers no KVM, so its guests are emulated"] * (not self.host["kvm"])
        return emulated + noise(outcome["measured"])


def _copy_hosts_code(folder: Path) -> None:
    """With empty packages above it, since ours import what a node lacks."""
    for file in [PACKAGE / "errors.py", *(PACKAGE / "node").rglob("*.py"), *layout.HOSTS_CODE]:
        copy = folder / file.relative_to(PACKAGE.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for package in ("memshift", "memshift/targets", "memshift/targets/guest"):
        (folder / package / "__init__.py").touch()
