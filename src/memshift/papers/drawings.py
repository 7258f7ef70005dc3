"""Gathers the values behind each figure, from a reproduction or from any campaign, and has it drawn."""

import multiprocessing
import os
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from memshift.analysis import measures, tidy
from memshift.errors import BadInput
from memshift.papers.definition import FIGURES_FILE, Paper
from memshift.papers.design import scale_in_words
from memshift.papers.evidence import Evidence, Measured, Published, Reproduction
from memshift.papers.plan import NAMES
from memshift.report.figures import OURS, PUBLISHED, render_figure, save_figure, write_figure
from memshift.report.text import plural
from memshift.results.campaign import Results
from memshift.spec.document import Document, unknown
from memshift.spec.figure import FigureEntry, load_figures

Factors = Mapping[str, Sequence[str]]  # for each experiment
# One process gathers the values, and cannot keep more than these busy.
MAX_RENDERERS = 4


def gather(figure: FigureEntry, factors: Factors, ours: Evidence, published: Evidence | None) -> pd.DataFrame:
    """Return a row for each source, measure, trial and point, or none if no trial of ours has a value."""
    found = []
    for source, evidence in [(OURS, ours), *([(PUBLISHED, published)] if published else [])]:
        for name in figure.measures:
            measures.find(name)
            for experiment in figure.experiment or [""]:
                table = evidence.table(experiment, name).assign(experiment=experiment, measure=name)
                if table.empty or (source == PUBLISHED and {*figure.dimensions, *figure.where} - {*table}):
                    continue
                found.append(_values(figure, table, factors[experiment], name).assign(source=source))
        if not any(values["value"].notna().any() for values in found):
            return pd.DataFrame()
    return pd.concat([values for values in found if len(values)], ignore_index=True)


def _values(figure: FigureEntry, table: pd.DataFrame, factors: Sequence[str], name: str) -> pd.DataFrame:
    keep = list(dict.fromkeys(["measure", *figure.dimensions]))
    if "latency" in table and "latency" not in (*keep, *figure.where):
        raise ValueError(f"{name} needs `latency` as its x")
    # A policy that is not swept has no level of the sweep's parameter.
    table = table.dropna(subset=[each for each in keep if each in table])
    marks = ["phase", "scored"] if figure.x == "t" and "phase" in table and "phase" not in keep else []
    values = tidy.per_trial(table, figure.where, keep, measures.find(name).additive)
    if len(figure.experiment) > 1 and "experiment" not in keep:
        raise ValueError("it has several experiments: make `experiment` its x, series or panels")
    chosen = tidy.select(table, figure.where)
    for factor in (each for each in factors if each in chosen and each not in keep):
        if (chosen.groupby([each for each in keep if each != "t"])[factor].nunique() > 1).any():
            raise ValueError(f"it would average over each {factor}: put that in x, series, panels or where")
    if marks:
        values = values.merge(chosen[["trial", "t", *marks]].drop_duplicates(["trial", "t"]), how="left")
    if tidy.INTERVAL[0] in table:
        values = values.merge(table[["trial", *tidy.INTERVAL]])
    if figure.x == "latency":
        values = _where_it_falls(values)
    if figure.percent_of:
        base = ", ".join(figure.percent_of.values())
        return tidy.percent_of(values, figure.percent_of, keep).assign(
            label=f"{measures.find(name).label}, % of {base}"
        )
    if "percentile" in table:
        percentile = tidy.percentile_name(table, figure.where, keep).format(name.removesuffix("_latency"))
        return values.assign(label=f"Latency, {percentile} (ms)")
    return values.assign(label=table["label"].iloc[0]) if "label" in table else values


def _where_it_falls(values: pd.DataFrame) -> pd.DataFrame:
    """Leave out the latencies that all requests exceed, and those that none does, but for one each."""
    ends = values.groupby("latency")["value"].agg(["min", "max"])
    falling = (ends["min"].shift(-1) < 100 - 1e-9) & (ends["max"].shift(1) > 0)
    return values[values["latency"].map(falling)]


