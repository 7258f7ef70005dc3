"""What this machine needs in order to build and run User-Mode Linux. Nothing here changes it."""

import sys

from memshift.errors import CannotRun
from memshift.images.commands import capture
from memshift.images.kernels import compiled
from memshift.targets.base import Check
from memshift.targets.local_checks import image_checks
from memshift.targets.uml.engine import FIXED_ADDRESSES

# A process asks its parent to trace it, as each of a guest's does. It prints the error, or 0.
_TRACE_ME = """
import ctypes, os
libc = ctypes.CDLL(None, use_errno=True)
print(ctypes.get_errno() if libc.ptrace(0, 0, None, None) else 0, flush=True)
os._exit(0)
"""


def uml_checks() -> list[Check]:
    probes = {"ptrace": _ptrace, "fixed addresses": _fixed_addresses, "kernel tools": _kernel_tools}
    return [*map(Check.of, probes, probes.values()), *image_checks()]


def _ptrace() -> str:
    if capture(sys.executable, "-ISc", _TRACE_ME).stdout.strip() != "0":
        raise CannotRun(
            "this machine forbids it, by kernel.yama.ptrace_scope above 1 or by a container's seccomp "
            "profile: allow it, or use --target guest"
        )
    return "allowed"


def _fixed_addresses() -> str:
    if capture(*FIXED_ADDRESSES, "true").returncode:
        raise CannotRun(
            "this machine forbids `setarch --addr-no-randomize`, as a container's seccomp profile may: "
            "allow it, or use --target guest"
        )
    return "allowed"


def _kernel_tools() -> str:
    compiled.require_packages(compiled.GUEST_PACKAGES)
    return "installed"
