"""The objectives that a schedule can name: the modules in analysis/objectives, and `slo`."""

import pkgutil
from importlib.util import find_spec
from typing import Annotated

from pydantic import AfterValidator, WithJsonSchema

from memshift.spec.document import unknown


def objective_names() -> list[str]:
    """List the objectives without importing them, so that checking a schedule needs no pandas."""
    package = find_spec("memshift.analysis.objectives")
    assert package
    modules = pkgutil.iter_modules(package.submodule_search_locations)
    return sorted({module.name for module in modules} - {"base"} | {"slo"})


def _known(name: str) -> str:
    if name not in objective_names():
        raise ValueError(unknown("objective", name, objective_names()))
    return name


Objective = Annotated[
    str, AfterValidator(_known), WithJsonSchema({"enum": objective_names(), "type": "string"})
]
