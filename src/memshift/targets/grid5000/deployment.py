"""Deploys the profile's environment on the job's nodes with Kadeploy, and retries those that fail."""

import logging
from contextlib import suppress

from memshift.errors import BadInput, CannotRun
from memshift.targets.grid5000.api import Item, Refused, Unanswered, polls
from memshift.targets.grid5000.job import ENDING, Job, why_it_ended
from memshift.targets.grid5000.profile import Profile

FINAL = ("terminated", "error", "canceled")
ATTEMPTS = 3

log = logging.getLogger(__name__)


def deployment_request(profile: Profile, nodes: list[str]) -> Item:
    return {"nodes": nodes, "environment": profile.environment, "key": profile.public_key()}


class Deployer:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.api, self.profile, self.ledger = job.api, job.profile, job.ledger
        self._deployments = f"/sites/{self.profile.site}/deployments"

    def deploy(self, nodes: list[str]) -> list[str]:
        """Deploy the nodes, and return those that came up. Raise if the job is left without any."""
        why = ""
        for _ in range(ATTEMPTS):
            if missing := [node for node in nodes if node not in self.ledger.deployed]:
                why = self._deploy_once(missing)
        if not self.ledger.deployed:
            raise CannotRun(f"no node took {self.profile.environment} in {ATTEMPTS} attempts: {why}")
        return [node for node in nodes if node in self.ledger.deployed]

    def cancel(self) -> None:
        if self.ledger.deployment:
            with suppress(CannotRun):  # It ends with the job at the latest.
                self.api.delete(f"{self._deployments}/{self.ledger.deployment}")
            self.ledger.deployment = None

    def _deploy_once(self, nodes: list[str]) -> str:
        """Note the nodes that come up in the ledger, and say what happened to the others."""
        self._require_job()
        log.info(f"Deploying {self.profile.environment} on {', '.join(nodes)}")
        try:
            self.ledger.deployment = self.ledger.deployment or self._under_way(nodes) or self._start(nodes)
        except Unanswered as error:  # Kadeploy's refusals come as status 500 too.
            log.warning(str(error))
            return str(error)
        self.ledger.save()
        outcome = self._outcome()
        results = outcome.get("result") or {}
        good = [node for node in nodes if results.get(node, {}).get("state") == "OK"]
        self.ledger.deployed += good if outcome["status"] == "terminated" else []
        self.ledger.deployment = None
        self.ledger.save()
        failed = [node for node in nodes if node not in self.ledger.deployed]
        steps = {results[node].get("micro") for node in failed if node in results} - {None}
        why = outcome.get("output") or ", ".join(f"failed at {step}" for step in sorted(steps))
        why = f"the deployment ended {outcome['status']!r}" + (f" ({why.strip()})" if why else "")
        if failed:
            log.warning(f"{', '.join(failed)} did not come up: {why}")
        return why

    def _start(self, nodes: list[str]) -> str:
        try:
            return str(self.api.post(self._deployments, deployment_request(self.profile, nodes))["uid"])
        except Refused as error:
            raise BadInput(str(error)) if error.status == 400 else error from None
        except Unanswered:
            if started := self._under_way(nodes):
                return started
            raise

    def _under_way(self, nodes: list[str]) -> str | None:
        """Find a deployment whose reply was lost. One from before the job can be stuck at `processing`."""
        since = self.job.read()["started_at"]
        running = self.api.items(self._deployments, user=self.api.account.username, status="processing")
        ours = (each for each in running if set(each["nodes"]) == set(nodes) and each["created_at"] >= since)
        return next((str(each["uid"]) for each in ours), None)

    def _outcome(self) -> Item:
        path = f"{self._deployments}/{self.ledger.deployment}"
        for _ in polls(self.profile.deploy_timeout):
            self.api.refresh(path)  # A GET alone gives the stored record, without asking Kadeploy.
            deployment = self.api.get(path)
            if deployment["status"] in FINAL:
                return deployment
            self._require_job()
        self.cancel()
        return {"status": "canceled", "output": "it did not finish within the profile's deploy_timeout"}

    def _require_job(self) -> None:
        if (job := self.job.read())["state"] in ENDING:
            raise CannotRun(f"{self.job} has ended: {why_it_ended(job)}")
