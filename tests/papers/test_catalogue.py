"""Every experiment can be planned, and gives what its claims and figures ask for."""

import json

import pytest

from memshift.campaign.preflight import Request, estimate
from memshift.errors import BadInput
from memshift.papers import definition, drawings, plan, verdicts
from memshift.papers.evidence import Published
from memshift.papers.parts import parts
from memshift.report.figures.layout import Layout
from memshift.spec import catalogue
from memshift.spec.figure import load_figures
from memshift.targets import open_target

PAPERS = definition.names()
MINUTES = dict.fromkeys(PAPERS, 60) | {"carver2019": 150}


def planned(name, profile, experiments=None):
    paper = definition.load_paper(name)
    return plan.plan_experiments(paper, experiments or paper.full.experiments, profile)


@pytest.mark.parametrize("name", PAPERS)
def test_the_quick_profile_is_planned_to_fit_its_time_on_two_cores(name, tmp_path):
    chosen, _ = planned(name, "quick")
    minutes = estimate(Request(chosen, tmp_path, open_target("guest"), "guest", 2)).trials.seconds / 60
    print(f"{name}: {len(chosen.trials)} trials, {minutes:.0f} min")
    assert minutes <= MINUTES[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_the_paper_profile_has_every_arm_and_true_constants(name):
    chosen, setups = planned(name, "paper")
    assert all(len(setup["arms"]) == setup["arms_in_paper"] for setup in setups.values())
    assert all("profile=paper" in schedule.name for schedule in chosen.schedules)
    assert not [policy.name for policy in chosen.policies if "scaling" in policy.describe()]
    used = {schedule.name.partition(":")[0] for schedule in chosen.schedules}
    assert used == {
        each for each in catalogue.entries(catalogue.Kind.SCHEDULES) if each.startswith(f"{name}/")
    }


def test_plan_takes_a_profile(cli):
    done = cli("plan", "laniel2020/two-tenants", "--profile", "paper", "--json")
    assert {trial["schedule"] for trial in json.loads(done.stdout)["trials"]} == {
        "laniel2020/two-tenants:profile=paper"
    }


def test_experiments_share_trials():
    chosen, setups = planned("laniel2020", "quick", ["table-6", "no-yellow"])
    assert list(setups) == ["table-6", "no-yellow", "table-7"]
    assert len(chosen.trials) == 5 * 5
    assert {"setting": "workload", "paper": "mysql", "quick": "toucher", "factor": ""} in setups["table-6"][
        "scaling"
    ]
    assert {"setting": "repeats", "paper": "10", "quick": "5", "factor": "1/2"} in setups["table-6"][
        "scaling"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_the_quick_profile_gives_every_claim_and_figure_its_values(made_up, name):
    paper, stored = made_up(name)
    for each in verdicts.judge(paper, stored):
        beyond = each.claim.not_run or each.id == "kosteli2025/c04"  # which needs several CPUs
        assert each.verdict == (verdicts.NOT_RUN if beyond else verdicts.INCONCLUSIVE), (each.id, each.reason)
    for key, claim in paper.claims.items():
        for cell in (cell for part in parts(paper, key) for cell in part.cells.values()):
            assert paper.profiles["quick"].experiments[cell.experiment].repeats >= 3, claim
    factors = {key: list(experiment.vary) for key, experiment in paper.full.experiments.items()}
    _, figures = load_figures(paper.folder / "figures.yml")
    for key, figure in figures.items():
        values = drawings.gather(figure, factors, stored, Published(paper))
        assert len(values), key
        summary = Layout(drawings.in_order(figure, paper), values).summary
        assert set(summary["measure"]) == set(figure.measures), key
    assert {each for figure in figures.values() for each in figure.experiment} == set(factors)


MINE = {
    "paper.yml": """
        cite: Mine.
        experiments:
          one:
            about: Two policies.
            set: {schedule: wake-up}
            vary: {policy: [stock, low]}
            repeats: 3
        """,
    "claims.yml": """
        claims:
          first:
            experiment: one
            says: Low helps.
            paper: none
            tests: goodput[policy=low] / goodput[policy=stock] > 1
        """,
}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("wake-up}", "wake-up, pace: 5}", "paper.yml:3: one: nothing uses this setting"),
        (
            "[stock, low]}",
            "[stock, low]}\n            thin: [{policy: high}]",
            "paper.yml:7: unknown policy 'high'",
        ),
        ("goodput[policy=low]", "godput[policy=low]", "claims.yml:6: first: unknown measure 'godput'"),
        ("goodput[policy=low]", "goodput", "claims.yml:6: first: goodput must say which policy"),
        ("policy=low]", "policy=lo]", "unknown policy 'lo': did you mean 'low'"),
        ("> 1", "", "is not of the form FORMULA > NUMBER"),
        ("> 1", "** 2 > 1", "a formula cannot hold"),
    ],
)
def test_a_mistake_in_a_papers_files_is_found_before_any_trial(write, old, new, complaint):
    files = [write(f"mine/{name}", text.replace(old, new)) for name, text in MINE.items()]
    with pytest.raises(BadInput, match=complaint):
        planned(str(files[0].parent), "quick")
