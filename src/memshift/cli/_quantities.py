"""Reads the options that have units."""

from memshift.errors import naming


def size(option: str, written: str) -> int:
    from memshift.spec import units

    with naming(option):
        return units.size(written)


def seconds(option: str, written: str) -> float:
    from memshift.spec import units

    with naming(option):
        if not units.duration(written):
            raise ValueError("it must be more than 0")
        return units.duration(written)
