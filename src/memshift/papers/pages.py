"""A page for each paper, and one for all. Each opens with the verdicts, and folds the details away."""

from collections.abc import Iterable, Iterator
from typing import Any

from memshift.papers import claim_tables
from memshift.papers.definition import Paper
from memshift.papers.design import scale_in_words
from memshift.papers.findings import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, VERDICTS
from memshift.papers.plan import campaign_of
from memshift.papers.verdicts import Account, Judgement
from memshift.report.markup import Table, escape_markdown, markdown_list, markdown_page
from memshift.report.text import number, rounded, with_interval

KEY = (
    "Brackets hold 95% intervals. *Ours* is the value of the part that decides the claim, and *paper* is "
    "the same formula on the published numbers. *Effect* is ours as a share of the paper's, as the median "
    "over the parts."
)
ANSWERS = {REPRODUCED: "yes", NOT_REPRODUCED: "no"}


def claims_page(accounts: list[Account], profile: str) -> str:
    everything = [judgement for each in accounts for judgement in each.claims]
    rows = [
        [each.paper.name, *(str(claim_tables.count(each.claims, name)) for name in VERDICTS)]
        for each in accounts
    ]
    blocks = [
        "# The papers' claims",
        f"Written by memshift from the trials of the profile `{profile}`. Of {len(everything)} claims: "
        f"{claim_tables.counts(everything)}.",
        Table(["Paper", *map(str.capitalize, VERDICTS)], rows).markdown(),
    ]
    for each in accounts:
        blocks += [f"## {escape_markdown(each.paper.name)}", _opening(each), *_verdicts(each)]
    return markdown_page(blocks)


def paper_page(account: Account, drawn: list[str]) -> str:
    """`drawn` names the figures that lie beside the page."""
    paper = account.paper
    figures = [_figure(paper, name) for name in paper.featured() if name in drawn]
    others = [f"[{name}]({name}.{'md' if paper.figures[name].kind == 'table' else 'pdf'})" for name in drawn]
    more = [f"All figures: {', '.join(others)}."] if len(others) > len(figures) else []
    return markdown_page(
        [f"# {escape_markdown(paper.name)}", _opening(account), *figures, *_verdicts(account), *more]
    )


def _opening(account: Account) -> str:
    return f"{escape_markdown(account.paper.full.cite)} Of its claims: {claim_tables.counts(account.claims)}."


def _figure(paper: Paper, name: str) -> str:
    figure = paper.figures[name]
    caption = escape_markdown(figure.caption or paper.full.experiments[figure.experiment[0]].about)
    width = {"column": 480, "page": 900}[figure.width]
    return f'<img src="{name}.png" width="{width}" alt="{name}">\n\n*{escape_markdown(name)}.* {caption}'


def _verdicts(account: Account) -> Iterator[str]:
    rows = [
        [each.claim.says, _marked(each), claim_tables.values(each) or each.reason, number(each.effect, ".0%")]
        for each in account.claims
    ]
    yield Table(["Claim", "Verdict", "Ours, or what is lacking", "Effect"], rows, labels=3).markdown()
    yield KEY
    if sized := [
        each for each in account.claims if each.claim.turns_on and each.verdict in (*ANSWERS, INCONCLUSIVE)
    ]:
        yield "These verdicts turn on a size that we chose:"
        yield markdown_list(f"{_name(each)}: {each.claim.turns_on}" for each in sized)
    if checks := account.checks:
        rows = [
            [each.claim.says, ANSWERS.get(each.verdict, each.verdict), _measured(each)] for each in checks
        ]
        yield Table(["Our own check", "Holds", "Measured"], rows, labels=3).markdown()
    if account.stored.record:
        yield from _folded("Each claim's preconditions and parts", _details(account))
        yield from _folded(
            "How it was run, with each scale factor", [setup_page(account.paper, account.stored.record)]
        )


def _marked(judgement: Judgement) -> str:
    is_warned = judgement.warnings and judgement.verdict in (*ANSWERS, INCONCLUSIVE)
    return f"{judgement.verdict}, with a warning below" if is_warned else judgement.verdict


def _measured(check: Judgement) -> str:
    return claim_tables.values(check) if check.verdict in (*ANSWERS, INCONCLUSIVE) else check.reason


def _name(judgement: Judgement) -> str:
    return judgement.id.partition("/")[2]


def _folded(title: str, blocks: Iterable[str]) -> list[str]:
    return [f"<details><summary>{title}</summary>", *blocks, "</details>"]


def _details(account: Account) -> Iterator[str]:
    for judgement in (*account.claims, *account.checks):
        claim = judgement.claim
        yield f"### {escape_markdown(_name(judgement))}: {judgement.verdict}"
        quoted = claim.paper and f"The paper: {claim.paper}."
        yield escape_markdown(" ".join(filter(None, (claim.says, quoted, claim.contradiction))))
        notes = [claim_tables.explanation(judgement), *map(str, judgement.conditions), *judgement.warnings]
        yield markdown_list(dict.fromkeys(notes))
        if any(finding.trials for finding in judgement.findings):
            rows = []
            for each in judgement.findings:
                values = rounded(each.published), with_interval(each.estimate, each.low, each.high)
                effect = number(each.effect, ".0%")
                rows.append([each.part.test, each.part.case, *values, effect, str(each.trials), each.verdict])
            yield Table(
                ["Test", "Case", "Paper", "Ours", "Effect", "Trials", "Verdict"], rows, labels=7
            ).markdown()


def setup_page(paper: Paper, record: dict[str, Any]) -> str:
    """Return each scale factor, thinning and substitute, as Markdown."""
    return markdown_page(_setup(paper, record)).rstrip()


def _setup(paper: Paper, record: dict[str, Any]) -> Iterator[str]:
    yield markdown_list([*record["notes"], *(f"Left out: {each}" for each in paper.full.left_out)])
    for name, setup in record["experiments"].items():
        arms, whole = setup["arms"], setup["arms_in_paper"]
        yield f"#### {escape_markdown(f'{paper.name}/{name}')}"
        facts = {"Arms": len(arms), "Trials for each": setup["repeats"]}
        targets = dict.fromkeys(campaign_of(setup, arm) for arm in setup["arms"])
        facts |= {"Target": " and ".join(targets), "Design": setup.get("design")}
        said = (f"{key}: {value}." for key, value in facts.items() if value)
        yield escape_markdown(" ".join([setup["about"], scale_in_words(setup), *said]))
        kept = "; ".join(" ".join(arm["labels"].values()) for arm in arms)
        thinning = f"Thinned from {whole} arms to these ({', '.join(arms[0]['labels'])}): {kept}."
        yield markdown_list([*setup["notes"], thinning if len(arms) < whole else ""])
        if setup["scaling"]:
            rows = [[row[key] for key in ("setting", "paper", "quick", "factor")] for row in setup["scaling"]]
            yield Table(["Setting", "paper", "quick", "Factor"], rows, labels=3).markdown()
