"""`memshift schema`"""

import json
from pathlib import Path
from typing import Annotated

import typer


def schema(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write KIND.json.")] = Path(
        "schemas"
    ),
) -> None:
    """Write JSON Schemas, with which an editor completes and checks definitions."""
    from memshift.cli._schemas import MODELS, schema_of
    from memshift.report.files import write_atomically

    for kind in MODELS:
        print(
            write_atomically(folder / f"{kind}.json", f"{json.dumps(schema_of(kind), indent=1)}\n".encode())
        )
