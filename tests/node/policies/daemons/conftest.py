import json

import pytest


class Trial:
    """One policy's trial, with the figures of its events, which `results.events` leaves out."""

    def __init__(self, results, policy):
        trial = results.trials.set_index("policy").loc[policy, "trial"]
        self.raw = results.folder / "trials" / trial / "raw"
        self.samples = results.samples[results.samples["trial"] == trial]

    def rows(self, stream):
        return [json.loads(line) for line in (self.raw / f"{stream}.jsonl").read_text().splitlines()]

    def events(self, kind, tenant=...):
        found = [event for event in self.rows("events") if event["kind"] == kind]
        return found if tenant is ... else [event for event in found if event["tenant"] == tenant]

    def mib(self, second=None, column="footprint_bytes"):
        """For each tenant, by default at the end."""
        at = self.samples[self.samples["t"] == (second or self.samples["t"].max())]
        return at.set_index("tenant")[column] / 2**20

    def cpu_share(self, since):
        counters = self.rows("counters")
        first, last = counters[since], counters[-1]
        return (last["policy_cpu_s"] - first["policy_cpu_s"]) / (last["t"] - first["t"])


@pytest.fixture(scope="session")
def trial_of():
    return Trial
