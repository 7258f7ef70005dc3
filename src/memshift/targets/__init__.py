"""Targets run trials. Each is a folder here, which is found by its name.

A folder's `__init__.py` declares the target's `Options`. Every command imports it for `--help` and for
completion, so it imports nothing slow. Its `target.py` sets `TARGET` to a subclass of `base.Target`.
"""

import importlib
import pkgutil
from dataclasses import Field, fields
from typing import TYPE_CHECKING, Any

from memshift.errors import BadInput
from memshift.targets.options import CommonOptions

if TYPE_CHECKING:
    from memshift.targets.base import Target


def target_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)


def options_class(name: str) -> type[CommonOptions]:
    kind: type[CommonOptions] = importlib.import_module(_package(name)).Options
    return kind


def target_class(name: str) -> "type[Target]":
    kind: type[Target] = importlib.import_module(f"{_package(name)}.target").TARGET
    return kind


def all_options() -> dict[str, Field[Any]]:
    """Return every target's options by name. Targets that share an option must declare it alike."""
    return {field.name: field for name in target_names() for field in fields(options_class(name))}


def open_target(name: str, **given: Any) -> "Target":
    """Return a target with these options, of which None means the default. One that it lacks is an error."""
    kind = options_class(name)
    given = {option: value for option, value in given.items() if value is not None}
    if foreign := sorted(given.keys() - {field.name for field in fields(kind)}):
        flag = foreign[0].replace("_", "-")
        raise BadInput(f"--{flag} has no effect with --target {name}: drop it, or name another target")
    options = kind(**given)
    if options.clock not in kind.clocks:
        from memshift.spec.document import unknown

        raise BadInput(f"with --target {name}: {unknown('clock', options.clock, kind.clocks)}")
    return target_class(name)(options)


def _package(name: str) -> str:
    if name not in target_names():
        from memshift.spec.document import unknown

        raise BadInput(unknown("target", name, target_names()))
    return f"{__name__}.{name}"
