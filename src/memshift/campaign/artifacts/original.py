"""The campaign that an archive holds, unpacked beside its rerun. None of it is taken on trust."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from memshift.analysis.comparison import Side
from memshift.campaign.artifacts.archive import CHECKSUMS, Archive
from memshift.campaign.artifacts.export import FORMAT, MANIFEST
from memshift.errors import BadInput, CannotRun
from memshift.files import read_json
from memshift.locks import exclusive
from memshift.node.spec import Mechanism
from memshift.results.folder import CampaignFolder
from memshift.sides import campaign_side
from memshift.spec.units import Name

FOLDER = "original"


class Entry(BaseModel):
    trial: Annotated[str, Field(pattern="^[0-9a-f]{1,64}$")]
    schedule: Name
    kernel: Name
    policy: Name
    repeat: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]


class PolicyEntry(BaseModel):
    about: str
    mechanisms: Annotated[list[Mechanism], Field(min_length=1)]


class Index(BaseModel):
    """What a rerun reads of campaign.json."""

    target: Name
    clock: Name
    seed: int
    policies: dict[str, PolicyEntry]
    trials: list[Entry]


class Original:
    def __init__(self, folder: Path, archive: Path) -> None:
        self.folder = folder
        try:
            if not (folder / MANIFEST).is_file():
                raise ValueError(f"it has no {MANIFEST}")
            if read_json(folder / MANIFEST)["format"] > FORMAT:
                raise ValueError("it comes from a newer memshift: upgrade")
            self.index = Index.model_validate(CampaignFolder(folder).read())
            # Now, and not after hours of trials, is the time to find that it cannot be compared.
            if not self.side.groups or not {entry.policy for entry in self.trials} <= set(
                self.index.policies
            ):
                raise ValueError("it lacks trials or policies")
            if len({(e.schedule, e.kernel, e.policy, e.repeat) for e in self.trials}) < len(self.trials):
                raise ValueError("it holds a trial twice")
            self.cpus = max((int(record.get("cpus") or 0) for record in self.side.records), default=0) or None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise BadInput(
                f"{archive} holds no sound campaign: campaign.json: {place}: {first['msg']}"
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise BadInput(f"{archive} holds no sound campaign: {cause}") from None

    @cached_property
    def side(self) -> Side:
        return campaign_side(self.folder, "original")

    @cached_property
    def trials(self) -> list[Entry]:
        """Those that had run when it was exported."""
        return [
            entry for entry in self.index.trials if CampaignFolder(self.folder).trial(entry.trial).exists()
        ]


@contextmanager
def unpacked(archive: Archive, out: Path) -> Iterator[Original]:
    """Makes `out` a campaign, with the original within it. If the block fails, `out` is left as it was."""
    in_use = BadInput(f"{out} is in use, and a rerun starts afresh: choose a new or empty folder with --out")
    if out.exists() and not out.is_dir():
        raise in_use
    made = [path for path in (out, *out.parents) if not path.exists()]
    out.mkdir(parents=True, exist_ok=True)
    # On the folder itself, since a refusal must leave no lock file behind.
    with exclusive(out, CannotRun(f"another memshift is using {out}: wait, or choose another --out")):
        yield from _unpack(archive, out, made, in_use)


def _unpack(archive: Archive, out: Path, made: list[Path], in_use: BadInput) -> Iterator[Original]:
    folder, draft = out / FOLDER, out / f".memshift-{FOLDER}"
    resuming = (folder / CHECKSUMS).is_file() and (folder / CHECKSUMS).read_bytes() == archive.checksums
    if not resuming and set(out.iterdir()) - {draft}:
        raise in_use
    try:
        if not resuming:
            shutil.rmtree(draft, ignore_errors=True)
            archive.unpack(draft)
            draft.rename(folder)
        yield Original(folder, archive.path)
    except BaseException:
        for path in () if resuming else (draft, folder):
            shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            for path in made:
                path.rmdir()
        raise
    if not CampaignFolder(out).exists():
        empty: dict[str, Any] = {"schedules": {}, "policies": {}, "kernels": {}, "trials": []}
        CampaignFolder(out).write(empty)
