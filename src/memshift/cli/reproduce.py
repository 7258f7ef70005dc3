import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memshift import targets
from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._running import Execution, run_campaigns
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.campaign.preflight import Request
    from memshift.papers.definition import Paper

Papers = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PAPER[/EXPERIMENT]]...", help="Names, or folders of your own.", show_default="all"
    ),
]
Repeats = Annotated[
    int | None, typer.Option(min=1, help="Trials for each arm.", show_default="the profile's")
]
Target = Annotated[
    str | None,
    typer.Option(
        help="What runs the trials.",
        show_default="each experiment's own",
        autocompletion=targets.target_names,
    ),
]
Only = Annotated[
    list[str] | None, typer.Option(metavar="FACTOR=A|B", help="Run only these arms now, and the rest later.")
]
Seed = Annotated[int | None, typer.Option(help="Decides every trial's seed.", show_default="the paper's")]


@with_groups("target")
def reproduce(
    execution: Execution,
    papers: Papers = None,
    profile: Annotated[str, typer.Option(metavar="quick|paper", help="The scale.")] = "quick",
    experiment: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only these experiments.")
    ] = None,
    only: Only = None,
    target: Target = None,
    out: Annotated[Path | None, options.out("results/papers-PROFILE")] = None,
    repeats: Repeats = None,
    plan_only: options.PlanOnly = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --plan, print JSON alone.")] = False,
    seed: Seed = None,
) -> None:
    """Run the papers' experiments, judge their claims and draw their figures. The same command resumes."""
    from memshift.papers import claim_tables, definition, pages, plan
    from memshift.papers.outputs import FIGURES, PAGE, Outputs

    if as_json and not plan_only:
        raise BadInput("--json goes with --plan; the verdicts are in claims.csv")
    out = out or Path("results", f"papers-{profile}")
    # An option such as --clock is for one target, so the experiments then keep to that one too.
    is_named = target or any(value is not None for value in execution.target_options.values())
    elsewhere = plan.Place(target or "guest", execution.target_options["clock"] or "") if is_named else None
    requests: dict[Paper, list[Request]] = {}
    records = {}
    for paper, names in definition.pick(papers or [], options.names(experiment)).items():
        selection = plan.Selection(paper, profile, seed, repeats, _levels(only or []), elsewhere).add(names)
        folder, records[paper], requests[paper] = out / paper.name, selection.record, []
        plan.refuse_other_layout(folder, selection.plans)
        write = partial(plan.write_record, folder, paper, records[paper])
        for place, trials in selection.plans.items():
            chosen = execution.target_options | ({"clock": place.clock} if place.clock else {})
            there = replace(execution, target=target or place.target or "guest", target_options=chosen)
            name = "/".join(filter(None, (paper.name, place.folder)))
            requests[paper].append(there.request(trials, folder / place.folder, name=name, on_open=write))
    plan.refuse_other_profile(out, profile)
    every = [request for own in requests.values() for request in own]
    if as_json:
        print(
            json.dumps([_as_json(paper.name, requests[paper], records[paper]) for paper in records], indent=1)
        )
    elif plan_only:
        run_campaigns(every, plan_only)
        for paper, record in records.items():
            print("", f"### {paper.name}", pages.setup_page(paper, record), sep="\n\n")
    else:
        Outputs(out).check(records)
        code = run_campaigns(every)
        outputs = Outputs(out)
        drawn = outputs.write(only=list(records))
        judged = [each for paper in records for each in outputs.accounts[paper].claims]
        print(*map(claim_tables.summary, judged), sep="\n")
        print(f"Claims: {claim_tables.counts(judged)}. Each part, and each scale factor: {out / 'claims.md'}")
        print(f"Figures: {sum(drawn.values())} of {len(drawn)} have trials to be drawn from: {out / FIGURES}")
        print("Pages:", *(out / FIGURES / paper.name / PAGE for paper in records))
        raise typer.Exit(code)


def _levels(written: list[str]) -> dict[str, list[str]]:
    from memshift.spec.sweep import written_settings

    try:
        return {factor: levels.split("|") for factor, levels in written_settings(written).items()}
    except ValueError as error:
        raise BadInput(f"--only: {error}") from None


def _as_json(name: str, requests: list["Request"], record: dict[str, Any]) -> dict[str, Any]:
    from memshift.campaign.preflight import estimate, preflight

    for request in requests:
        preflight(request)
    costs = list(map(estimate, requests))
    return {
        "name": name,
        "trials": sum(cost.total for cost in costs),
        "to_run": sum(len(cost.pending) for cost in costs),
        "jobs": max(cost.jobs for cost in costs),
        "seconds": round(sum(cost.trials.seconds for cost in costs)),
        "build_seconds": round(sum(cost.builds.seconds for cost in costs)),
        "disk_bytes": sum(cost.trials.disk_bytes for cost in costs),
        "cache_bytes": sum(cost.builds.disk_bytes for cost in costs),
        **record,
    }
