"""Tables compile in a two-column article, and stay within a column and a page."""

import random
import re
import subprocess

import pytest

from memshift.report import latex
from memshift.report.markup import Table
from memshift.spec.catalogue import ROOT

ODD = "p99 ≤ 5 µs ± 2 × β, Zoë's «中» 😀 a_b & $5 #1 {x} ~^\\ <i>|% [y] \x07"


def compile_in_article(folder, tables):
    inputs = "".join(f"{table}\\clearpage\n" for table in tables)
    opening = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(f"{opening}\n{inputs}\\end{{document}}\n", encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return re.findall(r"Overfull \\[hv]box.*|Float too large.*", done.stdout)


def made_up_table(rng):
    words = [
        "lend:caution=0.25",
        "WWW MMM",
        "k8s-memoryqos:version=1.36+ample",
        "0.795 [0.77, 0.82]",
        "1",
        ODD,
    ]
    words += ["", "x" * 90, "[starts with a bracket]", "*", "123456 [100000, 200000]"]
    header, *rows = (
        [rng.choice(words) for _ in range(columns)]
        for columns in [rng.randint(1, 9)] * rng.choice((2, 5, 40))
    )
    return Table(header, rows, rng.randint(1, min(3, len(header))))


def test_any_table_and_label_compiles_and_fits(tmp_path):
    rng = random.Random(1)
    tables = [made_up_table(rng).latex(ODD) for _ in range(25)]
    every = Table(["all"], [[char] for char in latex.IN_FONTS + "".join(map(chr, range(32, 0x180)))])
    assert not compile_in_article(tmp_path, [*tables, every.latex("Every letter")])


def test_the_check_sees_a_table_that_is_too_wide(tmp_path, monkeypatch):
    monkeypatch.setattr(latex, "WIDTH", 400)
    assert compile_in_article(tmp_path, [Table(["a"], [["word " * 30]]).latex("Wide")])


def test_no_cell_is_lost_where_a_table_is_split():
    rows = [[f"row{row}", *(f"{row}00{column}.1234" for column in range(12))] for row in range(70)]
    text = Table(["name", *(f"c{column}" for column in range(12))], rows).latex("Long")
    assert text.count("begin{table}") > 2 and text.count("caption") == 1
    assert sorted(re.findall(r"\d+\.1234", text)) == sorted(cell for row in rows for cell in row[1:])


@pytest.mark.parametrize(
    ("text", "written"), [("≤", r"{\ensuremath{\leq}}"), ("中", "(U+4E2D)"), ("é", r"{\'e}")]
)
def test_a_character_beyond_ascii_is_a_command_or_its_code_point(text, written):
    assert latex.escape(text) == written


def test_the_main_table_and_the_leaderboard_fit_a_column(tmp_path, cli):
    table = cli("score", ROOT / "results/reference/demo/phases.csv", "--latex").stdout
    assert re.search(r"stock & 0\.795", table)
    board = (ROOT / "results/reference/leaderboard/leaderboard.tex").read_text()
    assert not compile_in_article(tmp_path, [table, board])
