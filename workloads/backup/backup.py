"""backup.py BLOCK RATE BYTES: reads the first BYTES of the files below this folder, again and again.

It prints a line for each second until it is stopped. A rate of 0 is unpaced.
"""

# What Python reads to import pathlib or contextlib would count as the backup's work.
import os
import sys
import time


def reads(block, most):
    """Yield the size of each read of one pass over the files."""
    buffer = memoryview(bytearray(block))
    paths = (f"{folder}/{name}" for folder, _, names in os.walk(".") for name in names)
    for path in sorted(filter(os.path.isfile, paths)):
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                while most and (size := file.readinto(buffer[:most])):
                    most -= size
                    yield size
        except FileNotFoundError:  # Its owner has just removed it.
            continue


def passes(block, most):
    while True:
        size = 0
        for size in reads(block, most):
            yield size
        if not size:
            sys.exit("there is no file to read: give this tenant `files_of`")


def main(block, rate, most):
    sizes, start, second = passes(block, most), time.monotonic(), 0
    while True:
        second += 1
        # A file's last read may be short, so blocks are counted by their bytes.
        blocks = busy = 0.0
        try:
            while (now := time.monotonic()) < start + second:
                due = start + (min(second, second - 1 + blocks / rate) if rate else 0)
                if due > now:
                    time.sleep(due - now)
                else:
                    blocks += next(sizes) / block
                    busy += time.monotonic() - now
        finally:
            # SIGINT comes in the middle of a second, whose work must count too.
            end = min(second, time.monotonic() - start)
            latency = f" mean_ms={busy / blocks * 1000:.6f}" if blocks else ""
            print(f"t={end:.6f} ops={blocks:.4f}{latency}", flush=True)


try:
    main(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
except KeyboardInterrupt:
    sys.exit()
