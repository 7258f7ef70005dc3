import json
from pathlib import Path
from typing import Annotated

import typer

# The hashes of the schemas of the last release that kept no record of its outputs.
RELEASED = (
    *("91b1d4227fef1785", "82f5a6fe447f382f", "6623fc95857b1d79", "52497f6165b985d9"),
    *("b09ec922f42ba3c0", "ed4389fccea187bc", "c2de7cce0eef62c0", "284f2528c27bb537"),
)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="Where to write KIND.json.")]


def schema(folder: Folder = Path("schemas")) -> None:
    """Write JSON Schemas, with which an editor completes and checks definitions."""
    from memshift.cli._schemas import MODELS, schema_of
    from memshift.outputs import Output
    from memshift.spec.digest import file_digest

    files = {folder / f"{kind}.json": f"{json.dumps(schema_of(kind), indent=1)}\n" for kind in MODELS}
    Output("schema", proved=lambda file: file.is_file() and file_digest(file)[:16] in RELEASED).write(files)
    print(*files, sep="\n")
