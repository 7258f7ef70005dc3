import typer

from memshift.cli import options
from memshift.cli._machines import Machines, with_machines
from memshift.errors import CannotRun


@with_machines("clock", "cpus", "silence")
def doctor(target: options.TargetName = "guest", *, machines: Machines) -> None:
    """Check that this machine, or every node, can run trials, and say what to fix. Nothing is changed."""
    checks = machines.open(target).checks()
    for check in checks:
        verdict = "ok" if check.passed else "FIX" if check.needed else "note"
        print(f"{verdict:5} {check.name:20} {check.detail}")
    if any(check.needed and not check.passed for check in checks):
        raise typer.Exit(CannotRun.exit_code)
