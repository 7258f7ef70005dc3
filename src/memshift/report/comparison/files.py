"""A comparison's files."""

from collections.abc import Iterable
from pathlib import Path

from memshift.analysis.comparison import Comparison
from memshift.outputs import Output, begins_with
from memshift.report.comparison.documents import as_html, as_json, as_junit
from memshift.report.comparison.plain import as_mail

FORMS = {".json": as_json, ".xml": as_junit, ".html": as_html, ".txt": as_mail}


def is_earlier_page(path: Path) -> bool:
    return begins_with(path, b'<!doctype html>\n<html lang="en">\n<head>\n<title>memshift: ')


def _is_earlier_form(path: Path) -> bool:
    junit = begins_with(path, b"<?xml") and b'name="memshift compare"' in path.read_bytes()
    return junit or is_earlier_page(path) or begins_with(path, b"memshift: ", b'{\n  "verdict": ')


COMPARISON = Output("comparison")
# These are in the folder of a search or a history, which belongs to memshift.
KEPT_COMPARISON = COMPARISON._replace(inherited=_is_earlier_form)


def write_forms(comparison: Comparison, paths: dict[str, Path]) -> None:
    COMPARISON.write({path: FORMS[form](comparison) for form, path in paths.items()})


def check_every_form(stems: Iterable[Path]) -> None:
    KEPT_COMPARISON.check(stem.with_suffix(form) for stem in stems for form in FORMS)


def write_every_form(comparison: Comparison, stem: Path) -> None:
    KEPT_COMPARISON.write({stem.with_suffix(form): text(comparison) for form, text in FORMS.items()})


def remove_every_form(stem: Path) -> None:
    KEPT_COMPARISON.write({stem.with_suffix(form): None for form in FORMS})
