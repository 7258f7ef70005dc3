"""The errors that a user can act on. Each carries its exit code."""

from collections.abc import Iterator
from contextlib import contextmanager


class MemshiftError(Exception):
    exit_code = 1


class BadInput(MemshiftError, ValueError):
    """A file, name or option is wrong."""

    exit_code = 2


class CannotRun(MemshiftError, RuntimeError):
    """The environment cannot do what was asked."""

    exit_code = 3


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Turn a `ValueError` into `BadInput` whose message starts with what it is about."""
    try:
        yield
    except ValueError as error:
        raise BadInput(f"{subject}: {error}") from None
