"""Unpacks an archive's campaign beside its rerun, and checks it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memshift.campaign.artifacts.archive import Archive
from memshift.campaign.artifacts.export import FORMAT, MANIFEST
from memshift.errors import BadInput, CannotRun
from memshift.files import read_json
from memshift.locks import exclusive
from memshift.records import Index
from memshift.results.campaign import Results
from memshift.results.checksums import CHECKSUMS
from memshift.results.folder import CampaignFolder, Damaged
from memshift.spec import units

FOLDER = "original"


def _read(folder: Path, archive: Path) -> Results:
    """Read the campaign, and refuse it before any trial runs if a rerun could not be compared with it."""
    try:
        if not (folder / MANIFEST).is_file():
            raise ValueError(f"it has no {MANIFEST}")
        if read_json(folder / MANIFEST)["format"] > FORMAT:
            raise ValueError("it comes from a newer memshift: upgrade")
        results = Results(folder)
        index, records = results.index, results.records
        names = (name for record in records for name in (record.schedule, record.kernel, record.policy))
        for name in {index.target, index.clock, *names}:
            units.name(name)
        policies = {name for name, policy in index.policies.items() if policy.mechanisms}
        if not results.side("original").groups or not {record.policy for record in records} <= policies:
            raise ValueError("it lacks trials or policies")
        if len({record.title for record in records}) < len(records):
            raise ValueError("it holds a trial twice")
    except Damaged as damage:
        raise BadInput(f"{archive} holds no sound campaign: {damage.fault}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise BadInput(f"{archive} holds no sound campaign: {cause}") from None
    return results


@contextmanager
def unpacked(archive: Archive, out: Path) -> Iterator[Results]:
    """Make `out` a campaign, with the original within it. If the block fails, `out` is left as it was."""
    in_use = BadInput(f"{out} is in use, and a rerun starts afresh: choose a new or empty folder with --out")
    if out.exists() and not out.is_dir():
        raise in_use
    made = [path for path in (out, *out.parents) if not path.exists()]
    out.mkdir(parents=True, exist_ok=True)
    # Lock the folder itself, since a refusal must leave no lock file behind.
    with exclusive(out, CannotRun(f"another memshift is using {out}: wait, or choose another --out")):
        folder, draft = out / FOLDER, out / f".memshift-{FOLDER}"
        resuming = (folder / CHECKSUMS).is_file() and (folder / CHECKSUMS).read_bytes() == archive.checksums
        if not resuming and set(out.iterdir()) - {draft}:
            raise in_use
        try:
            if not resuming:
                shutil.rmtree(draft, ignore_errors=True)
                archive.unpack(draft)
                draft.rename(folder)
            yield _read(folder, archive.path)
        except BaseException:
            for path in () if resuming else (draft, folder):
                shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                for path in made:
                    path.rmdir()
            raise
        if not CampaignFolder(out).exists():
            CampaignFolder(out).write(Index(schedules={}, kernels={}, policies={}, trials=[]))
