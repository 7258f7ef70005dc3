"""The options that say where trials run, declared once for all the commands that run them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from memshift.cli import options

if TYPE_CHECKING:
    from memshift.targets.base import Target

Command = Callable[..., None]


@dataclass(frozen=True)
class Machines:
    clock: options.Clock = None
    cpus: options.Cpus = None
    silence: options.Silence = 120
    inventory: options.Inventory = None
    limit: options.Limit = None
    reservation: options.Reservation = None

    def open(self, target: str) -> "Target":
        return options.target(target, **asdict(self))


def with_machines(*without: str) -> Callable[[Command], Command]:
    """Gives a command an option for each field, but those named, in place of its parameter `machines`."""
    fields = inspect.signature(Machines).parameters
    added = {name: field for name, field in fields.items() if name not in without}

    def decorate(command: Command) -> Command:
        own = [each for each in inspect.signature(command).parameters.values() if each.name != "machines"]
        flat = [*own, *(field.replace(kind=field.KEYWORD_ONLY) for field in added.values())]

        @functools.wraps(command)
        def wrapper(*arguments: Any, **given: Any) -> None:
            machines = Machines(**{name: given.pop(name) for name in added if name in given})
            command(*arguments, **given, machines=machines)

        # Typer reads both.
        wrapper.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in flat}
        return wrapper

    return decorate
