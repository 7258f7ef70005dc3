"""What a trial in a guest costs."""

import shlex
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from benchmarks.figures import Bench, Figure, duration, ratio
from benchmarks.timing import MEMSHIFT, Cost, median, now, of_call, of_command
from memshift.campaign.plan import make_plan
from memshift.derive.trials import complete_trial
from memshift.errors import CannotRun
from memshift.images.agent import INSTALLED
from memshift.images.cpio import archive
from memshift.node.heartbeat import PHASES_BEGIN, PHASES_END
from memshift.node.spec import TrialSpec
from memshift.spec.trial import trial_spec
from memshift.targets import open_target
from memshift.targets.guest import qemu
from memshift.targets.guest.stage import GuestStage
from memshift.targets.local_stage import LocalStage

HERE = Path(__file__).parent
SHORT = str(HERE / "short.yml")
POLL = 0.02
RUNS = 3
NO_SAMPLER = b"""
class Sampler:
    def __init__(self, *_): pass
    def sample(self, second): pass
"""


def prepare(schedule: str, policy: str, target: str = "guest") -> tuple[LocalStage, TrialSpec]:
    plan = make_plan([schedule], [policy], ["debian-6.12"], repeats=1, seed=1)
    trial = plan.trials[0]
    stage = cast(LocalStage, open_target(target).prepare(trial.schedule, trial.kernel))
    return stage, trial_spec(trial.schedule, trial.policy, stage.kernel, trial.seed)


def run_trial(stage: LocalStage, spec: TrialSpec, folder: Path) -> dict[str, Any]:
    folder.mkdir()
    ending = stage.run(spec, folder / "raw", threading.Event())
    record = complete_trial(folder, spec, stage.hardware)
    if ending or record["status"] != "ok":
        raise CannotRun(f"a trial did not run to its end: {ending or record['reason']}")
    return record


def _wake_up(_: Bench) -> tuple[GuestStage, TrialSpec]:
    """With all built that a trial needs, the snapshot too."""
    stage, spec = prepare(SHORT, "stock")
    nobody = replace(spec.machines[0], tenants=[])
    brief = replace(spec, phases=[replace(spec.phases[0], duration=1, load={})], machines=[nobody])
    with tempfile.TemporaryDirectory() as folder:
        stage.run(brief, Path(folder, "raw"), threading.Event())
    return cast(GuestStage, stage), spec


def _timed_trial(bench: Bench, turn: int) -> tuple[Cost, Cost]:
    return timed_trial(*bench.once(_wake_up), bench.folder / f"timed-{turn}")


def timed_trial(stage: LocalStage, spec: TrialSpec, folder: Path) -> tuple[Cost, Cost]:
    """The whole trial, and its phases alone, which the guest's console tells."""
    marks: dict[str, Cost] = {}

    def reading() -> Cost:
        cost = now()
        return replace(cost, cpu=cost.cpu - time.thread_time())  # watching is no cost of the trial

    with ThreadPoolExecutor(1) as aside:
        before = reading()
        trial = aside.submit(run_trial, stage, spec, folder)
        while not trial.done():
            said = _console(folder)
            marks |= {
                mark: reading() for mark in (PHASES_BEGIN, PHASES_END) if mark in said and mark not in marks
            }
            time.sleep(POLL)
        trial.result()
    return reading() - before, marks[PHASES_END] - marks[PHASES_BEGIN]


def _console(folder: Path) -> str:
    try:
        return "".join(file.read_text(errors="replace") for file in folder.glob("*/console.log"))
    except FileNotFoundError:  # the guest has just ended
        return ""


def start(bench: Bench) -> Iterator[Figure]:
    """a short trial's time outside its phases"""
    timed = [bench.once(_timed_trial, turn) for turn in range(RUNS)]
    yield duration("a short trial, outside its phases", 4, median(whole - phases for whole, phases in timed))


def bare(bench: Bench) -> Iterator[Figure]:
    """that trial against a bare script, which boots the same guest and runs the same fio jobs"""
    turns = [(bench.once(_timed_trial, turn)[0], _bare_script(bench, turn)) for turn in range(RUNS)]
    trial, script = map(median, zip(*turns, strict=True))
    yield ratio("a short trial, against a bare script", 1.2, trial, script)


