"""The whole command, on a simulated node."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

import memshift
from memshift.cli import app
from memshift.errors import BadInput, CannotRun, MemshiftError
from memshift.node.outcomes import Ending
from memshift.spec.resolving import load_schedule
from memshift.spec.units import MIB
from tests.advice.conftest import SERVICES
from tests.campaign.simulated_node import policy_of

QUICK = ("--kernel", "debian-6.12-classic", "--seeds", "2")


def deployed():
    top = Path("out/deploy")
    return {str(file.relative_to(top)): file.read_text() for file in top.rglob("[!.]*") if file.is_file()}


def test_it_advises_resumes_and_renews_its_files(advise, node):
    advice = advise("services.yml", "--policy", "stock,low", *QUICK)
    assert advice.answer == (
        "low holds every limit with 32% less memory than fixed limits (between 28% and 36%): "
        "207 MiB against 306 MiB."
    )
    assert advice.answer in advice.said and advice.answer in Path("out/advice.html").read_text()
    assert "With 197 MiB, which is 4.8% less, web was within its limit for 0.0% of the time" in advice.said
    assert deployed()["systemd/system/web.service.d/90-memshift.conf"] == (
        "[Service]\nSlice=tenants.slice\nMemoryLow=69M\n"
    )
    assert deployed()["systemd/system/tenants.slice.d/90-memshift.conf"] == "[Slice]\nMemoryMax=207M\n"
    assert deployed()["tmpfiles.d/memshift.conf"] == 'w "/sys/kernel/mm/lru_gen/enabled" - - - - n\n'
    curves = pd.read_csv("out/advice.csv")
    assert curves.groupby("candidate")["memory_bytes"].nunique().min() >= 3
    assert set(curves["candidate"]) == {"fixed limits", "stock", "low"}

    trials = pd.concat(memshift.load(folder).trials for folder in Path("out/campaigns").iterdir())
    assert len(trials) == len(node.specs) == trials["seed"].nunique() and "ample" not in set(trials["policy"])
    assert advise("services.yml", "--policy", "stock,low", *QUICK).answer == advice.answer
    assert len(node.specs) == len(trials)

    run = CliRunner().invoke(app, ["plan", *shlex.split(advice.command)[2:]], catch_exceptions=False)
    assert run.exit_code == 0 and load_schedule("out/confirm/advised.yml").pool.memory == 207 * MIB

    assert advise("services.yml", "--policy", "high", *QUICK).answer.startswith(
        "Nothing holds every limit with less"
    )
    assert deployed()["systemd/system/web.service.d/90-memshift.conf"].endswith("slice\nMemoryMax=102M\n")


def test_pods_get_the_kubelets_configuration_at_the_real_size_and_are_told_what_it_takes(advise, node):
    def events(machine):
        if machine.policy[-1].name == "kubelet_eviction":
            yield {"kind": "oom", "tenant": "night"}

    node.rules["events"] = events
    advice = advise("pods.yml", "--policy", "kubelet:reservation=tiered", *QUICK)
    assert advice.memory_bytes == 32 * 207 * MIB
    assert "Kubernetes 1.37 or later" in advice.needs[0] and "evictions night was killed" in advice.needs[1]
    assert all(need in advice.said and need in deployed()["README.txt"] for need in advice.needs)
    config, resources = (
        YAML(typ="safe").load(deployed()[f"kubernetes/{name}"])
        for name in ("90-memshift.conf", "resources.yaml")
    )
    assert config["memoryReservationPolicy"] == "TieredReservation"
    assert config["evictionHard"]["memory.available"] == "0%"
    assert resources["containers"] == {
        "web": {"resources": {"requests": {"memory": "3264Mi"}, "limits": {"memory": "3264Mi"}}},
        "day": {"resources": {"requests": {"memory": "1664Mi"}, "limits": {"memory": "3264Mi"}}},
        "night": {"resources": {}},
    }
    assert "--scale 32" in advice.command and "32 times as large" in " ".join(advice.basis)


def test_plan_runs_nothing(advise, node):
    said = advise("pods.yml", "--plan").said
    assert "kubelet:reservation=tiered with the classic LRU" in said and "trials on the target uml" in said
    assert "the node has no swap" in said and not node.specs and not Path("out").exists()


def test_a_spent_budget_stops_it_and_keeps_the_trials(advise, node):
    for stored in (1, 2):
        with pytest.raises(CannotRun, match=f"is spent.*keeps the {stored} finished trials"):
            advise("services.yml", "--budget", "1ms")
        assert len(node.specs) == stored and not Path("out/deploy").exists()


def test_where_nothing_holds_it_says_why_and_takes_back_earlier_advice(advise, node):
    node.rules["has_room"] = lambda machine, phase, tenant, seed: tenant.name != "web" or phase.start == 0
    assert advise("services.yml", "--hold", "50%", "--policy", "low", *QUICK).answer and deployed()
    with pytest.raises(
        MemshiftError, match=r"Nothing holds.* web was within its limit for 50\.0% of the time"
    ):
        advise("services.yml", *QUICK)
    assert not deployed() and not Path("out/advice.html").exists()


def test_a_fault_of_the_harness_is_no_result(advise, node):
    node.endings += [Ending("failed", "the host killed it")] * 2
    with pytest.raises(CannotRun, match="failed twice: the host killed it"):
        advise("services.yml")


def test_a_crash_counts_against_its_candidate(advise, node):
    node.fate = lambda spec: (
        Ending("crashed", "it hung") if policy_of(spec.machines[0]) == "memory.low" else None
    )
    advice = advise("services.yml", "--policy", "low", *QUICK)
    assert advice.candidate == "fixed limits" and "was lost (it hung)" in Path("out/advice.html").read_text()


def test_names_stay_text_in_every_file(advise, write):
    name = """=<b>a "b" 'c' %n $(x) \\ ../é #: [red]"""
    text = SERVICES.replace("web", "'" + name.replace("'", "''") + "'").replace("day", "no")
    write("<i>\n.yml", 'about: "<script>\\n[Service]"\n' + text)
    advice = advise("<i>\n.yml", "--policy", "low", "--platform", "kubernetes", *QUICK)
    assert name in advice.said and list(advice.tenants) == [name, "no", "night"]
    for page in ("advice.html", "advice.svg"):
        assert not any(tag in Path("out", page).read_text() for tag in ("<b>", "<i>", "<script>"))
    assert '"no":' in (resources := deployed()["kubernetes/resources.yaml"]).replace("'no'", '"no"')
    assert list(YAML(typ="safe").load(resources)["containers"]) == [name, "no", "night"]
    assert [each.name for each in load_schedule("out/confirm/advised.yml").tenants] == [name, "no", "night"]
    assert not pd.read_csv("out/advice.csv")["why_not"].str.startswith("=").any()
    assert (
        sum(path.endswith(".service.d/90-memshift.conf") and path.count("/") == 3 for path in deployed()) == 3
    )
    assert "an agent that writes memory.low" in " ".join(advice.needs)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("services.yml --hold 0%", "--hold: it must be more than 0%"),
        ("services.yml --hold 101%", "--hold"),
        ("services.yml --budget 0", "--budget"),
        ("services.yml:scale=1|2", "is a sweep"),
        ("services.yml --target grid5000", "use lab"),
    ],
)
def test_bad_options(advise, words, message):
    with pytest.raises(BadInput, match=message):
        advise(*words.split())
