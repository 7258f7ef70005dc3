"""Checks, before any build, that a campaign would replace none of the user's files."""

import logging
from pathlib import Path

from memshift.campaign.artifacts.sources import check_sources
from memshift.campaign.plan import Plan
from memshift.outputs import recorded_names, shelve
from memshift.results.damage import read_table, table_fault
from memshift.results.derived import PAGE, REPORT, TABLE, TABLES
from memshift.results.folder import CampaignFolder
from memshift.results.tables import table_texts

log = logging.getLogger(__name__)


def check_folder(out: Path, plan: Plan) -> None:
    """Raise if any file in the folder is in the way. Nothing is changed."""
    folder = CampaignFolder(out)
    folder.require_own()
    unproved = _unproved_tables(folder)
    TABLE.check(out / name for name in TABLES if out / name not in unproved)
    REPORT.check([out / PAGE])
    check_sources(out, plan)


def take_over_tables(folder: CampaignFolder) -> None:
    """Adopt an earlier release's table if the trials give the same one. Otherwise set it aside as damaged."""
    for file, right in _unproved_tables(folder).items():
        if file.name in recorded_names(folder.path) or table_fault(read_table(file), right):
            kept = shelve(file, folder.path)
            log.warning("%s is not as the trials give it. It moves to %s, and is derived again", file, kept)
        else:
            TABLE.write({file: file.read_bytes()})


def _unproved_tables(folder: CampaignFolder) -> dict[Path, str]:
    """Return the right text for each table that has only memshift's columns but is no recorded output."""
    files = (folder.path / name for name in TABLES)
    unlisted = [file for file in files if file.is_file() and not file.is_symlink() and not TABLE.owns(file)]
    if not unlisted:
        return {}
    texts = table_texts(folder.records(folder.salvaged_entries()))
    return {file: texts[file.name] for file in unlisted if _is_alike(read_table(file), texts[file.name])}


def _is_alike(text: str, right: str) -> bool:
    columns, known = (set(each.partition("\n")[0].strip().split(",")) for each in (text, right))
    return right.startswith(text) or {"trial", "policy", "seed"} <= columns <= known
