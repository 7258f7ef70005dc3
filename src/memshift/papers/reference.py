"""Reference results: the rows of a reproduction or a leaderboard, which are small enough to commit."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from memshift import leaderboard
from memshift.errors import BadInput
from memshift.leaderboard.contest import RECORD, Contest
from memshift.leaderboard.outputs import forms
from memshift.leaderboard.stored import TUNING, Evidence
from memshift.outputs import SHELF, Content, Output, begins_with, recorded_names, shelve
from memshift.papers import definition, merging
from memshift.papers.definition import Paper
from memshift.papers.evidence import Reproduction
from memshift.papers.findings import NOT_RUN
from memshift.papers.outputs import (
    CLAIMS,
    EARLIER_VERDICTS,
    Outputs,
    has_claims,
    papers_in,
    write_claims,
    write_page,
)
from memshift.papers.plan import refuse_other_profile
from memshift.papers.verdicts import Account
from memshift.spec.units import format_size

MAX_BYTES = 50_000_000
# A page's pictures are kept in one form. `memshift figures` draws all the others again.
KEPT = (".csv", ".md", ".json", ".xz", ".png")
# Release 0.1.0 listed its files here, without their hashes.
EARLIER_INDEX = "files.txt"


def write_reference(source: Path, out: Path, tell: Callable[[str], None] = print) -> tuple[Path, int]:
    """Return the folder that was written, and its size. Nothing changes if it would be too large."""
    contest = Contest.read(source) if (source / RECORD).exists() else None
    whole, kind = out, "reference"
    if contest:
        out = out / leaderboard.NAME / (TUNING if contest.kind == "tuning" else "")
        kind = f"reference-{out.name}"
    if (
        (out / "campaign.json").exists()
        or any(out.glob("*/campaign.json"))
        or any(out.glob("*/*/campaign.json"))
    ):
        raise BadInput(f"{out} holds trials, and not reference results: choose another --out")
    written, messages = (_of_leaderboard(source, out), []) if contest else _of_papers(source, out)
    new = {out / name: content for name, content in written.items()}
    earlier = _of_earlier_release(out) & new.keys()
    without_trials = [] if contest else [file.parent for file in sorted(out.glob(f"*/{EARLIER_VERDICTS}"))]
    output = Output(kind, inherited=earlier.__contains__)
    listed = (file for file in output.listed_under(out) if SHELF not in file.relative_to(out).parts)
    files: dict[Path, Content] = {**dict.fromkeys(listed), **new}
    size = sum(map(len, new.values()))
    kept = sum(file.stat().st_size for file in whole.rglob("*") if file.is_file() and file not in files)
    if size + kept > MAX_BYTES:
        raise BadInput(f"{whole} would hold {format_size(size + kept)}, and the limit is 50 MB")
    if without_trials:
        output.check(out / name for name in CLAIMS)
        for folder in without_trials:
            tell(f"{folder} has verdicts without their trials, and is kept as {shelve(folder, out)}")
    output.write(files)
    for message in messages:
        tell(message)
    return out, size


def _of_earlier_release(out: Path) -> set[Path]:
    """Return the files that 0.1.0 listed, if memshift's own verdicts or ranks stand beside the list."""
    ours = has_claims(out) or begins_with(out / "leaderboard.csv", b"rank,policy,isolation,isolation_low,")
    if not ours or recorded_names(out) or not (out / EARLIER_INDEX).is_file():
        return set()
    return {out / name for name in (out / EARLIER_INDEX).read_text(errors="replace").splitlines()}


def _of_leaderboard(source: Path, out: Path) -> dict[str, bytes]:
    evidence = Evidence.open(source)
    if evidence.contest.kind == "entry":
        raise BadInput(f"{source} holds only an entry's trials: run the whole contest with --all")
    if evidence.unfinished:
        raise BadInput(f"{source}: {evidence.unfinished}")
    return evidence.files() | {name: text.encode() for name, text in forms(evidence, out).files.items()}


def _of_papers(source: Path, out: Path) -> tuple[dict[str, bytes], list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        messages = merge(source, out, draft := Path(scratch))
        files = (file for file in sorted(draft.rglob("*")) if file.suffix in KEPT)
        return {str(file.relative_to(draft)): file.read_bytes() for file in files}, messages


def merge(source: Path, earlier: Path, draft: Path) -> list[str]:
    """Write the merged results into `draft`. Return messages about what was left out, and what changed."""
    stored = Outputs(source).stored
    refuse_other_profile(earlier, next(each.record["profile"] for each in stored.values() if each.record))
    if not any(len(each.finished(name)) for each in stored.values() for name in each.setups):
        raise BadInput(f"no experiment in {source} is finished: resume it, or plan fewer with --repeats")
    known = {name: definition.load_paper(place) for name, place in papers_in(earlier).items()}
    accounts, messages, nothing = [], [], Reproduction({}, None)
    for name, paper in sorted((known | {paper.name: paper for paper in stored}).items()):
        fresh = stored.get(paper, nothing)
        old = nothing if (earlier / name / EARLIER_VERDICTS).exists() else Reproduction.open(earlier / name)
        chosen, said = merging.choose(paper, fresh, old)
        if chosen:
            merging.write_paper(draft / name, chosen, fresh.record or old.record)
        accounts.append(Account(paper, Reproduction.open(draft / name)))
        write_page(draft / name, accounts[-1], paper.featured())
        messages += [*said, *_changes(paper, old, accounts[-1])]
    write_claims(draft, accounts)
    for table in draft.glob("*/*.csv"):
        table.unlink()
        table.with_suffix(".md").unlink(missing_ok=True)
    return messages


def _changes(paper: Paper, old: Reproduction, now: Account) -> Iterator[str]:
    for before, after in zip(Account(paper, old).claims, now.claims, strict=True) if old.record else ():
        if before.verdict not in (after.verdict, NOT_RUN):
            yield f"{after.id} was {before.verdict}, and is now {after.verdict}"
