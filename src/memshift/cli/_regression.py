"""The options that `try` and `bisect` share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import options
from memshift.cli._running import Execution
from memshift.cli.compare import Thresholds, parse_thresholds
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.regression.series import Testbed


@dataclass(frozen=True)
class SuiteOptions:
    schedule: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The suite.", show_default="comeback")
    ] = None
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The controls are added.", show_default="stock,low"),
    ] = None
    threshold: Thresholds = None

    def testbed(self, execution: Execution) -> "Testbed":
        from memshift.regression.series import Testbed, suite_of

        suite = suite_of(options.names(self.schedule), options.names(self.policy))
        return Testbed(
            execution.open(), execution.target, suite, execution.jobs, parse_thresholds(self.threshold)
        )


def budget_seconds(written: str) -> float:
    if not (seconds := options.quantity("--budget", written, "duration")):
        raise BadInput("--budget: it must be more than 0")
    return float(seconds)
