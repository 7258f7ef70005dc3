"""Chooses how long to reserve for, and warns of what the usage policy may forbid."""

import math
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from memshift.errors import BadInput
from memshift.targets.grid5000.profile import Profile

# Estimates, with time for a second deployment. What is not used is given back.
SET_UP = 30 * 60
MARGIN = 1.25
# No trial may end later than this before the walltime: it has yet to be collected.
RESERVE = 3 * 60
MORNING, EVENING, LATE_AFTERNOON = time(9), time(19), time(17)


@dataclass(frozen=True)
class Work:
    """The seconds that are needed on provisioned nodes."""

    whole: float  # The whole campaign, on all the nodes.
    longest: float  # One trial, with its transfers and its reboot.


def as_clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def french(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, ZoneInfo("Europe/Paris")).replace(tzinfo=None)


def needed(work: float) -> int:
    return math.ceil((SET_UP + work * MARGIN + RESERVE) / 60) * 60


def choose(profile: Profile, work: Work, cap: int | None = None) -> tuple[int, list[str]]:
    """Return the walltime to ask for, and any warnings."""
    if profile.walltime and cap and profile.walltime > cap:
        raise BadInput(
            f"{profile.cluster} allows a walltime of {as_clock(cap)}, and the profile asks for more"
        )
    whole, shortest = needed(max(work.whole, work.longest)), needed(work.longest)
    seconds = profile.walltime or min(whole, cap or whole)
    if seconds < shortest:
        raise BadInput(
            f"the walltime is {as_clock(seconds)}, and the set-up and one trial take {as_clock(shortest)}"
        )
    warnings = policy_warnings(profile, seconds, french(datetime.now().timestamp()))
    if seconds < whole:
        warnings.append(
            f"The campaign needs about {as_clock(whole)} and the walltime is {as_clock(seconds)}. "
            "It will stop in time, and the same command then reserves again."
        )
    return seconds, warnings


def policy_warnings(profile: Profile, seconds: int, now: datetime) -> list[str]:
    """Warn about the usage policy. It is not enforced, since holidays and permissions are unknown here."""
    if profile.queue != "default" or "night" in profile.types or (seconds <= 3600 and not profile.start):
        return []
    start = profile.start or now
    end = start + timedelta(seconds=seconds)
    days = [start.date() + timedelta(days=count) for count in range((end.date() - start.date()).days + 1)]
    limits = [datetime.combine(day, hour) for day in days if day.weekday() < 5 for hour in (MORNING, EVENING)]
    excused = datetime.combine(now.date(), EVENING) if now.time() >= LATE_AFTERNOON else None
    return [
        f"The job would cross {limit:%H:%M on %A}, French time, which the usage policy may forbid. "
        "Consider `types: [night]` or `start:`, and check with `usagepolicycheck -t` on a frontend."
        for limit in limits
        if start < limit < end and limit != excused
    ][:1]
