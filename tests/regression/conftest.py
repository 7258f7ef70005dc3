import json
import math
import os
import re
import subprocess
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from memshift.cli import app
from memshift.errors import MemshiftError
from memshift.images.kernels import build_kernel, compiled
from memshift.node import spec as node
from memshift.targets.base import Estimate, Runner, Stage, Target
from memshift.targets.guest import Options
from memshift.versions import DERIVATION

MAKEFILE = """\
tinyconfig olddefconfig:
\ttouch $(O)/.config
vmlinux:
\tprintf '%s' 'char b[] = "Linux version 9.9 (a@b) #$(KBUILD_BUILD_VERSION)\\n";' > $(O)/version.h
\tgcc -include $(O)/version.h -c mm/vmscan.c -o $(O)/vmlinux
"""
LEVELS = {"partition": 0.6, "ample": 1.0, "stock": 0.8, "low": 0.75, "oracle": 0.95}


def simulated_table(
    seed,
    trials=10,
    noise=0.02,
    collapse=0.0,
    factors=None,
    levels=LEVELS,
    tenants=3,
    shared=False,
    full=False,
):
    """A phase table of two phases. `factors` scales a policy's goodput; a collapse halves a whole trial's.

    `shared` noise strikes all of a trial's cells alike, and `full` adds the optional columns.
    """
    rng = np.random.default_rng(seed)
    rows = product(levels, range(1, trials + 1), ("one", "two"), "abcdefgh"[:tenants])
    table = pd.DataFrame(rows, columns=["policy", "repeat", "phase", "tenant"])
    trial = np.arange(len(table)) // (2 * tenants)
    luck = rng.normal(1, noise, len(table)).clip(min=0)
    collapsed = (rng.random(len(table)) < collapse)[trial]
    level = table["policy"].map(lambda policy: levels[policy] * (factors or {}).get(policy, 1))
    achieved = 1000 * level * (luck[trial] if shared else luck) * np.where(collapsed, 0.5, 1)
    table = table.assign(offered=np.nan, achieved=achieved)
    if not full:
        return table
    return table.assign(
        p99_ms=rng.lognormal(0, 2 * noise, len(table)) * np.where(collapsed, 20, 1),
        footprint_bytes=rng.normal(1, noise, len(table)) * 5e7 * np.where(collapsed, 0.7, 1),
        read_bytes=rng.lognormal(0, 2 * noise, len(table)) * 1e7 * np.where(collapsed, 5, 1),
        oom_kills=collapsed * 1.0,
    )


@pytest.fixture(scope="session")
def table():
    return simulated_table


class Linux:
    """A git repository with a kernel's make targets. Its mm/vmscan.c says how its simulated trials go."""

    def __init__(self, path):
        self.path = path
        (path / "mm").mkdir(parents=True)
        (path / "Kconfig").touch()
        (path / "Makefile").write_text(MAKEFILE)
        self.git("init", "-qb", "main")
        self.write()
        self.first = self.commit("Start")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        # Trials take their seeds from the commits' hashes, so those must not follow the clock.
        dated = os.environ | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
        return subprocess.check_output(command, cwd=self.path, env=dated, text=True).strip()

    def write(self, *traits):
        """A trait is `POLICY=FACTOR`, `POLICY=STATUS`, `all=` either, or `broken`."""
        text = f'char traits[] = "<<{" ".join(traits)}>>";\n' + "#error broken\n" * ("broken" in traits)
        (self.path / "mm/vmscan.c").write_text(text)

    def commit(self, subject, *traits):
        self.write(*traits)
        self.git("add", ".")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")


class SimulatedStage(Stage, Runner):
    hardware = {"node": "simulated", "clock": "virtual"}
    tool_versions = {}

    def __init__(self, built, image):
        traits = re.search(rb"<<(.*)>>", built.image.read_bytes())[1].decode()
        identity = built.identity
        self.kernel = node.Kernel(identity["release"], identity["version"], None, traits, None, {}, "")
        self.kernel_digest = identity["sha256"]
        self.software_digest = image

    def run(self, spec, raw, cancel):
        raw.mkdir()


class Simulator(Target):
    """A target that builds kernels for real, and draws each trial's figures from its seed."""

    def __init__(self):
        self.options = Options()
        self.noise, self.collapse, self.image = 0.005, 0.0, "one"
        self.down = False
        self.fuse = math.inf  # the trials left until Ctrl-C
        self.ran = []

    def default_jobs(self, schedules):
        return 1

    def checks(self):
        return []

    def trial_seconds(self, schedule):
        return 1

    def estimate_builds(self, schedules, kernels):
        return Estimate(0, 0)

    def prepare(self, schedule, kernel):
        return SimulatedStage(build_kernel(kernel), self.image)

    def complete_trial(self, folder, spec, facts):
        if len(self.ran) >= self.fuse:
            raise KeyboardInterrupt
        self.ran.append(facts["trial"])
        traits = dict(trait.split("=") for trait in spec.machines[0].kernel.cmdline.split())
        fate = "failed" if self.down else traits.get(facts["policy"], traits.get("all", "1"))
        record = facts | {"status": fate, "reason": f"simulated as {fate}"}
        if not fate.isalpha():
            factor = float(fate) * (0.9 if self.image != "one" else 1)
            levels = {facts["policy"]: LEVELS.get(facts["policy"], LEVELS["stock"]) * factor}
            cells = simulated_table(spec.seed, 1, self.noise, self.collapse, levels=levels, tenants=2)
            phases = cells[["phase", "tenant", "achieved"]].assign(offered=None).to_dict("records")
            record = facts | {"status": "ok", "phases": phases}
        (folder / "trial.json").write_text(json.dumps(record | {"derivation": DERIVATION}))


@pytest.fixture
def linux(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(compiled, "GUEST_PACKAGES", ("gcc", "make", "patch"))
    return Linux(tmp_path / "linux")


@pytest.fixture
def simulator(monkeypatch):
    target = Simulator()
    monkeypatch.setattr("memshift.campaign.run.complete_trial", target.complete_trial)
    monkeypatch.setattr("memshift.campaign.run.write_tables", lambda *_: None)  # most of a test's time
    monkeypatch.setattr("memshift.targets.open_target", lambda *_, **__: target)
    return target


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, where the simulator can stand in for a target."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            code = app(list(map(str, arguments)), standalone_mode=False)
        except MemshiftError as error:
            return SimpleNamespace(code=error.exit_code, out=str(error))
        return SimpleNamespace(code=code or 0, out=capsys.readouterr().out)

    return run
