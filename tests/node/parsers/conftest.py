import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import typer
from typer.testing import CliRunner, Result

from memshift.cli.parse import parse
from memshift.node.parsers import Report, parser_for
from memshift.node.parsers.files import read_reports


@pytest.fixture
def recorded() -> Callable[[str], str]:
    """The text of a file under recorded/, carriage returns and all."""
    return lambda name: (Path(__file__).parent / "recorded" / name).read_bytes().decode()


@pytest.fixture
def reports() -> Callable[[str, str], list[Report]]:
    def read(tool: str, text: str) -> list[Report]:
        parser = parser_for(tool)
        parser.feed(text)
        parser.close()
        return parser.reports()

    return read


@pytest.fixture
def logged() -> Callable[[str, str], list[Report]]:
    """Like `reports`, but for somebody's log, which may have lost its start."""
    return lambda tool, text: list(read_reports(tool, io.BytesIO(text.encode()), "the log"))


@pytest.fixture
def command() -> Callable[..., Result]:
    """Runs `memshift parse`. BadInput is raised, where the real command line exits 2."""
    app = typer.Typer()
    app.command()(parse)
    return lambda *words, stdin=None: CliRunner().invoke(
        app, [str(word) for word in words], input=stdin, catch_exceptions=False
    )


@pytest.fixture
def parsed(command: Callable[..., Result]) -> Callable[..., Any]:
    return lambda *words, **options: json.loads(command(*words, "--json", **options).stdout)
