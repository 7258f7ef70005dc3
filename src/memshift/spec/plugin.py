"""Checks a user's Python policy before anything boots. Its code runs only in a process of its own."""

import ast
import dataclasses
import importlib.util
import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from memshift.errors import BadInput, naming
from memshift.files import read_bounded
from memshift.node.policies import base
from memshift.node.policies.controller import Controller
from memshift.node.policies.plugin import policy_class
from memshift.node.spec import Mechanism
from memshift.spec import dry_run, parameters, spelling
from memshift.spec.document import MAX_BYTES
from memshift.spec.schedule import Schedule

DEADLINE = 20
CONTROLS_ONLY = ("reads_schedule", "ample_memory", "shared_memory", "legacy_memory")

Answer = TypeVar("Answer")


def load_plugin(path: Path, settings: dict[str, str]) -> tuple[str, Mechanism]:
    """Return a plug-in's description, and what a node needs to run it. A bad setting raises `ValueError`."""
    source = _source(path)
    about, params = _in_child(partial(_describe, source, path.name, settings), path.name)
    return about, Mechanism("plugin", {"file": path.name, "source": source, **params})


def check_fits(params: dict[str, Any], schedule: Schedule) -> None:
    def check() -> None:
        parameters.check_fits(policy_class(params["source"], params["file"]), params["params"], schedule)

    if params["checks_schedule"]:
        _in_child(check, params["file"])


def _source(path: Path) -> str:
    with naming(path):
        raw = read_bounded(path, MAX_BYTES)
    try:
        source = importlib.util.decode_source(raw)
        statements = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise BadInput(f"{path}:{line}: this is not Python in UTF-8: {cause}") from None
    for statement in statements:
        for module in _imported(statement):
            is_standard = module.partition(".")[0] in sys.stdlib_module_names
            if not is_standard and not module.startswith("memshift.node"):
                raise BadInput(
                    f"{path}:{statement.lineno}: a node has only the standard library and memshift.node, "
                    f"not {module!r}. To bring more, wrap your program in a policy file with `command`"
                )
    return source


def _imported(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.ImportFrom):
        return ["." * statement.level + (statement.module or "")]
    return [alias.name for alias in statement.names] if isinstance(statement, ast.Import) else []


def _describe(source: str, file: str, settings: dict[str, str]) -> tuple[str, dict[str, Any]]:
    implementation = policy_class(source, file)
    if claimed := [trait for trait in CONTROLS_ONLY if getattr(implementation, trait)]:
        raise ValueError(f"{file} sets {claimed[0]}, which only memshift's own policies may")
    params = {key: parameters.read(implementation, key, value) for key, value in settings.items()}
    for field in dataclasses.fields(implementation):
        needed = field.init and field.default is field.default_factory is dataclasses.MISSING
        if needed and field.name not in params:
            raise ValueError(f"the parameter {field.name!r} has no default, and needs a value")
    parameters.check_ranges(implementation, params)
    policy = implementation(**params)
    if isinstance(policy, Controller) and policy.tick_period():
        _check_rule(policy, params, source, file)
    described = {"params": params, "writes": sorted(policy.knobs()), **policy.scaling()}
    described |= {
        "checks_schedule": parameters.depends_on_schedule(implementation),
        "cleans_up": implementation.clean_up is not base.Policy.clean_up,
        "admits": bool(policy.admits),
        "suspends": bool(policy.suspends),
    }
    if needs := policy.kernel_needs():
        described["needs"] = sorted(needs)
    return _about(source) or f"The plug-in {file}.", described


def _check_rule(policy: Controller, params: dict[str, Any], source: str, file: str) -> None:
    implementation = type(policy)
    if (implementation.decide, implementation.on_tick) == (Controller.decide, Controller.on_tick):
        raise ValueError(f"{file}: {implementation.__name__} has no method decide")
    if fault := spelling.misspelling(source, file, policy) or dry_run.find_mistake(
        implementation, params, file
    ):
        raise ValueError(fault)


def _about(source: str) -> str:
    """Return the first paragraph of the source's first docstring, since a dataclass invents a `__doc__`."""
    module = ast.parse(source)
    classes = [statement for statement in module.body if isinstance(statement, ast.ClassDef)]
    texts = filter(None, [ast.get_docstring(module), *map(ast.get_docstring, classes)])
    return " ".join(next(texts, "").partition("\n\n")[0].split())


def _in_child(work: Callable[[], Answer], file: str) -> Answer:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_answer, args=(work, file, theirs))
    child.start()
    theirs.close()
    try:
        if not ours.poll(DEADLINE):
            raise ValueError(f"{file} did not load within {DEADLINE} s")
        fault, answer = ours.recv()
    except EOFError:
        raise ValueError(f"{file} ended its process while it was loading") from None
    finally:
        child.kill()
        child.join()
        ours.close()
    if fault:
        raise ValueError(fault)
    found: Answer = answer
    return found


def _answer(work: Callable[[], object], file: str, parent: Connection) -> None:
    os.dup2(2, 1)  # what it prints must not get into --json
    try:
        parent.send((None, work()))
    except BaseException as error:
        cause = str(error) if isinstance(error, ValueError) and str(error) else repr(error)
        parent.send((f"{place}: {cause}" if (place := dry_run.raised_at(error, file)) else cause, None))
