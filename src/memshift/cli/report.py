from pathlib import Path
from typing import Annotated

import typer

from memshift.cli.score import Slack, slack_ms


def report(
    source: Annotated[Path, typer.Argument(metavar="DIR|CSV", help="A campaign's folder, or a phase table.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Where to write: an .html file, or a .pdf, .svg or .png file for the main plot alone. "
            "By default DIR/report.html, or the CSV's name with .html.",
        ),
    ] = None,
    slack: Slack = None,
) -> None:
    """Write the report as one HTML file that works offline."""
    from memshift.errors import BadInput
    from memshift.report.html import write_study
    from memshift.report.score_plot import write_plot
    from memshift.report.study import open_study
    from memshift.report.text import printable

    writers = {
        ".html": write_study,
        ".htm": write_study,
        **dict.fromkeys((".pdf", ".svg", ".png"), write_plot),
    }
    if out is not None and out.suffix.lower() not in writers:
        raise BadInput(f"--out {out}: the file's name must end in .html, .pdf, .svg or .png")
    study = open_study(source, slack_ms(slack), update=True)
    print(printable(write_study(study) if out is None else writers[out.suffix.lower()](study, out)))
