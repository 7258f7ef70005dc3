import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import _studies, options
from memshift.cli._machines import Machines, with_machines

if TYPE_CHECKING:
    from memshift.papers.definition import Paper

Papers = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PAPER[/EXPERIMENT]]...", help="Names, or folders of your own.", show_default="all"
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", show_default="results/papers-PROFILE")]
Repeats = Annotated[
    int | None, typer.Option(min=1, help="Trials for each arm.", show_default="the profile's")
]


@with_machines()
def reproduce(
    papers: Papers = None,
    profile: Annotated[str, typer.Option(metavar="quick|paper", help="The scale.")] = "quick",
    experiment: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this of the paper.")
    ] = None,
    out: Out = None,
    repeats: Repeats = None,
    plan_only: _studies.PlanOnly = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --plan, print JSON alone.")] = False,
    target: options.TargetName = "guest",
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    replace: _studies.Replace = False,
    *,
    machines: Machines,
) -> None:
    """Run the papers' experiments, judge their claims and draw their figures. The same command resumes."""
    from memshift.campaign.fitness import require_kernels
    from memshift.campaign.folder_check import check_folder
    from memshift.campaign.forecast import forecast
    from memshift.campaign.preflight import check_campaign
    from memshift.errors import BadInput
    from memshift.papers import definition, pages, plan
    from memshift.papers.outputs import Outputs

    if as_json and not plan_only:
        raise BadInput("--json goes with --plan; the verdicts are in claims.csv")
    picked = definition.pick(papers or [], options.names(experiment, "") if experiment else [])
    plans = {
        paper: plan.plan_experiments(paper, names, profile, seed, repeats) for paper, names in picked.items()
    }
    out = out or Path("results", f"papers-{profile}")
    plan.refuse_other_profile(out, profile)
    runner = machines.open(target)
    ahead = {}
    for paper, (trials, _) in plans.items():
        outdated = check_campaign(trials, runner, out / paper.name, replace)
        ahead[paper] = forecast(trials, runner, jobs, out / paper.name, outdated)
    needs = [_studies.needs(paper.name, plans[paper][0], each) for paper, each in ahead.items()]
    records = {paper: plan.record(paper, profile, setups) for paper, (_, setups) in plans.items()}
    if as_json:
        print(
            json.dumps(
                [need | record for need, record in zip(needs, records.values(), strict=True)], indent=1
            )
        )
        return
    for need in needs:
        _studies.print_needs(need)
    if plan_only:
        for paper, record in records.items():
            print("", f"### {paper.name}", pages.setup_page(paper, record), sep="\n\n")
        return
    for paper, (trials, _) in plans.items():
        check_folder(out / paper.name, trials)
    Outputs(out).check(plans)
    for trials, _ in plans.values():
        require_kernels(trials, runner, build=True)
    codes = []
    for paper, (trials, _) in plans.items():
        folder = out / paper.name
        enrolled = partial(plan.write_record, folder, paper, records[paper])
        codes.append(_studies.run_study(trials, runner, target, folder, replace, ahead[paper].jobs, enrolled))
    _conclude(out, list(picked))
    raise typer.Exit(min(filter(None, codes), default=0))


def _conclude(out: Path, papers: list["Paper"]) -> None:
    from memshift.papers import pages
    from memshift.papers.outputs import FIGURES, Outputs

    outputs = Outputs(out)
    drawn = outputs.write(only=papers)
    judged = [each for paper in papers for each in outputs.judgements[paper]]
    print(*map(pages.summary, judged), sep="\n")
    print(f"Claims: {pages.counts(judged)}. Each part, and each scale factor: {out / 'claims.md'}")
    print(f"Figures: {sum(drawn.values())} of {len(drawn)} have trials to be drawn from: {out / FIGURES}")
