"""The verdicts and the set-up, as tables and as a page."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from memshift.papers.definition import Paper
from memshift.papers.verdicts import MAX_NEEDED, VERDICTS, Finding, Judgement
from memshift.report.markup import Table, escape_markdown, markdown_list, markdown_page
from memshift.report.text import rounded, with_interval

VALUES = ["test", "case", "published", "estimate", "low", "high", "trials"]


def counts(judgements: list[Judgement]) -> str:
    return ", ".join(f"{_count(judgements, verdict)} {verdict}" for verdict in VERDICTS)


def _count(judgements: list[Judgement], verdict: str) -> str:
    return str(sum(judgement.verdict == verdict for judgement in judgements))


def needed(trials: float) -> str:
    return "" if math.isnan(trials) else f"over {MAX_NEEDED}" if math.isinf(trials) else f"{trials:.0f}"


def deciding(judgement: Judgement) -> Finding | None:
    """Return the first part that has the claim's own verdict."""
    return next((each for each in judgement.findings if each.verdict == judgement.verdict), None)


def _values(finding: Finding | None) -> dict[str, Any]:
    return {"test": finding.part.test, "case": finding.part.case, **vars(finding)} if finding else {}


def claims_table(judgements: list[Judgement], profile: str) -> pd.DataFrame:
    rows = [
        {"id": each.id, "verdict": each.verdict, "reason": each.reason, "profile": profile}
        | {"experiment": f"{each.id.partition('/')[0]}/{each.claim.experiment}", "claim": each.claim.says}
        | {"paper": each.claim.paper, **{name: _values(deciding(each)).get(name) for name in VALUES}}
        | {"trials_needed": needed(each.needed), "acted": "; ".join(each.acted)}
        | {"cautions": "; ".join(each.warnings)}
        for each in judgements
    ]
    return pd.DataFrame(rows)


def parts_table(judgements: list[Judgement]) -> pd.DataFrame:
    rows = [
        {"id": each.id, **_values(found), "trials_needed": needed(found.needed)}
        for each in judgements
        for found in each.findings
    ]
    return pd.DataFrame(rows, columns=["id", "verdict", *VALUES, "trials_needed"])


def explanation(judgement: Judgement) -> str:
    more = f"it would take {needed(judgement.needed)} trials for each arm" if needed(judgement.needed) else ""
    return "; ".join(filter(None, (judgement.reason, more)))


def summary(judgement: Judgement) -> str:
    """Return a claim's line for the terminal."""
    found, line = deciding(judgement), f"{judgement.verdict:<15}{judgement.id}"
    if found and found.trials:
        line += f": {with_interval(found.estimate, found.low, found.high)}"
        line += "" if math.isnan(found.published) else f", paper {rounded(found.published)}"
    notes = "; ".join(filter(None, (explanation(judgement), *judgement.warnings)))
    return f"{line} ({notes})" if notes else line


def claims_page(
    papers: dict[Paper, list[Judgement]], records: dict[Paper, dict[str, Any]], profile: str
) -> str:
    everything = [judgement for judgements in papers.values() for judgement in judgements]
    overview = [[paper.name, *(_count(own, each) for each in VERDICTS)] for paper, own in papers.items()]
    blocks = [
        "# The papers' claims",
        f"Written by memshift from the trials of the profile `{profile}`. Of {len(everything)} claims: "
        f"{counts(everything)}. Intervals are 95%. *Paper* is the same formula on the published numbers.",
        Table(["Paper", *map(str.capitalize, VERDICTS)], overview).markdown(),
    ]
    for paper, judgements in papers.items():
        blocks += [f"## {paper.name}", f"{escape_markdown(paper.full.cite)} {counts(judgements)}."]
        blocks += [block for judgement in judgements for block in _claim(judgement)]
        if records[paper]:
            blocks += [f"### How {paper.name} was run", setup_page(paper, records[paper])]
    return markdown_page(blocks)


def _claim(judgement: Judgement) -> Iterator[str]:
    claim = judgement.claim
    yield f"### {judgement.id.partition('/')[2]}: {judgement.verdict}"
    yield escape_markdown(f"{claim.says} The paper: {claim.paper}. {claim.contradiction}".strip())
    acted = (f"policy that acted: {each}" for each in judgement.acted)
    yield markdown_list([explanation(judgement), *acted, *judgement.warnings])
    if any(finding.trials for finding in judgement.findings):
        rows = []
        for each in judgement.findings:
            values = rounded(each.published), with_interval(each.estimate, each.low, each.high)
            rows.append([each.part.test, each.part.case, *values, str(each.trials), each.verdict])
        yield Table(["Test", "Case", "Paper", "Ours", "Trials", "Verdict"], rows, labels=6).markdown()


def setup_page(paper: Paper, record: dict[str, Any]) -> str:
    """Return each scale factor, thinning and substitute, as Markdown."""
    return markdown_page(_setup(paper, record)).rstrip()


def _setup(paper: Paper, record: dict[str, Any]) -> Iterator[str]:
    yield markdown_list([*record["notes"], *(f"Left out: {each}" for each in paper.full.left_out)])
    for name, setup in record["experiments"].items():
        arms, whole = setup["arms"], setup["arms_in_paper"]
        yield f"#### {paper.name}/{name}"
        yield escape_markdown(f"{setup['about']} Arms: {len(arms)}. Trials for each: {setup['repeats']}.")
        kept = "; ".join(" ".join(arm["labels"].values()) for arm in arms)
        thinning = f"Thinned from {whole} arms to these ({', '.join(arms[0]['labels'])}): {kept}."
        yield markdown_list([*setup["notes"], thinning if len(arms) < whole else ""])
        if setup["scaling"]:
            rows = [[row[key] for key in ("setting", "paper", "quick", "factor")] for row in setup["scaling"]]
            yield Table(["Setting", "paper", "quick", "Factor"], rows, labels=3).markdown()