def _bare_script(bench: Bench, turn: int) -> Cost:
    stage, spec = bench.once(_wake_up)
    folder = bench.folder / f"bare-{turn}"
    folder.mkdir()
    files = {"init": (HERE / "bare.sh").read_bytes(), "trial.sh": bare_trial(spec).encode()}
    files["bin/busybox"] = (stage.image.tree / "usr/bin/busybox").read_bytes()
    (folder / "initrd").write_bytes(archive(files) + stage.bootable.modules)
    disks = [qemu.Disk(stage.image.disk, read_only=True), qemu.Disk(stage.data_disk)]
    machine = replace(stage.machine, snapshot=False)
    command = qemu.Boot(machine, stage.bootable.image, stage.kernel.cmdline, b"", disks).command(spec.seed)
    script = of_command(*command, cwd=folder)
    console = (folder / "console.log").read_text(errors="replace")
    if console.count("bare: fio ended well") != len(spec.machines[0].tenants):
        raise CannotRun(f"the bare script failed:\n{console[-2000:]}")
    return script


def bare_trial(spec: TrialSpec) -> str:
    """The schedule, in the words of bare.sh. Each tenant has one load."""
    pool, tenants = spec.machines[0].pool, spec.machines[0].tenants
    loads = {tenant.slot: load_run for tenant in tenants for load_run in tenant.program.load_runs}
    lines = [f"pool {pool.memory}"]
    lines += [f"hold {slot} {pool.disk} {shlex.quote(load_run.command)}" for slot, load_run in loads.items()]
    lines += [f"release {slot} {load_run.start} &" for slot, load_run in loads.items()]
    return "\n".join(lines) + "\n"


def jobs(bench: Bench) -> Iterator[Figure]:
    """trials an hour with two jobs, against one"""
    bench.once(_wake_up)
    six_trials = [*MEMSHIFT, "run", SHORT, "--repeats", 2]
    one, two = (of_command(*six_trials, "--jobs", n, "--out", bench.folder / f"jobs-{n}") for n in (1, 2))
    # By CPU time: what two cores would give if neither ever waited.
    figure = ratio("trials an hour, two jobs against one", 1.8, one, two, at_least=True)
    yield replace(figure, by_cpu=2 * one.cpu / two.cpu)


def idle(bench: Bench) -> Iterator[Figure]:
    """the CPU time of an idle hour with three tenants"""
    yield _cpu_of_trial(bench, "idle", "an idle hour with three tenants, CPU", 12)


def busy(bench: Bench) -> Iterator[Figure]:
    """the CPU time of a minute of wake-up, with tenants of 192 MiB"""
    yield _cpu_of_trial(bench, "busy", "a busy minute of wake-up, CPU", 20)


def _cpu_of_trial(bench: Bench, name: str, what: str, goal: float) -> Figure:
    """The first run makes the snapshot, and is not counted."""
    stage, spec = prepare(str(HERE / f"{name}.yml"), "stock")
    runs = [partial(run_trial, stage, spec, bench.folder / f"{name}-{turn}") for turn in range(1 + RUNS)]
    cost = median(list(map(of_call, runs))[1:])
    return Figure(what, "s", goal, cost.cpu, cost)


def goodput(bench: Bench) -> Iterator[Figure]:
    """an unpaced tenant's goodput under `ample`, with the sampler against without"""
    stage, spec = prepare(str(HERE / "unpaced.yml"), "ample")
    blind, bytecode = copy(stage), f"__pycache__/sampler.{sys.implementation.cache_tag}.pyc"
    blind.initrd += archive({f"{INSTALLED}/node/sampler.py": NO_SAMPLER, f"{INSTALLED}/node/{bytecode}": b""})
    records: list[dict[str, Any]] = []
    runs = {"sampled": stage, "blind": blind}.items()
    cost = of_call(lambda: records.extend(run_trial(each, spec, bench.folder / name) for name, each in runs))
    if [record["missed_samples"] for record in records] != [0, spec.duration + 1]:
        raise CannotRun("the sampler missed samples, or could not be left out")
    sampled, unsampled = (record["phases"][0]["achieved"] for record in records)
    yield Figure("goodput that the sampler costs", "%", 1, 100 * abs(1 - sampled / unsampled), cost)
