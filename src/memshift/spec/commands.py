"""Renders a workload's commands with Jinja, within limits, so that a mistake cannot use up the machine."""

import shlex
import threading
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2.exceptions import SecurityError
from jinja2.sandbox import SandboxedEnvironment

# This is the longest argument that Linux passes to `sh -c`.
MAX_LENGTH = 128 << 10
MAX_BITS = 1024


class _Bounded(SandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            if (left.bit_length() - 1) * right > MAX_BITS:
                raise SecurityError(f"a power is beyond the limit of 2**{MAX_BITS}")
        elif operator == "*":
            for part, times in ((left, right), (right, left)):
                if isinstance(part, str | list | tuple) and isinstance(times, int):
                    _require_short(len(part) * times)
        return super().call_binop(context, operator, left, right)


class _Rounds(threading.local):
    """Counts the rounds of all the loops in one command together, since loops may nest."""

    count = 0

    def range(self, *ends: int) -> range:
        self.count += len(range(*ends)) + 10  # to start a loop costs as much as ten rounds
        if self.count > MAX_LENGTH:
            raise SecurityError(f"its loops go beyond the limit of {MAX_LENGTH:,} rounds")
        return range(*ends)


_rounds = _Rounds()
# Every value is quoted for the shell, so what a schedule passes in stays one word.
TEMPLATES = _Bounded(undefined=jinja2.StrictUndefined, finalize=lambda v: shlex.quote(str(v)))
TEMPLATES.globals["range"] = _rounds.range


def render(template: jinja2.Template, values: Mapping[str, Any]) -> str:
    _rounds.count, pieces, length = 0, [], 0
    for piece in template.generate(values):
        pieces.append(piece)
        _require_short(length := length + len(piece))
    return "".join(pieces)


def evaluate(expression: str, values: Mapping[str, Any]) -> Any:
    _rounds.count = 0
    return TEMPLATES.compile_expression(expression)(values)


def _require_short(length: int) -> None:
    if length > MAX_LENGTH:
        raise SecurityError(f"it grows beyond the limit of {MAX_LENGTH:,} characters")
