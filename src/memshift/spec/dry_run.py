"""Calls a plug-in's `decide` on made-up tenants, to find the mistakes that would crash each of its trials.

Only a mistake in the code counts, such as an unknown name. The made-up values may cause any other error.
"""

import os
import re
import signal
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, NoReturn

from memshift.node.policies.controller import Controller, Observation, Reading, checked, require_declared
from memshift.spec.units import MIB

SECONDS = 2
TICKS = 12
NOBODY = 65534
# The audit events by which Python code reaches files, processes and the network.
_OUTSIDE = ("open", "os.", "subprocess.", "socket.", "ctypes.", "shutil.", "fcntl.", "resource.", "signal.")
_HOOKS = ("start", "on_tenants", "on_report")
_WRONG_CALL = re.compile(r"(?:positional|keyword(?:-only)?) argument|'(?:Reading|Observation)' object")


def find_mistake(implementation: type[Controller], params: dict[str, Any], file: str) -> str | None:
    """Return the first mistake, with its line. The code runs unprivileged, and ends if it reaches outside."""
    if any(_overrides(implementation, name) for name in ("observe", "on_tick", "act")):
        return None  # only a node can give what it decides on
    ours, theirs = os.pipe()
    if (pid := os.fork()) == 0:
        _run_confined(implementation, params, file, theirs)
    os.close(theirs)
    try:
        with os.fdopen(ours, errors="replace") as answer:
            return answer.read() or None
    finally:
        os.waitpid(pid, 0)


def _run_confined(
    implementation: type[Controller], params: dict[str, Any], file: str, answer: int
) -> NoReturn:
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        if os.geteuid() == 0:
            with suppress(OSError):  # a user namespace may lack that user, and then root has no power either
                os.setuid(NOBODY)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(SECONDS)
        sys.addaudithook(_end_if_outside)
        os.write(answer, (_run(implementation, params, file) or "").encode())
    finally:
        os._exit(0)


def _end_if_outside(event: str, arguments: tuple[Any, ...]) -> None:
    """Exit on any access outside Python, since an exception could be caught. Imports are allowed."""
    if event == "open":
        writes = arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC)
        if not writes and str(arguments[0]).endswith((".py", ".pyc")):
            return
    if event.startswith(_OUTSIDE) and event != "os.listdir":
        os._exit(0)


def _run(implementation: type[Controller], params: dict[str, Any], file: str) -> str | None:
    # Those methods need real cgroups, and may set what `decide` goes on to use.
    is_unprepared = any(_overrides(implementation, name) for name in _HOOKS)
    # A parameter may name a tenant.
    texts = [value for value in vars(implementation(**params)).values() if isinstance(value, str)]
    names = list(dict.fromkeys([*"abc", *texts]))
    for views in _histories(names):
        policy, state = implementation(**params), None
        for tick, seen in enumerate(views):
            try:
                answer = policy.decide(seen, state)
                if isinstance(answer, tuple) and answer and isinstance(answer[0], Iterator):
                    answer = (list(answer[0]), *answer[1:])  # a generator's code runs only now
            except Exception as error:
                if _is_certain(error, is_first=tick == 0, is_unprepared=is_unprepared):
                    return f"{raised_at(error, file) or file}: {error}"
                break
            try:
                actions, state = checked(answer)
                for action in actions:
                    require_declared(action, policy.knobs())
            except (TypeError, ValueError) as error:
                return None if is_unprepared else f"{raised_at(error, file) or file}: {error}"
    return None


def _is_certain(error: Exception, *, is_first: bool, is_unprepared: bool) -> bool:
    if isinstance(error, AttributeError) and isinstance(error.obj, Observation | Reading):
        return True
    if is_unprepared:
        return False
    if isinstance(error, AttributeError):
        # Later, a None can come from a search among tenants that a real schedule would have.
        return error.obj is not None or (is_first and error.name not in {*dir(Reading(0)), *dir("")})
    if isinstance(error, NameError):
        return not isinstance(error, UnboundLocalError)
    return isinstance(error, TypeError) and bool(_WRONG_CALL.search(str(error)))


def raised_at(error: BaseException, file: str) -> str | None:
    """Return the last line of `file` that the error passed through, as FILE:LINE."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    return f"{file}:{lines[-1]}" if lines else None


def _overrides(implementation: type[Controller], method: str) -> bool:
    return getattr(implementation, method) is not getattr(Controller, method)


def _histories(names: list[str]) -> Iterator[list[Observation]]:
    """Yield tenants below and above their shares, with and without pressure, that are idle in turn."""
    for usage, distress in product((16 * MIB, 256 * MIB), (0, 1)):
        yield [
            Observation(
                float(tick),
                len(names) * 128 * MIB,
                {name: _reading(tick, index, usage, distress) for index, name in enumerate(names)},
            )
            for tick in range(1, TICKS + 1)
        ]


def _reading(tick: int, index: int, usage: int, distress: int) -> Reading:
    offered = 0.0 if (tick // 4 + index) % 3 == 1 else 1000.0
    return Reading(
        usage + index * MIB,
        share=128 * MIB,
        offered=offered,
        throughput=offered / (1 + distress),
        swap=distress * MIB,
        refaults=distress * tick * 5000,
        stall=distress * tick * 0.3,
        io_stall=distress * tick * 0.3,
        stat=defaultdict(lambda: usage // 4),
    )
