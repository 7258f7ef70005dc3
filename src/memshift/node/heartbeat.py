"""A sign of life on standard output, by which a target tells a slow node from a hung one."""

import itertools
import os
import threading
import time

BEAT = "memshift: alive"
PHASES_BEGIN = f"{BEAT}, and the phases begin"
PHASES_END = f"{BEAT}, and the phases end"


def say(line: str) -> None:
    os.write(1, f"{line}\n".encode())


def start() -> None:
    def beat() -> None:
        for second in itertools.count():
            say(f"{BEAT} {second}")
            time.sleep(1)

    threading.Thread(target=beat, daemon=True).start()
