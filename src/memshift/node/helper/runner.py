"""Runs a trial on a lab node, in a process that needs neither the SSH connection nor memshift."""

import os
import signal
import subprocess
import time
from concurrent.futures import wait
from pathlib import Path
from typing import Any

from memshift.node import INSTALLED_IN
from memshift.node.cgroups import UNIFIED
from memshift.node.heartbeat import BEAT
from memshift.node.helper import cleaning, lease, measuring
from memshift.node.helper.system import PATH, SETTINGS_IN_FORCE, THIS_BOOT, save
from memshift.node.supervisor import CONSOLE, Deadlines, Supervised

CAPABILITIES = """
    CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT
    SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE
    AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ
    PERFMON BPF CHECKPOINT_RESTORE
"""


def container(trial: Path, image: Path, environment: list[str]) -> dict[str, Any]:
    """Return an OCI config that only changes the root, since the agent needs the rest of the node."""
    binds = {
        "/sys": Path("/sys"),
        "/dev": Path("/dev"),
        "/data": cleaning.workplace(),
        "/results": trial / "results",
        f"/{INSTALLED_IN}": trial / INSTALLED_IN,
    }
    capabilities = [f"CAP_{name}" for name in CAPABILITIES.split()]
    return {
        "ociVersion": "1.0.2",
        "root": {"path": str(image), "readonly": True},
        "process": {
            "args": ["/usr/bin/python3", "-BS", "-m", "memshift.node", "trial.json", "/data", "/results/raw"],
            "cwd": f"/{INSTALLED_IN}",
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
    """Return the command of the agent, or of the program that hosts a trial's guests."""
    if (trial / "config.json").exists():
        return [*cleaning.CRUN, "run", cleaning.CONTAINER.name]
    hosting = ["-m", "memshift.node.hosting", "results/raw", str(cleaning.workplace())]
    return ["setpriv", "--pdeathsig=KILL", "env", f"PYTHONPATH={INSTALLED_IN}", "python3", "-BS", *hosting]


def detach() -> None:
    """Leave the SSH session, which systemd may end with all that is in its cgroup."""
    os.setsid()
    (UNIFIED / "cgroup.procs").write_text("0")
    Path("/proc/self/oom_score_adj").write_text("-1000")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)


def run_agent(trial: Path, duration: int, silence: float) -> None:
    """Run the trial and write ending.json, unless the kernel dies first."""

    def shut_down(*_: object) -> None:
        save(trial / "ending.json", {"lost": "the node was shut down"})
        os._exit(0)

    signal.signal(signal.SIGTERM, shut_down)
    began, ticks = time.monotonic(), measuring.cpu_ticks()
    # The console is in memory and is read rarely, so that watching disturbs no trial.
    deadlines = Deadlines(duration, silence, poll=1)
    # There is no `with`, which would wait for an agent that a broken kernel cannot kill.
    agent = Supervised(
        command(trial), THIS_BOOT, deadlines, cwd=trial, env={"PATH": PATH}, stderr=subprocess.STDOUT
    )
    while wait([agent.watching], lease.RENEWED_EVERY / 4).not_done:
        lease.renew()
    ended = agent.wait()
    beat = BEAT.encode()
    said = b"".join(line for line in ended.console.splitlines(keepends=True) if not line.startswith(beat))
    (trial / "results/raw" / CONSOLE).write_bytes(said)
    ending: dict[str, Any] = {"wall_s": round(time.monotonic() - began, 1)}
    ending["stolen_cpu_share"] = measuring.stolen_share(ticks)
    if ended.hung:
        # Before the first beat, nothing that is under test has run.
        status = "crashed" if beat in ended.console else "failed"
        ending |= {"status": status, "reason": f"the agent hung: {ended.hung}"}
        cleaning.require_reboot("a trial hung")
    elif not SETTINGS_IN_FORCE.exists():  # Starting a silenced service stops the unit.
        ending |= {"status": "failed", "reason": "the unit memshift-node was stopped during the trial"}
    elif ended.status:
        output = said.decode(errors="replace").strip()[-300:]
        ending |= {"status": "failed", "reason": f"the agent ended with status {ended.status}: {output}"}
    os.sync()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    save(trial / "ending.json", ending)
    cleaning.clean_up()
