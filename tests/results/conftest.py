import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from memshift.cli import app

STORE = Path(__file__).parents[1] / "store"


@pytest.fixture
def command():
    """Runs the command line in this process, and gives its output. It must succeed."""

    def run(*words):
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


@pytest.fixture
def stored(tmp_path):
    """Gives a copy of a campaign in tests/store, since `score` and `report` may write to it."""

    def copy(name):
        if name.endswith(".zip"):
            shutil.unpack_archive(STORE / name, tmp_path / "unpacked")
            return tmp_path / "unpacked"
        return shutil.copytree(STORE / name, tmp_path / name)

    return copy
