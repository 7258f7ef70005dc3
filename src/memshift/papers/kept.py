"""Verdicts in a form that outlives their trials, so that reference results can grow on another machine."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from memshift.errors import BadInput
from memshift.files import read_json, write_json
from memshift.papers.definition import Paper
from memshift.papers.parts import Part, parts
from memshift.papers.verdicts import Finding, Judgement

FILE = "verdicts.json"
# Kept as text, since JSON has no NaN and no infinity.
NUMBERS = ("published", "estimate", "low", "high", "needed")


def _asks(part: Part) -> list[str]:
    return [part.test, *(f"{cell.experiment}: {cell}" for cell in part.cells.values())]


def _packed(source: Finding | Judgement, *without: str) -> dict[str, Any]:
    values = {each.name: getattr(source, each.name) for each in fields(source) if each.name not in without}
    return values | {name: repr(float(values[name])) for name in NUMBERS if name in values}


def _unpacked(packed: dict[str, Any], *without: str) -> dict[str, Any]:
    values = {name: value for name, value in packed.items() if name not in without}
    return values | {name: float(values[name]) for name in NUMBERS if name in values}


def write(folder: Path, judgements: list[Judgement]) -> None:
    content = {
        each.id: _packed(each, "id", "claim")
        | {"findings": [{"asks": _asks(found.part), **_packed(found, "part")} for found in each.findings]}
        for each in judgements
    }
    write_json(folder / FILE, content)


def read(folder: Path, paper: Paper) -> dict[str, Judgement | None]:
    """By id. None for a claim whose tests have changed since, or that is gone."""
    if not (folder / FILE).exists():
        return {}
    try:
        return {name: _judgement(paper, name, each) for name, each in read_json(folder / FILE).items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadInput(f"{folder / FILE} was not written by memshift") from None


def _judgement(paper: Paper, full_name: str, packed: dict[str, Any]) -> Judgement | None:
    name = full_name.partition("/")[2]
    today = parts(paper, name) if name in paper.claims and not paper.claims[name].not_run else []
    if not today or [*map(_asks, today)] != [found["asks"] for found in packed["findings"]]:
        return None
    pairs = zip(today, packed["findings"], strict=True)
    findings = [Finding(part, **_unpacked(found, "asks")) for part, found in pairs]
    return Judgement(full_name, paper.claims[name], findings=findings, **_unpacked(packed, "findings"))
