from pathlib import Path
from typing import Annotated

import typer


def check(files: Annotated[list[str], typer.Argument(metavar="FILE...")]) -> None:
    """Check a schedule, policy, kernel, workload, nightly file or reservation profile. Nothing boots."""
    for file in files:
        print(_summary(file))


def _summary(file: str) -> str:
    from memshift.spec.summary import keys_of, summarise

    keys = keys_of(Path(file))
    if "follow" in keys:
        from memshift.cli._hunting import nightly_bench
        from memshift.regression.nightly.config import Config

        config = Config(Path(file))
        nightly_bench(config)
        return f"Valid nightly run: {config.describe()}."
    if keys & {"site", "cluster"}:
        from memshift.targets.grid5000.profile import load_profile

        return f"Valid reservation: {load_profile(str(Path(file).absolute())).describe()}."
    return summarise(file)
