"""Wraps a user's Python policy, so that its code is loaded only in the policy's process."""

import linecache
import os
import signal
import sys
import traceback
import types
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from memshift.node.outcomes import Crashed
from memshift.node.parsers.base import Interval
from memshift.node.policies.base import SCALE_FACTORS, Arena, Member, Policy
from memshift.node.record import ERROR_FILE

CLEAN_UP_DEADLINE = 60


def policy_class(source: str, file: str) -> type[Policy]:
    """Run a plug-in's source, and return the one policy that it defines."""
    module = types.ModuleType(f"memshift_plugin_{len(sys.modules)}")
    sys.modules[module.__name__] = module  # dataclasses look up their annotations there
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)  # for tracebacks
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    classes = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Policy))
    own = {each for each in classes if each.__module__ == module.__name__}
    found = [each for each in own if not own.intersection(each.__subclasses__())]
    if len(found) != 1:
        raise ValueError(f"{file} must define one subclass of Controller, but defines {len(found)}")
    for each in own:
        inherited = {part.name for base in each.__mro__[1:] if is_dataclass(base) for part in fields(base)}
        for name in inherited & vars(each).keys() - vars(each).get("__annotations__", {}).keys():
            raise ValueError(
                f"{file}: {name} is a parameter, and needs its type, as in `period: Seconds = 2`"
            )
    return found[0] if "__dataclass_fields__" in vars(found[0]) else dataclass(found[0])


@dataclass
class Plugin(Policy):
    users_own = True
    file: str
    source: str
    params: dict[str, Any]
    writes: list[str]
    checks_schedule: bool = False
    cleans_up: bool = False
    speedup: float | None = None
    shrink: float | None = None
    admits: bool = False
    suspends: bool = False
    needs: list[str] = field(default_factory=list)
    _loaded: Policy = field(default_factory=Policy, init=False, repr=False)

    def knobs(self) -> set[str]:
        return set(self.writes)

    def kernel_needs(self) -> set[str]:
        return set(self.needs)

    def scaling(self) -> dict[str, float]:
        return {name: factor for name, factor in self._factors().items() if factor != 1}

    def tick_period(self) -> float | None:
        return self._loaded.tick_period()

    def start(self, arena: Arena) -> None:
        self._loaded = self._load()
        self._loaded.start(arena)

    def on_tenants(self, arena: Arena) -> None:
        self._loaded.on_tenants(arena)

    def on_report(self, arena: Arena, tenant: Member, interval: Interval, offered: float | None) -> None:
        self._loaded.on_report(arena, tenant, interval, offered)

    def on_tick(self, arena: Arena) -> None:
        self._loaded.on_tick(arena)

    def finish(self, arena: Arena) -> None:
        self._loaded.finish(arena)

    def clean_up(self, arena: Arena) -> None:
        if not self.cleans_up:
            return
        if (pid := os.fork()) == 0:
            try:
                signal.alarm(CLEAN_UP_DEADLINE)
                self._load().clean_up(arena)
                os._exit(0)
            except BaseException:
                arena.record.append(ERROR_FILE, traceback.format_exc().encode())
            finally:
                os._exit(1)
        if os.waitpid(pid, 0)[1]:
            raise Crashed(f"{self.file} failed to clean up")

    def _factors(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in SCALE_FACTORS if getattr(self, name) is not None}

    def _load(self) -> Policy:
        return policy_class(self.source, self.file)(**self.params | self._factors())
