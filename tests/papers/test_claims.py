"""The claims' tests: on the papers' own numbers, and on numbers made to uphold or contradict them."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from memshift.papers import claim_tables, definition, findings, verdicts
from memshift.papers.evidence import Published
from memshift.papers.findings import INCONCLUSIVE, NOT_REPRODUCED, NOT_RUN, NOT_TESTABLE, REPRODUCED
from memshift.papers.parts import parts, swapped
from memshift.spec import arithmetic

PAPERS = {name: definition.load_paper(name) for name in definition.names()}
CLAIMS = {f"{name}/{key}": claim for name, paper in PAPERS.items() for key, claim in paper.claims.items()}
TESTED = [name for name, claim in CLAIMS.items() if not claim.not_run]
# For these a paper has a picture or prose alone.
WITHOUT_NUMBERS = {
    "laniel2020/step-size-is-minor",
    *(f"prashanth2017/c{number:02}" for number in range(2, 13)),
    *(f"carver2019/{name}" for name in ("cgroups-isolate", "active-tenant-hurt")),
    *(f"carver2019/{name}" for name in ("fast-disk-hides-errors", "rotate-ratio-goes-stale")),
    "carver2019/clocks-learn-by-error",
    *(f"kosteli2025/c0{number}" for number in (3, 4, 5)),
    "nicodemus2020/c05",
}


def parts_of(claim):
    paper, _, name = claim.partition("/")
    return parts(PAPERS[paper], name)


def test_all_claims_have_tests():
    assert len(TESTED) == len(CLAIMS) == 66


def test_every_claim_is_tested_on_the_experiment_of_its_source():
    papers = yaml.safe_load(Path(__file__).with_name("claims-by-source.yml").read_text(encoding="utf-8"))
    expected = {
        f"{paper}/{name}": source
        for paper, sources in papers.items()
        for source, names in sources.items()
        for name in names
    }
    assert set(expected) == set(CLAIMS)
    for name, source in expected.items():
        assert CLAIMS[name].experiment.startswith(source)


@pytest.mark.parametrize("claim", TESTED)
def test_a_papers_own_numbers_uphold_its_claim(claim):
    published = Published(PAPERS[claim.partition("/")[0]])
    values = [(part, findings.published_value(part, published)) for part in parts_of(claim)]
    outcomes = {part.outcome(value, value) for part, value in values if not math.isnan(value)}
    assert outcomes == (set() if claim in WITHOUT_NUMBERS else {not CLAIMS[claim].contradiction})


@pytest.mark.parametrize("claim", TESTED)
def test_a_papers_own_numbers_meet_its_preconditions(claim):
    paper, name = PAPERS[claim.partition("/")[0]], claim.partition("/")[2]
    own = (part for each in CLAIMS[claim].requires for part in parts(paper, name, each))
    values = [(part, findings.published_value(part, Published(paper))) for part in own]
    assert not [part.test for part, value in values if part.outcome(value, value) is False]


# The papers give no number for these baselines, so they are checked on each run's own trials.
BASELINE_UNPUBLISHED = {
    *("kosteli2025/c01", "carver2019/idle-ratio-sees-idle", "laniel2020/donor-unharmed", "nicodemus2020/c04")
}


@pytest.mark.parametrize("claim", TESTED)
def test_a_claim_fails_on_its_papers_numbers_once_the_baseline_is_swapped_in(claim):
    paper = PAPERS[claim.partition("/")[0]]
    changed = swapped(paper, claim.partition("/")[2])
    values = [(part, findings.published_value(part, Published(paper))) for part in changed]
    fails = False in {part.outcome(value, value) for part, value in values}
    assert changed and fails == (claim not in WITHOUT_NUMBERS | BASELINE_UNPUBLISHED)


def test_a_term_of_another_experiment_does_not_inherit_a_factor_that_it_lacks():
    paper = PAPERS["carver2019"]
    (part,) = parts(paper, "active-tenant-hurt", paper.claims["active-tenant-hurt"].requires[0])
    assert [sorted(cell.where) for cell in part.cells.values()] == [["cgroups", "phase", "tenant"]] * 2


def test_a_share_of_two_measures_has_no_effect():
    nulls = {part.test: part.null for part in parts_of("kosteli2025/c09")}
    assert list(nulls.values()) == pytest.approx([1, math.nan], nan_ok=True)


def test_only_one_claim_is_contradicted_by_its_paper():
    assert [name for name in CLAIMS if CLAIMS[name].contradiction] == ["laniel2020/soft-frees-stopped-memory"]


@dataclass
class Made:
    """Five trials for each arm, which scatter by `noise` around the given value of each cell."""

    values: dict
    noise: float = 1e-4

    def table(self, experiment, measure):
        rows = []
        for place, (cell, value) in enumerate(self.values.items()):
            if (cell.experiment, cell.measure) == (experiment, measure):
                scatter = np.random.default_rng(place).permutation([-2, -1, 0, 1, 2]) * self.noise
                labels = {name: levels[0] for name, levels in cell.where.items()}
                rows += [
                    labels | {"trial": f"{experiment} {cell.arm} {trial}", "value": value * (1 + off)}
                    for trial, off in enumerate(scatter)
                ]
        return pd.DataFrame(rows)


def holds(part, values):
    top, bottom = part.fraction({name: values[cell] for name, cell in part.cells.items()})
    value = top / bottom if bottom else math.nan
    spread = abs(value) * 0.002 + 0.002 * bool(value)
    return part.outcome(value - spread, value + spread)


def search(wanted):
    """Values for the cells under which each part has its wanted outcome."""
    rng = np.random.default_rng(1)
    cells = list(dict.fromkeys(cell for part, _ in wanted for cell in part.cells.values()))
    values = {cell: rng.uniform(1, 2) for cell in cells}
    wrong = [part for part, outcome in wanted if holds(part, values) is not outcome]
    for _ in range(30_000):
        if not wrong:
            return values
        own = list(wrong[rng.integers(len(wrong))].cells.values())
        cell, other = (own[rng.integers(len(own))] for _ in range(2))
        near = [values[cell] * rng.lognormal(0, 0.5), values[other] * rng.lognormal(0, 0.1)]
        tried = values | {cell: float(rng.choice([*near, *near, 10 ** rng.uniform(-3, 3), 0]))}
        still = [part for part, outcome in wanted if holds(part, tried) is not outcome]
        if len(still) <= len(wrong):
            values, wrong = tried, still
    raise AssertionError(f"no values found for {wrong[0].test}")


def verdict(own_parts, evidence):
    return findings.combine(findings.corrected([findings.find(part, evidence) for part in own_parts]))


@pytest.mark.parametrize("claim", TESTED)
def test_made_up_numbers_can_uphold_a_claim_and_contradict_each_of_its_tests(claim):
    own = parts_of(claim)
    assert verdict(own, Made(search([(part, True) for part in own])))[0] == REPRODUCED
    for part in {part.test: part for part in own}.values():
        assert verdict([part], Made(search([(part, False)])))[0] == NOT_REPRODUCED


@pytest.mark.parametrize(
    ("claim", "cell", "value"),
    [
        ("laniel2020/feedback-consolidates", {"policy": "soft", "phase": "2", "tenant": "A"}, 1671),
        ("laniel2020/most-total-work", {"policy": "stock", "tenant": "H"}, 20.4),
        ("prashanth2017/c01", {"case": "observed", "tenant": "mongo-high"}, 1269),
        ("carver2019/dc-beats-nop", {"case": "b", "policy": "nop"}, 121703),
        ("kosteli2025/c12", {"watermark": "low"}, 12.6),
        ("nicodemus2020/c07", {"policy": "vemoc"}, 843.3),
    ],
)
def test_one_changed_number_in_a_published_table_fails_the_claim(claim, cell, value):
    class Changed(Published):
        def table(self, experiment, measure):
            table = super().table(experiment, measure)
            return table.assign(
                value=table["value"].mask((table[list(cell)] == pd.Series(cell)).all(axis=1), value)
            )

    changed = Changed(PAPERS[claim.partition("/")[0]])
    values = [(part, findings.published_value(part, changed)) for part in parts_of(claim)]
    assert [part.outcome(value, value) for part, value in values].count(False) == 1


def test_the_interval_of_a_ratio_of_measures_stops_at_zero():
    (part,) = parts_of("carver2019/dc-near-opt")
    dc, opt = part.cells.values()

    class Skewed(Made):
        def table(self, experiment, measure):
            table = super().table(experiment, measure)
            table.loc[0, "value"] = 200
            return table

    noisy = Skewed({dc: 1, opt: 100})
    assert findings.find(part, noisy).low == 0
    difference = replace(part, formula=arithmetic.parse(" - ".join(part.cells)))
    assert findings.find(difference, noisy).low < -50


def test_an_interval_that_spans_the_threshold_says_how_many_trials_would_do():
    (part,) = parts_of("carver2019/dc-near-opt")
    dc, opt = part.cells.values()
    (found,) = findings.corrected([findings.find(part, Made({dc: 97, opt: 100}, noise=0.02))])
    # Each mean has a deviation of 3.16% a trial, and the ratio lies 2.06% above its bound.
    assert (found.verdict, found.estimate) == (INCONCLUSIVE, pytest.approx(0.97))
    assert found.low < 0.95 < found.high
    assert found.needed == 19


def one_part(ours, noise, published):
    (part,) = parts_of("laniel2020/long-period-hurts")
    slow, fast = part.cells.values()
    return findings.find(part, Made({slow: ours, fast: 1}, noise), published)


@pytest.mark.parametrize(
    ("ours", "noise", "published", "verdict", "reason", "effect"),
    [
        (0.99, 1e-4, 0.5, REPRODUCED, "", 0.02),
        (0.999, 0.005, 0.9, NOT_REPRODUCED, "under a third", 0.01),
        (0.999, 0.005, 0.99, INCONCLUSIVE, "", 0.1),
        (0.999, 0.005, math.nan, INCONCLUSIVE, "", math.nan),
        (0.999, 0.005, 1.2, INCONCLUSIVE, "", math.nan),
        (1.1, 0.005, 0.9, NOT_REPRODUCED, "beyond the bound", -1),
    ],
)
def test_an_effect_is_a_share_of_the_published_one_and_a_slight_one_refutes(
    ours, noise, published, verdict, reason, effect
):
    (found,) = findings.corrected([one_part(ours, noise, published)])
    assert found.verdict == verdict and reason in found.reason
    assert found.effect == pytest.approx(effect, abs=1e-6, nan_ok=True)


def test_the_terminal_does_not_pass_the_median_effect_off_as_the_shown_value_s():
    found = [one_part(ours, 1e-4, 0.5) for ours in (0.9, 0.7, 0.5)]
    line = claim_tables.summary(verdicts.Judgement("a/b", None, REPRODUCED, findings=found))
    assert "a/b: 0.900" in line and line.endswith("; the parts' median effect is 60% of the paper's")


def test_a_part_that_barely_fails_refutes_a_claim_alone_but_not_among_many():
    # With t = 2.95 on 8 degrees of freedom, p is 0.009: under 0.025 / 2, and over 0.025 / 3.
    barely, far, sound = (one_part(ours, 0.01, math.nan) for ours in (1.03, 2, 0.5))

    def first(*others):
        return findings.corrected([barely, *others])[0].verdict

    assert first() == first(sound) == NOT_REPRODUCED
    assert first(sound, sound) == INCONCLUSIVE
    assert "not after Holm's correction" in findings.combine(findings.corrected([barely, sound, sound]))[1]
    assert first(sound, far, far) == NOT_REPRODUCED, "Holm's method steps down, where Bonferroni's does not"


def judged(made_up, repeats, change, experiment="sweep-period", paper="laniel2020"):
    paper, stored = made_up(paper, [experiment], repeats, change)
    return {each.id.partition("/")[2]: each for each in verdicts.judge(paper, stored)}


def slow_period_serves(share, **facts):
    def change(results):
        slow = results.samples["policy"].str.contains("10s")
        results.samples["goodput"] = np.where(slow, share, 1) * (1000 + results.samples["repeat"])
        for column, values in facts.items():
            results.trials.loc[results.trials["policy"].str.contains("10s"), column] = values

    return change


@pytest.mark.parametrize(
    ("repeats", "change", "expected", "remark"),
    [
        (3, slow_period_serves(0.8), REPRODUCED, "3 trials for each arm, and its design has 4"),
        (3, slow_period_serves(1.2), NOT_REPRODUCED, "beyond the bound"),
        (3, slow_period_serves(1.2, actions=0), NOT_TESTABLE, "it did in 0 of 3 trials"),
        (3, slow_period_serves(1.001), NOT_REPRODUCED, "under a third of the published one"),
        (3, slow_period_serves(0.8, policy_cautions="It lagged."), REPRODUCED, "warning about the policy"),
        (2, slow_period_serves(0.8), INCONCLUSIVE, "an interval needs 3 trials"),
        (
            4,
            slow_period_serves(0.8, status=["ok", "ok", "ok", "crashed"]),
            INCONCLUSIVE,
            "1 of 4 trials crashed",
        ),
        (3, slow_period_serves(0.8, status="unsupported", reason="no knob"), NOT_RUN, "unsupported: no knob"),
        (3, slow_period_serves(math.nan), NOT_RUN, "no trial gives a value"),
    ],
)
def test_trials_become_verdicts(made_up, repeats, change, expected, remark):
    found = judged(made_up, repeats, change)
    claim = found["long-period-hurts"]
    assert claim.verdict == expected
    assert remark in " ".join([claim.reason, *claim.warnings])
    assert claim.findings[0].published == pytest.approx(1456 / 1638)
    assert (found["most-total-work"].verdict, found["most-total-work"].reason) == (
        NOT_RUN,
        "table-6 has not been run",
    )


def test_a_policy_that_decided_only_in_the_warm_up_cannot_be_tested(made_up):
    def change(results):
        results.events["t"] = np.where(results.events["repeat"] == 1, 200.0, 3.0)

    claim = judged(made_up, 3, change)["long-period-hurts"]
    assert claim.verdict == NOT_TESTABLE and "acts in a scored phase (it did in 1 of 3" in claim.reason
    assert claim.acted[0].endswith("3 of 3 trials, but in 2 it decided only before the scored phases")


def serving(**goodputs):
    """The tenants' goodput under each policy, which scatters by 1% between trials."""

    def change(results):
        level = results.samples["policy"].map({"ample": 200, "soft-nested": 100} | goodputs).fillna(100)
        results.samples["goodput"] = level * (0.98 + 0.01 * results.samples["repeat"])

    return change


