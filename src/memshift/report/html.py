"""The report as one HTML file, which needs no network and runs no script."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from memshift.analysis.objectives.base import COLLAPSE
from memshift.errors import BadInput
from memshift.report import reading, score_plot, tables
from memshift.report.markup import html_page
from memshift.report.study import Group, Study, from_results
from memshift.report.sweep_plot import curves
from memshift.report.timelines import SAMPLED, timelines
from memshift.results.campaign import Results
from memshift.results.derived import REPORT


def write_report(results: Results, path: Path | None = None) -> Path:
    return write_study(from_results(results), path)


def write_study(study: Study, path: Path | None = None) -> Path:
    """Write to `path`, or by default into the campaign's folder or beside the CSV file."""
    if path is None:
        path = study.source / "report.html" if study.results else study.source.with_suffix(".html")
    if path.exists() and path.samefile(study.source) and not study.results:
        raise BadInput(f"{path}: the report would overwrite its own data. Name another file with --out.")
    REPORT.write({path: render(study)})
    return path


def render(study: Study) -> str:
    def strips(group: Group) -> Iterable[tuple[str, str, bytes]]:
        results = study.results
        return timelines(group, _samples(results, group), results.decisions) if results else ()

    text = {"reading": reading, "tables": tables, "collapse": COLLAPSE}
    return html_page("page.html", study=study, plot=score_plot.draw, curves=curves, timelines=strips, **text)


def _samples(results: Results, group: Group) -> Iterable[pd.DataFrame]:
    if "samples" in vars(results):  # A script has loaded them all, and may have changed them.
        return [results.samples]
    return (results.samples_of(own["trial"], SAMPLED) for _, own in group.trials.groupby("policy"))
