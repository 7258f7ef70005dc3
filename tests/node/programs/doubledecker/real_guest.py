"""A guest on the wall clock, with fio and Python, whose shell a test drives over a second serial line."""

import json
import re
import select
import socket
import subprocess
from pathlib import Path

from memshift.images.agent import agent_files
from memshift.images.cpio import archive
from memshift.images.image import build_image
from memshift.images.kernels import build_kernel
from memshift.spec.kernel import load_kernel
from memshift.spec.units import MIB
from memshift.spec.workload import load_workload
from memshift.targets.guest import qemu
from memshift.targets.guest.stage import CMDLINE, EMULATION_SHORTCUTS

SCRIPTS = Path(__file__).with_name("in_guest")
KERNEL_COMPLAINT = re.compile(r"^\[.*(?:BUG|WARNING|INFO: |Oops|panic|KASAN|Call Trace).*", re.MULTILINE)
PATIENCE = 900
# On a busy host a guest can misjudge its TSC's rate many times over. If it finds that out later, patching
# its code can crash an emulated CPU. So it takes its time from the HPET from the start.
BUSY_HOST = "tsc=unstable no_timer_check"


class RealGuest:
    """`device` is QEMU's arguments for the store. The disk is /data, and its writes stay in QEMU."""

    def __init__(self, kernel, device, folder, cpus=1, cmdline="", block=4096, more_initrd=b""):
        bootable, image = build_kernel(load_kernel(kernel)), build_image([load_workload("fio-randread")])
        files = {f"run/tests/{file.name}": file.read_bytes() for file in SCRIPTS.glob("*.py")}
        files["init"] = (SCRIPTS / "init.sh").read_bytes()
        files["bin/busybox"] = (image.tree / "usr/bin/busybox").read_bytes()
        (folder / "initrd").write_bytes(archive(files | agent_files()) + bootable.modules + more_initrd)
        data = folder / "data.img"
        make = ["mke2fs", "-qt", "ext4", "-L", "data", "-b", str(block), data, "256M"]
        subprocess.run(make, check=True, capture_output=True)

        cmdline = f"{CMDLINE} {EMULATION_SHORTCUTS} {BUSY_HOST} {cmdline}"
        machine = qemu.Machine("wall", "tcg", cpus, 256 * MIB, "")
        disks = [qemu.Disk(image.disk, read_only=True), qemu.Disk(data)]
        command = qemu.Boot(machine, bootable.image, cmdline, b"", disks).command(0)
        command.remove("-no-reboot")
        self.line, theirs = socket.socketpair()
        command += ["-chardev", f"socket,id=shell,fd={theirs.fileno()}", "-serial", "chardev:shell", *device]
        with theirs:
            self.qemu = subprocess.Popen(command, cwd=folder, pass_fds=[theirs.fileno()])
        self.line.settimeout(PATIENCE)
        self.shell = self.line.makefile("rw")
        self.console = folder / "console.log"
        self.busy = True  # with booting

    def start(self, command):
        if self.busy:
            self.finish()
        print(f"{command}\necho status=$?", file=self.shell, flush=True)
        self.busy = True

    def has_output(self):
        return bool(select.select([self.line], [], [], 0)[0])

    def finish(self):
        """The output of the last command, which must have succeeded."""
        output = ""
        while not (ending := re.search(r"status=(\d+)\n", output)):
            line = self.shell.readline()
            assert line, f"the guest ended: {output}"
            output += line
        self.busy = False
        assert ending[1] == "0", output
        return output[: ending.start()].strip()

    def run(self, command):
        self.start(command)
        return self.finish()

    def script(self, name, *arguments):
        """Runs a script of in_guest/, which prints JSON."""
        return json.loads(self.run(f"python3 -BS /run/tests/{name}.py {' '.join(map(str, arguments))}"))

    def container(self, name, limit, memory_weight=1, ssd_weight=1):
        folder = f"/sys/fs/cgroup/{name}"
        self.run(f"mkdir -p {folder} && echo {limit} > {folder}/memory.max")
        self.run(f"echo {name} {memory_weight} {ssd_weight} > {folder}/memory.doubledecker")

    def counters(self):
        lines = self.run("cat /sys/kernel/mm/doubledecker/stat").splitlines()
        return {name: int(value) for name, value in map(str.split, lines)}

    def state(self):
        return self.run("cat /sys/kernel/mm/doubledecker/state")

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.shell.close()
        self.line.close()
        assert not KERNEL_COMPLAINT.findall(self.console.read_text(errors="replace")), f"see {self.console}"
