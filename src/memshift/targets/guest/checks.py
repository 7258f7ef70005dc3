"""What this machine needs in order to run QEMU guests. Nothing here changes it."""

from functools import partial

from memshift.images.commands import program
from memshift.node.host import kvm_offered
from memshift.targets.base import Check
from memshift.targets.guest.qemu import QEMU
from memshift.targets.local_checks import image_checks


def host_checks() -> list[Check]:
    kvm = "offered; each run probes it" if kvm_offered() else "not offered; --clock wall will emulate"
    emulator = Check.of(QEMU, partial(program, QEMU))
    return [emulator, *image_checks(), Check("KVM", kvm_offered(), kvm, needed=False)]
