"""The backup's reader on this machine's own CPU."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from memshift.derive.cross_check import START_BYTES
from memshift.node.parsers import parser_for
from memshift.spec.catalogue import ROOT

BLOCK = 4096


def blocks_read(process):
    counts = dict(line.split(": ") for line in Path(f"/proc/{process.pid}/io").read_text().splitlines())
    return int(counts["rchar"]) // BLOCK


@pytest.mark.parametrize("rate", [0, 400])
def test_it_reports_all_that_it_read_when_it_is_stopped(tmp_path, rate):
    (tmp_path / "table").write_bytes(bytes(4 * BLOCK))
    script = ROOT / "workloads/backup/backup.py"
    with subprocess.Popen(
        [sys.executable, "-IS", script, *map(str, (BLOCK, rate, 4 * BLOCK))],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as backup:
        while (read := blocks_read(backup)) < 250 and backup.poll() is None:
            time.sleep(0.01)
        backup.send_signal(signal.SIGINT)
        output, _ = backup.communicate(timeout=30)
    parser = parser_for("lines")
    parser.feed(output)
    parser.close()
    (report,) = parser.reports()
    assert sum(interval.operations for interval in report.intervals) >= read - START_BYTES / BLOCK
    assert backup.returncode == 0 and report.complete
