"""Compiles DoubleDecker's store, which runs in the host of the guests."""

from collections.abc import Sequence
from pathlib import Path

from memshift.build.programs import FLAGS, build_program


def build_store(flags: Sequence[str] = FLAGS) -> Path:
    return build_program("doubledecker", ["-D_GNU_SOURCE", *flags])
