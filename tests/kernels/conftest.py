"""These tests need a compiled kernel. To test another build, name its kernel file in these variables."""

import os
from functools import partial

import pytest

from memshift.images.kernels import build_kernel
from memshift.images.kernels.uml import build_uml_kernel
from memshift.spec.kernel import load_kernel

from .bare_guest import boot


@pytest.fixture(scope="session")
def patched():
    return os.environ.get("MEMSHIFT_TEST_KERNEL", "memshift-6.12")


@pytest.fixture(scope="session")
def unpatched():
    return os.environ.get("MEMSHIFT_TEST_UNPATCHED_KERNEL", "lean-6.12")


@pytest.fixture(scope="session")
def debug():
    return os.environ.get("MEMSHIFT_TEST_DEBUG_KERNEL", "memshift-6.12-debug")


@pytest.fixture(scope="session", params=["guest", "uml"])
def target(request):
    return request.param


@pytest.fixture(scope="session")
def trials(trials, target):
    """Runs each trial on both engines."""
    return partial(trials, target=target)


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    """Runs a script on a kernel in a bare guest, and gives the console."""

    def run(kernel, script, target="guest", **options):
        image = (build_uml_kernel if target == "uml" else build_kernel)(load_kernel(kernel)).image
        return boot(image, script, tmp_path_factory.mktemp("bare-guest"), target=target, **options)

    return run
