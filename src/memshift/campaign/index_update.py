"""Joins a command's trials to those that a folder holds. Nothing that has run is ever deleted."""

import logging

from memshift import __version__
from memshift.campaign.identity import Trial
from memshift.campaign.plan import Plan
from memshift.errors import BadInput
from memshift.records import Entry, Index, Input, InputValues, changed_inputs, input_values
from memshift.results.damage import trial_fault
from memshift.results.folder import CampaignFolder, Damaged
from memshift.spec.sizing import size_warnings

log = logging.getLogger(__name__)


def set_damage_aside(folder: CampaignFolder, plan: Plan) -> None:
    """Move damaged trials to superseded/, so that they run again."""
    try:
        entries = {entry.trial: entry for entry in folder.read_if_any(strict=True).trials}
    except Damaged:
        entries = {}
    for trial_id in folder.stored_ids():
        entry, fate = entries.get(trial_id), "runs again"
        if not (fault := trial_fault(folder, trial_id, entry)):
            continue
        folder.drop_derived()
        folder.set_aside(trial_id)
        if entry and entry.labels not in (trial.labels for trial in plan.trials):
            fate = f"is not asked for now: run {entry.title} again to have it back"
        log.warning("The trial %s is damaged: %s. It moves to superseded/, and %s", trial_id, fault, fate)


def update_index(
    folder: CampaignFolder, plan: Plan, trials: list[Trial], settings: dict[str, str], replace: bool
) -> Index:
    """Write campaign.json with these trials, and with the stored ones that can be scored beside them."""
    specs = {
        "schedules": {
            each.name: each.describe() | {"size_warnings": size_warnings(each)} for each in plan.schedules
        },
        "kernels": {kernel.name: kernel.describe() for kernel in plan.kernels},
        "policies": {policy.name: policy.describe() for policy in plan.policies},
    }
    try:
        earlier = folder.read_if_any(strict=True)
    except Damaged as damage:
        earlier = _replace_damaged(folder, plan, damage)
    entries = {trial.id: trial.entry for trial in trials}
    stored = [entry for entry in earlier.trials if folder.trial(entry.trial).exists()]
    if outdated := _outdated(stored, list(entries.values())):
        if not replace:
            raise BadInput(_refusal(folder, outdated))
        log.info("The campaign as it stood is kept in %s", folder.keep_whole())
        folder.drop_derived()
    for trial_id in outdated:
        folder.set_aside(trial_id)

    entries |= {entry.trial: entry for entry in stored if entry.trial not in outdated}
    document = {"memshift": __version__, **settings, "seed": plan.seed, "trials": list(entries.values())}
    for key, label in (("schedules", "schedule"), ("kernels", "kernel"), ("policies", "policy")):
        known = getattr(earlier, key) | specs[key]
        document[key] = {name: known[name] for name in (getattr(entry, label) for entry in entries.values())}
    folder.write(index := Index.model_validate(document))
    return index


def outdated_in(folder: CampaignFolder, plan: Plan, inputs: InputValues, replace: bool) -> list[str]:
    """Return the stored trials that had other inputs. Without `replace`, refuse them."""
    try:
        entries = folder.read_if_any(strict=True).trials
    except Damaged:
        entries = _described_by(plan, folder.salvaged_entries())
    # A damaged trial runs again, whatever its inputs were.
    outdated = {
        entry.trial: changed
        for entry in entries
        if (changed := changed_inputs(input_values([entry]), inputs))
        and folder.trial(entry.trial).exists()
        and not trial_fault(folder, entry.trial, entry)
    }
    if outdated and not replace:
        raise BadInput(_refusal(folder, outdated))
    return list(outdated)


def _replace_damaged(folder: CampaignFolder, plan: Plan, damage: Damaged) -> Index:
    """Keep a damaged index, and make another from the stored trials."""
    folder.keep_index()
    found = folder.salvaged_entries()
    known = _described_by(plan, found)
    log.warning("%s, so it is written anew from the stored trials", damage.fault)
    if others := len(found) - len(known):
        log.warning("%d of them stay out of it, until a command asks for them again", others)
    return Index(trials=known)


def _described_by(plan: Plan, entries: list[Entry]) -> list[Entry]:
    """Return the entries whose schedule, kernel and policy are all in the plan."""
    schedules, kernels, policies = map(set, zip(*(trial.names for trial in plan.trials), strict=True))
    return [e for e in entries if e.schedule in schedules and e.kernel in kernels and e.policy in policies]


def _outdated(stored: list[Entry], planned: list[Entry]) -> dict[str, list[Input]]:
    """Return what has changed for each stored trial that cannot be scored with the planned ones."""
    inputs = input_values(planned)
    ids = {(entry.title, entry.seed): entry.trial for entry in planned}
    outdated = {}
    for entry in stored:
        changed = changed_inputs(input_values([entry]), inputs)
        # A release that makes its ids in another way must not count the same trial twice.
        if changed or ids.get((entry.title, entry.seed), entry.trial) != entry.trial:
            outdated[entry.trial] = changed or [Input("measurement")]
    return outdated


def _refusal(folder: CampaignFolder, outdated: dict[str, list[Input]]) -> str:
    changed = {each for inputs in outdated.values() for each in inputs}
    lines = [
        f"{folder.path} holds {len(outdated)} trials that cannot be scored with these. "
        f"Changed since: {', '.join(sorted(map(str, changed)))}."
    ]
    if Input("measurement") in changed and (record := folder.record(next(iter(outdated)))):
        # The trials of format 1 record no version, and only 0.1.0 stored them.
        build = (record.memshift or "0.1.0") + (f" (commit {record.commit})" if record.commit else "")
        lines.append(f"They were run by memshift {build}. To add to them, install that one again.")
    elif any(each.field == "software" for each in changed):
        lines.append("An edited workload or a rebuilt cache can be the cause.")
    lines.append(
        "Nothing is lost: `score`, `report`, `compare` and `export` still read them. To run afresh, choose "
        f"another --out, or add --replace, which keeps the campaign as it stands in {folder.path / 'earlier'}"
    )
    return "\n".join(lines)
