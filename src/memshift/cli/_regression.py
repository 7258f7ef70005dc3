"""What `try`, `nightly` and `bisect` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import options
from memshift.cli.compare import parse_thresholds

if TYPE_CHECKING:
    from memshift.regression.bench import Bench
    from memshift.regression.nightly.config import Config
    from memshift.targets.base import Target

Schedules = Annotated[
    list[str] | None, typer.Option("--schedule", metavar="A,B", help="The suite.", show_default="comeback")
]
Policies = Annotated[
    list[str] | None,
    typer.Option("--policy", metavar="A,B", help="The controls are added.", show_default="stock,low"),
]


def make_bench(
    target: "Target",
    target_name: str,
    schedules: list[str] | None,
    policies: list[str] | None,
    jobs: int | None,
    thresholds: list[str] | None,
) -> "Bench":
    from memshift.regression.bench import Bench, load_suite

    suite = load_suite(*(options.names(given, "") if given else [] for given in (schedules, policies)))
    return Bench(target, target_name, suite, jobs, parse_thresholds(thresholds))


def nightly_bench(config: "Config") -> "Bench":
    from memshift.regression.bench import Bench

    file = config.file
    with config.document.at("target"):
        target = options.target(file.target, **config.target_options)
    return Bench(target, file.target, config.suite, file.jobs, config.thresholds)


def outside(tree: Path, name: str) -> Path:
    """The default folder for results. A kernel developer works inside the tree, which is never written to."""
    tree = tree.resolve()
    return (Path(f"{tree}-memshift") if Path.cwd().is_relative_to(tree) else Path("results")) / name
