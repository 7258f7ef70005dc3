"""DoubleDecker's rules at their simplest: a list of pages for each level, and all else worked out anew."""

from collections import Counter, namedtuple

from .stand_in import PAGE

MEMORY, SSD = LEVELS = ("memory", "ssd")
Page = namedtuple("Page", "vm container file index content")


class Model:
    def __init__(self, settings):
        self.settings = settings
        self.weights = {}  # of an owner, which is (vm,) or (vm, container)
        self.pages = {MEMORY: [], SSD: []}  # oldest first
        self.counts = Counter()

    def size(self, level):
        return getattr(self.settings, level) // PAGE

    def members(self, owner):
        return sorted(other for other in self.weights if other[:-1] == owner)

    def weight(self, owner, level):
        return self.weights[owner][LEVELS.index(level)]

    def may_use(self, owner, level):
        if len(owner) == 1:
            return any(self.may_use(container, level) for container in self.members(owner))
        if level == SSD and self.settings.mode == "exclusive" and self.may_use(owner, MEMORY):
            return False
        return bool(self.share((), level) and self.weight(owner[:1], level) and self.weight(owner, level))

    def share(self, owner, level):
        if not owner:
            return int(self.size(level) * self.settings.upper)
        if not self.may_use(owner, level):
            return 0
        rivals = [rival for rival in self.members(owner[:-1]) if self.may_use(rival, level)]
        total = sum(self.weight(rival, level) for rival in rivals)
        return self.share(owner[:-1], level) * self.weight(owner, level) // total

    def held(self, owner, level):
        return [page for page in self.pages[level] if page[: len(owner)] == owner]

    def count(self, owner, *what):
        for depth in range(3):
            self.counts[(owner[:depth], *what)] += 1

    def remove(self, page, level, *events):
        self.pages[level].remove(page)
        for event in events:
            self.count(page[:2], level, event)

    def pick(self, extreme, containers, level):
        def excess(owner):
            return len(self.held(owner, level)) - self.share(owner, level)

        vm = extreme(sorted({container[:1] for container in containers}), key=excess)
        return extreme(sorted(container for container in containers if container[:1] == vm), key=excess)

    def owners(self, level):
        return {page[:2] for page in self.pages[level]}

    def push_out(self, containers, level):
        owner = self.pick(max, containers, level)
        page = self.held(owner, level)[0]
        if level == MEMORY and self.settings.mode == "hybrid" and self.may_use(owner, SSD):
            self.remove(page, MEMORY, "moved_out")
            self.add(page, SSD, "moved_in")
        else:
            self.remove(page, level, "moved_out", "evictions")

    def relieve(self, level):
        over = len(self.pages[level]) > self.share((), level)
        for _ in range(min(self.settings.batch, len(self.pages[level])) if over else 0):
            self.push_out(self.owners(level), level)
        return over

    def add(self, page, level, event):
        self.pages[level].append(page)
        self.count(page[:2], level, event)
        self.relieve(level)

    def settle(self):
        for level in (SSD, MEMORY):
            while stranded := [owner for owner in self.owners(level) if not self.may_use(owner, level)]:
                self.push_out(stranded, level)
            while self.relieve(level):
                pass
        lower = min(
            self.size(MEMORY) - self.settings.promotion_gap // PAGE,
            self.share((), MEMORY) - self.settings.batch,
        )
        while self.settings.mode == "hybrid" and len(self.pages[MEMORY]) < lower:
            if not (able := [owner for owner in self.owners(SSD) if self.may_use(owner, MEMORY)]):
                break
            page = self.held(self.pick(min, able, MEMORY), SSD)[-1]
            self.remove(page, SSD, "moved_out")
            self.pages[MEMORY].insert(0, page)
            self.count(page[:2], MEMORY, "moved_in")

    def take(self, vm, event, matches):
        taken = [(page, level) for level in LEVELS for page in self.held((vm,), level) if matches(page)]
        for page, level in taken:
            self.remove(page, level, event)
        return [page for page, _ in taken]

    def flush(self, vm, file, first, last):
        self.take(vm, "flushes", lambda page: page.file == file and first <= page.index <= last)

    def put(self, page):
        self.flush(page.vm, page.file, page.index, page.index)
        if levels := [level for level in LEVELS if self.may_use(page[:2], level)]:
            self.add(page, levels[0], "puts")
        else:
            self.count(page[:2], "refused")

    def get(self, owner, file, index):
        found = self.take(owner[0], "gets", lambda page: (page.file, page.index) == (file, index))
        if not found:
            self.count(owner, "misses")
        return found[0].content if found else None

    def expected(self, owner):
        """What the store's counters must say of an owner."""
        events = ("puts", "gets", "flushes", "moved_in", "moved_out", "evictions")
        return {name: self.counts[owner, name] for name in ("misses", "refused")} | {
            level: {event: self.counts[owner, level, event] for event in events}
            | {"used": len(self.held(owner, level)), "share": self.share(owner, level)}
            | ({"weight": self.weight(owner, level)} if owner else {"size": self.size(level)})
            for level in LEVELS
        }


def imbalance(level):
    """How far one level's counters are from equation 5.1 of the thesis, in pages."""
    came, went = level["puts"] + level["moved_in"], level["gets"] + level["flushes"] + level["moved_out"]
    return came - went - level["used"]
