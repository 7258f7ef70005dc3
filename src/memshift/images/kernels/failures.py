"""Tells the faults of a kernel's source from those of the machine that builds it."""

from collections.abc import Iterator
from contextlib import contextmanager

from memshift.errors import BadInput, CannotRun, MemshiftError

_MACHINE_FAULTS = (
    *("No space left", "Disk quota", "is missing:", "changed while"),
    *("Killed signal", "Error 137", "signal 9", "Cannot allocate memory", "out of memory"),
)


class DoesNotBuild(MemshiftError):
    """Building this source again would fail again."""


class DoesNotFit(DoesNotBuild, BadInput):
    """A patch does not apply to it, or an option does not take effect in it."""


class DoesNotCompile(DoesNotBuild, CannotRun):
    pass


@contextmanager
def blaming_the_source() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise DoesNotFit(str(error)) from None
    except CannotRun as error:
        if any(fault in str(error) for fault in _MACHINE_FAULTS):
            raise
        raise DoesNotCompile(str(error)) from None
