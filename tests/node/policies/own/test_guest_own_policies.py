"""A user's own controllers in real guests, from folders outside the checkout."""

import json
import re

import pytest

import memshift

pytestmark = pytest.mark.guest

TINY = """
    pool: {memory: 64MiB}
    tenants:
      a: {workload: fio-randread, data: 16MiB}
    phases:
      - {for: 3s, load: {a: 200/s}}
"""
# It freezes and limits its tenant and starts a program, and then comes to a bad end.
DOOMED = """
    import os, subprocess, sys, time
    from memshift.node.policies.controller import *

    class Doomed(Controller):
        writes = ("cgroup.freeze", "memory.high")
        end: str = ""

        def decide(self, seen, state):
            if state is None:
                subprocess.Popen(["sleep", "1000"])
                return [Set("a", "memory.high", 30e6), Set("a", "cgroup.freeze", 1)], "squeezed"
            if self.end == "raises":
                raise KeyError("lost")
            if self.end == "exits":
                sys.exit(0)
            if self.end == "hangs":
                time.sleep(1000)
            return [], state

        def finish(self, arena):
            time.sleep(1000 * (self.end == "sticks"))
"""


def raw(results, policy):
    return results.folder / "trials" / results.trials.set_index("policy").loc[policy, "trial"] / "raw"


def released(folder):
    events = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
    return next(event for event in events if event["kind"] == "released")


def test_the_manuals_plugin_is_scored_from_a_users_folder(cli, tmp_path):
    for kind in ("policy", "schedule"):
        assert cli("new", kind, "mine", cwd=tmp_path).returncode == 0
    done = cli("run", "mine.yml", "--policy", "./mine.py", "--repeats", 1, "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (tmp_path / "mine.py").unlink()  # scoring never needs it
    scores = json.loads(cli("score", "out", "--json", cwd=tmp_path).stdout)["scores"]
    mine = next(row for row in scores if row["policy"] == "mine")
    assert mine["consolidation"]["mean"] > 0.2
    results = memshift.load(tmp_path / "out")
    decisions = results.decisions(results.trials.set_index("policy").loc["mine", "trial"])
    taken = decisions[decisions["tenant"] == "day"]
    assert taken["detail"].str.contains("usage changes by -").any()
    assert all(inputs["offered"] == 0 and inputs["usage"] > 0 for inputs in taken["inputs"])


@pytest.mark.parametrize(
    ("end", "reason", "traceback"),
    [
        ("raises", "KeyError('lost')", 'raise KeyError("lost")'),
        pytest.param("exits", "SystemExit", "sys.exit(0)", marks=pytest.mark.slow),
        pytest.param("hangs", "over 10 s to decide", "time.sleep(1000)", marks=pytest.mark.slow),
        pytest.param("sticks", "no answer in 120 s", "in finish", marks=pytest.mark.slow),
    ],
)
def test_a_controller_that_ends_badly_has_crashed_and_leaves_nothing(trials, write, end, reason, traceback):
    results = trials(TINY, [f"{write('doomed.py', DOOMED)}:end={end}", "stock"], expect=None, jobs=1)
    outcomes = results.trials.set_index("policy")
    assert outcomes["status"].to_dict() == {f"doomed:end={end}": "crashed", "stock": "ok"}
    assert reason in outcomes.loc[f"doomed:end={end}", "reason"]
    folder = raw(results, f"doomed:end={end}")
    assert traceback in (folder / "policy-error.txt").read_text()
    assert released(folder)["lifted"] == {"a": {"cgroup.freeze": "1", "memory.high": "29999104"}}
    assert released(folder)["programs"] == 1


def test_a_wrapped_program_acts_and_is_seen_to(trials, write):
    script = (
        '#!/bin/sh\nsleep 1; echo "$1" > "$2/memory.high"; echo 1M > "$2/memory.reclaim"; exec sleep 1000\n'
    )
    write("daemon", script).chmod(0o755)
    policy = """
        about: A daemon of our own.
        files: [daemon]
        writes: [memory.high, memory.reclaim]
        params: {limit: 1G}
        each_tenant: true
        command: ./daemon "$limit" "$TENANT"
    """
    results = trials(TINY, [f"{write('ours.yml', policy)}:limit=8M"])
    decisions = results.events.query("kind == 'decision'")
    assert set(decisions["detail"]) == {"sets memory.high to 8388608", "writes to memory.reclaim"}
    assert results.samples["footprint_bytes"].iloc[-1] < 9 << 20
    assert released(raw(results, "ours:limit=8M"))["programs"] >= 1
    assert '"content"' not in (raw(results, "ours:limit=8M").parent / "trial.json").read_text()


@pytest.mark.slow
def test_a_part_that_never_acts_or_cannot_keep_up_is_named(trials, write):
    slow = """
        import time
        from memshift.node.policies.controller import *

        class Slow(Controller):
            writes = ("memory.high",)
            speedup: float = 10

            def decide(self, seen, state):
                return [], time.sleep(0.4)
    """
    results = trials(TINY, [f"low+{write('slow.py', slow)}"])
    never, behind = results.trials["policy_cautions"][0].splitlines()
    assert never == "its part plugin never acted."
    assert re.search(r"came to 2(\.\d+)?, not 10", behind)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo no config; exit 7", "status 7: no config"),
        ("echo max > $POOL/memory.max; sleep 99", "raised the pool's own memory.max"),
    ],
)
def test_a_wrapped_program_that_exits_or_cheats_has_crashed(trials, write, command, reason):
    policy = write("ours.yml", f"about: It ends badly.\ncommand: {command}\n")
    assert reason in trials(TINY, [str(policy)], expect="crashed").trials["reason"][0]


