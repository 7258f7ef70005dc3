"""The real store, under the sanitizers, must agree with the model on every page and counter at every step."""

import random
from dataclasses import asdict

import pytest

from memshift.node.host_cache import Settings

from .model import LEVELS, Model, Page, imbalance
from .stand_in import BOOT, FLUSH, LANES, LAST, PAGE, UNMOUNT, content

VMS, CONTAINERS = ("x", "y", "z"), ("a", "b", "c")
# Every VM uses the same few numbers, so that a mix-up would show.
FILES = [(1, 12), (1, 13), (2, 12)]
INDEXES = 48


def some_settings(dice):
    return Settings(
        memory=dice.choice([0, 4, 16, 30, 64]) * PAGE,
        ssd=dice.choice([0, 8, 100, 200]) * PAGE,
        mode=dice.choice(["hybrid", "hybrid", "exclusive"]),
        upper=dice.choice([1, 63 / 64, 0.75]),
        promotion_gap=dice.choice([0, 6, 1000]) * PAGE,
        batch=dice.choice([1, 1, 5]),
    )


class Game:
    """Each move is made in the store and in the model."""

    def __init__(self, seed, store, stand_in):
        self.dice = random.Random(seed)
        self.model = Model(some_settings(self.dice))
        self.cache = store(**asdict(self.model.settings))
        self.guests = {vm: stand_in(self.cache, vm) for vm in VMS}
        self.model.weights = {(vm,): (1, 1) for vm in VMS}
        for vm in VMS:
            self.boot(vm, None)

    def weights(self):
        return tuple(self.dice.choice([0, 1, 1, 2, 3, 3, 10_000]) for _ in LEVELS)

    def place(self):
        return self.dice.choice(FILES), self.dice.randrange(INDEXES)

    def put(self, vm, container):
        file, first = self.place()
        for index in range(first, first + self.dice.choice([1, 1, 12])):
            page = Page(vm, container, file, index, content(self.dice.getrandbits(64)))
            self.guests[vm].put(CONTAINERS.index(container) + 1, file, index, page.content)
            self.model.put(page)
            self.settle()

    def get(self, vm, container):
        (file, first), count = self.place(), self.dice.choice([1, 4, 32])
        found = self.guests[vm].get(
            CONTAINERS.index(container) + 1, file, first, count, self.dice.randrange(LANES)
        )
        assert found == [self.model.get((vm, container), file, first + i) for i in range(count)]

    def flush(self, vm, _):
        file, first = self.place()
        last = self.dice.choice([first, first + 3, first + 20, LAST])
        self.guests[vm].send(FLUSH, 0, file, first, last)
        self.model.flush(vm, file, first, last)

    def unmount(self, vm, _):
        file = self.dice.choice(FILES)
        self.guests[vm].send(UNMOUNT, 0, file)
        self.model.take(vm, "flushes", lambda page: page.file[0] == file[0])

    def boot(self, vm, _):
        self.guests[vm].send(BOOT)
        self.model.take(vm, "flushes", lambda _: True)
        self.model.weights |= {(vm, container): (0, 0) for container in CONTAINERS}
        for container in CONTAINERS:
            self.settle()
            self.weigh_container(vm, container)

    def weigh_container(self, vm, container):
        self.model.weights[vm, container] = weights = self.weights()
        self.guests[vm].configure(CONTAINERS.index(container) + 1, container, *weights)

    def weigh_vm(self, vm, _):
        self.model.weights[vm,] = weights = self.weights()
        self.cache.set_weights(vm, *weights)

    def resize(self, *_):
        self.model.settings = some_settings(self.dice)
        self.cache.change(**asdict(self.model.settings))

    def settle(self):
        self.model.settle()
        return self.cache.settle()

    def play(self, moves):
        odds = {self.put: 50, self.get: 25, self.flush: 8, self.unmount: 1, self.boot: 1}
        odds |= {self.weigh_container: 4, self.weigh_vm: 2, self.resize: 3}
        for move in self.dice.choices(list(odds), list(odds.values()), k=moves):
            move(self.dice.choice(VMS), self.dice.choice(CONTAINERS))
            found = self.settle()
            accounts = {(): found} | {(vm,): found["vms"][vm] for vm in VMS}
            accounts |= {(vm, name): own for vm in VMS for name, own in accounts[vm,]["containers"].items()}
            for owner in [(), *self.model.weights]:
                expected = self.model.expected(owner)
                assert {name: accounts[owner][name] for name in expected} == expected, (move.__name__, owner)
                assert [imbalance(accounts[owner][level]) for level in LEVELS] == [0, 0]
        assert found["faults"] == []
        return found


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 30))]
)
def test_the_store_agrees_with_the_model(seed, store, stand_in):
    found = Game(seed, store, stand_in).play(500)

    for level in LEVELS:
        assert min(found[level][event] for event in ("puts", "gets", "flushes", "moved_out")) > 0
