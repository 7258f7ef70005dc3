"""A trial's time: seconds since its first phase began. It reads 0 during set-up."""

import threading
import time


class Clock:
    def __init__(self) -> None:
        self.zero: float | None = None
        self.cancelled = threading.Event()

    def start(self, zero: float) -> None:
        """Set second 0, as a reading of `time.monotonic`."""
        self.zero = zero

    def now(self) -> float:
        return 0.0 if self.zero is None else time.monotonic() - self.zero

    def from_unix(self, moment: float) -> float:
        return self.now() - (time.time() - moment)

    def wait_until(self, moment: float) -> bool:
        """Sleep until then. False means that the trial was cancelled."""
        return not self.cancelled.wait(max(0.0, moment - self.now()))
