"""What the shell offers for an option's value. With nothing to offer, it falls back on files."""

import re
from collections.abc import Callable

from memshift.spec.catalogue import Kind, entries

Completer = Callable[[str], list[str]]


def names_of(kind: Kind) -> Completer:
    """Complete the last name of a list that commas or plus signs join."""

    def complete(incomplete: str) -> list[str]:
        before = re.sub(r"[^,+]*$", "", incomplete)
        return [before + name for name in entries(kind)]

    return complete


def one_of(*choices: str) -> Callable[[], list[str]]:
    return lambda: list(choices)
