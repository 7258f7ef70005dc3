"""The search, on a model that gives each trial's outcome at once."""

import random
from dataclasses import dataclass, field
from itertools import pairwise

import pytest

from memshift.advice.baseline import NothingHolds
from memshift.advice.candidates import make_field
from memshift.advice.evidence import Evidence, OutOfTime, Unsupported
from memshift.advice.holding import Outcome, Rule
from memshift.advice.ladder import descend, ladder
from memshift.advice.layout import Node
from memshift.advice.search import search
from memshift.spec.kernel import load_kernel
from memshift.spec.resolving import load_schedule
from memshift.spec.units import MIB
from tests.advice.conftest import SERVICES

pytestmark = pytest.mark.usefixtures("node")


@dataclass
class Model:
    """`pools` has the MiB that each candidate needs, and `needs` those of each tenant behind its limit."""

    pools: dict
    needs: dict = field(default_factory=lambda: {"web": 80, "day": 60, "night": 20})
    noise: float = 0
    seed: int = 0
    asked: list = field(default_factory=list)

    def short(self, point):
        """The tenants that lack memory."""
        luck = random.Random(f"{self.seed} {point.candidate.name} {point.layout} {point.repeat}")
        if point.candidate.fixed:
            sizes = {name: limit / MIB for name, _, limit in point.layout.tenants}
            return {name for name in sizes if sizes[name] < self.needs[name] * luck.gauss(1, self.noise)}
        need = self.pools.get(point.candidate.name, 1000)
        return {"web"} if point.layout.memory / MIB < need * luck.gauss(1, self.noise) else set()

    def outcome(self, point):
        short = self.short(point)
        shares = {name: 0.5 if name in short else 1 for name in ("web", "day")}
        return Outcome(shares, {"night": 10 if "night" in short else 100})

    def run(self, points):
        self.asked += points
        return list(map(self.outcome, points))

    def search(self, schedule="services.yml", jobs=1):
        node = Node.of(load_schedule(schedule))
        found = make_field(node, load_kernel("debian-6.12"), "mglru", [], lambda *_: None)
        return search(found, Evidence(self.run, Rule(0.99), 10, jobs))


def advised(answer):
    return answer.winner.candidate.name, answer.winner.layout.memory // MIB


@pytest.mark.parametrize("top", [12, 20, 160, 4096])
def test_each_rung_is_at_most_a_tenth_under_the_one_before(top):
    sizes = ladder(top * MIB, 10 * MIB)
    assert sizes[-1] == 10 * MIB
    assert all(0.9 * size <= below < size for size, below in pairwise(sizes))


@pytest.mark.parametrize("edge", range(21))
def test_the_descent_ends_beside_the_first_failure(edge):
    tried = []
    assert descend(lambda rung: tried.append(rung) or rung <= edge, 0, 20) == edge
    assert len(tried) == len(set(tried)) <= (8 if edge else 1) and (edge == 20 or edge + 1 in tried)


def test_it_finds_the_least_fixed_limits_and_the_best_candidate_and_brackets_the_saving():
    model = Model({"stock": 140, "low": 120, "min": 120, "low with the classic LRU": 130})
    answer = model.search()
    for name, limit in answer.baseline.limits.items():
        assert model.needs[name] <= limit / MIB < model.needs[name] / 0.95 + 1
    name, memory = advised(answer)
    assert name == "low" and 120 <= memory < 120 / 0.95  # It is simpler than min, which does as well.
    assert 0.9 * memory <= answer.nearest_failure[0].memory / MIB < 120
    _, least, most = answer.saving
    assert least < 1 - 120 / 160 < most < least + 0.1
    assert len(model.asked) == len(set(model.asked)) <= 80


def test_a_candidate_that_cannot_beat_the_best_costs_one_trial_besides_its_curve():
    model = Model({"stock": 100})
    model.search()
    assert sum(point.candidate.name == "min" for point in model.asked) == 3
    assert not any(point.candidate.name == "ample" for point in model.asked)


