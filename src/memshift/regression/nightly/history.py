"""Keeps all nights in one file, which is only ever replaced whole."""

import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from memshift.analysis.comparison import Key
from memshift.errors import BadInput
from memshift.files import read_json, write_json
from memshift.results import checksums
from memshift.spec.digest import file_digest
from memshift.spec.kernel import Kernel, Source

log = logging.getLogger(__name__)

FORMAT = 1
INDEX = "history.json"
EVENTS = "events.jsonl"
# A night with one of these tested nothing, and is never a pass.
BROKEN = ("no-build", "no-boot", "not-run")


@dataclass
class Alarm:
    against: int
    rows: list[list[str]]
    findings: list[str]
    closed: str = ""
    undecided: list[str] = field(default_factory=list)


@dataclass
class Night:
    number: int
    started: str
    status: str = "running"
    message: str = ""
    revision: str = ""
    """A commit, or the edition of a package."""
    title: str = ""
    build: str = ""
    campaigns: dict[str, str] = field(default_factory=dict)
    """Its kernel's trials under each set-up, as folders of the history. The first is the night's own."""
    figures: list[dict[str, Any]] = field(default_factory=list)
    comparisons: dict[str, dict[str, Any]] = field(default_factory=dict)
    alarm: Alarm | None = None
    unsent: bool = False
    pruned: bool = False

    @property
    def folder(self) -> str:
        return f"nights/{self.number:04}"


class History:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.mirror = path / "mirror.git"
        file = path / INDEX
        empty: dict[str, Any] = {"format": FORMAT, "baselines": [], "nights": []}
        stored = read_json(file) if file.exists() else empty
        try:
            if stored["format"] > FORMAT:
                raise BadInput(f"{file} is from a newer memshift: upgrade")
            self.follows: str = stored.get("follows", "")
            self.baselines: list[int] = stored["baselines"]
            self.nights = [
                Night(**night | {"alarm": night["alarm"] and Alarm(**night["alarm"])})
                for night in stored["nights"]
            ]
        except (KeyError, TypeError):
            raise BadInput(f"{file} was not written by memshift") from None

    def save(self) -> None:
        nights = list(map(asdict, self.nights))
        content = {"format": FORMAT, "follows": self.follows, "baselines": self.baselines, "nights": nights}
        write_json(self.path / INDEX, content)

    def night(self, number: int) -> Night:
        return self.nights[number - 1]

    @property
    def baseline(self) -> Night | None:
        return self.night(self.baselines[-1]) if self.baselines else None

    @property
    def measured(self) -> list[Night]:
        """Return the nights that have ended with enough trials to compare."""
        return [night for night in self.nights if night.campaigns and night.status != "running"]

    @property
    def open_alarms(self) -> list[tuple[Night, Alarm]]:
        return [(night, night.alarm) for night in self.nights if night.alarm and not night.alarm.closed]

    @property
    def needed(self) -> set[int]:
        """Return the nights that a later one may be compared with."""
        alarmed = {number for night, alarm in self.open_alarms for number in (night.number, alarm.against)}
        return {*self.baselines[-1:], *(night.number for night in self.measured[-1:]), *alarmed}

    def kernel_of(self, night: Night, followed: Kernel) -> Kernel:
        """Return a night's kernel: a commit in the mirror, or an edition of the package."""
        if followed.source.git:
            source = Source(git=str(self.mirror), ref=night.revision)
        else:
            source = followed.source.model_copy(update={"edition": night.revision})
        return replace(followed, name=f"night {night.number}", source=source)

    def last_alarm(self) -> tuple[str, str, list[Key]]:
        """Return the last alarm's good commit, bad commit and rows."""
        for night in reversed(self.nights):
            if night.alarm:
                rows = [Key(*row) for row in night.alarm.rows]
                return self.night(night.alarm.against).revision, night.revision, rows
        raise BadInput(f"{self.path} has no alarm")

    def prune(self, keep: int) -> list[Night]:
        """Delete the raw files of all but the last `keep` nights and those still needed. Results stay."""
        old = [night for night in self.nights[:-keep] if not night.pruned and night.number not in self.needed]
        for night in old:
            for raw in list((self.path / night.folder).glob("campaigns/*/*/*/raw")):
                _drop_raw(raw)
            night.pruned = True
        return old


def _drop_raw(raw: Path) -> None:
    """Delete the raw files that match their checksums, except the events, which the report shows."""
    trial, sums = raw.parent, checksums.listed(raw.parent)
    found = (file for file in raw.rglob("*") if file.is_file() and file != raw / EVENTS)
    files = {str(file.relative_to(trial)): file for file in found}
    proved = {name for name, file in files.items() if name in sums and sums[name] == file_digest(file)}
    if others := sorted(files.keys() - proved):
        log.warning("%s keeps what memshift cannot prove that it wrote: %s", trial, ", ".join(others))
    checksums.forget(trial, proved)  # This comes first, or a kill would leave damage.
    for name in proved:
        files[name].unlink()
    for folder in sorted([raw, *filter(Path.is_dir, raw.rglob("*"))], reverse=True):
        with suppress(OSError):  # it is not empty
            folder.rmdir()
