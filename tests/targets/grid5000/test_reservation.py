"""Reserving, deploying and releasing, through python-grid5000 against the stand-in."""

import json
import logging
import time
from contextlib import contextmanager

import pytest

from memshift.errors import BadInput, CannotRun
from memshift.spec.resolving import load_schedule
from memshift.targets.grid5000 import job as jobs
from memshift.targets.grid5000 import walltime
from memshift.targets.grid5000.access import known_hosts
from memshift.targets.grid5000.account import account_file, load_account
from memshift.targets.grid5000.ledger import Ledger
from memshift.targets.grid5000.profile import load_profile
from memshift.targets.grid5000.reservation import Reservation

from .conftest import PUBLIC_KEY
from .stand_in import BASIC, PASSWORD, Fault

WORK = walltime.Work(whole=3600, longest=300)
ONE, TWO = "gros-1.invalid", "gros-2.invalid"


def hosts(inventory):
    return list(json.loads(inventory.read_text())["all"]["hosts"])


class Killed(BaseException):
    pass


@pytest.fixture
def reserve(profile, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    (tmp_path / "out").mkdir()

    @contextmanager
    def reserve(provision=lambda _: {}, work=WORK, schedules=(), **changes):
        reservation = Reservation(load_profile(str(profile(**changes))), load_account(account_file()))
        reservation.api.retry_seconds = 0.05
        reservation.check(list(schedules), work)
        with reservation.held(tmp_path / "out", work, provision) as nodes:
            yield nodes

    return reserve


@pytest.fixture
def kill(reserve, monkeypatch):
    """Ends a run as SIGKILL would, with no release: once it has the nodes, or at a step before."""

    def kill(at=None, **changes):
        def die(*_):
            raise Killed

        with monkeypatch.context() as patch:
            patch.setattr("memshift.targets.grid5000.reservation._release", die)
            if at:
                patch.setattr(f"memshift.targets.grid5000.{at}", die)
            with pytest.raises(Killed), reserve(**changes):
                pass

    return kill


def refused(reserve, error, match, **options):
    with pytest.raises(error, match=match) as caught, reserve(**options):
        pytest.fail("the campaign was given nodes")
    return str(caught.value)


def test_a_job_waits_is_deployed_on_its_real_nodes_and_is_released(site, reserve, tmp_path):
    with reserve(project="lab", types=["night"]) as nodes:
        (job,) = site.jobs.values()
        assert hosts(nodes.inventory) == [ONE, TWO]
        assert nodes.deadline == job["started_at"] + job["walltime"] - walltime.RESERVE
    (asked,) = site.bodies("POST /jobs")
    assert asked["resources"] == "{cluster='gros'}/nodes=2,walltime=01:48:00"
    assert (asked["types"], asked["project"]) == (["deploy", "night"], "lab")
    assert site.bodies("POST /deployments") == [
        {"nodes": [ONE, TWO], "environment": "debian12-min", "key": PUBLIC_KEY}
    ]
    # The deletion took several polls and ended in `error`, which is no failure.
    assert job["state"] == "error" and len(site.bodies("DELETE /jobs/.*")) == 1
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("ending", [KeyboardInterrupt, CannotRun, ZeroDivisionError])
def test_the_nodes_are_released_however_the_campaign_ends(site, reserve, ending):
    with pytest.raises(ending), reserve():
        raise ending
    assert len(site.jobs) == 1 and not site.live()


@pytest.mark.parametrize("step", ["job.Job.wait", "deployment.Deployer._outcome"])
def test_ctrl_c_before_the_campaign_releases_too(site, reserve, monkeypatch, step):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(f"memshift.targets.grid5000.{step}", interrupt)
    refused(reserve, KeyboardInterrupt, None)
    assert len(site.jobs) == 1 and not site.live()
    assert all(each["status"] == "canceled" for each in site.deployments.values())


def test_a_job_that_never_starts_is_given_up(site, reserve):
    site.course = ["waiting"]
    refused(reserve, CannotRun, "queue_timeout", queue_timeout="50ms")
    assert not site.live() and not site.deployments


def test_a_job_that_fails_in_the_queue_is_reported(site, reserve):
    site.course = ["waiting", "toerror", "error"]
    refused(reserve, CannotRun, "ended before it ran")
    assert not site.live()


def test_a_job_that_dies_at_its_walltime_is_named_as_the_cause(site, reserve):
    with pytest.raises(CannotRun, match=r"ended early \(WALLTIME.*reserves again"), reserve():
        site.expire(*site.jobs.values())
        raise CannotRun("every node is lost")
    assert not site.bodies("DELETE .*")


def test_a_job_that_dies_during_the_deployment_ends_the_wait(site, reserve):
    site.outcomes = ["processing"]
    site.on_request = lambda request: request.startswith("PUT") and site.expire(*site.jobs.values())
    refused(reserve, CannotRun, "WALLTIME")
    assert len(site.deployments) == 1


@pytest.mark.parametrize("status", [None, 500, 504])
def test_a_job_whose_reply_is_lost_is_found_and_not_submitted_twice(site, reserve, status):
    site.course = ["tolaunch", "running"]  # a state that the API's filter cannot match
    site.faults = [Fault("POST /jobs", status, after=True)]
    with reserve():
        pass
    assert len(site.bodies("POST /jobs")) == 1 and not site.live()


def test_a_request_that_made_no_job_is_sent_again(site, reserve):
    site.faults = [Fault("POST /jobs", 500, "OAR is unreachable", times=2)]
    with reserve():
        assert len(site.jobs) == 1


def test_a_job_that_shows_only_after_the_second_request_is_released_too(site, reserve):
    site.faults = [Fault("POST /jobs", 504)]
    with reserve():
        site.add_job(site.bodies("POST /jobs")[0]["name"], state="waiting")
    assert len(site.jobs) == 2 and not site.live()


def test_a_job_that_can_yet_appear_is_not_forgotten(site, reserve, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOB_DELAY", 330)
    site.faults = [Fault("POST /jobs", 504, times=3)]
    said = refused(reserve, CannotRun, "can yet appear")
    late = site.add_job(site.bodies("POST /jobs")[0]["name"], nodes=2)
    assert late["name"] in said
    with reserve():
        assert list(site.jobs) == [late["uid"]]
    assert not site.live()


def test_the_job_is_found_behind_many_pages_of_others(site, reserve):
    def crowd(request):
        if request == "GET /jobs" and len(site.jobs) == 1:
            for _ in range(600):
                site.add_job(site.jobs[1000]["name"], state="terminated")

    site.on_request, site.faults = crowd, [Fault("POST /jobs", None, after=True)]
    with reserve():
        assert site.live() == [1000]
    assert len(site.bodies("POST /jobs")) == 1


def test_two_jobs_of_the_same_name_are_an_error_and_neither_is_deleted(site, reserve):
    site.on_request = lambda r: (
        r == "GET /jobs" and len(site.jobs) == 1 and site.add_job(site.jobs[1000]["name"])
    )
    site.faults = [Fault("POST /jobs", None, after=True)]
    refused(reserve, CannotRun, "1001 and 1000 at nancy are all named")
    assert len(site.live()) == 2


def test_only_its_own_job_is_deleted(site, reserve):
    with reserve():
        name = site.jobs[1000]["name"]
        others = [site.add_job(name), site.add_job(name, user="colleague"), site.add_job("memshift")]
    assert site.live() == [job["uid"] for job in others]


def test_a_ledger_that_names_another_job_deletes_nothing(site, reserve, kill):
    kill()
    site.jobs[1000]["name"] = "thesis"
    with reserve():
        pass
    assert site.live() == [1000]


@pytest.mark.parametrize(
    "at", ["job.Job.wait", "deployment.Deployer._outcome", "reservation.write_inventory", None]
)
def test_after_a_kill_it_attaches_and_repeats_nothing(site, reserve, kill, at):
    kill(at)
    provisioned = []
    with reserve(lambda inventory: provisioned.append(inventory) or {}) as nodes:
        assert hosts(nodes.inventory) == [ONE, TWO]
    assert (len(site.jobs), len(site.deployments), len(provisioned)) == (1, 1, 1 if at else 0)
    assert not site.live()


def test_after_a_kill_in_mid_request_it_attaches_by_name(site, reserve, kill):
    site.faults = [Fault("POST /jobs", None, after=True)]
    kill("job.log.warning")
    with reserve():
        assert list(site.jobs) == [1000]


@pytest.mark.parametrize("why", ["over", "nearly over", "doomed", "other nodes"])
def test_a_job_of_no_more_use_is_replaced(site, reserve, kill, why):
    kill()
    old = site.jobs[1000]
    if why == "over":
        site.expire(old)
    if why == "nearly over":
        old["started_at"] = int(time.time()) - old["walltime"] + 400
    if why == "doomed":  # so that the second DELETE is answered with "already killed"
        site._delete(old)
    with reserve(nodes=1 if why == "other nodes" else 2):
        assert site.live() == [1001]
    assert len(site.deployments) == 2 and not site.live()


def test_a_job_at_another_site_is_not_forgotten(site, reserve, kill, tmp_path):
    kill()
    ledger = Ledger.of(tmp_path / "out")
    ledger.holder = ledger.holder.replace("nancy", "lille")
    ledger.save()
    refused(reserve, BadInput, "may still hold the job .* as tester at .*lille")
    assert Ledger.of(tmp_path / "out").job == 1000


@pytest.mark.parametrize(
    ("status", "error", "posts"),
    [(400, BadInput, 1), (401, CannotRun, 1), (403, CannotRun, 1), (404, CannotRun, 1), (500, CannotRun, 3)],
)
def test_a_plain_text_error_is_quoted(site, reserve, status, error, posts):
    site.faults = [Fault("POST /jobs", status, "There are not\nenough resources", times=9)]
    refused(reserve, error, rf"\({status}\): There are not enough resources")
    assert len(site.bodies("POST /jobs")) == posts


def test_an_api_that_is_away_for_a_while_costs_no_job(site, reserve):
    site.faults = [
        Fault(request, status, times=2)
        for request in (r"GET /jobs/\d+", "PUT .*", "DELETE .*")
        for status in (None, 502)
    ]
    with reserve():
        pass
    assert len(site.jobs) == len(site.deployments) == 1 and not site.live()


@pytest.mark.parametrize("status", [403, 500])
def test_a_release_that_fails_is_loud_and_can_be_made_good(site, reserve, monkeypatch, status):
    site.faults = [Fault("DELETE /jobs/.*", status, "No", times=999)]
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "DELETION", 0.05)
        with pytest.raises(CannotRun, match="job 1000 at nancy may still hold its nodes"), reserve():
            pass
    site.faults = []
    with reserve():
        pass
    assert list(site.jobs) == [1000] and not site.live()


def test_only_a_node_that_ends_ko_is_deployed_again(site, reserve):
    site.outcomes = [[TWO]]
    with reserve() as nodes:
        assert hosts(nodes.inventory) == [ONE, TWO]
    assert [body["nodes"] for body in site.bodies("POST /deployments")] == [[ONE, TWO], [TWO]]


def test_a_node_that_stays_ko_is_left_out(site, reserve, caplog):
    site.outcomes = [[TWO]] * 9
    with reserve() as nodes:
        assert hosts(nodes.inventory) == [ONE]
    assert len(site.deployments) == 3
    assert "failed at wait_reboot" in caplog.text and f"Going on without {TWO}" in caplog.text


@pytest.mark.parametrize(
    ("outcome", "said"),
    [("error", "Kadeploy broke"), ("canceled", "'canceled'"), ("processing", "deploy_timeout")],
)
def test_a_deployment_without_a_result_is_tried_three_times(site, reserve, outcome, said):
    site.outcomes = [outcome] * 9
    timeout = "30ms" if outcome == "processing" else "1h"
    refused(reserve, CannotRun, f"in 3 attempts.*{said}", deploy_timeout=timeout)
    assert len(site.deployments) == 3 and not site.live()
    assert all(each["status"] != "processing" for each in site.deployments.values())


@pytest.mark.parametrize("after", [False, True])
def test_a_deployment_that_is_refused_or_loses_its_reply_runs_once(site, reserve, after):
    site.faults = [Fault("POST /deployments", 500, "Cannot launch deployment", after=after)]
    with reserve():
        assert len(site.deployments) == 1


def test_a_node_that_cannot_be_provisioned_is_deployed_afresh_with_a_new_host_key(site, reserve, tmp_path):
    seen = []

    def provision(inventory):
        (ledger,) = tmp_path.rglob(".grid5000")
        seen.append((hosts(inventory), len(list(ledger.glob("known_hosts*")))))
        for host in hosts(inventory):
            known_hosts(ledger, host).touch()
        return {TWO: "unreachable"} if len(seen) == 1 else {}

    with reserve(provision) as nodes:
        assert hosts(nodes.inventory) == [ONE, TWO]
    assert seen == [([ONE, TWO], 0), ([TWO], 1)]
    assert site.bodies("POST /deployments")[1]["nodes"] == [TWO]


def test_without_a_provisioned_node_the_job_is_released(site, reserve):
    refused(
        reserve, CannotRun, "provisioned: no GRUB", provision=lambda i: dict.fromkeys(hosts(i), "no GRUB")
    )
    assert not site.live()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"site": "nanci"}, "did you mean 'nancy'"),
        ({"cluster": "gross"}, "did you mean 'gros'"),
        ({"nodes": 5}, "has 4 nodes"),
        ({"queue": "production"}, "the choices are default"),
        ({"environment": "debian12-mim"}, "did you mean 'debian12-min'"),
        ({"environment": "debian12-min@colleague"}, "unknown environment"),
        ({"walltime": "10min"}, "the set-up and one trial take 00:40:00"),
        ({"start": "2020-01-01 19:00"}, "is past"),
        ({"key": "absent"}, "no SSH key"),
    ],
)
def test_a_profile_is_checked_before_anything_is_reserved(site, reserve, changes, said):
    refused(reserve, BadInput, said, **changes)
    assert not site.bodies("POST .*")


