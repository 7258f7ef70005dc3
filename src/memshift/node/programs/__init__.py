"""The small C programs that model a disk, or do a policy's hot loops. A trial brings those that it needs."""

from pathlib import Path

from memshift.node.outcomes import Failed

FOLDER = Path(__file__).parent


def path(name: str) -> Path:
    if not (FOLDER / name).exists():
        raise Failed(f"the trial did not bring the program {name}")
    return FOLDER / name
