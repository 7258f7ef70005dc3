"""Reads the options that have units."""

from memshift.errors import BadInput


def size(option: str, written: str) -> int:
    from memshift.spec import units

    try:
        return units.size(written)
    except ValueError as error:
        raise BadInput(f"{option}: {error}") from None


def seconds(option: str, written: str) -> float:
    from memshift.spec import units

    try:
        if not units.duration(written):
            raise ValueError("it must be more than 0")
        return units.duration(written)
    except ValueError as error:
        raise BadInput(f"{option}: {error}") from None