def test_fixed_limits_win_where_nothing_needs_less():
    answer = Model({"stock": 200}).search()
    assert not answer.saves and advised(answer) == ("fixed limits", answer.baseline.memory // MIB)
    assert answer.nearest_failure[0].memory >= 0.9 * answer.baseline.memory
    assert len(answer.confirmations) == 10


def test_a_lucky_leader_steps_up_and_loses_to_a_steady_rival():
    class Lucky(Model):
        def short(self, point):
            unlucky = (
                point.candidate.name == "stock" and point.repeat == 4 and point.layout.memory < 150 * MIB
            )
            return {"day"} if unlucky else super().short(point)

    name, memory = advised(Lucky({"stock": 100, "low": 120}).search())
    assert name == "low" and 120 <= memory < 120 / 0.95


def test_a_size_is_not_advised_if_a_little_more_memory_fails():
    class Holed(Model):
        def short(self, point):
            in_hole = point.candidate.name == "stock" and 108 <= point.layout.memory / MIB <= 120
            return {"web"} if in_hole else super().short(point)

    name, memory = advised(Holed({"stock": 100}).search())
    assert name == "stock" and 120 < memory <= 120 / 0.95 + 1


def test_a_neighbour_that_thrashes_the_disk_does_not_inflate_the_fixed_limits():
    class SharedDisk(Model):
        def short(self, point):
            return (short := super().short(point)) and short | {"night"}

    limits = SharedDisk({}).search().baseline.limits
    assert 20 <= limits["night"] / MIB <= 22


def test_replicas_get_the_same_sizes(write):
    class Replicas(Model):
        def outcome(self, point):
            return Outcome({name: float(name not in self.short(point)) for name in self.needs})

    needs = {"web-7d9f8-x2k4z": 80, "web-7d9f8-qq5bn": 40, "night": 40}
    text = SERVICES.replace("web", "web-7d9f8-x2k4z").replace("day", "web-7d9f8-qq5bn")
    write("replicas.yml", "real: {memory: 2}\n" + text)
    baseline = Replicas({}, needs).search("replicas.yml").baseline
    first, second, night = baseline.limits.values()
    assert first == second >= 80 * MIB and night < 43 * MIB
    assert 0.9 * baseline.memory < baseline.too_little < 200 * MIB


def test_a_lost_trial_tells_only_of_the_tenant_that_died():
    class Fatal(Model):
        def outcome(self, point):
            dies = point.candidate.fixed and "web" in self.short(point)
            return Outcome(killed=frozenset({"web"}), lost="it died") if dies else super().outcome(point)

    assert 160 <= Fatal({}).search().baseline.memory / MIB <= 160 / 0.95


def test_nothing_holds_if_a_limit_is_missed_with_ample_memory():
    model = Model({}, {"web": 80, "day": 1000, "night": 20})
    with pytest.raises(NothingHolds, match=r"day was within its limit for 50\.0% of the time"):
        model.search()
    assert len(model.asked) == 1


def test_under_noise_the_advised_size_rarely_fails_and_the_interval_is_near_the_truth():
    failed = runs = 0
    for seed in range(30):
        model = Model({"stock": 125, "low": 120, "min": 120}, noise=0.03, seed=seed)
        answer = model.search()
        assert not any(map(answer.evidence.rule.misses, answer.confirmations))
        assert answer.nearest_failure[0].memory >= 0.9 * answer.winner.layout.memory
        assert answer.saving[1] - 0.05 < 0.25 < answer.saving[2] + 0.05
        point = next(
            each for each in model.asked if each[:2] == (answer.winner.candidate, answer.winner.layout)
        )
        later = [bool(model.short(point._replace(repeat=repeat))) for repeat in range(100, 140)]
        failed, runs = failed + sum(later), runs + len(later)
    assert failed / runs < 0.1


def test_the_answer_does_not_depend_on_the_jobs():
    models = [Model({"stock": 125, "low": 120}, noise=0.03) for _ in range(2)]
    assert advised(models[0].search(jobs=1)) == advised(models[1].search(jobs=4))


def test_the_best_candidate_that_swaps_gets_each_kind_of_swap_and_then_each_swappiness(write, tmp_path):
    write("swap.yml", (tmp_path / "services.yml").read_text().replace("512MiB", "512MiB, swap: 256MiB"))
    model = Model({"low": 140, "low with zram": 120, "low with zram and swappiness 180": 100})
    assert advised(model.search("swap.yml"))[0] == "low with zram and swappiness 180"
    assert {"low with zswap", "low with zram and swappiness 10"} < {
        each.candidate.name for each in model.asked
    }


def test_a_candidate_that_the_kernel_ignores_is_skipped_with_its_reason():
    class Old(Model):
        def outcome(self, point):
            if point.candidate.name == "min":
                raise Unsupported("the kernel ignores memory.min")
            return super().outcome(point)

    answer = Old({"low": 120}).search()
    assert advised(answer)[0] == "low" and answer.skipped["min"] == "the kernel ignores memory.min"


def test_an_answer_stands_if_the_budget_ends_during_the_curves():
    whole = Model({"low": 120})
    expected = advised(whole.search())

    class Hurried(Model):
        def run(self, points):
            if len(self.asked) > len(whole.asked) - 6:
                raise OutOfTime
            return super().run(points)

    answer = Hurried({"low": 120}).search()
    assert advised(answer) == expected and not answer.curves_are_whole
