"""`memshift score`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from memshift.errors import naming

Slack = Annotated[
    str | None,
    typer.Option(
        metavar="TIME",
        help="What isolation adds to both mean latencies before it compares them, such as 1ms. "
        "By default each tenant's own, or 0.1ms.",
    ),
]


def slack_ms(written: str | None) -> float | None:
    from memshift.spec import units

    with naming("--slack"):
        return None if written is None else units.duration(written) * 1000


def score(
    source: Annotated[Path, typer.Argument(metavar="DIR|CSV", help="A campaign's folder, or a phase table.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
    slack: Slack = None,
) -> None:
    """Score each policy's isolation and consolidation."""
    from memshift.report.document import as_document
    from memshift.report.study import open_study
    from memshift.report.terminal import print_study

    study = open_study(source, slack_ms(slack), update=True)
    if as_json:
        print(json.dumps(as_document(study), indent=2, allow_nan=False))
    else:
        print_study(study)
