"""What a QEMU guest needs of its kernel."""

from memshift.images.kernels import build_kernel
from memshift.images.kernels.contents import DRIVERS, Contents
from memshift.spec.kernel import Kernel
from memshift.spec.schedule import Schedule

# Only a schedule with `pool.device` needs this one.
DISK_DRIVER = "nbd"


def guest_kernel_contents(kernel: Kernel, build: bool) -> Contents:
    if build and not kernel.source.image:
        return Contents.built(kernel, build_kernel(kernel).folder)
    return Contents.of(kernel, in_guests=True)


def missing_driver(contents: Contents, schedule: Schedule | None = None) -> str | None:
    """Say why a guest with this kernel could not use its disks."""
    name = contents.kernel.name
    for driver in DRIVERS:
        if driver != DISK_DRIVER and (reason := contents.lacks_driver(driver)):
            return f"a guest with the kernel {name} could not reach its disks: {reason}"
    if schedule and schedule.pool.device and (reason := contents.lacks_driver(DISK_DRIVER)):
        return (
            f"{schedule.name} gives its disk a device's timing, for which the kernel {name} "
            f"needs the driver {DISK_DRIVER}: {reason}. Use a kernel with CONFIG_BLK_DEV_NBD, built in or "
            "among its modules, or set `device: none` in the schedule's pool"
        )
    return None