@pytest.mark.parametrize(
    ("node", "said"),
    [
        ({"architecture": {"platform_type": "aarch64"}}, "runs on x86_64"),
        ({"exotic": True}, r"types: \[exotic\]"),
        ({"main_memory": {"ram_size": 1 << 27}}, "wake-up needs more than"),
        ({"supported_job_types": {"deploy": False, "queues": []}}, "0 nodes that can be deployed"),
    ],
)
def test_so_is_the_cluster(site, reserve, node, said):
    site.node |= node
    refused(reserve, (BadInput, CannotRun), said, schedules=[load_schedule("wake-up")])
    assert not site.bodies("POST .*")


def test_so_is_the_gateway(site, reserve):
    # The stand-in's own port, which does not speak SSH.
    refused(reserve, CannotRun, "out of reach", gateway=f"tester@127.0.0.1:{site._server.server_port}")
    assert not site.bodies("POST .*")


def test_a_private_key_is_never_sent(site, reserve, profile, write):
    write("key.pub", "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n")
    assert "secret" not in refused(reserve, BadInput, "not one public SSH key")


def test_a_walltime_passes_a_day_but_not_the_cluster_s_cap(site, reserve, caplog):
    site.node["supported_job_types"]["max_walltime"] = 62 * 3600
    with reserve(work=walltime.Work(100 * 3600, 300)):
        assert site.bodies("POST /jobs")[0]["resources"].endswith("walltime=62:00:00")
    assert "needs about 125:33:00" in caplog.text
    refused(reserve, BadInput, "allows a walltime of 62:00:00", walltime="63:00")


def test_the_password_reaches_no_file_log_or_message(site, reserve, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    echo = f"Proxy error. Authorization: Basic {BASIC}, that is {PASSWORD}"
    site.faults = [Fault("POST /jobs", 502, echo), Fault("POST /deployments", 500, echo)]
    with reserve():
        written = [file.read_text() for file in (tmp_path / "out").rglob("*") if file.is_file()]
    site.faults = [Fault("GET .*", 401, echo)]
    seen = "\n".join([refused(reserve, CannotRun, "Check the password"), caplog.text, *written])
    seen += repr(load_account(account_file()))
    assert seen.count("Basic ***, that is ***") == 3 and len(written) == 1
    assert "s3cret" not in seen and BASIC not in seen
