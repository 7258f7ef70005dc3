"""Finds the smallest model of a node that has no size warning, and writes it."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

from memshift.errors import BadInput, naming
from memshift.importing import scaling
from memshift.importing.choices import Choices
from memshift.importing.description import Description, describe
from memshift.importing.guesses import BATCH
from memshift.importing.manifests import quantity
from memshift.importing.pods import Node, read_node
from memshift.importing.rates import as_csv
from memshift.importing.schedule_text import Model, schedule_text
from memshift.importing.tenants import Group, at_least
from memshift.node.spec import Device
from memshift.outputs import Output
from memshift.spec import units
from memshift.spec.device import PRESETS, DeviceEntry
from memshift.spec.document import unknown
from memshift.spec.resolving import load_schedule
from memshift.spec.sizing import SAFE_SIZE, size_warnings
from memshift.spec.units import MIB, abridged, format_size

OUTPUT = Output("import")
USUAL_DEVICE = "cloud"
# Each doubles the model's size.
ATTEMPTS = 4
# At most this share of the data may be left out for being too small.
MOST_LEFT_OUT = 0.1


@dataclass(frozen=True)
class Imported:
    model: Model
    files: list[Path]
    warnings: list[str]


def import_node(manifests: list[Path], out: Path, choices: Choices) -> Imported:
    if out.suffix not in (".yml", ".yaml"):
        raise BadInput(f"--out: a schedule's name ends in .yml or .yaml, and {out} does not")
    if not 0 < choices.detail <= 1000:
        raise BadInput("--detail is a number above 0 and up to 1000, such as 4")
    node = read_node(manifests, choices.node)
    description = describe(node, choices)
    if not any(tenant.rates.any() for pod in description.pods for tenant in pod.tenants):
        raise BadInput("every load is 0, so there is nothing to score")
    rates = out.with_name(f"{out.stem}-rates.csv")
    model, warnings = _smallest_model(node, description, choices)
    files = _files(model, out, rates)
    inputs = {path.resolve() for path in (*manifests, choices.rates, choices.working_set) if path}
    if clash := next((path for path in (out, rates) if path.resolve() in inputs), None):
        raise BadInput(f"{clash} is an input, and would be replaced. Choose another --out.")
    # Without a varying load, the rates of an earlier import would be left behind.
    OUTPUT.write({rates: None, **files})
    return Imported(model, list(files), [*node.skipped, *description.warnings, *warnings])


def _smallest_model(node: Node, description: Description, choices: Choices) -> tuple[Model, list[str]]:
    """Return the first model without a size warning, or else the first that is valid, with its warnings."""
    pods, factor = description.pods, scaling.largest_factor(description.pods, choices.detail)
    while sum(pod.data for pod in _split(pods, factor)[1]) > MOST_LEFT_OUT * sum(pod.data for pod in pods):
        factor /= 2
    found, faults = [], []
    for attempt in range(ATTEMPTS):
        model = _model(node, description, choices, factor / 2**attempt)
        try:
            found.append((model, _size_warnings(model)))
        except BadInput as fault:
            faults.append(fault)
        if found and not found[-1][1]:
            return found[-1]
    if not found:
        raise BadInput(f"these pods do not make a valid schedule: {faults[-1]}")
    return found[0]


def _split(pods: list[Group], factor: float) -> tuple[list[Group], list[Group]]:
    return at_least(math.ceil(SAFE_SIZE * factor), pods)


def _model(node: Node, description: Description, choices: Choices, factor: float) -> Model:
    pods, left_out = _split(description.pods, factor)
    memory, why_memory = _memory(node, description.pods, choices)
    device, why_device = _device(choices.device)
    notes = [why_memory, why_device]
    if aside := sum(max(pod.request, pod.data) for pod in left_out):
        names = abridged([repr(pod.name) for pod in left_out], 20)
        notes.append(
            f"These pods are too small to model, so they and their {format_size(aside)} are left out of the "
            f"pool: {names}. Add that to any size that you take from the model."
        )
    with naming("--swap"):
        swap = _size(choices.swap)
    notes.append(f"Given: {format_size(swap)} of swap." if swap else "Guess: there is no swap (--swap).")
    tenants = [tenant for pod in pods for tenant in pod.tenants]
    notes += _what_limits_mean([each.latency for each in tenants if each.kind != BATCH], device)
    if not any(tenant.rates.any() for tenant in tenants):
        raise BadInput("only pods that are too small to model have a load. Give a larger --detail.")
    scale = scaling.choose_scale(factor, description.period.seconds, tenants, choices.detail)
    return Model(pods, memory - aside, swap, device, description.period, scale, notes)


def _memory(node: Node, pods: list[Group], choices: Choices) -> tuple[int, str]:
    if choices.memory:
        with naming("--memory"):
            memory = _size(choices.memory)
        why = f"Given: the node has {format_size(memory)} for its pods."
    elif node.memory:
        memory, why = node.memory, f"The Node has {format_size(node.memory)} allocatable."
    else:
        memory = sum(pod.limit or max(pod.request, pod.data) + _room(pod) for pod in pods)
        why = f"Guess: the node has {format_size(memory)} for its pods, which is all their limits, or their "
        why += "use where they have none (--memory)."
    if (requests := sum(pod.request for pod in pods)) > memory:
        raise BadInput(
            f"the pods request {format_size(requests)}, and the node has only {format_size(memory)}. "
            "Give the pods of one node, as `kubectl get pods -A -o yaml` and --node do, or a larger --memory."
        )
    return memory, why


def _room(pod: Group) -> int:
    """Leave a heap room for its page tables, since it cannot shrink as a cache does."""
    return max(0, sum(tenant.heap for tenant in pod.tenants) * 4 // 3 - max(pod.request, pod.data))


def _size(text: str) -> int:
    """Read a size as Kubernetes writes it, or as a schedule does."""
    size = units.size(text) if text.strip().endswith("B") else math.ceil(quantity(text))
    if 0 < size < MIB:
        raise ValueError(f"{units.quote(text)} is under 1MiB: write a size such as 16Gi")
    return size


def _device(name: str | None) -> tuple[Device, str]:
    if name and name not in PRESETS:
        raise BadInput(f"--device: {unknown('device', name, PRESETS)}")
    device = DeviceEntry(**PRESETS[name or USUAL_DEVICE]).resolve()
    read = f"the disk is the preset {name or USUAL_DEVICE}, which reads in {_read_time(device) * 1000:.4g} ms"
    return device, f"Given: {read}." if name else f"Guess: {read} (--device)."


def _read_time(device: Device) -> float:
    return device.latency + device.seek


def _what_limits_mean(latencies: list[float], device: Device) -> list[str]:
    notes = []
    if any(latency < _read_time(device) for latency in latencies):
        notes.append("A latency limit under one read means that 99% of the requests must not miss (--p99).")
    if any(latency >= _read_time(device) for latency in latencies):
        notes.append(
            "A latency limit over one read breaks only when misses queue up or reclaim stalls. If a real "
            "request makes several reads, divide its --p99 by their number."
        )
    return notes


def _files(model: Model, out: Path, rates: Path) -> dict[Path, str]:
    files = {out: schedule_text(model, rates.name)}
    return files | ({rates: as_csv(model.period, model.varying)} if model.varying else {})


def _size_warnings(model: Model) -> list[str]:
    """Read the schedule back as `check` does, so that none is written that does not load."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "node.yml")
        for path, text in _files(model, draft, draft.with_suffix(".csv")).items():
            path.write_text(text, encoding="utf-8")
        try:
            return size_warnings(load_schedule(str(draft)))
        except BadInput as error:
            first = str(error).splitlines()[0]
            raise BadInput(first.removeprefix(f"{draft}:").partition(": ")[2]) from None
