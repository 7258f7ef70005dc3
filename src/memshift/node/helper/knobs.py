"""The host-wide memory settings that a trial may change, read so that they can be put back."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memshift.node.host import setting

PATTERNS = (
    "proc/sys/vm/*",
    "proc/sys/kernel/numa_balancing",
    *(f"sys/kernel/mm/{part}/**/*" for part in ("transparent_hugepage", "lru_gen", "ksm", "numa", "swap")),
    "sys/module/zswap/parameters/*",
    "sys/module/damon_*/parameters/*",
    "sys/devices/system/cpu/cpufreq/policy*/scaling_governor",
)
# These act when written, and keep no setting.
ACTIONS = ("drop_caches", "compact_memory", "stat_refresh", "commit_inputs")
KDAMONDS = Path("/sys/kernel/mm/damon/admin/kdamonds")
READ_WRITE = stat.S_IRUSR | stat.S_IWUSR


def value(file: str | Path) -> str:
    return setting(Path(file)) or ""


def snapshot(others: Iterable[str] = ()) -> dict[str, str]:
    files = [*(file for pattern in PATTERNS for file in Path("/").glob(pattern)), *map(Path, others)]
    return {
        str(file): value(file)
        for file in sorted(files)
        if file.is_file() and file.stat().st_mode & READ_WRITE == READ_WRITE and file.name not in ACTIONS
    }


def restore(wanted: dict[str, str]) -> list[str]:
    """Put the settings back, and describe those that would not go back."""
    for state in KDAMONDS.glob("*/state"):
        _write(state, "off")
    _write(KDAMONDS / "nr_kdamonds", "0")
    wanted = wanted | ({str(KDAMONDS / "nr_kdamonds"): "0"} if KDAMONDS.exists() else {})
    # One knob can move another, as dirty_bytes does dirty_ratio, or refuse a write while its feature is on.
    for _ in range(3):
        for file in (changed := [file for file in wanted if value(file) != wanted[file]]):
            _write(Path(file), wanted[file])
        if not changed:
            return []
    return [f"{file} is {value(file)}, not {old}" for file, old in wanted.items() if value(file) != old]


def _write(file: Path, text: str) -> None:
    with suppress(OSError):  # The caller reads the value back.
        file.write_text(text)
