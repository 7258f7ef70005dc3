"""What a tenant's counters say: whether it rests, what it lacks, and how much it can spare."""

from dataclasses import dataclass

# A tenant rests while it uses under this share of its usual CPU time.
REST = 0.1
# These seconds of a rest can pay for a burst, such as an idle server's timers.
REST_WINDOW = 2.0
# Its usual CPU time is a mean over these seconds, and after as many calm ones it lacks nothing.
MEMORY = 4.0
# A first probe takes this share of the tenant's usage, and one that holds is followed by a larger one.
FIRST_PROBE = 1 / 256
GROWTH = 4
# A probe needs this many times the caution of a loan from a tenant that rests. Each that fails doubles it.
PROBE_CAUTION = 3
MAX_BACKOFF = 8


@dataclass(frozen=True)
class Sample:
    """One tenant at one moment. Sizes are bytes, and the last three count from its start."""

    t: float
    share: int
    usage: int
    cpu: float = 0.0
    refaulted: int = 0
    evicted: int = 0


@dataclass
class Account:
    last: Sample
    refaulted: int = 0  # in the last period
    evicted: int = 0  # in the last period
    lacks: int = 0
    regret: float = 0  # what it could have spared others from reading again, since it last refaulted
    usual_cpu: float = 0.0  # seconds a second
    spare_cpu: float = -1.0  # what it may still use before its rest is over
    calm: float = 0.0  # the seconds that it has worked without losing or missing a page
    asked: int = 0  # the size of the last loan or probe
    before_probe: int = 0  # its usage before that probe, or 0 if none awaits its verdict
    backoff: int = 1

    @property
    def rests(self) -> bool:
        return self.spare_cpu >= 0

    def update(self, now: Sample) -> None:
        last, self.last = self.last, now
        self.refaulted, self.evicted = now.refaulted - last.refaulted, now.evicted - last.evicted
        seconds, cpu, rested = now.t - last.t, now.cpu - last.cpu, self.rests
        allowance = REST * self.usual_cpu
        spare = min(max(self.spare_cpu, 0) + allowance * seconds - cpu, allowance * REST_WINDOW)
        self.spare_cpu = -1 if self.refaulted else spare
        if self.rests != rested:
            self.regret = self.asked = self.before_probe = 0
        if self.refaulted:
            self.regret = 0
            # What looked like a rest may have been a lighter load, so its usual CPU time is learnt anew.
            self.usual_cpu = 0 if rested else self.usual_cpu
        elif self.rests:
            if self.evicted < self.asked / 2:  # What is left cannot be reclaimed, so let the others go first.
                self.regret = -MAX_BACKOFF * now.usage
            self.asked = 0
        # Paging takes CPU time of its own, beside which a tenant that only hits its cache would seem to rest.
        elif now.usage <= last.usage:
            self.usual_cpu += (cpu / seconds - self.usual_cpu) * min(1, seconds / MEMORY)
        self.calm = 0 if self.refaulted or self.evicted or self.rests else self.calm + seconds
        # An evicted page is missing until it is read again, unless the tenant does without it.
        missing = self.lacks + self.evicted - self.refaulted if self.calm < MEMORY else 0
        self.lacks = max(missing, min(self.refaulted, self.evicted))

    def lend(self, wanted: float, caution: float) -> int:
        """Return how much to take from it now.

        To recall a loan, it must read all of it again. So it keeps its memory until the others have read
        `caution` times its usage for want of it.
        """
        caution = caution if self.rests else caution * PROBE_CAUTION * self.backoff
        if self.refaulted or self.regret < caution * self.last.usage:
            return 0
        self.asked = int(min(wanted, self.last.usage)) if self.rests else self._probe()
        return self.asked

    def _probe(self) -> int:
        """No counter shows what a busy tenant has stopped using, so take a little and see if it returns."""
        usage, before = self.last.usage, self.before_probe
        self.regret, self.before_probe = 0, usage
        if not before:
            return int(usage * FIRST_PROBE)
        if before - usage > 0.75 * self.asked:
            self.backoff = 1
            return min(GROWTH * self.asked, usage // 2)
        self.before_probe, self.backoff = 0, min(2 * self.backoff, MAX_BACKOFF)
        return 0