@pytest.mark.parametrize("workload", ["toucher", pytest.param("fio-randread", marks=pytest.mark.slow)])
def test_a_tenant_that_a_policy_kills_loses_its_work_until_its_next_load(trials, write, workload):
    schedule = f"""
        pool: {{memory: 64MiB}}
        tenants: {{a: {{workload: {workload}, data: 4MiB}}}}
        phases: [{{for: 6s, load: {{a: 100/s}}}}, {{for: 4s, load: {{a: 50/s}}}}]
    """
    policy = write(
        "killer.yml", "about: It kills.\ncommand: sleep 4; echo 1 > $TENANTS/cgroup.kill; sleep 99\n"
    )
    results = trials(schedule, [str(policy)])
    killed, revived = results.phases["achieved"]
    assert 60 < killed < 80 and revived > 45 and results.phases["killed"].all()
    assert "\n" not in results.events.query("kind == 'died'")["detail"].item()


@pytest.mark.slow
def test_the_other_starters_run_as_they_are(cli, trials, tmp_path):
    for kind, name in (("workload", "blocks"), ("policy", "loop.yml"), ("kernel", "mine")):
        assert cli("new", kind, tmp_path / name).returncode == 0
    schedule = TINY.replace("fio-randread", str(tmp_path / "blocks"))
    results = trials(schedule, [str(tmp_path / "loop.yml")], kernel=tmp_path / "mine.yml")
    assert results.phases["achieved"][0] == pytest.approx(200, rel=0.1)
    assert (results.trials["lru"][0], results.trials["actions"][0] > 0) == ("classic", True)


@pytest.mark.slow
def test_the_pool_passes_a_wrapped_program_s_protection_on(trials, write):
    policy = "about: It tells.\nwrites: [memory.low]\ncommand: echo pool $(cat $POOL/memory.low); exit 1\n"
    schedule = TINY.replace("64MiB", "64MiB, pressure: machine")
    assert (
        "pool max" in trials(schedule, [str(write("ours.yml", policy))], expect="crashed").trials["reason"][0]
    )
