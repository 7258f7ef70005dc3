from contextlib import ExitStack

import pytest

from .machines import Machine, provisioned_disk


@pytest.fixture
def boot(tmp_path):
    """Boots a machine from a disk, by default the provisioned one, and ends it with the test."""
    with ExitStack() as running:

        def boot_machine(name="node", disk=None, **options):
            (tmp_path / name).mkdir()
            return running.enter_context(Machine(disk or provisioned_disk(), tmp_path / name, **options))

        yield boot_machine


@pytest.fixture
def node(boot):
    return boot()
