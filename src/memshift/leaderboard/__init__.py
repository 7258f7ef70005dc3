"""The contest that no paper ran: every policy that applies, on the general schedules."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.analysis.ranking import standings
from memshift.analysis.scores import SCORES
from memshift.analysis.warnings import UNRANKED, merged
from memshift.campaign.kernel_support import unsupported_trials
from memshift.campaign.plan import Plan, Planner, refuse_scaled
from memshift.campaign.preflight import Request
from memshift.errors import BadInput
from memshift.files import csv_text, json_text, read_json
from memshift.outputs import Output, begins_with
from memshift.report import reading, text
from memshift.report.markup import Table, escape_markdown, markdown_list, markdown_page
from memshift.report.study import Group, from_results
from memshift.results.campaign import Results
from memshift.spec import catalogue
from memshift.spec.catalogue import Kind
from memshift.spec.controls import ALL_CONTROLS, CONTROLS, is_control
from memshift.spec.document import Document, Model
from memshift.spec.sweep import expand_all
from memshift.spec.units import Count, Text

NAME = "leaderboard"
RECORD = "contest.json"
HEADER = ["Rank", "Policy", "Isolation", "Consolidation", "Collapses"]


class Rules(Model):
    repeats: Count
    kernel: Text
    kernel_for: dict[str, Text]
    left_out: dict[str, dict[str, Text]]
    controls: list[Text] = []  # besides those of every output
    variants: list[Text] = []
    only_for: dict[str, Text] = {}

    def general(self, kind: Kind) -> list[str]:
        return [
            name for name in catalogue.entries(kind) if "/" not in name and name not in self.left_out[kind]
        ]

    def contestants(self, objective: str) -> list[str]:
        names = [*self.general(Kind.POLICIES), *self.variants]
        return [name for name in names if self.only_for.get(name, objective) == objective]


def plan_contest(
    schedules: list[str], policies: list[str], kernel: str | None, repeats: int | None, seed: int
) -> tuple[Plan, dict[str, Any]]:
    """The trials, and the record of who takes part in what, and who cannot."""
    rules, planner = Document(catalogue.ROOT / "analysis" / f"{NAME}.yml").as_model(Rules), Planner(seed)
    contests: dict[str, Any] = {}
    for reference in schedules or rules.general(Kind.SCHEDULES):
        schedule = planner.schedule(reference)
        on = kernel or rules.kernel_for.get(schedule.objective, rules.kernel)
        empty = {"kernel": planner.kernel(on).name, "schedules": [], "policies": [], "inapplicable": {}}
        contest = contests.setdefault(schedule.objective, empty)
        if schedule.name in contest["schedules"]:
            raise BadInput(f"the schedule {schedule.name!r} is given twice")
        contest["schedules"].append(schedule.name)
        contestants = expand_all(policies) or rules.contestants(schedule.objective)
        for policy in dict.fromkeys([*contestants, *CONTROLS]):
            name = planner.policy(policy).name
            contest["policies"] = list(dict.fromkeys([*contest["policies"], name]))
            try:
                if schedule.profile == "paper":
                    refuse_scaled([planner.policy(policy)])
                planner.policy(policy).check_fits(schedule)
            except BadInput as error:
                contest["inapplicable"].setdefault(name, str(error))
            else:
                planner.add(reference, policy, on, repeats or rules.repeats)
    controls = list(dict.fromkeys([*ALL_CONTROLS, *rules.controls]))
    return planner.plan(), {"controls": controls, "objectives": contests}


def _is_earlier(file: Path) -> bool:
    in_contest = begins_with(file.with_name(RECORD), b'{\n "controls": ')
    starts = (
        b"rank,policy,isolation,",
        b"# Leaderboard\n",
        b"\\begin{table}\n\\centering\n\\caption{Objective: ",
    )
    return in_contest and (file.name == RECORD or begins_with(file, *starts))


FILES = (f"{NAME}.csv", f"{NAME}.md", f"{NAME}.tex")
OUTPUT = Output(NAME, inherited=_is_earlier)


def check(request: Request) -> None:
    """Refuse a contest in which only the controls can run, or whose files would replace the user's."""
    unsupported = unsupported_trials(request.plan, request.target)
    contestants = {trial.names for trial in request.plan.trials if trial.policy.name not in CONTROLS}
    if unsupported and contestants <= unsupported.keys():
        raise BadInput(next(iter(unsupported.values())))
    OUTPUT.check(request.out / name for name in (RECORD, *FILES))


