"""The contest that no paper ran: every policy that applies, on the general schedules."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.analysis.intervals import FEWEST_TRIALS
from memshift.analysis.ranking import standings
from memshift.analysis.scores import SCORES
from memshift.errors import BadInput
from memshift.papers.definition import FOLDER
from memshift.papers.plan import ChosenTrials, Planner
from memshift.report import text
from memshift.report.figures.tables import escape_markdown, latex, markdown
from memshift.results import Results
from memshift.spec import catalogue
from memshift.spec.catalogue import Kind
from memshift.spec.document import Document, Model
from memshift.spec.policy import CONTROLS
from memshift.spec.units import Count, Text
from memshift.store.files import read_json, write_csv, write_whole

NAME = "leaderboard"
RECORD = "contest.json"
HEADER = ["Rank", "Policy", "Isolation", "Consolidation", "Collapses"]


class Rules(Model):
    repeats: Count
    kernel: Text
    kernel_for: dict[str, Text]
    controls: list[Text]
    left_out: dict[str, dict[str, Text]]
    only_for: dict[str, Text] = {}

    def general(self, kind: Kind) -> list[str]:
        return [
            name for name in catalogue.entries(kind) if "/" not in name and name not in self.left_out[kind]
        ]

    def contestants(self, objective: str) -> list[str]:
        return [
            name for name in self.general(Kind.POLICIES) if self.only_for.get(name, objective) == objective
        ]


def plan_contest(
    schedules: list[str], policies: list[str], kernel: str | None, repeats: int | None, seed: int
) -> tuple[ChosenTrials, dict[str, Any]]:
    """The trials, and the record of who takes part in what, and who cannot."""
    rules, planner = Document(FOLDER / f"{NAME}.yml").as_model(Rules), Planner(seed)
    contests: dict[str, Any] = {}
    for reference in schedules or rules.general(Kind.SCHEDULES):
        schedule = planner.schedule(reference)
        on = kernel or rules.kernel_for.get(schedule.objective, rules.kernel)
        empty = {"kernel": planner.kernel(on).name, "schedules": [], "policies": [], "inapplicable": {}}
        contest = contests.setdefault(schedule.objective, empty)
        if schedule.name in contest["schedules"]:
            raise BadInput(f"the schedule {schedule.name!r} is given twice")
        contest["schedules"].append(schedule.name)
        for policy in dict.fromkeys([*(policies or rules.contestants(schedule.objective)), *CONTROLS]):
            name = planner.policy(policy).name
            contest["policies"] = list(dict.fromkeys([*contest["policies"], name]))
            try:
                planner.policy(policy).check_fits(schedule)
            except BadInput as error:
                contest["inapplicable"].setdefault(name, str(error))
            else:
                planner.add(reference, policy, on, repeats or rules.repeats)
    return planner.plan(), {"controls": rules.controls, "objectives": contests}


def write(folder: Path, out: Path) -> str:
    """Writes the leaderboard as CSV, Markdown and LaTeX, and returns the Markdown."""
    record, results = read_json(folder / RECORD), Results(folder)
    scores, tables, blocks, latexes = results.scores(), [], ["# Leaderboard"], []
    for objective, contest in record["objectives"].items():
        own, trials = (_within(table, contest) for table in (scores, results.trials))
        absent = dict(_absentees(own, contest))
        present = own[~own["policy"].isin(absent)]
        caption = f"On {', '.join(contest['schedules'])}, with the kernel {contest['kernel']}."
        blocks += [f"## {objective}", escape_markdown(caption)]
        if len(present):
            table = standings(present, set(record["controls"]))
            tables.append(table.assign(objective=objective, kernel=contest["kernel"]))
            rows = [_row(row) for row in table.to_dict("records")]
            blocks.append(markdown(HEADER, rows, texts=2).rstrip())
            latexes.append(latex(HEADER, rows, 2, f"Objective: {objective}. {caption}"))
        remarks = [
            *_remarks(present, trials, results),
            *(f"{name} has no rank: {why}" for name, why in absent.items()),
        ]
        blocks += ["\n".join(f"- {escape_markdown(text.printable(each))}" for each in remarks)] * bool(
            remarks
        )
    page = "\n\n".join(blocks) + "\n"
    write_csv(out / f"{NAME}.csv", pd.concat(tables) if tables else pd.DataFrame(columns=["rank", "policy"]))
    write_whole(out / f"{NAME}.md", page)
    write_whole(out / f"{NAME}.tex", "\n".join(latexes))
    return page


def _within(table: pd.DataFrame, contest: dict[str, Any]) -> pd.DataFrame:
    chosen = table["schedule"].isin(contest["schedules"]) & table["policy"].isin(contest["policies"])
    return pd.DataFrame(table[chosen & (table["kernel"] == contest["kernel"])])


def _absentees(scores: pd.DataFrame, contest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A mean over fewer schedules could not be compared with the others'."""
    for policy in contest["policies"]:
        own = scores[scores["policy"] == policy]
        if own["ranked"].sum() < len(contest["schedules"]):
            broken = own[~own["ranked"]]
            reasons = [
                contest["inapplicable"].get(policy),
                *(why for each in broken["reasons"] for why in each),
            ]
            yield (
                policy,
                next(filter(None, [*reasons, *broken["null_reason"]]), "not all of its trials have run"),
            )


def _remarks(scores: pd.DataFrame, trials: pd.DataFrame, results: Results) -> Iterator[str]:
    if (scores["trials"] < FEWEST_TRIALS).any():
        yield f"With under {FEWEST_TRIALS} trials there are no intervals, and only many collapses tell."
    for policy in scores["policy"].unique():
        own = trials[trials["policy"] == policy]
        actions = own.groupby("schedule")["actions"].sum(min_count=1)
        if len(idle := actions[actions == 0]):
            yield f"{policy} never acted on {', '.join(idle.index)}."
        if failed := int((own["status"] != "ok").sum()):
            yield f"{policy}: {failed} of {len(own)} trials did not run to their end."
        for factors in results.campaign["policies"][policy].get("scaling", {}).values():
            yield f"{policy} is scaled: {', '.join(f'{name} {value:g}' for name, value in factors.items())}."


def _row(row: text.Row) -> list[str]:
    rank: str = "control" if pd.isna(row["rank"]) else f"{row['rank']:.0f}"
    scores = (text.estimate(row, score) for score in SCORES)
    return [rank, text.printable(row["policy"]), *scores, f"{row['collapses']:.0f} of {row['trials']}"]
