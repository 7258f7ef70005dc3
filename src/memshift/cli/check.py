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
        from memshift.regression.nightly.config import Config

        config = Config(Path(file))
        config.testbed()
        return f"Valid nightly run: {config.describe()}."
    if keys & {"site", "cluster"}:
        from memshift.targets.grid5000.profile import load_profile

        return f"Valid reservation: {load_profile(str(Path(file).absolute())).describe()}."
    summary = summarise(file)
    return "\n".join([summary, *_kernel_remarks(file)]) if keys & {"source", "extends"} else summary


def _kernel_remarks(file: str) -> list[str]:
    from memshift.campaign.fitness import require_settings
    from memshift.errors import BadInput
    from memshift.images.kernels.contents import DRIVERS, Contents
    from memshift.spec.kernel import load_kernel
    from memshift.targets.guest.kernels import DISK_DRIVER, missing_driver

    kernel = load_kernel(str(Path(file).absolute()))
    contents = Contents.of(kernel, in_guests=True)
    # A bare image can only boot in a guest. Any other kernel may be meant for a lab.
    if kernel.source.image and (missing := missing_driver(contents)):
        raise BadInput(missing)
    require_settings(contents)
    return [
        f"A guest can run it only with `device: none` in the pool: {reason}."
        if driver == DISK_DRIVER
        else f"No guest can run it: {reason}."
        for driver in DRIVERS
        if (reason := contents.lacks_driver(driver))
    ]
