"""Mechanisms: one module each, named in a policy's file. The module's `MECHANISM` is its `Policy` class."""

import importlib
import pkgutil

from memshift.node.policies.base import Policy


def mechanism_names() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return [name for name in names if hasattr(importlib.import_module(f"{__name__}.{name}"), "MECHANISM")]


def mechanism(name: str) -> type[Policy]:
    found: type[Policy] = importlib.import_module(f"{__name__}.{name}").MECHANISM
    return found
