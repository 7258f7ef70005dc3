"""The README's table and plot are those of the stored demo."""

import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "docs/readme.py"))


@pytest.mark.skipif(not (ROOT / SCRIPT["STORED"]).exists(), reason="no demo is stored")
def test_the_readme_agrees_with_the_stored_demo():
    stale = [path.name for path, content in SCRIPT["renewed"](ROOT).items() if path.read_bytes() != content]
    assert not stale, "run `make readme`"


def test_only_the_marked_block_is_written_and_it_follows_the_table(tmp_path):
    (tmp_path / SCRIPT["STORED"]).parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/analysis/unscored-rows.csv", tmp_path / SCRIPT["STORED"])
    readme = Path(shutil.copy(ROOT / "README.md", tmp_path))
    files = SCRIPT["renewed"](tmp_path)
    text = files[readme].decode()
    assert "| mine | 0.980 [0.97, 0.99] | 0.578 [0.57, 0.59] | 0 of 3 |" in text
    assert SCRIPT["BLOCK"].sub("", text) == SCRIPT["BLOCK"].sub("", readme.read_text())
    assert b"mine (3)" in files[tmp_path / SCRIPT["PLOT"]]
    readme.write_bytes(files[readme])
    assert SCRIPT["renewed"](tmp_path) == files
