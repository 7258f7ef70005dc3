"""Finds a misspelt attribute in a plug-in's source, also on a branch that no made-up reading takes."""

import ast
import dataclasses
from collections.abc import Iterator

from memshift.node.policies.controller import Controller, Observation, Reading
from memshift.spec.document import unknown

# With these, a program can add attributes or expect one to be missing.
_DYNAMIC = {"setattr", "hasattr", "vars", "__dict__", "__getattr__", "__setattr__", "AttributeError"}
_SELF, _SEEN, _TENANTS, _READING = "self", "seen", "tenants", "reading"


def misspelling(source: str, file: str, policy: Controller) -> str | None:
    """Describe the first attribute that `decide` reads and that its policy, `seen` or a reading lacks."""
    module = ast.parse(source)
    words = {
        value for node in ast.walk(module) for _, value in ast.iter_fields(node) if isinstance(value, str)
    }
    if _DYNAMIC & words or not (decide := _decide(module, file, policy)):
        return None
    attributes = [node for node in ast.walk(module) if isinstance(node, ast.Attribute)]
    stored = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    known = {
        _SELF: {*dir(policy), *(field.name for field in dataclasses.fields(policy)), *stored},
        _SEEN: set(dir(Observation(0, 0, {}))),
        _READING: set(dir(Reading(0))),
    }
    rule = type(policy)
    is_observed = (rule.observe, rule.on_tick) == (Controller.observe, Controller.on_tick)
    names = _Names(decide, [_SELF, _SEEN] if is_observed else [_SELF])
    for node in ast.walk(decide):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            own = known.get(names.kind(node.value) or "")
            if own and node.attr not in own and not node.attr.startswith("__"):
                public = sorted(name for name in own if not name.startswith("_"))
                return f"{file}:{node.lineno}: {unknown('attribute', node.attr, public)}"
    return None


def _decide(module: ast.Module, file: str, policy: Controller) -> ast.FunctionDef | None:
    """Find `decide` in the source. Return None if it is inherited from another file, or decorated."""
    code = getattr(type(policy).decide, "__code__", None)
    line = code.co_firstlineno if code and code.co_filename == file else None
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    return next((each for each in functions if (each.name, each.lineno) == ("decide", line)), None)


class _Names:
    """Infers what a function's variables hold, if each is given the same kind of value everywhere."""

    def __init__(self, function: ast.FunctionDef, parameters: list[str]) -> None:
        self._kinds: dict[str, str] = {}
        given: dict[ast.AST, str | None] = dict(zip(function.args.args, parameters, strict=False))
        # Each round follows one more assignment: `seen`, its tenants, and one of them.
        for _ in range(4):
            found: dict[str, set[str | None]] = {}
            for node in ast.walk(function):
                given.update(self._bindings(node))
                if name := _bound_name(node):
                    found.setdefault(name, set()).add(given.get(node))
            self._kinds = {name: kind for name, (kind, *others) in found.items() if kind and not others}

    def kind(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(id=name):
                return self._kinds.get(name)
            case ast.Attribute(value=owner, attr="tenants") if self.kind(owner) == _SEEN:
                return _TENANTS
            case ast.Subscript(value=owner) if self.kind(owner) == _TENANTS:
                return _READING
        return None

    def _bindings(self, node: ast.AST) -> Iterator[tuple[ast.AST, str | None]]:
        if isinstance(node, ast.Assign):
            yield from ((target, self.kind(node.value)) for target in node.targets)
        elif isinstance(node, ast.For | ast.comprehension):
            match node.iter, node.target:
                case (ast.Call(func=ast.Attribute(value=owner, attr="values")), target) | (
                    ast.Call(func=ast.Attribute(value=owner, attr="items")),
                    ast.Tuple(elts=[_, target]),
                ):
                    yield target, _READING if self.kind(owner) == _TENANTS else None


def _bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name
    return getattr(node, "name", None)  # of a function, a class, an exception or a pattern
