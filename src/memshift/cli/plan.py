import json
import math
from pathlib import Path

from memshift.cli import _studies, options
from memshift.cli._machines import Machines, with_machines


@with_machines("silence")
def plan(
    schedules: options.Schedules,
    policy: options.Policies = None,
    repeats: options.Repeats = 3,
    kernel: options.Kernels = None,
    target: options.TargetName = "guest",
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    out: options.Out = None,
    replace: _studies.Replace = False,
    as_json: options.Json = False,
    profile: options.Profile = None,
    scale: options.Scale = None,
    *,
    machines: Machines,
) -> None:
    """Show the trials, time and disk that `run` would need, or why it would refuse. No trial runs."""
    from memshift.campaign.forecast import forecast
    from memshift.campaign.plan import make_plan
    from memshift.campaign.preflight import check_campaign
    from memshift.spec.units import format_size

    kernels = options.names(kernel, options.DEFAULT_KERNEL)
    references = options.references(schedules, profile, scale)
    wanted = make_plan(references, options.names(policy, "stock"), kernels, repeats, seed)
    out = out or Path("results", wanted.schedules[0].name)
    runner = machines.open(target)
    outdated = check_campaign(wanted, runner, out, replace)
    trials, ahead = wanted.trials, forecast(wanted, runner, jobs, out, outdated)
    left, jobs, builds = ahead.left, ahead.jobs, ahead.builds
    seconds, size = ahead.trials.seconds, ahead.trials.disk_bytes
    if as_json:
        figures = {"seconds": round(seconds + builds.seconds), "disk_bytes": size + builds.disk_bytes}
        print(json.dumps({"trials": [trial.labels for trial in left], "jobs": jobs, **figures}, indent=1))
        return
    print(f"schedules  {', '.join(schedule.name for schedule in wanted.schedules)}")
    print(f"kernels    {', '.join(kernel.name for kernel in wanted.kernels)}")
    print(f"policies   {', '.join(policy.name for policy in wanted.policies)}")
    print(f"trials     {len(trials)}, {repeats} for each policy, {jobs} at a time")
    if len(left) < len(trials):
        print(f"stored     {len(trials) - len(left)} of them, kept unless a new build or a node differs")
    print(f"time       about {math.ceil(seconds / 60)} min, after {builds.seconds / 60:.0f} min of builds")
    print(f"disk       about {format_size(size)} of results, and {format_size(builds.disk_bytes)} more cache")
