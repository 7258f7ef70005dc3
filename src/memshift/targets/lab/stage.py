"""What a node needs for one schedule on one kernel, and one trial's way through a node."""

import base64
import logging
import subprocess
import tempfile
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from memshift.build.programs import policy_programs
from memshift.errors import CannotRun
from memshift.images.agent import build_agent
from memshift.images.commands import program
from memshift.images.cpio import archive
from memshift.node import spec as node
from memshift.node.policies import mechanism
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.spec.trial import kernel_spec
from memshift.spec.units import format_size
from memshift.targets.base import Ending, Stage
from memshift.targets.lab.bundles import KernelBundle, Software, keeper_code
from memshift.targets.lab.cores import cores_for, deals_own_cores
from memshift.targets.lab.keeper.kernels import MARK
from memshift.targets.lab.link import Refused
from memshift.targets.lab.node import PIECE, Node

log = logging.getLogger(__name__)

# Whatever goes wrong ends in a reboot, and so on the known-good kernel.
CMDLINE = "panic=10 oops=panic softlockup_panic=1 nmi_watchdog=panic systemd.unified_cgroup_hierarchy=1"
POLL_SECONDS = 10
NOISY_CPUS = 0.5
OWN_DISK = "the node's own, in place of pool.device"


class CannotBoot(Exception):
    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.ending = Ending(status, reason)


class LabStage(Stage):
    """It fits any of the lab's nodes, which are alike. The lab's lanes choose one for each trial."""

    def __init__(
        self,
        software: Software,
        kernel: Kernel,
        bundle: KernelBundle,
        hardware: dict[str, Any],
        silence: float,
    ) -> None:
        self.software = software
        self.bundle = bundle
        self.kernel_name = kernel.name
        self.silence = silence
        self.agent = build_agent()
        self.kernel = kernel_spec(kernel, bundle.identity, CMDLINE)
        self.kernel_digest = digest(bundle.name, asdict(self.kernel))
        self.software_digest = digest(
            [each.name for each in software.bundles], self.agent.hex(), keeper_code().hex()
        )
        self.tool_versions = software.image.manifest["tool_versions"]
        self.hardware = {"node": "lab", "clock": "wall", "hardware": hardware, "disk": OWN_DISK}

    def run(self, spec: node.TrialSpec, raw: Path, cancel: threading.Event) -> Ending | None:
        raise CannotRun("a lab's trials run through its lanes: use open_campaign")

    def boot_key(self, on: Node) -> str | None:
        """Kernels that differ only in their settings share a boot."""
        return digest(self.bundle.name, self.kernel.cmdline, on.survey["settings"])[:16]

    def boot(self, on: Node) -> None:
        on.deliver([self.bundle])
        if reason := on.call("install", bundle=self.bundle.name):
            raise CannotBoot("unsupported", f"{on.name} was not rebooted into {self.kernel_name}: {reason}")
        log.info("%s: booting %s", on.name, self.kernel_name)
        on.call("arm", bundle=self.bundle.name, cmdline=f"{self.kernel.cmdline} {MARK}{self.boot_key(on)}")
        on.reboot()
        if on.call("disarm"):
            raise Refused("its boot loader passed over the candidate: does it boot by /boot/grub/grub.cfg?")
        if on.status["boot"] != self.boot_key(on):
            fallback = f"which fell back to {on.status['release']}"
            raise CannotBoot("failed", f"the kernel {self.kernel_name} did not boot on {on.name}, {fallback}")

    def start(self, on: Node, trial: str, spec: node.TrialSpec) -> list[str]:
        """Returns why the node needs a reboot first, if it does."""
        (machine,) = spec.machines
        agent = [self.agent, archive(policy_programs(machine.policy))]
        order = {
            "spec": asdict(spec),
            "agent": [base64.b64encode(part).decode() for part in agent],
            "image": self.software.root.name,
            "data": {slot: bundle.name for slot, bundle in self.software.data.items()},
            "cores": cores_for(machine, on.survey["cores"]),
            "knobs": list(self.kernel.settings),
            "duration": spec.duration,
            "silence": self.silence,
        }
        fresh = any(mechanism(part.name).legacy_memory for part in machine.policy)
        on.deliver(self.software.bundles)
        return self.send(on, trial, order, fresh)

    def send(self, on: Node, trial: str, order: dict[str, Any], fresh: bool) -> list[str]:
        while "busy" in (
            reply := on.call("start", trial=trial, boot=self.boot_key(on), fresh=fresh, order=order)
        ):
            on.pause(POLL_SECONDS)
        return list(reply.get("unclean", []))

    def conclude(self, spec: node.TrialSpec, raw: Path, ending: Ending | None) -> Ending | None:
        """How the trial ended, once `raw` has the node's files."""
        return ending

    def cautions(self, spec: node.TrialSpec, outcome: dict[str, Any]) -> list[str]:
        return cautions(spec, outcome["measured"], outcome["cores"])


def wait_for(on: Node, trial: str) -> dict[str, Any]:
    while not (outcome := on.call("outcome", trial=trial, wait=POLL_SECONDS, patience=on.host.boot_seconds)):
        pass
    return dict(outcome)


def collect(on: Node, trial: str, raw: Path) -> None:
    raw.mkdir()
    with tempfile.NamedTemporaryFile(dir=raw.parent) as packed:
        for offset in range(0, on.call("pack", trial=trial), PIECE):
            packed.write(on.call("fetch", trial=trial, offset=offset, size=PIECE))
        packed.flush()
        unpack = [
            program("tar"),
            "-xzf",
            packed.name,
            "--no-same-owner",
            "--strip-components=1",
            "-C",
            str(raw),
        ]
        done = subprocess.run(unpack, capture_output=True, text=True, process_group=0, check=False)
    if done.returncode:
        raise CannotRun(f"the files from {on.name} cannot be unpacked: {done.stderr.strip()}")


def cautions(spec: node.TrialSpec, measured: dict[str, float], cores: dict[str, list[int]]) -> list[str]:
    """What the node's own figures say against the trial's."""
    pool, tenants = spec.machines[0].pool, len(spec.machines[0].tenants)
    found = []
    cap = pool.disk_reads or pool.disk
    if cap and (speed := measured["disk_read_bytes_per_s"]) < cap * tenants:
        found.append(
            f"its disk reads {format_size(int(speed))}/s, less than the tenants' caps allow together, "
            "so one tenant's misses may slow another"
        )
    users = [tenant.slot for tenant in spec.machines[0].tenants]
    users += [] if all(tenant.program.inside for tenant in spec.machines[0].tenants) else ["clients"]
    cpus = [cpu for user in ("agent", *users) for cpu in cores.get(user, [0])]
    if len(set(cpus)) < len(cpus) and not deals_own_cores(spec.machines[0]):
        found.append("it has too few cores for each tenant and the load generators to have their own")
    return found + noise(measured)


def noise(measured: dict[str, float]) -> list[str]:
    busy = measured["busy_cpus_at_rest"]
    return [f"something else kept {busy:.1f} CPUs busy just before the trial"] * (busy > NOISY_CPUS)
