"""Checks a campaign's folder, and the cache entries that it has used."""

from dataclasses import dataclass, field
from pathlib import Path

from memshift.campaign.health_check import noted_entries
from memshift.images import pruning
from memshift.images.cache import cache_folder
from memshift.locks import LOCK, is_held
from memshift.records import Entry
from memshift.results import checksums
from memshift.results.damage import table_fault, trial_fault
from memshift.results.folder import INDEX, CampaignFolder, Damaged
from memshift.results.tables import table_texts


@dataclass
class Fault:
    path: Path
    what: str


@dataclass
class Verification:
    folder: Path
    running: bool
    whole: int = 0
    without_checksums: int = 0  # these can be read, and nothing more can be checked
    not_run: int = 0
    unlisted: int = 0  # stored, but in no table or score
    cache_entries: int = 0
    cache_entries_gone: int = 0  # no damage, but a resumed campaign has to build them again
    faults: list[Fault] = field(default_factory=list)


def campaigns_in(path: Path) -> list[Path]:
    """Return the folder, or else the campaigns in it, as `reproduce`, `try` and `nightly` leave them."""
    if (path / INDEX).exists() or (path / "trials").is_dir():
        return [path]
    inner = sorted(folder for folder in path.glob("[!.]*/") if not folder.is_symlink())
    return [campaign for folder in inner for campaign in campaigns_in(folder)]


def verify(path: Path, checked: set[Path] | None = None) -> Verification:
    """`checked` gathers the cache entries seen, so that campaigns that share one hash it once."""
    folder, found = CampaignFolder(path), Verification(path, is_held(path / LOCK))
    entries: dict[str, Entry | None]
    try:
        entries = {entry.trial: entry for entry in folder.read(strict=True).trials}
    except Damaged as damage:
        found.faults.append(Fault(path / INDEX, damage.fault))
        entries = dict.fromkeys(folder.stored_ids())
    tabled = set() if found.running else _tabled(path)
    for trial_id, entry in entries.items():
        trial, title = folder.trial(trial_id), f" ({entry.title})" if entry else ""
        if not trial.exists() and trial_id in tabled:
            found.faults.append(Fault(trial, f"it had finished, and is gone{title}"))
        elif not trial.exists():
            found.not_run += 1
        elif fault := trial_fault(folder, trial_id, entry):
            found.faults.append(Fault(trial, fault + title))
        elif checksums.has_checksums(trial):
            found.whole += 1
        else:
            found.without_checksums += 1
    found.unlisted = len(set(folder.stored_ids()) - entries.keys())
    if not found.faults and not found.running:  # the tables are written when a command ends
        for name, right in table_texts(folder.records(filter(None, entries.values()))).items():
            if (path / name).is_file() and (fault := table_fault(path / name, right)):
                found.faults.append(Fault(path / name, fault))
    checked = set() if checked is None else checked
    for cached in (cache_folder() / name for name in noted_entries(path)):
        if not cached.exists():
            found.cache_entries_gone += 1
            continue
        found.cache_entries += 1
        if cached not in checked:
            checked.add(cached)
            found.faults += [Fault(cached / name, pruning.FAULT) for name in pruning.damaged(cached)[:1]]
    return found


def _tabled(path: Path) -> set[str]:
    """Return the trials that had been stored when the tables were last written."""
    table = path / "trials.csv"
    lines = table.read_text(errors="replace").splitlines() if table.is_file() else []
    return {line.partition(",")[0] for line in lines}
