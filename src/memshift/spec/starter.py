"""Writes a working definition for a user to edit."""

import re
from pathlib import Path

from memshift.errors import BadInput
from memshift.spec import catalogue
from memshift.spec.catalogue import Kind
from memshift.spec.document import unknown

STARTERS = Path(__file__).with_name("starters")


def write_starter(singular: str, wanted: str) -> Path:
    """Write an example under the name or path `wanted`. A policy is Python unless it ends in .yml."""
    kinds = {kind.singular: kind for kind in Kind}
    if singular not in kinds:
        raise BadInput(unknown("kind", singular, kinds))
    kind, path = kinds[singular], catalogue.located(wanted, Path())
    endings = {Kind.POLICIES: (".py", *catalogue.SUFFIXES), Kind.WORKLOADS: ()}.get(kind, catalogue.SUFFIXES)
    name = path.stem if path.suffix in endings else path.name
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise BadInput(f"the name {name!r} must be made of letters, digits, '.', '_' and '-'")
    if name in catalogue.entries(kind):
        raise BadInput(f"the catalogue already has a {singular} named {name!r}: choose another name")
    if endings and path.suffix not in endings:
        path = path.with_name(name + endings[0])
    if path.exists() or path.is_symlink():
        raise BadInput(f"{path} exists already, and is left as it is")
    if kind is Kind.WORKLOADS:
        files = {path / file.name.removesuffix(".txt"): file for file in (STARTERS / "workload").iterdir()}
    else:
        files = {path: STARTERS / (f"{singular}.py.txt" if path.suffix == ".py" else f"{singular}.yml")}
    for file, starter in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(starter.read_text().replace("@NAME@", name))
    return path
