import json

from memshift.node.spec import Kernel
from memshift.targets.base import Check, Estimate, Runner, Stage, Target

RUN = {"start": 0, "end": 3, "ended": 3, "origin": 0, "lasted": True, "cut_short_by": None, "status": 0}


class ToyStage(Stage, Runner):
    kernel = Kernel("1.0", None, None, "", None, {})
    kernel_digest = software_digest = "toy"
    tool_versions = {}

    def __init__(self, clock, ops):
        self.hardware = {"node": "toy", "clock": clock, "ops": ops}

    def run(self, spec, raw, cancel):
        raw.mkdir()
        runs = []
        for tenant in spec.tenants:
            (raw / tenant.slot).write_text("".join(f"t={t} ops={self.hardware['ops']}\n" for t in (1, 2, 3)))
            runs.append({"tenant": tenant.name, "file": tenant.slot, **RUN})
        counters = [{"second": t, "t": t, "idle_cpu_s": t / 2, "tenants": {}} for t in range(4)]
        for name, rows in (("runs", runs), ("counters", counters)):
            (raw / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (raw / "node.json").write_text(json.dumps({"status": "ok", "reason": None, "cpus": 1}))


class Toy(Target):
    def clock(self, schedule):
        return "sundial" if schedule.name == "outdoors" else self.options.clock

    def refusal(self, schedule, policy, kernel):
        return "the toy cannot protect memory: use --target guest" if policy.name == "low" else None

    def checks(self):
        return [Check("toy", True, f"{self.options.ops_per_second} operations a second")]

    def default_jobs(self, schedules):
        return 1

    def trial_seconds(self, schedule):
        return 1

    def estimate_builds(self, schedules, kernels):
        return Estimate(0, 0)

    def prepare(self, schedule, kernel):
        return ToyStage(self.clock(schedule), self.options.ops_per_second)


TARGET = Toy
