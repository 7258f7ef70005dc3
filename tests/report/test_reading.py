import re

import pytest

from memshift.analysis.comparison import Side, compare
from memshift.errors import BadInput
from memshift.report import reading, tables
from memshift.report.study import as_document, from_results
from memshift.report.text import estimate


def group(results):
    return from_results(results).groups[0]


def lose(results, query, status=None):
    """Give these trials another status or, without one, make them trials that never ran."""
    lost = results.trials.query(query)
    results.phases = results.phases[~results.phases["trial"].isin(lost["trial"])]
    if status:
        results.trials.loc[lost.index, ["status", "reason"]] = status, "the cause"
    else:
        results.trials = results.trials.drop(lost.index)
    return results


@pytest.mark.parametrize(
    ("served", "repeats", "words"),
    [
        ({"oracle": (1, 0, 1)}, 3, "only low kept every tenant"),
        ({"low": (0.5, 0, 1)}, 3, "No ranked contestant"),
        ({"stock": (1, 0, 1)}, 3, "stock consolidated best.*100%.*is beyond noise"),
        ({"stock": (1, 0, 0.7)}, 3, "not settled"),
        ({"stock": (1, 0, 1)}, 2, "may be chance"),
        ({"partition": (1, 0, 1)}, 3, "no contention"),
    ],
)
def test_the_verdict_follows_the_data(campaign, served, repeats, words):
    verdict = reading.verdict(group(campaign(served, repeats)))
    assert re.search(words, verdict)


@pytest.mark.parametrize(
    "served",
    [{}, {"low": (0.5, 0, 1)}, {"stock": (1, 0, 1)}, {"stock": (1, 0, 0.7)}, {"partition": (1, 0, 1)}],
)
@pytest.mark.parametrize("repeats", [1, 3])
def test_the_reading_is_three_sentences(campaign, served, repeats):
    assert len(re.findall(r"\.(?: |$)", reading.verdict(group(campaign(served, repeats))))) == 3


def test_the_reading_says_how_much_slower_a_tenant_was(campaign):
    results = campaign({"stock": (1, 0, 1)})
    slow = results.phases.eval("policy == 'stock' and tenant == 'a' and phase == '3'")
    results.phases["mean_ms"] = 0.06 + 0.15 * slow
    said = "in 3 of 3 trials: at worst, tenant 'a' in phase '3' had 3.50 times its mean latency"
    assert said in reading.verdict(group(results))


def test_the_headline_names_a_cell_that_cannot_be_judged(campaign):
    verdict = reading.verdict(group(campaign({"partition": (1, 0, 0), "stock": (1, 0, 0.12)})))
    assert re.match(r"Isolation cannot be judged.*tenant 'c' in phase '3' got.* 12% under stock", verdict)
    assert "kept every tenant that can be judged" in verdict


def test_findings_name_the_victim(campaign):
    low, stock = reading.findings(group(campaign()))
    assert low.startswith("low: no tenant was slower than under fixed limits")
    assert stock.startswith("stock: hurt a tenant in 3 of 3 trials: at worst, tenant 'a' in phase '3' got 6")


def test_a_policy_that_crashed_cannot_win(campaign):
    crashed = group(lose(campaign(repeats=4), "policy == 'low' and repeat == 1", "crashed"))
    assert "low" not in reading.verdict(crashed)
    assert crashed.warnings == ["low: 1 of 4 trials crashed (the cause), so it is not ranked."]


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("actions", 0, "low never acted in 3 of 3 trials"),
        ("cpu_busy", 0.95, "3 of 12 trials (low) kept the CPUs over 90% busy"),
        ("host_wait", 0.5, "3 of 12 trials (low) waited over 10% of the time"),
        ("cache_faults", "It broke.", "3 of 12 trials (low) had a fault in the host cache"),
        ("missed_samples", 2, "missed samples, 6 in all"),
        (
            "policy_cautions",
            "It lagged.\nIt {stalled}.",
            "about the policy, such as: It lagged. It {stalled}.",
        ),
    ],
)
def test_the_report_and_a_comparison_give_the_same_warning(campaign, column, value, words):
    results = campaign()
    results.trials.loc[results.trials["policy"] == "low", column] = value
    (warning,) = group(results).warnings
    assert words in warning
    clean = campaign()
    sides = (Side("", each.phases, each.trials) for each in (clean, results))
    assert compare(*sides).warnings == [f"New side, wake-up: {warning}"]


def test_an_interrupted_campaign_says_so(campaign):
    document = as_document(from_results(lose(campaign(), "policy == 'low'")))
    assert not document["complete"]
    assert "9 of 12 planned trials" in document["warnings"][0]


def test_an_interrupted_campaign_explains_its_missing_control(campaign):
    with pytest.raises(BadInput, match=r"(?s)control 'ample'.*resumes"):
        from_results(lose(campaign(), "policy == 'ample'"))


def test_one_dip_that_never_recovered_is_the_slowest(campaign):
    results = campaign()
    results.trials["dip_recovery_s"] = [2.0] * 11 + [float("nan")]
    table = tables.conduct(group(results))
    slowest = {row[0]: row[table.header.index("slowest recovery")] for row in table.rows}
    assert (slowest["stock"], slowest["low"]) == ("2 s", "never")


def test_intervals_are_rounded_outwards():
    assert estimate({"x": -0.0001, "x_low": -0.111, "x_high": 0.07}, "x") == "0.000 [-0.12, 0.07]"
    assert estimate({"x": 0.5, "x_low": 0.499, "x_high": 0.501}, "x") == "0.500 [0.49, 0.51]"
