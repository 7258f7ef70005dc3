"""Runs the agent inside the guest's image, in a process that needs neither the link nor memshift."""

import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from . import cleaning, lease, measuring
from .system import CGROUPS, PATH, SETTINGS_IN_FORCE, save

BEAT = b"memshift: alive"
AGENT = "/run/memshift/agent"
# For setting up and winding down, beyond the phases. The agent's own deadlines are shorter.
SPARE_SECONDS = 3600
CAPABILITIES = """
    CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT
    SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE
    AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ
    PERFMON BPF CHECKPOINT_RESTORE
"""


def bundle(trial: Path, image: Path, environment: list[str]) -> dict[str, Any]:
    """A container that only changes the root: the agent needs the node's processes, cgroups and devices."""
    binds = {
        "/sys": Path("/sys"),
        "/dev": Path("/dev"),
        "/data": cleaning.workplace(),
        "/results": trial / "results",
        AGENT: trial / AGENT.lstrip("/"),
    }
    capabilities = [f"CAP_{name}" for name in CAPABILITIES.split()]
    return {
        "ociVersion": "1.0.2",
        "root": {"path": str(image), "readonly": True},
        "process": {
            "args": ["/usr/bin/python3", "-BS", "-m", "memshift.node", "trial.json", "/data", "/results/raw"],
            "cwd": AGENT,
            "env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8", "PYTHONHASHSEED=0", *environment],
            "user": {"uid": 0, "gid": 0},
            "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
        },
        "mounts": [
            {"destination": "/proc", "type": "proc", "source": "proc"},
            {"destination": "/run", "type": "tmpfs", "source": "run"},
            *(
                {"destination": target, "type": "bind", "source": str(source), "options": ["rbind", "rslave"]}
                for target, source in binds.items()
            ),
        ],
        "linux": {"namespaces": [{"type": "mount"}]},
    }


def command(trial: Path) -> list[str]:
    """The agent, or the program that hosts a trial's guests. They end with it, as it does with us."""
    if not (trial / "code").exists():
        return [*cleaning.CRUN, "run", cleaning.CONTAINER.name]
    hosting = ["-m", "memshift.targets.guest.hosting", "results/raw", str(cleaning.workplace())]
    return ["setpriv", "--pdeathsig=KILL", "env", "PYTHONPATH=code", "python3", "-BS", *hosting]


def detach() -> None:
    """Leave the SSH session, which systemd may end with all that is in its cgroup."""
    os.setsid()
    (CGROUPS / "cgroup.procs").write_text("0")
    Path("/proc/self/oom_score_adj").write_text("-1000")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)


def run_agent(trial: Path, duration: int, silence: float) -> None:
    """Leaves ending.json, unless the kernel dies first."""

    def shut_down(*_: object) -> None:
        save(trial / "ending.json", {"lost": "the node was shut down"})
        os._exit(0)

    signal.signal(signal.SIGTERM, shut_down)
    began, ticks = time.monotonic(), measuring.cpu_ticks()
    agent = subprocess.Popen(
        command(trial), cwd=trial, env={"PATH": PATH}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    console = bytearray()
    hung = _watch(agent, console, began + duration + SPARE_SECONDS, silence)
    agent.kill()
    said = b"".join(line for line in console.splitlines(keepends=True) if not line.startswith(BEAT))
    (trial / "results/raw/console.log").write_bytes(said)
    ending: dict[str, Any] = {"wall_s": round(time.monotonic() - began, 1)}
    ending["stolen_cpu_share"] = measuring.stolen_share(ticks)
    if hung:
        # Before the first beat, nothing that is under test has run.
        ending |= {"status": "crashed" if BEAT in console else "failed", "reason": hung}
        cleaning.spoil("a trial hung")
    elif not SETTINGS_IN_FORCE.exists():  # starting a quieted job stops the unit
        ending |= {"status": "failed", "reason": "the unit memshift-node was stopped during the trial"}
    elif agent.returncode:
        last_words = said.decode(errors="replace").strip()[-300:]
        ending |= {
            "status": "failed",
            "reason": f"the agent ended with status {agent.returncode}: {last_words}",
        }
    os.sync()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    save(trial / "ending.json", ending)
    cleaning.tidy()


def _watch(
    agent: "subprocess.Popen[bytes]", console: bytearray, deadline: float, silence: float
) -> str | None:
    """Wait for the agent to end. Returns why it counts as hung, if it does."""
    assert agent.stdout
    quiet = 0
    while time.monotonic() < deadline:
        lease.renew()
        ended = agent.poll() is not None
        if select.select([agent.stdout], [], [], 0 if ended else 1)[0]:
            if not (output := os.read(agent.stdout.fileno(), 1 << 16)):
                agent.wait()
                return None
            console += output
            quiet = 0
        elif ended:
            return None
        # Polls are counted, not seconds, so that a paused virtual machine is no hang.
        elif (quiet := quiet + 1) > silence:
            return f"the agent hung: no sign of life for {silence:g} s"
    return f"the agent hung: it still ran {SPARE_SECONDS} s after its phases were due to end"
