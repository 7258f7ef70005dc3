"""Stores verdicts without their trials, so that reference results can grow on another machine."""

from pathlib import Path
from typing import Any

from memshift.errors import BadInput
from memshift.files import read_json, write_json
from memshift.papers.definition import Paper
from memshift.papers.parts import Part, parts
from memshift.papers.verdicts import Finding, Judgement

FILE = "verdicts.json"
# These are stored as text, since JSON has neither NaN nor infinity.
NUMBERS = ("published", "estimate", "low", "high", "needed")


def _asks(part: Part) -> list[str]:
    return [part.test, *(f"{cell.experiment}: {cell}" for cell in part.cells.values())]


def _stored(source: Finding | Judgement, *without: str) -> dict[str, Any]:
    fields = ((name, value) for name, value in vars(source).items() if name not in without)
    return {name: repr(float(value)) if name in NUMBERS else value for name, value in fields}


def _loaded(stored: dict[str, Any], *without: str) -> dict[str, Any]:
    fields = ((name, value) for name, value in stored.items() if name not in without)
    return {name: float(value) if name in NUMBERS else value for name, value in fields}


def write(folder: Path, judgements: list[Judgement]) -> None:
    content = {
        each.id: _stored(each, "id", "claim", "warnings")
        | {"findings": [{"asks": _asks(found.part), **_stored(found, "part")} for found in each.findings]}
        | {"cautions": each.warnings}
        for each in judgements
    }
    write_json(folder / FILE, content)


def read(folder: Path, paper: Paper) -> dict[str, Judgement | None]:
    """Return the judgements by id, with None for a claim that is gone or whose tests have changed."""
    if not (folder / FILE).exists():
        return {}
    try:
        return {name: _judgement(paper, name, each) for name, each in read_json(folder / FILE).items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadInput(f"{folder / FILE} was not written by memshift") from None


def _judgement(paper: Paper, full_name: str, stored: dict[str, Any]) -> Judgement | None:
    name = full_name.partition("/")[2]
    today = parts(paper, name) if name in paper.claims and not paper.claims[name].not_run else []
    if not today or [*map(_asks, today)] != [found["asks"] for found in stored["findings"]]:
        return None
    pairs = zip(today, stored["findings"], strict=True)
    findings = [Finding(part, **_loaded(found, "asks")) for part, found in pairs]
    rest = _loaded(stored, "findings", "cautions")
    return Judgement(full_name, paper.claims[name], findings=findings, warnings=stored["cautions"], **rest)
