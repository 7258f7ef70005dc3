"""The trials of a calibration. The node is the baseline, and the guest its one variant."""

from dataclasses import replace

from memshift.calibration.disk import Entry
from memshift.campaign.plan import Plan, make_plan
from memshift.errors import BadInput
from memshift.sensitivity.design import BASELINE, Design, Variant
from memshift.spec.controls import CONTROLS
from memshift.spec.resolving import resolve_schedule
from memshift.spec.template import open_schedule

GUEST = "guest"


def make_design(
    schedule: str, policies: list[str], kernel: str, repeats: int, seed: int, target: str
) -> Design:
    """The guest has the schedule's own device, until `with_device` gives it the node's."""
    plan = make_plan([schedule], policies, [kernel], repeats, seed)
    if len(plan.schedules) > 1:
        raise BadInput(f"{schedule!r} is a sweep, and a calibration takes one schedule")
    if plan.schedules[0].needs_host:
        raise BadInput(f"{schedule!r} runs in guests on every target, so it would tell nothing of the node")
    design = Design([Variant(BASELINE, "", target, plan), Variant(GUEST, "", GUEST, plan)])
    if not design.contestants:
        raise BadInput(f"{' and '.join(CONTROLS)} define the scores, so give --policy a contestant")
    return design


def with_device(design: Design, schedule: str, device: Entry) -> Design:
    template, (node, guest) = open_schedule(schedule), design.variants
    content = template.document.content
    document = template.document.rewritten(content | {"pool": content["pool"] | {"device": device}})
    modelled = resolve_schedule(replace(template, document=document))
    plan = Plan([replace(trial, schedule=modelled) for trial in guest.plan.trials], guest.plan.seed)
    return Design([node, replace(guest, plan=plan)])
