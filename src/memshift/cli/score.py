import json
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import options
from memshift.errors import BadInput

Slack = Annotated[
    str | None,
    typer.Option(
        metavar="TIME",
        help="What isolation adds to both mean latencies before it compares them, such as 1ms. "
        "By default each tenant's own, or 0.1ms.",
    ),
]


def slack_ms(written: str | None) -> float | None:
    return None if written is None else options.quantity("--slack", written, "duration") * 1000


def score(
    source: Annotated[Path, typer.Argument(metavar="DIR|CSV", help="A campaign's folder, or a phase table.")],
    as_json: options.Json = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print the main table for LaTeX.")] = False,
    slack: Slack = None,
) -> None:
    """Score each policy's isolation and consolidation."""
    from memshift.report.score_table import as_latex
    from memshift.report.study import as_document, open_study
    from memshift.report.terminal import print_study

    if as_json and latex:
        raise BadInput("give either --json or --latex")
    study = open_study(source, slack_ms(slack), update=True)
    if as_json:
        print(json.dumps(as_document(study), indent=2, allow_nan=False))
    elif latex:
        print(as_latex(study), end="")
    else:
        print_study(study)
