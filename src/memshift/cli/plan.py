import json
import math

from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._running import Execution
from memshift.cli.run import RunOptions


@with_groups()
def plan(asked: RunOptions, execution: Execution, as_json: options.Json = False) -> None:
    """Show the trials, time and disk that `run` would need, or why it would refuse. No trial runs."""
    from memshift.campaign.preflight import estimate, preflight
    from memshift.spec.units import format_size

    preflight(request := asked.request(execution))
    cost = estimate(request)
    seconds, size, builds = cost.trials.seconds, cost.trials.disk_bytes, cost.builds
    if as_json:
        totals = {"seconds": round(seconds + builds.seconds), "disk_bytes": size + builds.disk_bytes}
        pending = [each.labels for each in cost.pending]
        print(json.dumps({"trials": pending, "jobs": cost.jobs, **totals}, indent=1))
        return
    for kind in ("schedules", "kernels", "policies"):
        print(f"{kind:11}{', '.join(each.name for each in getattr(request.plan, kind))}")
    print(f"trials     {cost.total}, {asked.repeats} for each policy, {cost.jobs} at a time")
    if stored := cost.total - len(cost.pending):
        print(f"stored     {stored} of them, kept unless a new build or a node differs")
    print(f"time       about {math.ceil(seconds / 60)} min, after {builds.seconds / 60:.0f} min of builds")
    print(f"disk       about {format_size(size)} of results, and {format_size(builds.disk_bytes)} more cache")
