"""`memshift compare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import options
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.analysis.comparison import Comparison

Thresholds = Annotated[
    list[str] | None,
    typer.Option("--threshold", metavar="METRIC=SIZE", help="The least change that counts: goodput=2%."),
]
Mail = Annotated[bool, typer.Option("--text", help="Print plain text of 72 columns, for a mailing list.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML too.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML page too.")]
EveryRow = Annotated[bool, typer.Option("--all", help="Show every row in the table.")]


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE", help="A campaign's folder, or a phase table.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Likewise.")],
    as_json: options.Json = False,
    text: Mail = False,
    junit: Junit = None,
    html: Html = None,
    every_row: EveryRow = False,
    threshold: Thresholds = None,
    base_kernel: Annotated[str | None, typer.Option(metavar="NAME", help="Where BASE has several.")] = None,
    new_kernel: Annotated[str | None, typer.Option(metavar="NAME", help="Where NEW has several.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Go on with unlike schedules or machines.")] = False,
) -> None:
    """Say whether NEW is worse than BASE. A regression exits 1."""
    from memshift.analysis import comparison
    from memshift.sides import open_side

    check_outputs(as_json, text, [junit, html], inputs=[base, new])
    thresholds = parse_thresholds(threshold)
    result = comparison.compare(open_side(base, base_kernel), open_side(new, new_kernel), thresholds, force)
    show(result, as_json, text, junit, html, every_row)
    raise typer.Exit(int(result.verdict == "regressed"))


def parse_thresholds(option: list[str] | None) -> dict[str, float]:
    from memshift.analysis.comparison.metrics import read_thresholds

    # A bare size is goodput's.
    settings = [setting.rpartition("=") for setting in (options.names(option, "") if option else [])]
    return read_thresholds({name.strip() or "goodput": size for name, _, size in settings})


def check_outputs(as_json: bool, text: bool, outputs: list[Path | None], inputs: list[Path]) -> None:
    from memshift.report.comparison.files import COMPARISON

    if as_json and text:
        raise BadInput("--json and --text both go to standard output: choose one")
    taken = [path.resolve() for path in inputs]
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise BadInput(f"{output} would be overwritten: name another file")
        taken.append(output.resolve())
    COMPARISON.check(filter(None, outputs))


def show(
    result: "Comparison", as_json: bool, text: bool, junit: Path | None, html: Path | None, every_row: bool
) -> None:
    from memshift.report.comparison import documents, files, plain

    files.write_forms(result, {form: path for form, path in ((".xml", junit), (".html", html)) if path})
    if as_json or text:
        print(documents.as_json(result) if as_json else plain.as_mail(result), end="")
    else:
        plain.print_comparison(result, every_row)
