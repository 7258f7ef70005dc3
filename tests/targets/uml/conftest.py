import textwrap
from functools import partial

import pytest

# After its own work, a script reports one operation in each second that it is asked to run for.
WORKLOAD = """
about: Runs a script.
load:
  parser: lines
  command: >-
    python3 -u /opt/memshift/workloads/script/script.py &&
    for t in $(seq {{ seconds }}); do sleep 1; echo t=$t ops={{ rate | int }}; done
"""


@pytest.fixture(scope="session")
def uml(trials):
    return partial(trials, target="uml")


@pytest.fixture
def scripted(write):
    """Returns a schedule whose one tenant runs a Python script."""

    def schedule(script, pool="{memory: 64MiB}"):
        write("script/workload.yml", WORKLOAD)
        write("script/script.py", textwrap.dedent(script))
        return write(
            "scripted.yml",
            f"""
            pool: {pool}
            tenants: {{a: {{workload: ./script, data: 1MiB}}}}
            phases: [{{for: 3s, load: {{a: 1/s}}}}]
            """,
        )

    return schedule
