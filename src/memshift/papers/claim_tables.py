"""The verdicts as CSV tables, and as lines for the terminal."""

import math
from typing import Any

import pandas as pd

from memshift.papers.findings import MAX_NEEDED, REPRODUCED, VERDICTS, Finding
from memshift.papers.verdicts import Judgement
from memshift.report.text import rounded, with_interval

VALUES = ["test", "case", "published", "estimate", "low", "high", "trials"]


def count(judgements: list[Judgement], verdict: str) -> int:
    return sum(judgement.verdict == verdict for judgement in judgements)


def counts(judgements: list[Judgement]) -> str:
    return ", ".join(f"{count(judgements, verdict)} {verdict}" for verdict in VERDICTS)


def needed(trials: float) -> str:
    return "" if math.isnan(trials) else f"over {MAX_NEEDED}" if math.isinf(trials) else f"{trials:.0f}"


def _values(finding: Finding | None) -> dict[str, Any]:
    return {"test": finding.part.test, "case": finding.part.case, **vars(finding)} if finding else {}


def claims_table(judgements: list[Judgement], profile: str) -> pd.DataFrame:
    rows = [
        {"id": each.id, "verdict": each.verdict, "reason": each.reason, "profile": profile}
        | {"experiment": f"{each.id.partition('/')[0]}/{each.claim.experiment}", "claim": each.claim.says}
        | {"paper": each.claim.paper, **{name: _values(each.deciding).get(name) for name in VALUES}}
        | {"trials_needed": needed(each.needed), "acted": "; ".join(each.acted)}
        | {"cautions": "; ".join(each.warnings), "effect": each.effect, "turns_on": each.claim.turns_on}
        for each in judgements
    ]
    return pd.DataFrame(rows)


def parts_table(judgements: list[Judgement]) -> pd.DataFrame:
    rows = [
        {"id": each.id, **_values(found), "trials_needed": needed(found.needed), "effect": found.effect}
        for each in judgements
        for found in each.findings
    ]
    return pd.DataFrame(rows, columns=["id", "verdict", *VALUES, "trials_needed", "effect"])


def explanation(judgement: Judgement) -> str:
    more = f"it would take {needed(judgement.needed)} trials for each arm" if needed(judgement.needed) else ""
    return "; ".join(filter(None, (judgement.reason, more)))


def values(judgement: Judgement) -> str:
    """Return our value and the paper's, for the part that decides a claim."""
    found = judgement.deciding
    if not found or not found.trials:
        return ""
    published = "" if math.isnan(found.published) else f", paper {rounded(found.published)}"
    said = with_interval(found.estimate, found.low, found.high) + published
    said += f" ({found.part.case})" if found.part.case else ""
    upheld, parts = (
        sum(each.verdict in kept for each in judgement.findings) for kept in ([REPRODUCED], VERDICTS)
    )
    return f"{said}; {upheld} of {parts} parts hold" if 0 < upheld < parts else said


def summary(judgement: Judgement) -> str:
    """Return a claim's line for the terminal."""
    line = ": ".join(filter(None, (f"{judgement.verdict:<18}{judgement.id}", values(judgement))))
    if not math.isnan(judgement.effect):
        line += f"; the parts' median effect is {judgement.effect:z.0%} of the paper's"
    notes = "; ".join(filter(None, (explanation(judgement), *judgement.warnings)))
    return f"{line} ({notes})" if notes else line
