import typer

from memshift.cli._groups import with_groups
from memshift.cli._running import Execution
from memshift.errors import CannotRun


@with_groups("jobs", "replace", "clock", "cpus", "silence")
def doctor(execution: Execution) -> None:
    """Check that this machine, or every node, can run trials, and say what to fix. Nothing is changed."""
    checks = execution.open().checks()
    for check in checks:
        verdict = "ok" if check.passed else "FIX" if check.needed else "note"
        print(f"{verdict:5} {check.name:20} {check.detail}")
    if any(check.needed and not check.passed for check in checks):
        raise typer.Exit(CannotRun.exit_code)
