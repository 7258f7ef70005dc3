"""Gathers a campaign's specs, seeds, versions and results into one archive."""

import logging
import platform
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from memshift import __version__
from memshift.campaign.artifacts.archive import open_archive, pack
from memshift.campaign.artifacts.disclosure import drop_private_files, own_files
from memshift.campaign.artifacts.sources import COPY, ELSEWHERE, source_file, state
from memshift.errors import BadInput
from memshift.files import flush, read_json, write_json, write_whole
from memshift.images import disk_space
from memshift.images.oci_writer import as_image
from memshift.images.roots import root_paths
from memshift.logins import without_logins
from memshift.outputs import Output, recorded_names
from memshift.results import checksums
from memshift.results.checksums import RECORD
from memshift.results.damage import trial_fault
from memshift.results.folder import PAGE, REPORT, CampaignFolder, Damaged
from memshift.results.tables import table_texts
from memshift.spec.catalogue import Kind
from memshift.spec.contents import Contents, data_in, fit_to_publish

MANIFEST = "artifact.json"
FORMAT = 1
LIBRARIES = ("numpy", "pandas", "scipy")  # those that the scores pass through

log = logging.getLogger(__name__)


def export_campaign(campaign: Path, archive: Path) -> tuple[int, list[str]]:
    """Return the count of trials, and the user's own files. The campaign is only read, and may be running."""
    folder = CampaignFolder(campaign)
    index = folder.read(strict=True)
    records = folder.records(index.trials)
    if not records:
        raise BadInput(f"{campaign} holds no finished trial yet")
    for record in records:  # the archive's own checksums would hide the damage
        if fault := trial_fault(folder, record.trial):
            raise Damaged(folder.trial(record.trial), fault)
    if not archive.parent.is_dir():
        raise BadInput(f"there is no folder {str(archive.parent)!r}")
    output = Output("archive", proved=lambda earlier: _is_export_of(earlier, folder))
    output.check([archive])
    with (
        disk_space.writing_in(archive.parent),
        tempfile.TemporaryDirectory(dir=archive.parent, prefix=".memshift-") as name,
    ):
        made = Path(name, "made")
        made.mkdir()
        drop_private_files(index)
        CampaignFolder(made).write(index)
        for table, text in table_texts(records).items():  # those in the folder are stale after a kill
            write_whole(made / table, text)
        versions = {library: metadata.version(library) for library in LIBRARIES}
        versions |= {"memshift": __version__, "python": platform.python_version()}
        write_json(made / MANIFEST, {"format": FORMAT, "exported_with": versions})
        members = _tree(made, "")
        members |= _report(folder, [record.trial for record in records])
        for record in records:
            members |= _trial(folder.trial(record.trial))
        for kind in (Kind.SCHEDULES, Kind.KERNELS):
            for each in dict.fromkeys(getattr(record, kind.singular) for record in records):
                members |= _sources(campaign, kind, each, Path(name))
        own = own_files(members, index)
        pack(members, Path(name, "archive"))
        flush(Path(name, "archive"))
        output.write({archive: Path(name, "archive")})
    return len(records), own


def _report(folder: CampaignFolder, trials: list[str]) -> dict[str, Path]:
    if not (report := folder.path / PAGE).is_file():
        return {}
    earlier = report.name not in recorded_names(folder.path) and REPORT.inherited(report)
    if not REPORT.owns(report) and not earlier:
        log.warning(f"Left out {report}, which is not as memshift wrote it")
        return {}
    if report.stat().st_mtime < max((folder.trial(trial) / RECORD).stat().st_mtime for trial in trials):
        log.warning(f"Left out {report}, which is older than some trials. `memshift report` renews it")
        return {}
    return {report.name: report}


def _is_export_of(archive: Path, folder: CampaignFolder) -> bool:
    """Say whether an archive passes its checksums, and holds no trial that the campaign lacks."""
    try:
        with open_archive(archive, sys.maxsize) as earlier:
            trials = {name.split("/")[1] for name in earlier.sums if name.startswith("trials/")}
            return MANIFEST in earlier.sums and trials <= set(folder.stored_ids()) and earlier.is_whole()
    except BadInput:
        return False


def _tree(folder: Path, prefix: str) -> dict[str, Path]:
    """List a folder without its links. One that a node left must not pull in a file of this machine."""
    members: dict[str, Path] = {}
    for path in folder.iterdir():
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            log.warning(f"Left out {path}, which is not a plain file")
        else:
            inner = _tree(path, f"{prefix}{path.name}/") if path.is_dir() else {}
            members |= inner or {prefix + path.name: path}
    return members


def _trial(trial: Path) -> dict[str, Path]:
    """List a trial's files. One that its checksums do not list was added by someone else, and is left out."""
    members = _tree(trial, f"trials/{trial.name}/")
    if not checksums.has_checksums(trial):
        return members
    listed = {trial / name for name in (*checksums.listed(trial), checksums.CHECKSUMS)}
    for place in [place for place, path in members.items() if path.is_file() and path not in listed]:
        log.warning(f"Left out {members.pop(place)}, which is no part of the trial")
    return members


def _members(contents: Contents, prefix: str) -> dict[str, Path]:
    contents.tell("A rerun goes without it.")
    return {f"{prefix}{path}": contents.folder / path for path in (*contents.files, *contents.empty_folders)}


def _copy(file: Path, prefix: str, scratch: Path) -> dict[str, Path]:
    """List a source's copy. One from 0.1.0, or an edited one, may hold private files, which are left out."""
    members = _tree(file.parent, prefix)
    if COPY.owns(file.parent):
        return members
    fit = _members(fit_to_publish(file.parent), prefix)
    members = {place: path for place, path in members.items() if place in fit}
    if file.name == "kernel.yml" and prefix + file.name in members:
        members[prefix + file.name] = public = Path(tempfile.mkdtemp(dir=scratch), file.name)
        public.write_text(without_logins(file.read_text()))
    return members


def _sources(campaign: Path, kind: Kind, name: str, scratch: Path) -> dict[str, Path]:
    folder, what = source_file(campaign, kind, name).parent, f"the {kind.singular} {name!r}"
    if not folder.is_dir():
        log.warning(f"The campaign keeps no copy of {what}, so a rerun will look for it by name")
        return {}
    prefix = f"{folder.relative_to(campaign)}/"
    members = _copy(source_file(campaign, kind, name), prefix, scratch)
    # The note holds this machine's paths, which are of no use elsewhere.
    note = members.pop(prefix + ELSEWHERE, None)
    for place, entry in (read_json(note) if note else {}).items():
        path, include = Path(entry["path"]), list(map(Path, entry.get("include", ())))
        if not entry["hash"] or state(path, entry["kind"], include) != entry["hash"]:
            why = "is a source tree" if entry["kind"] == "tree" else "has changed or gone since the run"
            log.warning(f"Left out {path}, which {why}. A rerun will need --{kind.singular} FILE for {what}")
        elif entry["kind"] == "root":
            image = Path(tempfile.mkdtemp(dir=scratch))
            members[prefix + place] = as_image(path, root_paths(path, include), image)
        else:
            inner = _members(data_in(path), f"{prefix}{place}/") if path.is_dir() else {}
            members |= inner or {prefix + place: path}
    return members
