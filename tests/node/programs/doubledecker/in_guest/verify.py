"""verify.py VM SECONDS CONTAINER...: in each container, changes files at random and has fio verify them.

A checksum in each block would pass a stale block too. So each extent is written with a pattern of its own,
which names the VM, the container, the write and the offset, and fio is told which pattern to expect.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FILES, EXTENTS, EXTENT = 3, 4, 4 << 20
HOLE = "0x00"
READS = ["--rw=read", "--rw=randread", "--rw=read --ioengine=mmap"]
WRITES = {
    "write": "",
    "direct write": "--direct=1",
    "mapped write": "--ioengine=mmap",
}


class Verifier:
    def __init__(self, vm, container):
        self.container = container
        self.dice = random.Random(f"{vm} {container}")
        self.mark = f"0x{vm.encode().hex()}{container.encode().hex()}"
        self.serial = 0
        self.patterns = {Path(f"/data/{container}{n}"): [HOLE] * EXTENTS for n in range(FILES)}
        self.done = Counter()
        self.errors = []

    def job(self, file, extent, options):
        place = f"--filename={file} --offset={extent * EXTENT} --size={EXTENT}"
        return f"--name={file.name}.{extent} {place} --verify_pattern={self.patterns[file][extent]} {options}"

    def fio(self, *stages):
        """The jobs of a stage run side by side."""
        jobs = [job + " --stonewall" * (job is stage[0]) for stage in stages for job in stage]
        common = "--bs=32k --thread --fallocate=none --invalidate=0"
        common += " --verify=pattern --verify_state_save=0"
        enter = f"echo 0 > /sys/fs/cgroup/{self.container}/cgroup.procs"
        seed = f"--randrepeat=0 --randseed={self.dice.getrandbits(31)}"
        command = f"{enter} && exec fio --output-format=json --name=global {common} {seed} {' '.join(jobs)}"
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        if done.returncode:
            self.errors.append(f"exit {done.returncode}: {done.stderr[:300]}")
            return
        report = json.loads(done.stdout[done.stdout.index("{") :])
        self.done["verified bytes"] += sum(job["read"]["io_bytes"] for job in report["jobs"])

    def write(self, file, extent, how):
        self.serial += 1
        self.patterns[file][extent] = f"{self.mark}{self.serial:08x}%o"
        return self.job(file, extent, f"--rw=write --do_verify=0 --end_fsync=1 {WRITES[how]}")

    def renew(self, file):
        file.unlink(missing_ok=True)
        subprocess.run(["fallocate", f"--length={EXTENTS * EXTENT}", file], check=True)
        self.patterns[file] = [HOLE] * EXTENTS

    def remove_data(self, how):
        file, extent = self.dice.choice(list(self.patterns)), self.dice.randrange(EXTENTS)
        if how == "delete":
            self.renew(file)
        elif how == "truncate":
            os.truncate(file, extent * EXTENT)
            os.truncate(file, EXTENTS * EXTENT)
            self.patterns[file][extent:] = [HOLE] * (EXTENTS - extent)
        else:
            subprocess.run(["fallocate", "-p", f"-o{extent * EXTENT}", f"-l{EXTENT}", file], check=True)
            self.patterns[file][extent] = HOLE
        self.done[how] += 1

    def play_round(self):
        self.remove_data(["truncate", "delete", "punch"][self.done["rounds"] % 3])
        extents = [(file, extent) for file in self.patterns for extent in range(EXTENTS)]
        # fio's mmap engine maps a file from its start, whatever the offset.
        mappable = [place for place in extents if not place[1]]
        mapped = self.dice.choice(mappable)
        places = [*self.dice.sample([place for place in extents if place != mapped], 2), mapped]
        writes = [self.write(*place, how) for place, how in zip(places, WRITES, strict=True)]
        # Reclaim would put the new pages over the old ones, and so hide a missing flush.
        rereads = [self.job(*place, "--rw=read --invalidate=1") for place in places]
        reads = [
            self.job(*place, "--loops=2 " + self.dice.choice(READS if place in mappable else READS[:-1]))
            for place in extents
        ]
        self.fio(writes, rereads, reads)
        self.done.update(list(WRITES))
        self.done["rounds"] += 1
        self.done["rounds without the store"] += (
            Path("/sys/kernel/mm/doubledecker/state").read_text() != "ready\n"
        )

    def play(self, end):
        for file in self.patterns:
            self.renew(file)
        self.fio([self.write(file, extent, "write") for file in self.patterns for extent in range(EXTENTS)])
        while time.monotonic() < end and not self.errors:
            self.play_round()
        return {"errors": self.errors, **self.done}


vm, seconds, *containers = sys.argv[1:]
end = time.monotonic() + float(seconds)
with ThreadPoolExecutor(len(containers)) as pool:
    print(json.dumps(list(pool.map(lambda container: Verifier(vm, container).play(end), containers))))
