import os
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from memshift.build.host_cache import build_store
from memshift.images.cache import entry_path
from memshift.node.host_cache import HostCache, Settings

from .real_guest import RealGuest
from .stand_in import StandIn

SANITIZERS = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


@pytest.fixture
def ssd_folder():
    """Beside the build cache, since the folder for temporary files may be in memory."""
    parent = entry_path("programs", "any").parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent.parent) as folder:
        yield Path(folder)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def store(ssd_folder, cleanup):
    """Starts a store under the sanitizers. The test fails unless it ends cleanly, and without leaks."""

    def start(**settings):
        cache = HostCache(build_store([*SANITIZERS, *WARNINGS]), Settings(**settings), ssd_folder)
        cleanup.callback(ended_cleanly, cache)
        return cache

    def ended_cleanly(cache):
        cache.close()
        assert not [fault for fault in cache.faults() if "died" in fault and "signal 9" not in fault]

    return start


@pytest.fixture
def stand_in(cleanup):
    """Adds a VM whose container 1 has weights 1 and 1."""

    def connect(cache, name, *weights):
        cache.add_vm(name, *weights)
        guest = cleanup.enter_context(closing(StandIn(cache, name)))
        guest.configure(1, "a", 1, 1)
        return guest

    return connect


@pytest.fixture
def real_store(ssd_folder, cleanup):
    """Starts the store as it is built for trials."""
    return lambda **settings: cleanup.enter_context(
        HostCache(build_store(), Settings(**settings), ssd_folder)
    )


@pytest.fixture
def real_guest(tmp_path_factory, cleanup):
    def boot(device, **options):
        kernel = os.environ.get("MEMSHIFT_TEST_DOUBLEDECKER_KERNEL", "doubledecker-6.12")
        guest = RealGuest(kernel, device, tmp_path_factory.mktemp("guest"), **options)
        return cleanup.enter_context(closing(guest))

    return boot
