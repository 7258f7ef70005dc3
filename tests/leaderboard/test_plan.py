from itertools import groupby

import pandas as pd
import pytest

from memshift.errors import BadInput
from memshift.leaderboard.contest import Contest, family
from memshift.leaderboard.plan import plan_board, plan_tuning
from memshift.leaderboard.rules import Seeds, load_rules
from memshift.node.outcomes import Ending
from memshift.spec.catalogue import Kind, entries
from memshift.spec.policy import load_policy


def board(schedules=(), policies=()):
    return plan_board(load_rules(), list(schedules), list(policies), [], None, 1)


def test_every_general_schedule_and_policy_takes_part_or_has_a_reason():
    rules = load_rules()
    contestants = [name for field in rules.objectives.values() for name in field.contestants]
    named = {Kind.SCHEDULES: [rules.generator, *rules.schedules], Kind.POLICIES: contestants}
    for kind, taking_part in named.items():
        general = {name for name in entries(kind) if "/" not in name or name.startswith("incidents/")}
        entered, left_out = set(map(family, taking_part)), rules.left_out[kind].keys()
        assert not left_out & set(map(family, [*rules.schedules, *rules.main.contestants]))
        assert general - {"partition", "ample"} == entered | left_out


def test_the_whole_contest_and_its_tuning_can_be_planned():
    whole, tuning = board(), plan_tuning(load_rules(), None, 1)
    assert len(whole.contest.generated) >= 30
    assert not set(whole.contest.generated) & {schedule.name for schedule in tuning.plan().schedules}
    assert {trial.repeat for trial in whole.plan().trials} == {1}


def test_the_featured_policy_enters_with_its_default_first():
    rules = load_rules()
    marked, plain = load_policy(rules.entries(rules.featured)[0]), load_policy(rules.featured)
    assert marked.parts == plain.parts


def test_every_contestant_and_an_entry_run_each_generated_schedule():
    rules = load_rules().model_copy(update={"seeds": Seeds(first=1001, last=1002), "schedules": []})
    draft = plan_board(rules, [], ["high"], [], None, 1)
    later = {family(each.policy.name) for each in draft.plan().trials if each.schedule.name.endswith("1002")}
    assert later == {*rules.main.contestants, "high", "partition", "ample"}


def test_jobs_have_contestants_of_their_own():
    jobs, others = (board([name]).contest.parts[0].policies for name in ("batch-queue", "wake-up"))
    assert {"guaranteed", "vemoc"} <= set(jobs) - set(others)


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("wake-up", "uml"),
        ("wake-up --clock wall", "guest"),
        ("batch-queue", "guest"),
        ("carver2019/cpu-burst", "guest"),
    ],
)
def test_the_target_is_uml_unless_something_needs_qemu(command, monkeypatch, words, target):
    requests = []
    monkeypatch.setattr("memshift.cli.leaderboard.run_campaigns", lambda asked, _: requests.extend(asked))
    command("leaderboard", *words.split(), "--policy", "low", "--plan")
    assert [request.target_name for request in requests] == [target]


def test_a_paper_scale_contest_leaves_out_only_the_scaled_policies():
    draft = board(["carver2019/partly-idle:profile=paper"], ["stock", "senpai"])
    assert {policy.name for policy in draft.plan().policies} == {"stock", "partition", "ample"}
    (why,) = draft.contest.parts[0].gaps["senpai"].values()
    assert "is scaled" in why


def test_whole_schedules_run_in_turn_and_generated_ones_first(node):
    trials = sorted(board().plan().trials, key=lambda trial: trial.order)
    turns = [name for name, _ in groupby(trial.schedule.name for trial in trials)]
    assert turns == [*(f"ticks:seed={seed}" for seed in range(11, 16)), "grouped"]


@pytest.mark.xdist_group("leaderboard")
def test_what_a_kernel_cannot_run_is_a_gap_and_no_trial(kept):
    classic, mglru = Contest.read(kept.parent / "board").parts
    assert set(classic.gaps["memoplight:step=6%"]) == {"grouped"}
    assert "classic LRU" in mglru.gaps["memoplight:step=6%"]["ticks:seed=11"]
    assert set(pd.read_csv(kept.parent / "board/trials.csv")["status"]) == {"ok"}


@pytest.mark.xdist_group("leaderboard")
def test_tuning_gives_every_setting_the_same_trials_and_picks_by_the_sum(kept):
    table = pd.read_csv(kept / "leaderboard/tuning/leaderboard.csv")
    assert list(table.loc[table["picked"], "setting"]) == ["tmo:period=2s", "memoplight:step=6%"]
    assert list(table["cells"]) == [4, 4, 4, 2, 2, 2]


def test_a_setting_is_not_picked_on_the_trials_that_it_survived(node, command):
    crash = Ending("crashed", "it broke")
    node.ends = lambda policy: crash if policy == "tmo 2" and node.ran.count(policy) == 1 else None
    assert command("leaderboard", "--tune").exit_code == 1
    table = pd.read_csv("results/tuning/leaderboard.csv")
    assert table.loc[table["picked"], "setting"].iloc[0] == "tmo:period=1s"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("[1s, 2s, 3s]", "[1s, 2s, 3s, 4s]", "every knob gets 3 different values"),
        ("enters: 2s", "enters: 9s", "'9s' is not among the values"),
        ("last: 2}", "last: 11}", "no policy may be tuned on a schedule of the contest"),
        ("featured: tmo", "featured: min", "'min' is not among the contestants"),
    ],
)
def test_unfair_rules_are_refused(node, tmp_path, old, new, complaint):
    file = tmp_path / "rules.yml"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(BadInput, match=rf"rules.yml:\d+: .*{complaint}"):
        load_rules()
