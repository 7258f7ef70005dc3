import json
import os

import pytest

from memshift.targets.grid5000 import api, job, reservation
from memshift.targets.grid5000.account import FILE_VARIABLE

from .stand_in import CLUSTER, PASSWORD, SITE, USER, StandIn

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 for tests"


@pytest.fixture(autouse=True)
def site(monkeypatch, write):
    """The stand-in. Every test here has an account that leads to it, and no proxy."""
    stand_in = StandIn()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    account = write("account.yaml", json.dumps({"username": USER, "password": PASSWORD, "uri": stand_in.uri}))
    monkeypatch.setenv(FILE_VARIABLE, str(account))
    monkeypatch.setattr(api, "FIRST_PAUSE", 0.002)
    monkeypatch.setattr(job, "USUAL_JOB_DELAY", 0.05)
    monkeypatch.setattr(job, "MAX_JOB_DELAY", 0)
    monkeypatch.setattr(reservation, "RETRY_SECONDS", 2)
    yield stand_in
    stand_in.close()


@pytest.fixture
def profile(write):
    """Writes a profile for the stand-in's cluster, and gives its path."""
    write("key", "private")
    write("key.pub", PUBLIC_KEY)

    def write_profile(**changes):
        return write(
            "profile.yml", json.dumps({"site": SITE, "cluster": CLUSTER, "nodes": 2, "key": "key"} | changes)
        )

    return write_profile
