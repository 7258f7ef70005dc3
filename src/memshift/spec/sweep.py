"""Expands a sweep, such as `contention:rrt=1%|3%|5%`, to a reference for each combination of values."""

import math
import os
import re
from itertools import product

from memshift.errors import BadInput

MAX_VARIANTS = 10_000
SETTING = re.compile(r":([^:+=]+)=([^:+]*)")

# One of the parts that `+` joins in a policy's reference: its name, and the settings written after it.
Part = tuple[str, dict[str, str]]


def written_settings(settings: list[str]) -> dict[str, str]:
    """Read the `KEY=VALUE` parts that follow a name."""
    found: dict[str, str] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"{setting!r} is not of the form NAME=VALUE")
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def expand(reference: str) -> list[str]:
    if "|" not in reference or os.path.isfile(reference):  # noqa: PTH113 (Path.is_file raises on a long name)
        return [reference]
    # The parts that stay, each followed by a setting's key and its values.
    *parts, rest = SETTING.split(reference)
    choices = [
        [f"{fixed}:{key}={value.strip()}" for value in values.split("|")]
        for fixed, key, values in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    shown = f"{reference:.80}"
    if any("|" in text for text in (*parts[::3], *parts[1::3], rest)):
        raise BadInput(f"{shown!r}: a | goes between a parameter's values, as in tmo:speedup=10|100")
    if any(choice.endswith("=") for setting in choices for choice in setting):
        raise BadInput(f"{shown!r}: one of the swept values is empty")
    if (count := math.prod(map(len, choices))) > MAX_VARIANTS:
        raise BadInput(f"{shown!r} makes {count:,} variants, and a sweep has at most {MAX_VARIANTS:,}")
    return ["".join(chosen) + rest for chosen in product(*choices)]


def expand_all(references: list[str]) -> list[str]:
    return [variant for reference in references for variant in expand(reference)]
