"""Scores for a program: what `memshift score --json` prints."""

from typing import Any

import pandas as pd

from memshift.analysis.marks import LOST
from memshift.analysis.scores import SCORES
from memshift.report.study import Study
from memshift.report.text import Row, for_json

PARTS = {"mean": "", "low": "_low", "high": "_high", "worst": "_worst"}
COUNTS = ("collapses", "oom_kills", *LOST)


def as_document(study: Study) -> dict[str, Any]:
    found = [f"{group.title}: {warning}" for group in study.groups for warning in group.warnings]
    return {
        "scores": [_entry(row) for row in study.scores.to_dict("records")],
        "complete": not study.unfinished,
        "warnings": [study.unfinished, *found] if study.unfinished else found,
    }


def _entry(row: Row) -> dict[str, Any]:
    known = for_json({**row, **{key: int(row[key]) for key in COUNTS if pd.notna(row[key])}})
    scores = {name: {part: known.pop(name + end) for part, end in PARTS.items()} for name in SCORES}
    return {**{key: known.pop(key) for key in ("schedule", "kernel", "policy", "trials")}, **scores, **known}
