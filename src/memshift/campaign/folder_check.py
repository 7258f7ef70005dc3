"""Whether a folder can take a campaign without the loss of a user's file. It is settled before any build."""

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
    """Raise if anything in it is in the way. It changes nothing."""
    folder = CampaignFolder(out)
    folder.require_own()
    unproved = _unproved_tables(folder)
    TABLE.check(out / name for name in TABLES if out / name not in unproved)
    REPORT.check([out / PAGE])
    check_sources(out, plan)


def take_over_tables(folder: CampaignFolder) -> None:
    """The trials prove an earlier release's table. Any other is damage, and is kept as a damaged trial is."""
    for file, right in _unproved_tables(folder).items():
        if file.name in recorded_names(folder.path) or table_fault(read_table(file), right):
            kept = shelve(file, folder.path)
            log.warning("%s is not as the trials give it. It moves to %s, and is derived again", file, kept)
        else:
            TABLE.write({file: file.read_bytes()})


def _unproved_tables(folder: CampaignFolder) -> dict[Path, str]:
    """Those that no record proves, but that have only memshift's columns, each with its right text."""
    files = (folder.path / name for name in TABLES)
    doubtful = [file for file in files if file.is_file() and not file.is_symlink() and not TABLE.owns(file)]
    if not doubtful:
        return {}
    texts = table_texts(folder.records(folder.salvaged_entries()))
    return {file: texts[file.name] for file in doubtful if _is_alike(read_table(file), texts[file.name])}


def _is_alike(text: str, right: str) -> bool:
    columns, known = (set(each.partition("\n")[0].strip().split(",")) for each in (text, right))
    return right.startswith(text) or {"trial", "policy", "seed"} <= columns <= known
