"""The lock against a second campaign. It must outlast reboots, so it is a file that lapses unless renewed."""

import time

from memshift.node.helper.system import STATE, Refusal, load, save

# playbooks/roles/guard reads it too.
FILE = STATE / "lease.json"
LAPSES_AFTER = 600
RENEWED_EVERY = 60


def obstacle(campaign: str | None = None) -> str | None:
    """Say why this campaign cannot have the node."""
    lease = load(FILE)
    if not lease or lease["campaign"] == campaign or _age() > LAPSES_AFTER:
        return None
    return (
        f"it is locked by {lease['owner']}. Wait for that campaign to end; if it is dead, the lock lapses "
        f"{LAPSES_AFTER // 60} min after its last trial, at best in {(LAPSES_AFTER - _age()) / 60:.0f} min"
    )


def take(campaign: str, owner: str, session: str) -> None:
    if reason := obstacle(campaign):
        raise Refusal(reason)
    save(FILE, {"campaign": campaign, "owner": owner, "session": session})


def require(session: str) -> None:
    """Refuse a request that arrives late, over a connection that another has replaced."""
    if (load(FILE) or {}).get("session") != session:
        raise Refusal("another session has taken the node over")
    renew()


def renew() -> None:
    if FILE.exists() and _age() > RENEWED_EVERY:
        FILE.touch()


def campaign() -> str:
    return str(load(FILE)["campaign"])


def _age() -> float:
    return abs(time.time() - FILE.stat().st_mtime)
