"""A slip in a plug-in's rule is found before anything boots, and a sound rule is never refused."""

import textwrap

import pytest

from memshift.errors import BadInput
from memshift.spec import dry_run
from memshift.spec.policy import load_policy

RULE = """\
import math, os, subprocess, time
from memshift.node.policies.controller import *

class Mine(Controller):
    writes = ("memory.reclaim",)
    step: Fraction = 0.25

    def decide(self, seen, state):
{}
        return [], state
{}
"""


@pytest.fixture
def load(write):
    def load_rule(body, more=""):
        source = RULE.format(textwrap.indent(body, " " * 8), textwrap.indent(more, " " * 4))
        return load_policy(str(write("mine.py", source)))

    return load_rule


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("seen.tenant", "mine.py:9: .*did you mean 'tenants'"),
        ("[t.usgae for t in seen.tenants.values()]", "did you mean 'usage'"),
        ("for _, t in seen.tenants.items():\n    if seen.t > 9e9: t.refault", "mine.py:10: .*'refaults'"),
        ("all = seen.tenants\nweb = all['web']\nweb.shares", "did you mean 'share'"),
        ("if seen.t > 9e9: self.stpe", "did you mean 'step'"),
        ("max(seen.tenants.values(), key=lambda each: each.stal)", "mine.py:9: .*'stal'"),
        ("[name.usage for name in seen.tenants]", "'str' object has no attribute 'usage'"),
        ("if state: state.apend(1)\nstate = [0]", "'apend'"),
        ("state.last", "'NoneType' object has no attribute 'last'"),
        ("math.flor(1)", "'flor'"),
        ("if any(t.offered == 0 for t in seen.tenants.values()): Reclam('a', 1)", "'Reclam' is not defined"),
        ("return (Reclaim(name, sise=1) for name in seen.tenants), 0", "'sise'"),
        ("seen.tenants['a']['usage']", "not subscriptable"),
        ("return []", "must return a list of actions and its state"),
        ("return [Set('a', 'memory.high', 1)], 0", "memory.high, which it does not list"),
    ],
)
def test_a_slip_is_refused(load, body, complaint):
    with pytest.raises(BadInput, match=complaint):
        load(body)


def test_a_rule_under_another_name_is_refused(write):
    with pytest.raises(BadInput, match="Mine has no method decide"):
        load_policy(str(write("mine.py", RULE.format(" " * 8 + "pass", "").replace("decide", "deside"))))


def test_check_and_plan_exit_2(cli, write):
    file = write("mine.py", RULE.format(" " * 8 + "seen.tenant", ""))
    for done in (cli("check", file), cli("plan", "wake-up", "--policy", file)):
        assert (done.returncode, "mine.py:9" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ("seen.tenants['web'].usage", ""),
        ("seen.tenants.get('web').usage", ""),
        ("1 / seen.tenants['a'].stat['a_key_of_my_kernel'] / (seen.t - 1)", ""),
        ("raise RuntimeError('only on some nodes')", ""),
        ("self.count = getattr(self, 'count', 0) + 1\nself.count", ""),
        ("for t in seen.tenants.values(): t.usage\nfor t in ('a', 'b'): t.upper()", ""),
        ("try: seen.clock\nexcept AttributeError: pass", ""),
        ("self.floor.bit_length()", "def start(self, arena):\n    self.floor = arena.memory"),
        ("seen.cpus", "def observe(self, arena):\n    return arena.my_own_view()"),
        ("import colorsys\ncolorsys.rgb_to_hls(0, 0, 0)", ""),
        ("os._exit(1)", ""),
        ("while True:\n    try: time.sleep(9)\n    except BaseException: pass", ""),
    ],
)
def test_what_may_work_on_a_node_passes(load, monkeypatch, body, more):
    monkeypatch.setattr(dry_run, "SECONDS", 1)
    assert load(body, more).name == "mine"


@pytest.mark.parametrize(
    "reach",
    [
        "open(KNOB, 'w').write('1')",
        "os.remove(KNOB)",
        "subprocess.run(['rm', KNOB])",
        "os.system('rm ' + KNOB)",
        "open(KNOB).read()",
    ],
)
def test_a_dry_run_ends_where_the_rule_reaches_outside(load, write, reach):
    knob = write("memory.high", "max")
    # Were the attempt made, and merely denied, the slip after it would be found.
    body = f"KNOB = {str(knob)!r}\ntry: {reach}\nexcept BaseException: pass\nmath.flor(1)"
    assert load(body).name == "mine"
    assert knob.read_text() == "max"
