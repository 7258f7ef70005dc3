import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._running import Execution, run_campaigns
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.campaign.preflight import Request

Papers = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PAPER[/EXPERIMENT]]...", help="Names, or folders of your own.", show_default="all"
    ),
]
Repeats = Annotated[
    int | None, typer.Option(min=1, help="Trials for each arm.", show_default="the profile's")
]


@with_groups()
def reproduce(
    execution: Execution,
    papers: Papers = None,
    profile: Annotated[str, typer.Option(metavar="quick|paper", help="The scale.")] = "quick",
    experiment: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only these experiments.")
    ] = None,
    out: Annotated[Path | None, options.out("results/papers-PROFILE")] = None,
    repeats: Repeats = None,
    plan_only: options.PlanOnly = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --plan, print JSON alone.")] = False,
    seed: options.Seed = 1,
) -> None:
    """Run the papers' experiments, judge their claims and draw their figures. The same command resumes."""
    from memshift.papers import definition, pages, plan
    from memshift.papers.outputs import FIGURES, Outputs

    if as_json and not plan_only:
        raise BadInput("--json goes with --plan; the verdicts are in claims.csv")
    out = out or Path("results", f"papers-{profile}")
    requests, records = [], {}
    for paper, names in definition.pick(papers or [], options.names(experiment)).items():
        trials, setups = plan.plan_experiments(paper, names, profile, seed, repeats)
        records[paper] = plan.record(paper, profile, setups)
        write = partial(plan.write_record, out / paper.name, paper, records[paper])
        requests.append(execution.request(trials, out / paper.name, name=paper.name, on_open=write))
    plan.refuse_other_profile(out, profile)
    if as_json:
        print(json.dumps(list(map(_as_json, requests, records.values())), indent=1))
    elif plan_only:
        run_campaigns(requests, plan_only)
        for paper, record in records.items():
            print("", f"### {paper.name}", pages.setup_page(paper, record), sep="\n\n")
    else:
        Outputs(out).check(records)
        code = run_campaigns(requests)
        outputs = Outputs(out)
        drawn = outputs.write(only=list(records))
        judged = [each for paper in records for each in outputs.judgements[paper]]
        print(*map(pages.summary, judged), sep="\n")
        print(f"Claims: {pages.counts(judged)}. Each part, and each scale factor: {out / 'claims.md'}")
        print(f"Figures: {sum(drawn.values())} of {len(drawn)} have trials to be drawn from: {out / FIGURES}")
        raise typer.Exit(code)


def _as_json(request: "Request", record: dict[str, Any]) -> dict[str, Any]:
    from memshift.campaign.preflight import estimate, preflight

    preflight(request)
    cost = estimate(request)
    return {
        "name": request.name,
        "trials": cost.total,
        "to_run": len(cost.pending),
        "jobs": cost.jobs,
        "seconds": round(cost.trials.seconds),
        "build_seconds": round(cost.builds.seconds),
        "disk_bytes": cost.trials.disk_bytes,
        "cache_bytes": cost.builds.disk_bytes,
        **record,
    }
