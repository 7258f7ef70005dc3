"""Joins a reproduction to earlier reference results. An experiment that it has finished replaces its like."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.errors import BadInput
from memshift.files import write_whole
from memshift.papers import definition, kept
from memshift.papers.definition import Paper
from memshift.papers.drawings import draw_paper
from memshift.papers.evidence import Reproduction
from memshift.papers.outputs import Outputs, papers_in, write_claims
from memshift.papers.plan import NAMES, read_record, refuse_other_profile, write_record
from memshift.papers.verdicts import Judgement, judge
from memshift.spec.figure import load_figures

TRIALS = "trials.csv"


def merge(source: Path, earlier: Path, draft: Path) -> list[str]:
    """Writes both into `draft`, and says what it left out and which verdicts changed."""
    stored = Outputs(source).stored
    refuse_other_profile(earlier, next(each.record["profile"] for each in stored.values() if each.record))
    if not any(each.finished().setups for each in stored.values()):
        raise BadInput(f"no experiment in {source} is finished: resume it, or plan fewer with --repeats")
    before = papers_in(earlier)
    papers = {name: definition.load_paper(before[name]) for name in before} | {p.name: p for p in stored}
    judgements, records, remarks = {}, {}, []
    for name, paper in sorted(papers.items()):
        all_of_it = stored.get(paper, Reproduction({}, None))
        fresh, old, new = all_of_it.finished(), earlier / name, draft / name
        unfinished = [each for each in all_of_it.setups if each not in fresh.setups]
        remarks += [f"{name}/{each} is not finished, and is left out" for each in unfinished]
        verdicts = kept.read(old, paper)
        judgements[paper], backed = _judged(paper, fresh, verdicts)
        remarks += _changes(verdicts, backed)
        record = read_record(old) if (old / kept.FILE).exists() else {}
        if record or fresh.setups:
            new.mkdir()
            for each in filter(None, (record, fresh.record)):
                write_record(new, paper, each)
            kept.write(new, backed)
            _join_trials(source / name, fresh, old, record, new)
            _join_figures(paper, fresh, old, new)
        records[paper] = read_record(new)
    write_claims(draft, judgements, records)
    return remarks


def _judged(
    paper: Paper, fresh: Reproduction, earlier: dict[str, Judgement | None]
) -> tuple[list[Judgement], list[Judgement]]:
    """Every claim, and those that rest on trials. None mixes new trials with earlier ones."""
    every, backed = [], []
    for judgement in judge(paper, fresh):
        needs = {cell.experiment for found in judgement.findings for cell in found.part.cells.values()}
        chosen = judgement if needs and needs <= fresh.setups.keys() else earlier.get(judgement.id)
        if chosen and chosen is not judgement and (renewed := needs & fresh.setups.keys()):
            older = f"it rests on earlier trials of {', '.join(sorted(renewed))} than the figures do"
            chosen = replace(chosen, cautions=list(dict.fromkeys([*chosen.cautions, older])))
        every.append(chosen or judgement)
        backed += [chosen] if chosen else []
    return every, backed


def _changes(earlier: dict[str, Judgement | None], now: list[Judgement]) -> Iterator[str]:
    verdicts = {each.id: each.verdict for each in now}
    for name, before in earlier.items():
        if name not in verdicts:
            yield f"{name} has other tests now, so its verdict is dropped: run its experiment again"
        elif before and before.verdict != verdicts[name]:
            yield f"{name} was {before.verdict}, and is now {verdicts[name]}"


def _join_trials(source: Path, fresh: Reproduction, old: Path, record: dict[str, Any], new: Path) -> None:
    others = {name: each for name, each in record.get("experiments", {}).items() if name not in fresh.setups}
    tables = []
    for folder, setups in ((old, others), (source, fresh.setups)):
        if arms := {tuple(arm[key] for key in NAMES) for setup in setups.values() for arm in setup["arms"]}:
            try:
                # As text, so that a row stays as it was written.
                table = pd.read_csv(folder / TRIALS, dtype=str, keep_default_na=False)
                tables.append(table[pd.MultiIndex.from_frame(table[list(NAMES)]).isin(arms)])
            except (OSError, ValueError, KeyError) as error:
                raise BadInput(f"{folder / TRIALS} cannot be read: {error}") from None
    joined = pd.concat(tables).drop_duplicates("trial", keep="last").sort_values([*NAMES, "repeat", "trial"])
    write_whole(new / TRIALS, joined.to_csv(index=False, lineterminator="\n"))


def _join_figures(paper: Paper, fresh: Reproduction, old: Path, new: Path) -> None:
    if not (paper.folder / "figures.yml").exists():
        return
    _, figures = load_figures(paper.folder / "figures.yml")
    for name, _ in draw_paper(paper, fresh, new):
        if fresh.setups.keys().isdisjoint(figures[name].experiment):
            for file in filter(Path.exists, (old / f"{name}.csv", old / f"{name}.md")):
                shutil.copyfile(file, new / file.name)
