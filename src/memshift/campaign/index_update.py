"""Joins a command's trials to those that a folder holds. Nothing that has run is ever deleted."""

import logging
from typing import Any

from memshift import __version__
from memshift.campaign.identity import DERIVATION, Trial
from memshift.campaign.plan import Plan
from memshift.errors import BadInput
from memshift.results.damage import trial_fault
from memshift.results.folder import LABELS, CampaignFolder, Damaged
from memshift.spec.sizing import size_warnings

log = logging.getLogger(__name__)

Entry = dict[str, Any]


def set_damage_aside(folder: CampaignFolder, plan: Plan) -> None:
    """So that those trials run again."""
    try:
        entries = {entry["trial"]: entry for entry in _index(folder)["trials"]}
    except Damaged:
        entries = {}
    stored = {name: entries.get(name, {"trial": name}) for name in folder.stored_ids()}
    faults = {name: fault for name, entry in stored.items() if (fault := trial_fault(folder, entry))}
    asked = {_labels(trial.labels) for trial in plan.trials} if faults else set()
    for trial_id, fault in faults.items():
        folder.drop_derived()
        folder.set_aside(trial_id)
        entry, fate = entries.get(trial_id), "runs again"
        if entry and _labels(entry) not in asked:
            fate = f"is not asked for now: run {described(entry)} again to have it back"
        log.warning("The trial %s is damaged: %s. It moves to superseded/, and %s", trial_id, fault, fate)


def described(entry: Entry) -> str:
    return f"{entry.get('schedule')} {entry.get('kernel')} {entry.get('policy')} #{entry.get('repeat')}"


def update_index(
    folder: CampaignFolder, plan: Plan, trials: list[Trial], settings: dict[str, str], replace: bool
) -> dict[str, Any]:
    """Write campaign.json: these trials, and those already stored that can be scored beside them."""
    specs = {
        "schedule": {
            each.name: each.describe() | {"size_warnings": size_warnings(each)} for each in plan.schedules
        },
        "kernel": {kernel.name: kernel.describe() for kernel in plan.kernels},
        "policy": {policy.name: policy.describe() for policy in plan.policies},
    }
    earlier = _earlier(folder, specs)
    stored = [entry for entry in earlier["trials"] if folder.trial(entry["trial"]).exists()]
    if outdated := _outdated(stored, trials):
        if not replace:
            raise BadInput(_refusal(folder, outdated, earlier.get("memshift", __version__)))
        log.info("The campaign as it stood is kept in %s", folder.keep_whole())
        folder.drop_derived()
    for trial_id in outdated:
        folder.set_aside(trial_id)

    entries = {trial.id: trial.entry for trial in trials}
    entries |= {entry["trial"]: entry for entry in stored if entry["trial"] not in outdated}
    campaign: dict[str, Any] = {"memshift": __version__, **settings, "seed": plan.seed}
    for key, label in (("schedules", "schedule"), ("kernels", "kernel"), ("policies", "policy")):
        known = earlier.get(key, {}) | specs[label]
        campaign[key] = {entry[label]: known[entry[label]] for entry in entries.values()}
    campaign["trials"] = list(entries.values())
    folder.write(campaign)
    return campaign


def outdated_in(folder: CampaignFolder, plan: Plan, inputs: dict[str, str], replace: bool) -> list[str]:
    """The stored trials that these inputs outdate. They are refused without `replace`."""
    try:
        earlier = _index(folder)
    except Damaged:
        asked = {_labels(trial.labels)[:3] for trial in plan.trials}
        earlier = {"trials": [entry for entry in folder.salvaged_entries() if _labels(entry)[:3] in asked]}
    # A damaged trial runs again, whatever it rested on.
    outdated = {
        entry["trial"]: names
        for entry in earlier["trials"]
        if (names := _changed(entry, inputs))
        and folder.trial(entry["trial"]).exists()
        and not trial_fault(folder, entry)
    }
    if outdated and not replace:
        raise BadInput(_refusal(folder, outdated, earlier.get("memshift", __version__)))
    return list(outdated)


def _changed(entry: Entry, inputs: dict[str, str]) -> list[str]:
    return [name for name, value in entry["inputs"].items() if inputs.get(name, value) != value]


def _index(folder: CampaignFolder) -> dict[str, Any]:
    return folder.read(strict=True) if folder.exists() else {"trials": []}


def _earlier(folder: CampaignFolder, specs: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """In place of a damaged index, the stored trials that this command can describe."""
    try:
        return _index(folder)
    except Damaged as damage:
        folder.keep_index()
        found = folder.salvaged_entries()
        known = [entry for entry in found if all(entry[label] in specs[label] for label in specs)]
        log.warning("%s, so it is written anew from the stored trials", damage.fault)
        if others := len(found) - len(known):
            log.warning("%d of them stay out of it, until a command asks for them again", others)
        return {"trials": known}


def _outdated(stored: list[Entry], trials: list[Trial]) -> dict[str, list[str]]:
    """For each stored trial that cannot be scored with these, what has changed."""
    current = {name: value for trial in trials for name, value in trial.inputs.items()}
    ids = {_labels(trial.planned.labels): trial.id for trial in trials}
    outdated = {}
    for entry in stored:
        names = _changed(entry, current)
        # A release that names an id's parts otherwise must not count the same trial twice.
        if names or ids.get(_labels(entry), entry["trial"]) != entry["trial"]:
            outdated[entry["trial"]] = names or [DERIVATION]
    return outdated


def _refusal(folder: CampaignFolder, outdated: dict[str, list[str]], version: str) -> str:
    changed = sorted({name for names in outdated.values() for name in names})
    lines = [
        f"{folder.path} holds {len(outdated)} trials that cannot be scored with these. "
        f"Changed since: {', '.join(changed)}."
    ]
    if version != __version__ or DERIVATION in changed:
        other = f"memshift {version}" if version != __version__ else f"another build of memshift {version}"
        lines.append(f"They were run by {other}. To add to them, install that one again.")
    elif any("agent" in name for name in changed):
        lines.append("An edited workload, a rebuilt cache or another build of memshift can be the cause.")
    lines.append(
        "Nothing is lost: `score`, `report`, `compare` and `export` still read them. To run afresh, choose "
        f"another --out, or add --replace, which keeps the campaign as it stands in {folder.path / 'earlier'}"
    )
    return "\n".join(lines)


def _labels(entry: Entry) -> tuple[object, ...]:
    return tuple(map(entry.get, LABELS))
