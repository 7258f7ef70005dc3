"""Refuses a campaign that is bound to fail, before anything boots. `plan` and `run` both ask here."""

from pathlib import Path

from memshift.campaign.fitness import require_kernels
from memshift.campaign.folder_check import check_folder
from memshift.campaign.identity import foreseen_inputs
from memshift.campaign.index_update import outdated_in
from memshift.campaign.plan import Plan
from memshift.results.folder import CampaignFolder
from memshift.targets.base import Target


def check_resume(plan: Plan, target: Target, out: Path, replace: bool) -> set[str]:
    """Refuse a folder that `run` could not add to. Returns the ids of the trials that `replace` sets aside.

    It changes nothing in the folder, and builds nothing that takes long.
    """
    folder = CampaignFolder(out)
    check_folder(out, plan)
    if not folder.stored_ids():
        return set()
    return set(outdated_in(folder, plan, foreseen_inputs(plan, target), replace))


def check_campaign(plan: Plan, target: Target, out: Path, replace: bool) -> set[str]:
    """The same, after its kernels."""
    require_kernels(plan, target)
    return check_resume(plan, target, out, replace)
