"""The tables of a reproduction or a leaderboard, without the trials: small enough to commit."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from memshift.errors import BadInput
from memshift.papers import leaderboard
from memshift.papers.merging import merge
from memshift.report.study import from_results
from memshift.results import Results
from memshift.spec.units import format_size

MOST_BYTES = 20_000_000
TABLES = (".csv", ".md", ".json")
# What it wrote last time, so that it never removes a file that is not its own.
INDEX = "files.txt"


def write_reference(source: Path, out: Path, tell: Callable[[str], None] = print) -> tuple[Path, int]:
    """Returns the folder written and its size. Nothing changes if it would be too large."""
    is_leaderboard = (source / leaderboard.RECORD).exists()
    whole, out = out, out / leaderboard.NAME if is_leaderboard else out
    if (out / "campaign.json").exists() or any(out.glob("*/campaign.json")):
        raise BadInput(f"{out} holds trials, and not reference results: choose another --out")
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        remarks = []
        if is_leaderboard:
            _of_leaderboard(source, draft)
        else:
            remarks = merge(source, out, draft)
        new = [file.relative_to(draft) for file in sorted(draft.rglob("*")) if file.suffix in TABLES]
        old = _written_before(out)
        for foreign in (name for name in new if (out / name).exists() and out / name not in old):
            raise BadInput(
                f"{out / foreign} was not written by this command: move it, or choose another --out"
            )
        size = sum((draft / name).stat().st_size for name in new)
        kept = sum(file.stat().st_size for file in whole.rglob("*") if file.is_file() and file not in old)
        if size + kept > MOST_BYTES:
            raise BadInput(f"{whole} would hold {format_size(size + kept)}, and the limit is 20 MB")
        for file in old:
            file.unlink()
        for name in new:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(draft / name, out / name)
    (out / INDEX).write_text("".join(f"{name}\n" for name in new))
    for remark in remarks:
        tell(remark)
    return out, size


def _written_before(out: Path) -> set[Path]:
    listed = set((out / INDEX).read_text().splitlines()) if (out / INDEX).exists() else set()
    return {file for file in out.rglob("*") if str(file.relative_to(out)) in listed and file.is_file()}


def _of_leaderboard(source: Path, draft: Path) -> None:
    if unfinished := from_results(Results(source)).unfinished:
        raise BadInput(f"{source}: {unfinished}")
    leaderboard.write(source, draft)
    for name in ("trials.csv", "phases.csv"):
        shutil.copyfile(source / name, draft / name)