@pytest.mark.parametrize(
    ("claim", "change", "expected", "remark"),
    [
        ("feedback-consolidates", serving(memoplight=150), REPRODUCED, ""),
        ("feedback-consolidates", serving(memoplight=150, stock=200), NOT_TESTABLE, "it needs a slower disk"),
        (
            "feedback-consolidates",
            serving(memoplight=199, stock=189),
            INCONCLUSIVE,
            "not known: every",
        ),
        ("feedback-frees-stopped-memory", serving(stock=150, memoplight=150), REPRODUCED, ""),
        (
            "stock-does-not-isolate",
            serving(),
            NOT_TESTABLE,
            "not upheld with partition in place of stock",
        ),
    ],
)
def test_a_claim_is_decided_only_where_its_preconditions_hold(made_up, claim, change, expected, remark):
    found = judged(made_up, 3, change, "table-4")[claim]
    assert found.verdict == expected and remark in found.reason


def test_an_experiment_that_is_too_small_or_has_one_cpu_decides_nothing(made_up):
    found = judged(made_up, 3, lambda _: None, "table-6.12", "kosteli2025")
    assert (found["c12"].verdict, found["c04"].verdict) == (NOT_TESTABLE, NOT_TESTABLE)
    assert math.isnan(found["c12"].effect)
    assert "keeps 25% of the published memory" in found["c12"].reason and "6 CPUs" in str(
        found["c04"].conditions
    )
    assert found["c01"].verdict == NOT_TESTABLE and "table-6.3 keeps 25%" in str(found["c01"].conditions)


def test_jobs_that_miss_the_deadline_are_named_as_the_cause_of_a_missing_value(made_up):
    def fair_share_is_late(results):
        results.jobs.loc[results.jobs["policy"] == "fair-share", "outcome"] = "unfinished"
        results.trials.loc[results.trials["policy"] == "fair-share", "tset_s"] = math.nan

    found = judged(made_up, 3, fair_share_is_late, "table-6.10", "nicodemus2020")
    assert "in 3 of 9 trials a job did not finish" in found["c06"].warnings
    assert not any("did not finish" in warning for warning in found["c07"].warnings)
