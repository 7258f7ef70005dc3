"""Reads one side of a comparison, from a campaign's folder or a phase table."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from memshift.analysis.comparison import Side
from memshift.analysis.comparison.comparability import names
from memshift.analysis.phase_table import read_phase_table
from memshift.errors import BadInput
from memshift.results import tables
from memshift.results.folder import CampaignFolder
from memshift.spec.document import unknown


def open_side(source: Path, kernel: str | None = None, name: str = "") -> Side:
    """`kernel` picks one where the source has several."""
    name = name or str(source) + f" ({kernel})" * bool(kernel)
    side = campaign_side(source, name) if source.is_dir() else Side.of_table(name, read_phase_table(source))
    if kernel is None:
        return side
    if kernel not in names(side, "kernel"):
        raise BadInput(f"{source}: {unknown('kernel', kernel, filter(None, names(side, 'kernel')))}")
    if not source.is_dir():
        phases, trials = (t[t["kernel"] == kernel] if len(t) else t for t in (side.phases, side.trials))
        return Side(name, phases, trials)
    return campaign_side(source, name, {e["trial"] for e in side.campaign["trials"] if e["kernel"] == kernel})


def campaign_side(folder: Path, name: str, trials: Collection[str] | None = None) -> Side:
    store = CampaignFolder(folder)
    campaign: dict[str, Any] = store.read()
    campaign["trials"] = [entry for entry in campaign["trials"] if trials is None or entry["trial"] in trials]
    records = tables.stored_records(store, campaign)
    phases = tables.phases_table(records, campaign["schedules"])
    return Side(name, phases, tables.trials_table(records), campaign, records)
