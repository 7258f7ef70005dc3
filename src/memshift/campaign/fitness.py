"""Tells before a kernel boots that it is unfit. Every command that plans or runs trials asks here."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from memshift.campaign.plan import Names, Plan
from memshift.errors import BadInput
from memshift.images.kernels import build_kernel
from memshift.images.kernels.contents import DRIVERS, Contents
from memshift.node.policies.base import CLASSIC_LRU
from memshift.spec.controls import CONTROLS
from memshift.spec.kernel import Kernel
from memshift.spec.policy import Policy
from memshift.spec.schedule import Schedule
from memshift.targets.base import Target
from memshift.targets.guest import Guest

log = logging.getLogger(__name__)

# Gives a kernel's entry in the cache, if it has been built for a guest.
Built = Callable[[Kernel], Path | None]

DISK_DRIVER = "nbd"
# The option behind each file that a kernel's settings may write.
SETTING_OPTIONS = {
    "/sys/kernel/mm/lru_gen/": "LRU_GEN",
    "/sys/kernel/mm/transparent_hugepage/": "TRANSPARENT_HUGEPAGE",
    "/sys/module/zswap/": "ZSWAP",
}


def require_kernels(plan: Plan, target: Target, build: bool = False) -> None:
    """With `build`, a guest's kernel is built first, since that tells more than its definition."""
    built = (lambda kernel: build_kernel(kernel).folder) if build else None
    if unfit := next(_unfit(plan, target, built), None):
        raise BadInput(unfit[1])


def unfit_trials(plan: Plan, target: Target, built: Built | None = None) -> dict[Names, str]:
    """The reason for each combination that `require_kernels` would refuse."""
    return dict(_unfit(plan, target, built))


def announce_unfit(plan: Plan, target: Target) -> None:
    """For a study that goes on without what its kernel lacks. One with no contestant left is refused."""
    unfit = unfit_trials(plan, target)
    left = (trial for trial in plan.trials if trial.names not in unfit)
    if unfit and all(trial.policy.name in CONTROLS for trial in left):
        raise BadInput(next(iter(unfit.values())))
    announce(unfit.values())


def announce(reasons: Iterable[str]) -> None:
    for reason in dict.fromkeys(reasons):
        log.warning("Unsupported, and so not booted: %s", reason)


def _unfit(plan: Plan, target: Target, built: Built | None) -> Iterator[tuple[Names, str]]:
    kernels: dict[tuple[str, bool], Contents] = {}
    for trial in (trial for trial in plan.trials if trial.repeat == 1):
        in_guests, kernel = isinstance(target, Guest) or trial.schedule.needs_host, trial.kernel
        if (key := (kernel.name, in_guests)) not in kernels:
            entry = built(kernel) if built and in_guests and not kernel.source.image else None
            kernels[key] = Contents.built(kernel, entry) if entry else Contents.of(kernel, in_guests)
        try:
            require_kernel(kernels[key], in_guests)
            if in_guests:
                _require_disk_driver(kernels[key], trial.schedule)
            _require_policy(kernels[key], trial.policy, trial.schedule)
        except BadInput as error:
            yield trial.names, str(error)


def require_kernel(contents: Contents, in_guests: bool) -> None:
    """Whatever the schedule and the policy."""
    kernel = contents.kernel
    for driver in DRIVERS if in_guests else ():
        if driver != DISK_DRIVER and (reason := contents.lacks_driver(driver)):
            raise BadInput(f"a guest with the kernel {kernel.name} could not reach its disks: {reason}")
    files = [*kernel.settings.as_files(), *["/sys/kernel/mm/lru_gen/"] * (kernel.settings.lru == "mglru")]
    for folder, option in SETTING_OPTIONS.items():
        if any(file.startswith(folder) for file in files) and contents.lacks_option(option):
            raise BadInput(f"the settings of the kernel {kernel.name} need CONFIG_{option}, which it lacks")


def _require_disk_driver(contents: Contents, schedule: Schedule) -> None:
    if schedule.pool.device and (reason := contents.lacks_driver(DISK_DRIVER)):
        raise BadInput(
            f"{schedule.name} gives its disk a device's timing, for which the kernel {contents.kernel.name} "
            f"needs the driver {DISK_DRIVER}: {reason}. Use a kernel with CONFIG_BLK_DEV_NBD, built in or "
            "among its modules, or set `device: none` in the schedule's pool"
        )


def _require_policy(contents: Contents, policy: Policy, schedule: Schedule) -> None:
    has_jobs = any(tenant.job for tenant in schedule.tenants)
    for part in policy.parts:
        needs = part.kernel_needs() | ({"CHECKPOINT_RESTORE"} if part.suspends and has_jobs else set())
        if lack := next(_lacks(contents, needs, part.knobs()), None):
            raise BadInput(
                f"policy {policy.name!r} cannot run on the kernel {contents.kernel.name}, "
                f"which {lack}; {part.remedy}"
            )


def _lacks(contents: Contents, needs: set[str], knobs: set[str]) -> Iterator[str]:
    for option in sorted(needs - {CLASSIC_LRU}):
        if contents.lacks_option(option):
            yield f"lacks CONFIG_{option}"
    if CLASSIC_LRU in needs and contents.lru == "mglru":
        yield "has MGLRU on where the policy needs the classic LRU"
    if "PSI" in needs:
        switches = [word for word in contents.kernel.cmdline.split() if word.startswith("psi=")]
        is_off = contents.options.get("PSI_DEFAULT_DISABLED") == "y"
        if switches[-1][4:5] in ("0", "n", "N") if switches else is_off:
            yield "boots with PSI off, unless its `cmdline` has psi=1"
    yield from (f"has no {knob}" for knob in sorted(knobs) if contents.lacks_knob(knob))
