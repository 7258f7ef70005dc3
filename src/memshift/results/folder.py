"""A campaign's folder."""

import itertools
import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memshift.errors import BadInput, CannotRun
from memshift.files import flush, read_json, write_json
from memshift.locks import LOCK, exclusive
from memshift.logins import without_logins
from memshift.outputs import shelve
from memshift.results import checksums
from memshift.results.checksums import RECORD
from memshift.results.derived import PAGE, REPORT, TABLE, TABLES
from memshift.spec.digest import digest

FORMAT = 1
INDEX = "campaign.json"
LABELS = ("schedule", "kernel", "policy", "repeat", "seed")
# A command writes or removes these once it has the folder's lock.
HIDDEN = (".unfinished", ".cache-entries", ".grid5000")
REPAIR = "The command that ran the campaign repairs it"


class Damaged(BadInput):
    """A stored file is not as memshift wrote it."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} is damaged: {fault}. {REPAIR}, and `memshift verify` lists all damage")
        self.fault = fault


class CampaignFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._index = path / INDEX
        self._unfinished = path / ".unfinished"

    def read(self, strict: bool = False) -> dict[str, Any]:
        """`strict` also refuses an index that can be read, but was altered."""
        try:
            campaign = self._read_any_format()
        except BadInput:
            if not self.salvaged_entries():  # then it is someone else's file
                raise
            raise Damaged(self.path, f"{INDEX} is missing, cut short or altered") from None
        if campaign["format"] > FORMAT:
            raise BadInput(f"{self.path} has format {campaign['format']}, from a newer memshift: upgrade")
        try:
            ids = [entry["trial"] + "" for entry in campaign["trials"]]
        except (KeyError, TypeError):
            if "checksum" not in campaign and not self.salvaged_entries():
                raise BadInput(f"{self._index} was not written by memshift: it lists no trials") from None
            raise Damaged(self.path, f"{INDEX} has no sound list of trials") from None
        if len(set(ids)) < len(ids):
            raise Damaged(self.path, f"{INDEX} holds a trial twice")
        stated = campaign.pop("checksum", None)
        if strict and stated not in (None, digest(campaign)):
            raise Damaged(self.path, f"{INDEX} was altered")
        return _without_logins(campaign)

    def _read_any_format(self) -> dict[str, Any]:
        if not self._index.is_file():
            raise BadInput(f"{self.path} is not a campaign: it has no {INDEX}")
        campaign = read_json(self._index)
        if not isinstance(campaign.get("format"), int):
            raise BadInput(f"{self._index} was not written by memshift: it has no format version")
        return campaign

    def exists(self) -> bool:
        """Whether it holds a campaign, be it a damaged one."""
        return self._index.exists() or bool(self.salvaged_entries())

    def read_if_any(self) -> dict[str, Any] | None:
        return self.read() if self._index.exists() else None

    def write(self, campaign: dict[str, Any]) -> None:
        campaign = {"format": FORMAT} | campaign
        write_json(self._index, campaign | {"checksum": digest(campaign)})

    def trial(self, trial_id: str) -> Path:
        return self.path / "trials" / trial_id

    def stored_ids(self) -> list[str]:
        """Whether the index lists them or not."""
        return sorted(folder.name for folder in self.path.glob("trials/[!.]*/"))

    def checked(self, trial_id: str, name: str) -> Path:
        """One of a stored trial's files, which must match its checksum."""
        trial = self.trial(trial_id)
        if checksums.has_checksums(trial) and (fault := checksums.fault(trial, name)):
            raise Damaged(trial, fault)
        return trial / name

    def record(self, trial_id: str) -> dict[str, Any] | None:
        """A stored trial's trial.json, or None if it has not run."""
        trial = self.trial(trial_id)
        if not trial.exists():
            return None
        try:
            content = (trial / RECORD).read_bytes()
            record = json.loads(content)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, ValueError):
            record = None
        if not isinstance(record, dict):
            raise Damaged(trial, f"{RECORD} is missing, cut short or altered")
        if not checksums.record_matches(trial, content):
            self.checked(trial_id, RECORD)
        return record

    def finished(self, trial_id: str) -> bool:
        """Only a failure of the harness is tried again, and what is damaged. A crash is a result."""
        with suppress(Damaged):
            return (self.record(trial_id) or {}).get("status") not in (None, "failed")
        return False

    def finished_labels(self, but: Collection[str] = ()) -> list[dict[str, Any]]:
        try:
            entries = self.read()["trials"] if self.exists() else []
        except Damaged:
            entries = self.salvaged_entries()
        entries = [entry for entry in entries if entry["trial"] not in but]
        return [{key: entry.get(key) for key in LABELS} for entry in entries if self.finished(entry["trial"])]

    def salvaged_entries(self) -> list[dict[str, Any]]:
        """The index's list of trials, as the stored ones give it."""
        entries = []
        for trial_id in self.stored_ids():
            with suppress(Damaged, KeyError):
                record = self.record(trial_id) or {}
                if record["trial"] == trial_id:
                    entries.append({key: record[key] for key in ("trial", *LABELS, "inputs")})
        return entries

    def require_own(self) -> None:
        """Raise unless the folder is new, is empty, or holds a campaign. It changes nothing."""
        if self.path.exists() and not self.path.is_dir():
            raise BadInput(f"{self.path} is a file, not a folder")
        # In this order, since another command may be starting here too.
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
            try:
                yield
            finally:
                shutil.rmtree(self._unfinished, ignore_errors=True)

    @contextmanager
    def new_trial(self, trial_id: str) -> Iterator[Path]:
        """A folder to fill, which then takes its place in one step."""
        draft = self._unfinished / trial_id
        draft.mkdir(parents=True)
        try:
            yield draft
            checksums.write_checksums(draft)
            self.set_aside(trial_id)
            self.trial(trial_id).parent.mkdir(exist_ok=True)
            flush(draft.rename(self.trial(trial_id)).parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def drop_derived(self) -> None:
        """Before trials are set aside, so that no table or report outlives them."""
        REPORT.write({self.path / PAGE: None})
        for table in (self.path / name for name in TABLES):
            if table.exists() and not TABLE.owns(table):
                shelve(table, self.path)
            TABLE.write({table: None})

    def set_aside(self, trial_id: str) -> None:
        """Take a stored trial out of the campaign without deleting it."""
        if self.trial(trial_id).exists():
            self.trial(trial_id).rename(self._free_place("superseded", f"{trial_id}-"))

    def keep_index(self) -> None:
        """Keep a damaged index, before another is written."""
        if self._index.is_file():
            shutil.copyfile(self._index, self._free_place("superseded", f"{INDEX}-"))

    def keep_whole(self) -> Path:
        """A copy that opens as a campaign. A trial's files never change, so links to them will do."""
        draft = self._unfinished / "whole"
        draft.mkdir(parents=True)
        for path in self.path.glob("[!.]*"):
            if path.name in ("trials", "sources"):
                shutil.copytree(path, draft / path.name, symlinks=True, copy_function=_link)
            elif path.is_file():
                shutil.copyfile(path, draft / path.name)
        return draft.rename(self._free_place("earlier", ""))

    def _free_place(self, shelf: str, prefix: str) -> Path:
        (self.path / shelf).mkdir(exist_ok=True)
        places = (self.path / shelf / f"{prefix}{number}" for number in itertools.count(1))
        return next(place for place in places if not place.exists())


def _without_logins(campaign: dict[str, Any]) -> dict[str, Any]:
    """An earlier release stored a kernel's URL as it was written."""
    with suppress(AttributeError, KeyError, TypeError):  # whoever needs the kernels reports their damage
        for kernel in campaign["kernels"].values():
            kernel["source"] = {key: without_logins(text) for key, text in kernel["source"].items()}
    return campaign


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has links
        shutil.copyfile(source, target)
