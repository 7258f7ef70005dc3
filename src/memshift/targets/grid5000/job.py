"""The OAR job that holds the nodes: submit it or attach to it, wait for it, and release it."""

import logging
import secrets
import time
from contextlib import suppress

from memshift.errors import BadInput, CannotRun
from memshift.spec.digest import digest
from memshift.targets.grid5000.api import Api, Item, Refused, Unanswered, polls
from memshift.targets.grid5000.ledger import Ledger
from memshift.targets.grid5000.profile import START_FORMAT, Profile
from memshift.targets.grid5000.walltime import as_clock, french

FINAL = ("terminated", "error")
ENDING = (*FINAL, "toerror", "finishing")
MAX_POSTS = 3
# Seconds for the job of an unanswered request to show, as a rule and at most, and for a deleted one to end.
USUAL_JOB_DELAY, MAX_JOB_DELAY, DELETION = 30.0, 330.0, 180.0

log = logging.getLogger(__name__)


def job_request(profile: Profile, seconds: int, name: str) -> Item:
    request = {
        "name": name,
        "command": "sleep infinity",
        "resources": f"{{cluster='{profile.cluster}'}}/nodes={profile.nodes},walltime={as_clock(seconds)}",
        "types": list(dict.fromkeys(["deploy", *profile.types])),
        "queue": profile.queue,
        "project": profile.project,
        "properties": profile.properties,
        "reservation": profile.start and profile.start.strftime(START_FORMAT),
    }
    return {key: value for key, value in request.items() if value is not None}


def why_it_ended(job: Item) -> str:
    events = [f"{event['type']}: {event.get('description', '')}".strip() for event in job.get("events", [])]
    return "; ".join(events[-3:]) or job.get("message") or f"its state is {job['state']}"


class Job:
    def __init__(self, api: Api, profile: Profile, ledger: Ledger) -> None:
        self.api = api
        self.profile = profile
        self.ledger = ledger
        self._jobs = f"/sites/{profile.site}/jobs"
        self._holder = f"{api.account.username} at {api.account.uri}/sites/{profile.site}"
        self._terms = digest(profile.cluster, profile.nodes, profile.properties, profile.environment)
        if ledger.holder not in ("", self._holder):
            raise BadInput(
                f"this campaign may still hold the job {ledger.name} as {ledger.holder}. Resume with that "
                f"account and site, or end the job there and remove {ledger.folder}"
            )

    def __str__(self) -> str:
        return f"job {self.ledger.job or self.ledger.name} at {self.profile.site}"

    def attach(self, min_seconds: float) -> bool:
        """Take up the job of an interrupted run, or release it where it is of no more use."""
        job = self._find(self._undecided_for())
        if job and job["state"] not in ENDING and self.ledger.terms == self._terms:
            spent = time.time() - job["started_at"] if job["state"] == "running" else 0
            # Deletion is asynchronous, so a job can be doomed and still running.
            doomed = any(event["type"] == "FRAG_JOB_REQUEST" for event in job.get("events", []))
            if not doomed and job["walltime"] - spent > min_seconds:
                log.info(f"Attached to {self}")
                return True
        self.release()
        return False

    def submit(self, seconds: int) -> None:
        ledger = self.ledger
        ledger.name = f"memshift-{secrets.token_hex(6)}"
        ledger.holder, ledger.terms = self._holder, self._terms
        while not ledger.job:
            before = ledger.posts, ledger.posted_at
            ledger.posts, ledger.posted_at = ledger.posts + 1, time.time()
            ledger.save()
            try:
                ledger.job = self.api.post(self._jobs, job_request(self.profile, seconds, ledger.name))["uid"]
            except Refused as error:
                ledger.posts, ledger.posted_at = before
                raise BadInput(str(error)) if error.status == 400 else error from None
            except Unanswered as error:
                log.warning(f"{error}. Looking for the job by its name")
                if not self._find() and ledger.posts == MAX_POSTS:
                    raise
        ledger.save()
        log.info(f"Submitted {self}: {self.profile.nodes} × {self.profile.cluster} for {as_clock(seconds)}")

    def wait(self) -> Item:
        """Wait until the job runs, and return it. Until then its nodes are only a forecast."""
        told = None
        for _ in polls(self.profile.queue_timeout):
            job = self.read()
            if job["state"] == "running":
                return job
            if job["state"] in ENDING:
                raise CannotRun(f"{self} ended before it ran: {why_it_ended(job)}")
            if (forecast := job.get("scheduled_at")) and forecast != told:
                log.info(f"Waiting for {self}, due on {french(forecast):%A %d %B at %H:%M}, French time")
                told = forecast
        raise CannotRun(f"{self} did not start within the profile's queue_timeout")

    def read(self) -> Item:
        return self.api.get(f"{self._jobs}/{self.ledger.job}")

    def release(self) -> None:
        """Delete what the ledger's requests made, and nothing else. Raises if a job may live on."""
        if job := self._find():
            # A request that was given up for lost can still have made a job.
            namesakes = self._namesakes() if self.ledger.posts > 1 else []
            late = [twin for twin in namesakes if twin["uid"] != job["uid"]]
            for each in [job, *(late if len(late) < self.ledger.posts else [])]:
                self._delete(each)
        elif self._undecided_for() > 0:
            raise CannotRun("the request for a job went unanswered, and the job can yet appear")
        self.ledger.clear()

    def _undecided_for(self) -> float:
        return 0 if self.ledger.job else self.ledger.posted_at + MAX_JOB_DELAY - time.time()

    def _delete(self, job: Item) -> None:
        path, accepted, failure = f"{self._jobs}/{job['uid']}", False, "it has not ended yet"
        if job["state"] in FINAL:
            return
        for _ in polls(DELETION):
            if not accepted:
                try:
                    self.api.delete(path)
                    accepted = True
                except (Refused, Unanswered) as error:
                    accepted, failure = "already killed" in str(error), str(error)
                    if isinstance(error, Refused) and error.status in (401, 403) and not accepted:
                        raise
            if self.api.get(path)["state"] in FINAL:  # A deleted job ends in `error`.
                log.info(f"Released job {job['uid']} at {self.profile.site}")
                return
        raise CannotRun(failure)

    def _find(self, seconds: float = 0) -> Item | None:
        if self.ledger.job:
            try:
                job = self.read()
            except Refused as error:
                if error.status != 404:
                    raise
                return None
            return job if self._is_ours(job) else None
        for _ in polls(max(USUAL_JOB_DELAY, seconds)) if self.ledger.posts else ():
            jobs = self._namesakes()
            if len(jobs) > 1:
                ids = " and ".join(str(job["uid"]) for job in jobs)
                raise CannotRun(
                    f"the jobs {ids} at {self.profile.site} are all named "
                    f"{self.ledger.name}, so none is touched. End those that you do not want with `oardel`"
                )
            if jobs:
                self.ledger.job = jobs[0]["uid"]
                with suppress(OSError):  # A full disk must not prevent a release.
                    self.ledger.save()
                return jobs[0]
        return None

    def _namesakes(self) -> list[Item]:
        # Not filtered by state, since that filter cannot match the states that begin with `to`.
        jobs = self.api.items(self._jobs, user=self.api.account.username, name=self.ledger.name)
        return [job for job in jobs if self._is_ours(job) and job["state"] not in FINAL]

    def _is_ours(self, job: Item) -> bool:
        return (job.get("name"), job.get("user")) == (self.ledger.name, self.api.account.username)
