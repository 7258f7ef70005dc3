"""A stand-in for a node."""

import json

from memshift.node.spec import Kernel
from memshift.targets.base import Options, Stage

SCHEDULE = """\
pool: {memory: 64MiB}
tenants:
  "=a": {workload: ./ticker, data: 1MiB}
  NA: {workload: ./ticker, data: 1MiB}
phases:
  - {for: 3s, load: {"=a": 100/s, NA: 100/s}}
"""


class StandIn(Stage):
    """Both the target and its stage. It misses the sample of second 2."""

    kernel = Kernel("1.0", None, None, "", None, {})
    kernel_digest = software_digest = "same"
    hardware = {"node": "stand-in", "clock": "virtual"}
    tool_versions = {}
    options = Options()

    def __init__(self, endings=()):
        self.endings = list(endings)
        self.seeds = []

    def default_jobs(self, schedules):
        return 1

    def trial_seconds(self, schedule):
        return 1

    def prepare(self, schedule, kernel):
        return self

    def run(self, spec, raw, cancel):
        self.seeds.append(spec.seed)
        raw.mkdir()
        ending = self.endings.pop(0) if self.endings else None
        ending = ending() if callable(ending) else ending
        if isinstance(ending, BaseException):
            raise ending
        runs = []
        for tenant in spec.machines[0].tenants:
            (raw / tenant.slot).write_text("t=1 ops=100\nt=2 ops=40\nt=3 ops=160\n")
            times = {
                "start": 0,
                "end": 3,
                "ended": 3,
                "origin": 0,
                "lasted": True,
                "cut_short_by": None,
                "status": 0,
            }
            runs.append({"tenant": tenant.name, "file": tenant.slot, **times})
        counters = [
            {"second": t, "t": t, "idle_cpu_s": t / 2, "tenants": {"NA": {"refaults": 5 * t}}}
            for t in (0, 1, 3)
        ]
        for name, rows in (("runs", runs), ("counters", counters)):
            (raw / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (raw / "node.json").write_text(json.dumps({"status": "ok", "reason": None, "cpus": 1}))
        return ending
