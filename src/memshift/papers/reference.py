"""The tables of a reproduction or a leaderboard, without the trials: small enough to commit."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from memshift import leaderboard
from memshift.errors import BadInput
from memshift.outputs import Content, Output, begins_with, recorded_names
from memshift.papers.merging import merge
from memshift.papers.outputs import has_claims
from memshift.report.study import from_results
from memshift.results.campaign import Results
from memshift.spec.units import format_size

MAX_BYTES = 20_000_000
TABLES = (".csv", ".md", ".json")
# An earlier release listed its files here, but not their hashes.
EARLIER_INDEX = "files.txt"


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
        tables = (file for file in sorted(draft.rglob("*")) if file.suffix in TABLES)
        new = {out / file.relative_to(draft): file.read_bytes() for file in tables}
    earlier = _of_earlier_release(out) & new.keys()
    output = Output(
        "reference-leaderboard" if is_leaderboard else "reference", inherited=earlier.__contains__
    )
    files: dict[Path, Content] = {**dict.fromkeys(output.listed_under(out)), **new}
    size = sum(map(len, new.values()))
    kept = sum(file.stat().st_size for file in whole.rglob("*") if file.is_file() and file not in files)
    if size + kept > MAX_BYTES:
        raise BadInput(f"{whole} would hold {format_size(size + kept)}, and the limit is 20 MB")
    output.write(files)
    for remark in remarks:
        tell(remark)
    return out, size


def _of_earlier_release(out: Path) -> set[Path]:
    """The list counts only beside memshift's own verdicts or ranks, and never leads to a removal."""
    ours = has_claims(out) or begins_with(out / "leaderboard.csv", b"rank,policy,isolation,isolation_low,")
    if not ours or recorded_names(out) or not (out / EARLIER_INDEX).is_file():
        return set()
    return {out / name for name in (out / EARLIER_INDEX).read_text(errors="replace").splitlines()}


def _of_leaderboard(source: Path, draft: Path) -> None:
    if unfinished := from_results(Results(source)).unfinished:
        raise BadInput(f"{source}: {unfinished}")
    leaderboard.write(source, draft)
    for name in ("trials.csv", "phases.csv"):
        shutil.copyfile(source / name, draft / name)
