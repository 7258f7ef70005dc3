from pathlib import Path
from typing import Annotated

import typer

QUICK = Path("results/papers-quick")


def figures(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="What `reproduce` wrote, or with --spec any campaign.")
    ] = QUICK,
    spec: Annotated[Path | None, typer.Option(metavar="FILE", help="Figures of your own.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="DIR/figures")] = None,
) -> None:
    """Draw figures and tables from stored results: the papers', or your own."""
    from memshift.errors import BadInput
    from memshift.papers.outputs import FIGURES, Outputs, write_own

    out = out or folder / FIGURES
    if spec:
        print(f"{out}: {', '.join(write_own(folder, spec, out))}")
        return
    if (folder / "campaign.json").exists():
        raise BadInput(
            f"{folder} is one campaign: say what to draw with --spec FILE, or name what `reproduce` wrote"
        )
    drawn = Outputs(folder).write(None if out == folder / FIGURES else out)
    print(f"{out}: {', '.join(name for name in drawn if drawn[name]) or 'nothing'}")
    if missing := [name for name in drawn if not drawn[name]]:
        print(f"No trials yet for: {', '.join(missing)}")
