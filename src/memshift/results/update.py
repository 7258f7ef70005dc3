"""Derives stored trials again from their raw files, after the rules that give their values have changed."""

import logging
import os
from collections import Counter
from pathlib import Path

from memshift import versions
from memshift.derive.trials import derive_again, recorded_files
from memshift.errors import BadInput, CannotRun
from memshift.outputs import SHELF
from memshift.records import TrialRecord
from memshift.results import checksums
from memshift.results.folder import CampaignFolder, link_or_copy, read_record
from memshift.results.tables import write_tables

# It exists from before the tables are taken away until they are back, so that a killed update is finished.
UPDATING = ".updating"

log = logging.getLogger(__name__)


def update_claimed(folder: CampaignFolder) -> None:
    """Replace the outdated trials of a folder that the caller has claimed, and write its tables again."""
    entries, marker = folder.read().trials, folder.path / UPDATING
    older = filter(_is_older, folder.records(entries))
    outdated = [record.trial for record in older if not _obstacle(folder, record)]
    if not outdated and not marker.exists():
        return
    marker.touch()
    folder.drop_derived(keep=True)
    for trial in outdated:
        with folder.new_trial(trial) as draft:
            derive_again(folder.trial(trial), draft, link_or_copy)
    write_tables(folder, folder.records(entries))
    marker.unlink()
    log.info(
        f"Derived {len(outdated)} trials again from their raw files, by today's rules. "
        f"The earlier trials, tables and report are in {folder.path / SHELF}"
    )


def try_update(folder: CampaignFolder, records: list[TrialRecord]) -> bool:
    """Update the folder if it needs that. Return whether it may have changed."""
    if not any(map(_is_older, records)) and not (folder.path / UPDATING).exists():
        return False
    try:
        with folder.claimed():
            update_claimed(folder)
    except (OSError, BadInput, CannotRun) as error:
        log.warning(f"The files in {folder.path} were not brought up to date: {error}")
    return True


def derive_elsewhere(
    folder: CampaignFolder, records: list[TrialRecord], scratch: Path
) -> dict[str, TrialRecord]:
    """Derive the outdated trials into `scratch`, and warn of those that have to keep their values."""
    fresh: dict[str, TrialRecord] = {}
    kept: Counter[str] = Counter()
    for record in (record for record in records if record.derivation != versions.DERIVATION):
        if obstacle := _obstacle(folder, record):
            kept[obstacle] += 1
        else:
            derive_again(folder.trial(record.trial).absolute(), scratch / record.trial, os.symlink)
            fresh[record.trial] = read_record(scratch / record.trial)
    for obstacle, count in kept.items():
        log.warning(f"{folder.path}: {count} of {len(records)} trials keep their stored values: {obstacle}")
    if fresh:
        log.warning(
            f"{folder.path}: the stored values of {len(fresh)} trials are out of date, so they were derived "
            "again for this use only. `memshift score` stores the new ones"
        )
    return fresh


def _is_older(record: TrialRecord) -> bool:
    return isinstance(record.derivation, int) and record.derivation < versions.DERIVATION


def _obstacle(folder: CampaignFolder, record: TrialRecord) -> str | None:
    """Say why a trial with other values than today's cannot be derived again."""
    if isinstance(record.derivation, str):
        return "format 1 does not record all that today's rules need"
    if record.derivation > versions.DERIVATION:
        return "a newer memshift derived them"
    trial = folder.trial(record.trial)
    if checksums.fault(trial):
        return "their files are damaged, as `memshift verify` shows"
    return None if has_raw_files(folder, record) else "their raw files were pruned"


def has_raw_files(folder: CampaignFolder, record: TrialRecord) -> bool:
    trial = folder.trial(record.trial)
    return isinstance(record.derivation, int) and set(recorded_files(trial)) <= checksums.listed(trial).keys()
