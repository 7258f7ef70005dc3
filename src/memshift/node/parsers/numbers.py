"""Numbers as tools print them in any locale.

`1,234` alone is ambiguous, but a tool's format is not: the caller knows whether a field is whole.
"""

import re

_GROUPING = "'\u2019\u00a0\u202f"
NUMBER = rf"\d[\d.,{_GROUPING}]{{0,30}}(?<=\d)(?:[eE][-+]?\d{{1,3}})?"
"""A pattern for one number. Its length is bounded so that no line makes a search slow."""

_PLAIN = re.compile(r"\d{1,19}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,3})?")
_GROUPED = re.compile(rf"([1-9]\d{{0,2}}([.,{_GROUPING}])(?:\d{{2,3}}\2)*\d{{3}})(?:(?!\2)[.,](\d+))?")


def decimal(text: str | None) -> float | None:
    """Read a field that has a fraction, so that a lone comma is the decimal mark. NaN gives None."""
    if text is None:
        return None
    plain = text.replace(",", ".")
    return _bounded(plain) if _PLAIN.fullmatch(plain) else _ungrouped(text)


def whole(text: str | None) -> float | None:
    """Read a field that has no fraction, so that a mark before three digits groups thousands."""
    value = _ungrouped(text) if text else None
    if value is None:
        value = decimal(text)
    return int(value) if value is not None and value.is_integer() else value


def is_plausible(value: float) -> bool:
    """Rule out counts beyond 64 bits and times below a picosecond, which would overflow a rate."""
    return value == 0 or 1e-12 <= value < 2**63


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _ungrouped(text: str) -> float | None:
    grouped = _GROUPED.fullmatch(text)
    return _bounded(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}") if grouped else None


def _bounded(text: str) -> float | None:
    return value if is_plausible(value := float(text)) else None
