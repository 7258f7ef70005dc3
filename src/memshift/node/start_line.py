"""The second serial line, over which a guest tells its host that it is set up, and hears when to start."""

import os
import tty

from memshift.node.outcomes import Failed

DEVICE = "/dev/ttyS1"
READY, GO, CALLED_OFF = b"r", b"g", b"x"
NO_START = "the host called the trial off before its start"


def await_start() -> None:
    line = os.open(DEVICE, os.O_RDWR | os.O_NOCTTY)
    try:
        tty.setraw(line)
        os.write(line, READY)
        if os.read(line, 1) != GO:
            raise Failed(NO_START)
    finally:
        os.close(line)
