"""Reads and writes the files in a campaign's folder."""

import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from memshift.errors import BadInput, CannotRun
from memshift.files import flush, read_json, write_json
from memshift.locks import LOCK, exclusive
from memshift.logins import without_logins
from memshift.outputs import Output, shelve
from memshift.records import Entry, Index, Row, TrialRecord
from memshift.results import checksums, format_1
from memshift.results.checksums import RECORD
from memshift.spec.digest import digest
from memshift.versions import FORMAT

INDEX = "campaign.json"
TABLES = ("phases.csv", "trials.csv", "jobs.csv")
PAGE = "report.html"
# A command writes or removes these once it has the folder's lock.
HIDDEN = (".unfinished", ".incoming", ".cache-entries", ".grid5000")
REPAIR = "The command that ran the campaign repairs it"


def _is_earlier_report(path: Path) -> bool:
    in_campaign = path.name == PAGE and (path.parent / "trials").is_dir()
    return in_campaign and path.is_file() and b": memshift report</title>" in path.read_bytes()


TABLE = Output("table")
REPORT = Output("report", inherited=_is_earlier_report)


class Damaged(BadInput):
    """A stored file is not as memshift wrote it."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} is damaged: {fault}. {REPAIR}, and `memshift verify` lists all damage")
        self.fault = fault


def checked(trial: Path, name: str) -> Path:
    """Return the path of one of a stored trial's files, if it matches its checksum."""
    if checksums.has_checksums(trial) and (fault := checksums.fault(trial, name)):
        raise Damaged(trial, fault)
    return trial / name


def whole(trial: Path) -> Path:
    """Return a stored trial's folder, if all its files match their checksums."""
    if fault := checksums.fault(trial):
        raise Damaged(trial, fault)
    return trial


def read_record(trial: Path) -> TrialRecord:
    """Read a stored trial's trial.json, of any format."""
    try:
        content = (trial / RECORD).read_bytes()
        record = json.loads(content)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, ValueError):
        record = None
    if not isinstance(record, dict):
        raise Damaged(trial, f"{RECORD} is missing, cut short or altered")
    if not checksums.record_matches(trial, content):
        checked(trial, RECORD)
    record.pop("spec", None)  # it is the largest part, and no table shows it
    try:
        return TrialRecord.model_validate(record if "derivation" in record else format_1.migrate(record))
    except (ValidationError, AttributeError, TypeError) as error:
        raise Damaged(trial, f"{RECORD} was altered: {_first_fault(error)}") from None


def _first_fault(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return "it does not have the form that memshift writes"
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place!r} is missing" if first["type"] == "missing" else f"{place}: {first['msg']}"


class CampaignFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._index = path / INDEX
        self._unfinished = path / ".unfinished"
        # A whole trial waits here while the one that it replaces moves away, so that a kill loses neither.
        self._incoming = path / ".incoming"

    @property
    def members(self) -> list["CampaignFolder"]:
        """The folders that hold its trials."""
        return [self]

    def home(self, trial_id: str) -> "CampaignFolder":
        """Return the member that holds this trial."""
        return self

    def read(self, strict: bool = False) -> Index:
        """Read campaign.json, of any format. `strict` also refuses one that can be read, but was altered."""
        try:
            if not self._index.is_file():
                raise BadInput(f"{self.path} is not a campaign: it has no {INDEX}")
            document = read_json(self._index)
            if not isinstance(document.get("format"), int):
                raise BadInput(f"{self._index} was not written by memshift: it has no format version")
        except BadInput:
            if not self.salvaged_entries():  # then it is someone else's file
                raise
            raise Damaged(self.path, f"{INDEX} is missing, cut short or altered") from None
        if document["format"] > FORMAT:
            raise BadInput(f"{self.path} has format {document['format']}, from a newer memshift: upgrade")
        stated = document.pop("checksum", None)
        altered = strict and stated not in (None, digest(document))
        try:
            if document["format"] == 1:
                document["trials"] = list(map(format_1.migrate, document["trials"]))
            index = Index.model_validate(_without_logins(document))
        except (ValidationError, AttributeError, KeyError, TypeError) as error:
            if not stated and not self.salvaged_entries():
                raise BadInput(f"{self._index} was not written by memshift: it lists no trials") from None
            raise Damaged(self.path, f"{INDEX} was altered: {_first_fault(error)}") from None
        if len({entry.trial for entry in index.trials}) < len(index.trials):
            raise Damaged(self.path, f"{INDEX} holds a trial twice")
        if altered:
            raise Damaged(self.path, f"{INDEX} was altered")
        return index

    def exists(self) -> bool:
        """Say whether the folder holds a campaign, even a damaged one."""
        return self._index.exists() or bool(self.salvaged_entries())

    def entries(self) -> list[Entry]:
        """Return the index's trials. Where it is missing or damaged, the stored trials stand in."""
        try:
            return self.read(strict=True).trials if self.exists() else []
        except Damaged:
            return self.salvaged_entries()

    def write(self, index: Index) -> None:
        document = {"format": FORMAT} | index.model_dump(exclude={"format"}, exclude_unset=True)
        write_json(self._index, document | {"checksum": digest(document)})

    def trial(self, trial_id: str) -> Path:
        place, incoming = self.path / "trials" / trial_id, self._incoming / trial_id
        return incoming if not place.exists() and incoming.exists() else place

    def stored_ids(self) -> list[str]:
        """Return the ids of all stored trials, whether or not the index lists them."""
        return sorted(folder.name for folder in self.path.glob("trials/[!.]*/"))

    def record(self, trial_id: str) -> TrialRecord | None:
        """Return a trial's record as it is stored, or None if it has not run."""
        trial = self.trial(trial_id)
        return read_record(trial) if trial.exists() else None

    def records(self, entries: Iterable[Entry]) -> list[TrialRecord]:
        """Return the records of those of these trials that have run."""
        return [record for entry in entries if (record := self.record(entry.trial))]

    def finished(self, trial_id: str) -> bool:
        """Say whether a trial need not run again. A crash is a result, but a failure or damage is not."""
        with suppress(Damaged):
            record = self.record(trial_id)
            return record is not None and record.status != "failed"
        return False

    def salvaged_entries(self) -> list[Entry]:
        """Rebuild the index's list of trials from the stored ones."""
        entries = []
        for trial_id in self.stored_ids():
            with suppress(Damaged):
                if (record := self.record(trial_id)) and record.trial == trial_id:
                    entries.append(Entry.model_validate(dict(record)))
        return entries

    def require_own(self) -> None:
        """Raise unless the folder is new, is empty, or holds a campaign. It changes nothing."""
        if self.path.exists() and not self.path.is_dir():
            raise BadInput(f"{self.path} is a file, not a folder")
        # Look in this order, since another command may be starting here too.
        hidden = [self.path / name for name in HIDDEN if (self.path / name).exists()]
        found = sorted(self.path.glob("[!.]*")) + ([] if (self.path / LOCK).exists() else hidden)
        if self.exists():
            with suppress(Damaged):
                self.read()
        elif found:
            raise BadInput(
                f"{self.path} holds other files and no campaign, such as {found[0].name}: "
                "choose a new or empty folder"
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other commands. The lock ends with the process, however that ends."""
        self.require_own()
        self.path.mkdir(parents=True, exist_ok=True)
        busy = CannotRun(f"another memshift is using {self.path}: wait, or choose another --out")
        with exclusive(self.path / LOCK, busy):
            shutil.rmtree(self._unfinished, ignore_errors=True)
            for trial in self._incoming.glob("*"):
                self._move_in(trial)
            try:
                yield
            finally:
                shutil.rmtree(self._unfinished, ignore_errors=True)
                with suppress(OSError):  # it is missing, or a trial still waits in it
                    self._incoming.rmdir()

    @contextmanager
    def new_trial(self, trial_id: str) -> Iterator[Path]:
        """Yield a folder to fill, which then becomes the trial. One that it replaces is kept."""
        draft = self._unfinished / trial_id
        draft.mkdir(parents=True)
        try:
            yield draft
            checksums.write_checksums(draft)
            self._incoming.mkdir(exist_ok=True)
            self._move_in(draft.rename(self._incoming / trial_id))
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _move_in(self, trial: Path) -> None:
        self.set_aside(trial.name)
        (self.path / "trials").mkdir(exist_ok=True)
        flush(trial.rename(self.path / "trials" / trial.name).parent)

    def drop_derived(self, keep: bool = False) -> None:
        """Remove the tables and the report before their trials change. `keep` moves them to superseded/."""
        if keep and REPORT.owns(self.path / PAGE):
            shelve(self.path / PAGE, self.path)
        REPORT.write({self.path / PAGE: None})
        for table in (self.path / name for name in TABLES):
            if table.exists() and (keep or not TABLE.owns(table)):
                shelve(table, self.path)
            TABLE.write({table: None})

    def set_aside(self, trial_id: str) -> None:
        """Take a stored trial out of the campaign without deleting it."""
        if (self.path / "trials" / trial_id).exists():
            shelve(self.path / "trials" / trial_id, self.path)

    def keep_whole(self) -> Path:
        """Keep a copy that opens as a campaign. It holds links, since a trial's files are never rewritten."""
        draft = self._unfinished / "whole"
        draft.mkdir(parents=True)
        for path in self.path.glob("[!.]*"):
            if path.name in ("trials", "sources"):
                shutil.copytree(path, draft / path.name, symlinks=True, copy_function=link_or_copy)
            elif path.is_file():
                shutil.copyfile(path, draft / path.name)
        (self.path / "earlier").mkdir(exist_ok=True)
        places = (self.path / "earlier" / str(number) for number in itertools.count(1))
        return draft.rename(next(place for place in places if not place.exists()))


def _without_logins(campaign: Row) -> Row:
    """Remove logins from the kernels' URLs, which memshift 0.1.0 stored as they were written."""
    with suppress(AttributeError, KeyError, TypeError):  # whoever needs the kernels reports their damage
        for kernel in campaign["kernels"].values():
            kernel["source"] = {key: without_logins(text) for key, text in kernel["source"].items()}
    return campaign


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has links
        shutil.copyfile(source, target)
