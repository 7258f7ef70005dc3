from pathlib import Path
from typing import Annotated

import typer

QUICK = Path("results/papers-quick")


def figures(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="What `reproduce` or `reference` wrote, or with --spec any campaign."
        ),
    ] = QUICK,
    spec: Annotated[Path | None, typer.Option(metavar="FILE", help="Figures of your own.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="DIR/figures")] = None,
) -> None:
    """Draw figures and tables from stored results: the papers', or your own."""
    from memshift.errors import BadInput
    from memshift.papers.outputs import FIGURES, Outputs, write_own
    from memshift.results.collection import EXPERIMENTS
    from memshift.results.packing import SUFFIX

    out = out or folder / FIGURES
    if spec:
        print(f"{out}: {', '.join(write_own(folder, spec, out))}")
        return
    if (folder / "campaign.json").exists() or (folder / EXPERIMENTS).exists():
        raise BadInput(
            f"{folder} is one campaign: say what to draw with --spec FILE, or name what `reproduce` wrote"
        )
    # The verdicts that `reference` wrote are its own files, so there a copy goes with the figures.
    is_own = out == folder / FIGURES and not any(folder.glob(f"*/*{SUFFIX}"))
    drawn = Outputs(folder).write(None if is_own else out)
    print(f"{out}: {', '.join(name for name in drawn if drawn[name]) or 'nothing'}")
    if missing := [name for name in drawn if not drawn[name]]:
        print(f"No trials yet for: {', '.join(missing)}")
