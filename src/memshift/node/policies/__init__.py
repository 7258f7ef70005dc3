"""Mechanisms: one module each, named in a policy's file. Its `Policy` class is named after the module."""

import pkgutil

from memshift.node import class_named_after
from memshift.node.policies.base import Policy

# These modules are named after their classes too, but those are only for subclassing.
BASES = ("controller", "daemon", "ranking", "victim_stack")


def mechanism_names() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return [name for name in names if name not in BASES and class_named_after(f"{__name__}.{name}")]


def mechanism(name: str) -> type[Policy]:
    found: type[Policy] | None = class_named_after(f"{__name__}.{name}")
    if found is None or name in BASES:
        raise ValueError(f"there is no mechanism {name!r}")
    return found
