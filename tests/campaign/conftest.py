import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

import memshift
from memshift.campaign.plan import make_plan
from memshift.campaign.preflight import Request
from memshift.campaign.run import open_campaign
from memshift.cli import app

from .stand_in import SCHEDULE


@pytest.fixture
def run(write, tmp_path):
    write("ticker/workload.yml", "about: Ticks.\nload: {command: 'tick {{ rate }}', parser: lines}\n")

    def run(
        node,
        policies=("stock",),
        repeats=2,
        seed=1,
        schedule=SCHEDULE,
        replace=False,
        out="out",
        target="guest",
    ):
        plan = make_plan([str(write("mine.yml", schedule))], list(policies), ["debian-6.12"], repeats, seed)
        with open_campaign(Request(plan, tmp_path / out, node, target, 1, replace)) as campaign:
            campaign.run(lambda *_: None)
        return memshift.load(tmp_path / out)

    return run


@pytest.fixture(scope="session")
def command():
    """The command line within this process, which saves its start."""
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class SmallDisk:
    def __init__(self, path):
        self.path = path
        self._ballast = path / ".ballast"

    def fill(self, but=0):
        with self._ballast.open("ab") as file:
            while (more := shutil.disk_usage(self.path).free - but) > 0:
                with suppress(OSError):  # a guest took some of it first
                    os.posix_fallocate(file.fileno(), self._ballast.stat().st_size, more)

    def free(self):
        self._ballast.unlink()


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 512 MiB. It is mounted in a namespace of its own, and reached through /proc."""
    (place := tmp_path / "small").mkdir()
    unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
    script = 'mount -t tmpfs -o size=512m small "$0" && echo mounted && exec cat'
    with subprocess.Popen(
        [*unshare, "sh", "-c", script, place], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        if not holder.stdout.readline():
            assert os.geteuid(), "root could not mount a tmpfs"
            pytest.skip("this machine forbids user namespaces")
        yield SmallDisk(Path(f"/proc/{holder.pid}/root{place}"))