def write_record(out: Path, record: dict[str, Any]) -> None:
    OUTPUT.write({out / RECORD: json_text(record)})


def write(folder: Path, out: Path) -> str:
    """Writes the leaderboard as CSV, Markdown and LaTeX, and returns the Markdown."""
    record, study = read_json(folder / RECORD), from_results(results := Results(folder))
    clocks = " and ".join(sorted(set(results.trials["clock"].dropna())))
    target = results.index.target
    engine = f"The target was {target}, and the clock {clocks}."
    tables, blocks, latexes = [], ["# Leaderboard", *filter(None, [study.unfinished])], []
    for objective, contest in record["objectives"].items():
        own = study.scores[study.scores["kernel"] == contest["kernel"]]
        own = own[own["schedule"].isin(contest["schedules"]) & own["policy"].isin(contest["policies"])]
        groups = [group for group in study.groups if len(group.own(own))]
        absent = dict(_absentees(own, contest))
        present = own[~own["policy"].isin(absent)]
        caption = f"On {', '.join(contest['schedules'])}, with the kernel {contest['kernel']}. {engine}"
        blocks += [f"## {objective}", escape_markdown(caption)]
        if len(present):
            table = standings(present, {*record["controls"], *filter(is_control, present["policy"])})
            tables.append(
                table.assign(objective=objective, kernel=contest["kernel"], target=results.index.target)
            )
            shown = Table(HEADER, [_row(row) for row in table.to_dict("records")], labels=2)
            blocks.append(shown.markdown())
            latexes.append(shown.latex(f"Objective: {objective}. {caption}"))
        notes = list(dict.fromkeys(_notes(present, groups)))
        notes += [f"{name} has no rank: {why}" for name, why in absent.items()]
        blocks.append(markdown_list(map(text.printable, notes)))
    page = markdown_page(blocks)
    ranks = csv_text(pd.concat(tables) if tables else pd.DataFrame(columns=["rank", "policy"]))
    forms = (ranks, page, "\n".join(latexes))
    OUTPUT.write({out / name: form for name, form in zip(FILES, forms, strict=True)})
    return page


def _absentees(scores: pd.DataFrame, contest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A mean over fewer schedules could not be compared with the others'."""
    for policy in contest["policies"]:
        own = scores[scores["policy"] == policy]
        if own["ranked"].sum() < len(contest["schedules"]):
            broken = own[~own["ranked"]]
            reasons = [
                contest["inapplicable"].get(policy),
                *(why for each in broken["reasons"] for why in each),
                *(why for each in broken["cautions"] for why in each if UNRANKED in why),
                *broken["null_reason"],
            ]
            yield policy, next(filter(None, reasons), "not all of its trials have run")


def _notes(scores: pd.DataFrame, groups: list[Group]) -> Iterator[str]:
    """Of the policies in `scores`, once each however many schedules it concerns."""
    for schedule, why in scores.loc[scores["consolidation"].isna(), ["schedule", "null_reason"]].to_numpy():
        yield f"Consolidation leaves out {schedule}, because {why}."
    groups = [_of(group, scores["policy"]) for group in groups]
    yield from (sentence for group in groups for sentence in reading.scalings(group))
    yield from (f"On {each}" for each in merged((g.schedule, text) for g in groups for text in g.warnings))


def _of(group: Group, policies: pd.Series) -> Group:
    scores, trials = (table[table["policy"].isin(policies)] for table in (group.scores, group.trials))
    return replace(group, scores=scores, trials=trials)


def _row(row: text.Row) -> list[str]:
    rank: str = "control" if pd.isna(row["rank"]) else f"{row['rank']:.0f}"
    scores = (text.estimate(row, score) for score in SCORES)
    return [rank, text.printable(row["policy"]), *scores, text.collapses(row)]
