"""The report as one HTML file, which needs no network and runs no script."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from memshift.analysis.objectives.base import COLLAPSE
from memshift.errors import BadInput
from memshift.report import reading, score_plot, tables
from memshift.report.study import Group, Study, from_results
from memshift.report.sweep_plot import curves
from memshift.report.text import printable
from memshift.report.timelines import SAMPLED, timelines
from memshift.report.warnings import warnings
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
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("memshift.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # As an image, a figure keeps its ids and styles to itself.
    environment.filters["image"] = lambda svg: Markup(
        f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    )
    return environment.get_template("page.html").render(
        name=study.source.resolve().name,
        unfinished=study.unfinished,
        campaign=study.results.index if study.results else None,
        sections=[_section(study, group) for group in study.groups],
        collapse=COLLAPSE,
    )


def _samples(results: Results, group: Group) -> Iterable[pd.DataFrame]:
    if "samples" in vars(results):  # a script has loaded them all, and may have changed them
        return [results.samples]
    return (results.samples_of(own["trial"], SAMPLED) for _, own in group.trials.groupby("policy"))


def _section(study: Study, group: Group) -> dict[str, Any]:
    results = study.results
    return {
        "title": group.title,
        "about": " ".join(group.spec.get("about", "").split()),
        "setting": reading.setting(group),
        "verdict": reading.verdict(group),
        "findings": list(reading.findings(group)),
        "basis": reading.basis(group),
        "unjudged": group.scores["weak_cells"].map(len).any(),
        "noise": reading.noise(group),
        "warnings": warnings(group),
        "plot": score_plot.draw(study, [group]) if group.trial_scores["isolation"].notna().any() else None,
        "curves": list(curves(group)),
        "scores": tables.scores(group),
        "words": group.objective.words,
        "scalings": list(reading.scalings(group)),
        "metrics": tables.metrics(group),
        "risks": tables.risks(group),
        "schedule": tables.schedule(group) if group.spec else None,
        "conduct": tables.conduct(group) if group.spec else None,
        "cells": tables.cells(group) if len(group.phases) else None,
        "timelines": list(timelines(group, _samples(results, group), results.decisions)) if results else [],
        "policies": {
            policy: " ".join(group.policy(policy).about.split()) for policy in group.scores["policy"]
        },
    }
