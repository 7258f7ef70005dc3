from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import options
from memshift.cli._groups import with_groups
from memshift.cli._running import Execution, run_campaigns
from memshift.cli.run import KERNELS, SCHEDULES, Contest
from memshift.errors import CannotRun

Baseline = Annotated[
    str, typer.Argument(metavar="SCHEDULE", help="A name, or a file of your own.", autocompletion=SCHEDULES)
]
Kernel = Annotated[str, typer.Option(metavar="K", help="The baseline's kernel.", autocompletion=KERNELS)]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B=X|Y",
        help="Any of size, phases, device, order, lru and target, each with optional levels.",
        show_default="all",
    ),
]


@with_groups()
def sensitivity(
    schedule: Baseline,
    contest: Contest,
    execution: Execution,
    vary: Vary = None,
    kernel: Kernel = options.DEFAULT_KERNEL,
    out: Annotated[Path | None, options.out("results/SCHEDULE-sensitivity")] = None,
    plan_only: options.PlanOnly = False,
) -> None:
    """Vary one thing at a time, and name the conclusions that change. The same command resumes."""
    from memshift.campaign.preflight import check_kernels
    from memshift.sensitivity import output
    from memshift.sensitivity.design import make_design
    from memshift.sensitivity.dimensions import DIMENSIONS, Setup
    from memshift.spec.kernel import load_kernel

    baseline = Setup(contest.reference(schedule), load_kernel(kernel), execution.target)
    dimensions = options.names(vary, *DIMENSIONS)
    design = make_design(baseline, dimensions, contest.policies, contest.repeats, contest.seed)
    out = out or Path("results", f"{design.baseline.labels['schedule']}-sensitivity")
    output.OUTPUT.check(output.files(out))

    print(f"Variants: {', '.join(variant.name for variant in design.variants)}")
    for name, reason in design.left_out.items():
        print(f"{name} cannot apply: {reason}")
    check_kernels(execution.request(design.baseline.plan, out))
    requests = []
    for target, plan in design.plans().items():
        # The options are the baseline target's, so another target keeps its defaults.
        own = execution.target_options if target == execution.target else {}
        folder, on_target = design.folder(out, target), replace(execution, target=target, target_options=own)
        requests.append(on_target.request(plan, folder, allow_unsupported=True, name=str(folder)))
    code = run_campaigns(requests, plan_only)
    if not plan_only:
        has_baseline = output.conclude(design, out)
        # A variant that the kernel does not support is an answer, as long as the baseline has its scores.
        raise typer.Exit(0 if code == CannotRun.exit_code and has_baseline else code)
