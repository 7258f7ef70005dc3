"""Fills in `$name` and `$(formula)` in a file's values. Sizes, durations and rates keep their units."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, total_ordering
from typing import Any

from memshift.spec import arithmetic, units
from memshift.spec.digest import digest
from memshift.spec.document import unknown
from memshift.spec.units import quote

Powers = tuple[int, int]  # of bytes and of seconds

_UNITS: dict[Powers, tuple[str, Callable[[object], float]]] = {
    (0, 0): ("", units.number),
    (1, 0): ("B", units.size),
    (0, 1): ("s", units.duration),
    (0, -1): ("/s", units.rate),
    (1, -1): ("B/s", units.bandwidth),
}
_MARK = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\()")
MAX_LENGTH = 10_000


@total_ordering
@dataclass(frozen=True, eq=False)
class Quantity:
    value: float
    powers: Powers = (0, 0)

    @staticmethod
    def of(other: Any) -> "Quantity":
        if isinstance(other, float | int):
            return Quantity(float(other))
        if not isinstance(other, Quantity):
            raise ValueError(f"{quote(other)} is not a quantity")
        return other

    def _alike(self, other: Any) -> float:
        found = Quantity.of(other)
        if found.powers != self.powers and found.value and self.value:
            raise ValueError(f"{self} and {found} have different units")
        return found.value

    def __add__(self, other: Any) -> "Quantity":
        return Quantity(self.value + self._alike(other), self.powers if self else Quantity.of(other).powers)

    def __mul__(self, other: Any) -> "Quantity":
        by = Quantity.of(other)
        powers = (self.powers[0] + by.powers[0], self.powers[1] + by.powers[1])
        return Quantity(self.value * by.value, powers)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Quantity":
        return self * -1

    def __sub__(self, other: Any) -> "Quantity":
        return self + -Quantity.of(other)

    def __rsub__(self, other: Any) -> "Quantity":
        return Quantity.of(other) - self

    def __truediv__(self, other: Any) -> "Quantity":
        by = Quantity.of(other)
        powers = (self.powers[0] - by.powers[0], self.powers[1] - by.powers[1])
        return Quantity(self.value / by.value, powers)

    def __rtruediv__(self, other: Any) -> "Quantity":
        return Quantity.of(other).__truediv__(self)

    def __eq__(self, other: object) -> bool:
        return not isinstance(other, str) and self.value == self._alike(other)

    def __lt__(self, other: Any) -> bool:
        return self.value < self._alike(other)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __str__(self) -> str:
        if self.powers not in _UNITS or not math.isfinite(self.value):
            raise ValueError("the result is no number, size, duration, rate or speed")
        rounded = round(self.value, 0 if self.powers[0] else 6) + 0.0
        return f"{rounded:.6f}".rstrip("0").rstrip(".") + _UNITS[self.powers][0]


def quantity(value: Any) -> Any:
    """Return text as a quantity if it is one, and any other value unchanged."""
    return _read(value) if isinstance(value, str) else value


@lru_cache(maxsize=1024)
def _read(text: str) -> Quantity | str:
    with suppress(ValueError):
        return Quantity(units.fraction(text))
    for powers, (_, read) in _UNITS.items():
        with suppress(ValueError):
            return Quantity(read(text), powers)
    return text


def _whole(rounding: Callable[[float], int]) -> Callable[[Any], Quantity]:
    return lambda x: Quantity(rounding(round(Quantity.of(x).value, 9)), Quantity.of(x).powers)


def _draw(low: Any, high: Any, key: Any) -> Any:
    """Draw uniformly between two bounds. The same key gives the same value in every trial."""
    return low + (high - low) * (int(digest("draw", str(Quantity.of(key)))[:8], 16) / 16**8)


def _percent(share: Any) -> str:
    return f"{Quantity.of(share) * 100}%"


_FUNCTIONS = {"round": _whole(round), "ceil": _whole(math.ceil), "min": min, "max": max}
_FUNCTIONS |= {"draw": _draw, "percent": _percent}


def fill(text: str, values: Mapping[str, Any]) -> Any:
    """Fill in a text. A `$name` that stands alone may give a list or a mapping, and `$$` is a dollar sign."""
    pieces: list[Any] = []
    while found := _MARK.search(text):
        if len(pieces) > 2 * MAX_LENGTH:
            raise ValueError(f"this holds more than {MAX_LENGTH:,} formulas and names")
        pieces.append(text[: found.start()])
        text = text[found.end() :]
        if found[1]:
            pieces.append("$")
        elif found[2] in values:
            pieces.append(values[found[2]])
        elif found[2]:
            raise ValueError(unknown("parameter", found[2], values))
        else:
            formula, text = _up_to_closing(text)
            pieces.append(_calculated(formula, values))
    pieces = [piece for piece in [*pieces, text] if piece != ""]
    if len(pieces) == 1 and not isinstance(pieces[0], str):
        return pieces[0]
    if not all(isinstance(piece, str) for piece in pieces):
        raise ValueError("a list, a mapping or an empty value cannot be part of a text")
    if sum(map(len, pieces)) > MAX_LENGTH:
        raise ValueError(f"this expands to more than {MAX_LENGTH:,} characters")
    return "".join(pieces)


def _up_to_closing(text: str) -> tuple[str, str]:
    depth = 1
    for index, char in enumerate(text):
        depth += (char == "(") - (char == ")")
        if not depth:
            return text[:index], text[index + 1 :]
    raise ValueError(
        f"{quote('$(' + text)} lacks a ')'. Between {{ }} or [ ], quote a formula that has commas"
    )


def _calculated(formula: str, values: Mapping[str, Any]) -> Any:
    tree = arithmetic.parse(formula)
    used = {name: quantity(values[name]) for name in values if name in formula}
    try:
        result = arithmetic.evaluate(tree, {**_FUNCTIONS, **values, **used})
    except (ArithmeticError, TypeError) as error:
        raise ValueError(f"{quote(formula)} cannot be calculated: {error}") from None
    return result if result is None or isinstance(result, str | dict | list) else str(Quantity.of(result))
