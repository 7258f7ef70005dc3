from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import _studies, options
from memshift.cli._completion import names_of
from memshift.cli._machines import Machines, with_machines
from memshift.errors import CannotRun
from memshift.spec.catalogue import Kind

if TYPE_CHECKING:
    from memshift.sensitivity.design import Design

Baseline = Annotated[
    str,
    typer.Argument(
        metavar="SCHEDULE", help="A name, or a file of your own.", autocompletion=names_of(Kind.SCHEDULES)
    ),
]
Kernel = Annotated[
    str, typer.Option(metavar="K", help="The baseline's kernel.", autocompletion=names_of(Kind.KERNELS))
]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B=X|Y",
        help="Of size, phases, device, order and lru, each with levels if you wish.",
        show_default="all",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The campaign.", show_default="results/SCHEDULE-sensitivity"),
]


@with_machines()
def sensitivity(
    schedule: Baseline,
    policy: options.Policies = None,
    vary: Vary = None,
    repeats: options.Repeats = 3,
    out: Out = None,
    kernel: Kernel = options.DEFAULT_KERNEL,
    target: options.TargetName = "guest",
    seed: options.Seed = 1,
    jobs: options.Jobs = None,
    replace: _studies.Replace = False,
    profile: options.Profile = None,
    scale: options.Scale = None,
    plan_only: _studies.PlanOnly = False,
    *,
    machines: Machines,
) -> None:
    """Vary one thing at a time, and name the conclusions that change. The same command resumes."""
    from memshift.campaign.fitness import announce, require_kernels, unfit_trials
    from memshift.campaign.folder_check import check_folder
    from memshift.campaign.forecast import forecast
    from memshift.campaign.preflight import check_resume
    from memshift.sensitivity import output
    from memshift.sensitivity.design import make_design
    from memshift.sensitivity.dimensions import DIMENSIONS, Setup
    from memshift.spec.kernel import load_kernel

    (reference,) = options.references([schedule], profile, scale)
    dimensions, policies = options.names(vary, ",".join(DIMENSIONS)), options.names(policy, "stock")
    design = make_design(Setup(reference, load_kernel(kernel), target), dimensions, policies, repeats, seed)
    out = out or Path("results", f"{design.baseline.labels['schedule']}-sensitivity")
    output.OUTPUT.check(output.files(out))

    print(f"Variants: {', '.join(variant.name for variant in design.variants)}")
    for name, reason in design.left_out.items():
        print(f"{name} cannot apply: {reason}")
    campaigns = []
    for name, plan in design.plans().items():
        runner, folder = machines.open(name), design.folder(out, name)
        if name == design.baseline.target:
            require_kernels(design.baseline.plan, runner)
        announce(unfit_trials(plan, runner).values())
        check_folder(folder, plan)
        ahead = forecast(plan, runner, jobs, folder, check_resume(plan, runner, folder, replace))
        _studies.print_needs(_studies.needs(str(folder), plan, ahead))
        campaigns.append((plan, runner, name, folder, replace, ahead.jobs))
    if not plan_only:
        codes = [_studies.run_study(*campaign) for campaign in campaigns]
        raise typer.Exit(_conclude(design, out, min(filter(None, codes), default=0)))


def _conclude(design: "Design", out: Path, code: int) -> int:
    """Show the scores and write the files. Returns the exit code."""
    from memshift.sensitivity import findings, output
    from memshift.sensitivity.table import read_scores

    table = read_scores(design, out)
    found = findings.compare(table)
    table = output.with_findings(table, found)
    output.show(table, found)
    output.write(table, out)
    print(f"Table and plot: {', '.join(map(str, output.files(out)))}")
    # A variant that the kernel does not support is an answer, as long as the baseline has its scores.
    has_baseline = table.loc[table["variant"] == design.baseline.name, "isolation"].notna().all()
    return 0 if code == CannotRun.exit_code and has_baseline else code
