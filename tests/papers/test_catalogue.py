"""Every experiment can be planned, and gives what its claims and figures ask for."""

import json

import pytest

from memshift.campaign.preflight import Request, check_kernels, estimate
from memshift.errors import BadInput
from memshift.papers import definition, drawings, plan, verdicts
from memshift.papers.evidence import Published
from memshift.papers.findings import NOT_RUN, find_stored
from memshift.papers.parts import parts, swapped
from memshift.report.figures.layout import Layout
from memshift.spec import catalogue
from memshift.spec.figure import load_figures
from memshift.targets import open_target

PAPERS = definition.names()
MINUTES = dict.fromkeys(PAPERS, 90) | {"carver2019": 180}


def planned(name, profile, experiments=None, **options):
    paper = definition.load_paper(name)
    return plan.Selection(paper, profile, **options).add(experiments or paper.full.experiments)


@pytest.mark.parametrize("name", PAPERS)
def test_the_quick_profile_is_planned_to_fit_its_time_on_two_cores(name, tmp_path):
    minutes = 0
    for place, chosen in planned(name, "quick").plans.items():
        target = open_target(place.target or "guest", clock=place.clock or None)
        request = Request(chosen, tmp_path, target, place.target or "guest", 2)
        check_kernels(request)
        minutes += estimate(request).trials.seconds / 60
    print(f"{name}: {minutes:.0f} min")
    assert minutes <= MINUTES[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_the_paper_profile_has_every_arm_and_true_constants(name):
    selection = planned(name, "paper")
    (chosen,), setups = selection.plans.values(), selection.setups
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
    selection = planned("laniel2020", "quick", ["table-6", "no-yellow"])
    assert list(selection.setups) == ["table-6", "no-yellow", "table-7"]
    assert len(selection.plans[plan.Place("uml")].trials) == 5 * 3
    setup = selection.setups["table-6"]
    assert {"setting": "workload", "paper": "mysql", "quick": "toucher", "factor": ""} in setup["scaling"]
    assert setup["scale"] == {"memory": 0.25, "time": 1, "replaced": ["mysql"]}


def test_each_experiment_runs_on_its_own_target_unless_the_command_names_one():
    names = ["table-4", "table-4-soft"]
    assert [place.folder for place in planned("laniel2020", "quick", names).plans] == ["uml", "guest"]
    assert list(planned("laniel2020", "quick", names, elsewhere=plan.Place("guest")).plans) == [plan.Place()]


def test_one_schedule_on_two_targets_is_refused_before_any_trial(write):
    other = "  two: {about: Again., target: uml, set: {schedule: wake-up}, repeats: 3}\n"
    files = [write(f"mine/{name}", text) for name, text in MINE.items()]
    files[0].write_text(files[0].read_text() + other)
    with pytest.raises(BadInput, match="need the same target and clock"):
        planned(str(files[0].parent), "quick")


def test_an_experiment_with_a_seed_of_its_own_shares_no_trial_with_another_seed(write):
    files = [write(f"mine/{name}", text) for name, text in MINE.items()]
    first, folder = files[0].read_text(), str(files[0].parent)
    files[0].write_text(first + "  two: {about: Again., seed: 7, set: {schedule: wake-up}, repeats: 3}\n")
    own, usual = (planned(folder, "quick", ["two"], seed=seed) for seed in (None, 1))
    seeds = [{trial.seed for trial in each.plans[plan.Place()].trials} for each in (own, usual)]
    assert not seeds[0] & seeds[1]
    assert [each.setups["two"]["as_designed"] for each in (own, usual)] == [True, False]
    with pytest.raises(BadInput, match="need the same seed"):
        planned(folder, "quick")


def test_only_some_arms_run_but_all_are_recorded():
    selection = planned("laniel2020", "quick", ["table-4"], only={"policy": ["stock", "soft"]})
    assert [each.name for each in selection.plans[plan.Place("uml")].policies] == ["stock", "soft-nested"]
    assert len(selection.setups["table-4"]["arms"]) == 5
    for only, complaint in (
        ({"polcy": ["stock"]}, "did you mean 'policy'"),
        ({"policy": ["stok"]}, "'stock'"),
    ):
        with pytest.raises(BadInput, match=complaint):
            planned("laniel2020", "quick", ["table-4"], only=only)


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_the_quick_profile_gives_every_claim_and_figure_its_values(made_up, name):
    paper, stored = made_up(name)
    for each in (*verdicts.judge(paper, stored), *verdicts.judge(paper, stored, checks=True)):
        states = {part.verdict for part in each.findings}
        # A baseline need not give every value, as where no tenant exceeds its soft limit.
        states |= {condition.state for condition in each.conditions[: -1 if each.claim.swap else None]}
        baseline = [find_stored(part, stored) for part in swapped(paper, each.id.partition("/")[2])]
        assert not baseline or {found.verdict for found in baseline} != {NOT_RUN}, each.id
        states -= {NOT_RUN} if each.claim.cpus > 1 else set()
        assert NOT_RUN not in states, (each.id, each.findings, each.conditions)
    for key, claim in paper.claims.items():
        for cell in (cell for part in parts(paper, key) for cell in part.cells.values()):
            # No count of trials decides a claim that needs more CPUs than quick has.
            assert claim.cpus > 1 or paper.profiles["quick"].experiments[cell.experiment].repeats >= 3, claim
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
        (
            "> 1",
            "> 1\n            swap: {policy: {min: stock}}",
            "claims.yml:7: first: its swap names nothing",
        ),
        ("> 1", "> 1\n            swap: {policy: {low: stok}}", "did you mean 'stock'"),
        (
            "> 1",
            "> 1\n            requires: [{that: x, tests: godput > 1}]",
            "claims.yml:7: first: unknown measure",
        ),
        ("cite: Mine.", "cite: Mine.\n        featured: fig-1", "paper.yml:2: unknown picture 'fig-1'"),
        ("> 1", "** 2 > 1", "a formula cannot hold"),
    ],
)
def test_a_mistake_in_a_papers_files_is_found_before_any_trial(write, old, new, complaint):
    files = [write(f"mine/{name}", text.replace(old, new)) for name, text in MINE.items()]
    with pytest.raises(BadInput, match=complaint):
        planned(str(files[0].parent), "quick")
