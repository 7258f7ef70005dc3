"""The catalogue's incidents. tests/workloads/test_uml_incidents.py runs them."""

import pytest

from memshift.spec.catalogue import ROOT, Kind, entries
from memshift.spec.resolving import load_schedule
from memshift.spec.sizing import size_warnings

INCIDENTS = [name for name in entries(Kind.SCHEDULES) if name.startswith("incidents/")]


@pytest.mark.parametrize("name", INCIDENTS)
def test_size_does_not_decide_an_incident(name):
    assert size_warnings(load_schedule(name)) == []


def test_the_manual_describes_each_incident():
    lines = (ROOT / "docs/incidents.md").read_text().splitlines()
    described = [f"incidents/{line.strip('#` ')}" for line in lines if line.startswith("### `")]
    assert INCIDENTS and sorted(described) == sorted(INCIDENTS)
