"""Keeps the benchmarks' values in a CSV file, from which `make docs` writes the manual's table."""

import csv
import subprocess
from pathlib import Path

from benchmarks.figures import Figure

COLUMNS = ["benchmark", "what", "unit", "goal", "at_least", "value", "note", "machine", "commit"]


def current_commit() -> str:
    """Name the checkout's commit, with a mark if the code that is measured has been edited since."""

    def git(*words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=Path(__file__).parents[1], text=True).strip()

    edited = git("status", "--porcelain", "--", ".", ":!results", ":!docs", ":!README.md")
    commit = git("rev-parse", "--short", "HEAD")
    return f"{commit}, edited" if edited else commit


def store(file: Path, benchmark: str, figures: list[Figure], machine: str, commit: str) -> None:
    """Replace one benchmark's rows and keep the others, so that the benchmarks can be run one at a time."""
    rows: dict[str, list[dict[str, object]]] = {}
    if file.exists():
        for row in csv.DictReader(file.read_text(encoding="utf-8").splitlines()):
            rows.setdefault(row["benchmark"], []).append(dict(row))
    source = {"benchmark": benchmark, "machine": machine, "commit": commit}
    rows[benchmark] = [source | _cells(figure) for figure in figures]
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(row for own in rows.values() for row in own)


def _cells(figure: Figure) -> dict[str, object]:
    note = f"on a busy host; {figure.by_cpu:.4g} {figure.unit} by CPU time" if figure.disturbed else ""
    goal = {"goal": figure.goal, "at_least": figure.at_least}
    return {"what": figure.what, "unit": figure.unit, "value": figure.value, "note": note, **goal}