def draw_figures(paper: Paper, stored: Reproduction, names: Iterable[str], out: Path) -> dict[str, bool]:
    """Draw these figures of a paper. Return whether each had trials to be drawn from."""
    factors = {key: list(experiment.vary) for key, experiment in paper.full.experiments.items()}
    rendered = {}
    with _renderers() as renderers:
        for name in names:
            figure = paper.figures[name]
            with _at_figure(paper, name):
                if strays := [each for each in figure.experiment or [""] if each not in factors]:
                    raise ValueError(unknown("experiment", strays[0], factors))
                values = gather(figure, factors, stored, Published(paper))
                note = " ".join(_notes(figure, stored))
            rendered[name] = renderers.submit(render_figure, in_order(figure, paper), values, note)
        for name, forms in rendered.items():
            with _at_figure(paper, name):
                save_figure(out / name, forms.result())
    return {name: bool(forms.result()) for name, forms in rendered.items()}


@contextmanager
def _renderers() -> Iterator[ProcessPoolExecutor]:
    """Start processes that draw while this one gathers. They leave Ctrl-C for it to report."""
    count, forked = min(MAX_RENDERERS, len(os.sched_getaffinity(0))), multiprocessing.get_context("fork")
    renderers = ProcessPoolExecutor(count, forked, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield renderers
    finally:
        renderers.shutdown(cancel_futures=True)


@contextmanager
def _at_figure(paper: Paper, name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Document(paper.folder / FIGURES_FILE).error(("figures", name), f"{name}: {error}") from None


def _notes(figure: FigureEntry, stored: Reproduction) -> Iterator[str]:
    setups = {name: stored.setups[name] for name in figure.experiment if name in stored.setups}
    yield from dict.fromkeys(map(scale_in_words, setups.values()))
    if lost := sum(int((stored.trials(name)["status"] != "ok").sum()) for name in setups):
        yield f"{plural(lost, 'trial')} did not run to the end."
    if unrun := sum(
        len(setup["arms"]) - stored.trials(name)["arm"].nunique() for name, setup in setups.items()
    ):
        yield f"{plural(unrun, 'arm')} of its experiment did not run."


def in_order(figure: FigureEntry, paper: Paper) -> FigureEntry:
    """Order levels as the experiment lists them, so that those that a profile leaves out do not come last."""
    factors = paper.full.experiments[figure.experiment[0]].vary
    order = {name: list(levels) for name, levels in factors.items()} | figure.order
    return figure.model_copy(update={"order": order})


def draw_own(campaign: Path, file: Path, out: Path) -> Iterator[str]:
    document, figures = load_figures(file)
    measured = Measured(Results(campaign))
    ended = measured.results.trials["status"] == "ok"
    if not ended.any():
        raise BadInput(f"no trial in {campaign} ran to its end")
    left_out = int((~ended).sum())
    note = f"{left_out} trials of the campaign did not run to their end." if left_out else ""
    for name, figure in figures.items():
        try:
            if figure.experiment:
                raise ValueError("a campaign has no experiments: choose its trials with `where`")
            _refuse_absent_levels(figure, measured)
            if (values := gather(figure, {"": NAMES}, measured, None)).empty:
                raise ValueError(f"no trial gives a value for {' or '.join(figure.measures)}")
            swept = {key: own for key, own in measured.swept.items() if key in figure.dimensions}
            order = {key: list(dict.fromkeys(levels.values())) for key, (_, levels) in swept.items()}
            notes = " ".join([note, *_not_swept(figure, measured)]).strip()
            write_figure(out / name, figure.model_copy(update={"order": order | figure.order}), values, notes)
        except ValueError as error:
            raise document.error(("figures", name), f"{name}: {error}") from None
        yield name


def _not_swept(figure: FigureEntry, measured: Measured) -> Iterator[str]:
    chosen = tidy.select(
        measured.table("", figure.measures[0]).assign(measure=figure.measures[0]), figure.where
    )
    for dimension in (each for each in figure.dimensions if each in measured.swept):
        if names := list(chosen.loc[chosen[dimension].isna(), measured.swept[dimension][0]].unique()):
            yield f"Left out, as {dimension} was not swept for them: {', '.join(names)}."


def _refuse_absent_levels(figure: FigureEntry, measured: Measured) -> None:
    tables = [measured.table("", name).assign(measure=name) for name in figure.measures]
    for name, table in zip(figure.measures, tables, strict=True):
        if table.empty or table["value"].isna().all():
            raise ValueError(f"no trial gives a value for {name}")
    for dimension, levels in [
        *figure.where.items(),
        *figure.order.items(),
        *((key, [level]) for key, level in figure.percent_of.items()),
    ]:
        columns = (table[dimension].dropna().astype(str).unique() for table in tables if dimension in table)
        known = dict.fromkeys(level for column in columns for level in column)
        if known and (strays := [level for level in levels if level not in known]):
            raise ValueError(unknown(dimension, strays[0], known))
