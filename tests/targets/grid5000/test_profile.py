"""Profiles, accounts and walltimes. Nothing here opens a connection."""

from datetime import datetime

import pytest

from memshift.errors import BadInput
from memshift.targets.grid5000 import walltime
from memshift.targets.grid5000.account import PUBLIC_API, Account, load_account
from memshift.targets.grid5000.profile import load_profile, shipped_profiles


def test_every_shipped_profile_loads_and_says_what_it_is():
    assert len(shipped_profiles()) >= 3
    assert all(load_profile(name).about for name in shipped_profiles())
    with pytest.raises(BadInput, match="did you mean 'gros'"):
        load_profile("gross")


def test_check_says_how_a_profile_is_read(cli):
    done = cli("check", shipped_profiles()["gros-night"])
    assert done.stdout.startswith("Valid reservation: 8 × gros at nancy") and "for 830 min" in done.stdout


@pytest.mark.parametrize(("written", "seconds"), [("62:00:00", 223_200), ("1:30", 5400), ("90min", 5400)])
def test_a_walltime_is_never_a_time_of_day(profile, written, seconds):
    assert load_profile(str(profile(walltime=written))).walltime == seconds


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"walltime": "2"}, "needs a unit"),
        ({"walltime": "0:00"}, "more than 0"),
        ({"environment": "debian11-std"}, "deploy debian11-min"),
        ({"cluster": "gros'}/nodes=ALL"}, "not a name"),
        ({"gateway": "-oProxyCommand=x"}, "neither"),
        ({"start": "04/01/2027 19:00"}, "French time such as"),
        ({"node": 2}, "did you mean 'nodes'"),
        ({"vars": {"ansible_ssh_common_args": "-4"}}, "is set by memshift"),
    ],
)
def test_a_bad_profile_is_refused_with_its_line(profile, changes, said):
    with pytest.raises(BadInput, match=f"profile.yml:1: .*{said}"):
        load_profile(str(profile(**changes)))


def test_the_gateway_is_used_only_from_outside_and_only_for_the_real_api(profile, monkeypatch, site):
    plain, public = load_profile(str(profile())), Account(PUBLIC_API, "tester")
    assert plain.jump(public) == "tester@access.grid5000.fr"
    assert plain.jump(Account(site.uri, "tester")) is None
    assert load_profile(str(profile(gateway="none"))).jump(public) is None
    monkeypatch.setattr("socket.gethostname", lambda: "fnancy.nancy.grid5000.fr")
    assert plain.jump(public) is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("username: me\nurl: http://127.0.0.1:1\npassword: hunter2", ":2: unknown key"),
        ("username: me\npassword: hunter2: x", ":2: this cannot be read"),
        ("username: me\npassword: [hunter2]", ":2: password: expected text"),
        ("username: me\nhunter2:", ":2: unknown key"),
        ("hunter2", "'username' is missing"),
        ("username: me\nuri: https://me:hunter2@127.0.0.1", "with no login in it"),
        ("username: me\nuri: http://example.invalid", "use https"),
        ("username: me\ntimeout: hunter2", "number of seconds"),
    ],
)
def test_a_bad_account_is_refused_and_never_quoted(write, text, said):
    with pytest.raises(BadInput, match=said) as caught:
        load_account(write("bad.yaml", text))
    assert "hunter2" not in str(caught.value)


def test_a_missing_account_is_an_error(tmp_path):
    with pytest.raises(BadInput, match="write your Grid'5000"):
        load_account(tmp_path / "absent.yaml")


def test_a_password_stays_as_it_was_typed(write):
    assert (
        load_account(write("own.yaml", "username: me\npassword: 0012\nuri: http://127.0.0.1:1")).password
        == "0012"
    )


@pytest.mark.parametrize(
    ("now", "hours", "changes", "crossed"),
    [
        ("2027-01-04 10:00", 8, {}, None),
        ("2027-01-04 10:00", 10, {}, "19:00 on Monday"),
        ("2027-01-04 17:30", 10, {}, None),
        ("2027-01-04 17:30", 16, {}, "09:00 on Tuesday"),
        ("2027-01-04 08:30", 1, {}, None),
        ("2027-01-08 19:00", 62, {}, None),
        ("2027-01-04 10:00", 10, {"types": ["night"]}, None),
        ("2027-01-04 10:00", 15, {"start": "2027-01-05 19:00"}, "09:00 on Wednesday"),
    ],
)
def test_the_usage_policy_gives_warnings(profile, now, hours, changes, crossed):
    found = walltime.policy_warnings(
        load_profile(str(profile(**changes))), hours * 3600, datetime.fromisoformat(now)
    )
    assert [crossed in warning for warning in found] == [True] * bool(crossed)
