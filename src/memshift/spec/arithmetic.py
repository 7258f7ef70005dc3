"""Evaluates formulas in Python's notation. A formula can reach nothing but the names that it is given."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from memshift.spec.document import unknown
from memshift.spec.units import quote

_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne},
    ast.USub: operator.neg,
}
MAX_LENGTH = 1000


def parse(formula: str) -> ast.expr:
    try:
        return ast.parse(formula.strip() if len(formula) <= MAX_LENGTH else "", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"{quote(formula)} is not a formula") from None


def evaluate(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return value if isinstance(value, str) else float(value)
        case ast.Name(id=name):
            if name not in names:
                raise ValueError(unknown("name", name, names))
            return names[name]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](evaluate(operand, names))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            operands = evaluate(left, names), evaluate(right, names)
            if isinstance(node, ast.BinOp) and any(isinstance(each, str | list | dict) for each in operands):
                raise ValueError(f"{quote(ast.unparse(node))} calculates with something that is not a number")
            return _OPERATORS[type(op)](*operands)
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return evaluate(body if evaluate(test, names) else otherwise, names)
        case ast.Call(func=ast.Name() as function, args=arguments, keywords=[]):
            return evaluate(function, names)(*(evaluate(argument, names) for argument in arguments))
    raise ValueError(f"a formula cannot hold {quote(ast.unparse(node))}")
