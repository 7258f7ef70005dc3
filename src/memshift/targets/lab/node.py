"""One node of a campaign: calls that outlast a dropped link or a reboot, deliveries, and kernel switching."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memshift.node.helper.serve import READING
from memshift.node.outcomes import Cancelled
from memshift.spec.units import format_size
from memshift.targets.lab.bundles import Bundle
from memshift.targets.lab.inventory import Host
from memshift.targets.lab.link import Dropped, Link, Refused

log = logging.getLogger(__name__)

CONNECT_SECONDS = 60
RETRY_SECONDS = 5
# For one call, such as the copying of a trial's data. A dead link is noticed far sooner.
CALL_SECONDS = 3 * 3600
PIECE = 16 << 20


class Lost(Exception):
    """The node has not answered for as long as a reboot can take."""


class Node:
    def __init__(self, host: Host, campaign: str, owner: str) -> None:
        self.host = host
        self.name = host.name
        self.survey: dict[str, Any] = {}  # It is empty until the node is admitted.
        self.status: dict[str, Any] = {}
        self.boots: list[float] = []  # The seconds that each reboot took.
        self.rebooting = self.unreachable = False
        self.stop: Callable[[], bool] = lambda: False
        self._claim = {"campaign": campaign, "owner": owner}
        self._link: Link | None = None
        self._claimed = False
        self._in_use = threading.Lock()

    def try_call(
        self, name: str, payload: bytes = b"", seconds: float = CALL_SECONDS, **arguments: Any
    ) -> Any:
        """Call the node helper once, over the present connection or a new one."""
        with self._in_use:
            try:
                if not self._link:
                    self._link = Link(self.host, lambda: self.stop(), CONNECT_SECONDS)
                # A machine is surveyed before anything is written to it.
                if not self._claimed and name not in READING:
                    self.status = self._link.call("claim", self._claim, seconds)
                    self._claimed = True
                self.unreachable = False
                return self._link.call(name, arguments, seconds, payload)
            except Refused:
                raise
            except BaseException as error:  # A reply may be on its way, so the connection is of no more use.
                self.unreachable |= isinstance(error, Dropped)
                self._hang_up()
                raise

    def call(self, name: str, payload: bytes = b"", **arguments: Any) -> Any:
        give_up = None
        while True:
            try:
                return self.try_call(name, payload, **arguments)
            except Dropped as error:
                if not give_up:
                    log.warning("%s: the link dropped (%s). Trying again", self.name, error)
                    give_up = time.monotonic() + self.host.boot_seconds
                if time.monotonic() > give_up:
                    raise Lost(f"it has not answered for {self.host.boot_seconds:g} s: {error}") from None
                self.pause(RETRY_SECONDS)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if self.stop():
                raise Cancelled
            time.sleep(0.1)

    def deliver(self, bundles: list[Bundle]) -> None:
        by_name = {bundle.name: bundle for bundle in bundles}
        for name in self.call("missing", names=list(by_name)):
            file = by_name[name].file
            log.info("%s: sending %s (%s)", self.name, name[:-24], format_size(file.stat().st_size))
            with file.open("rb") as archive:
                while piece := archive.read(PIECE):
                    self.call("append", piece, bundle=name, offset=archive.tell() - len(piece))
            self.call("unpack", bundle=name)

    def reboot(self) -> None:
        """Reboot the node, and wait until it reports a new boot id, on whichever kernel."""
        leaving, began = self.call("status")["boot_id"], time.monotonic()
        # The candidate's boot, its wait to be reached, and the known-good kernel's boot.
        timeout = 3 * self.host.boot_seconds
        self.rebooting, asked = True, False
        while self.status["boot_id"] == leaving:
            if time.monotonic() - began > timeout:
                raise Lost(f"it did not come back within {timeout:g} s of a reboot")
            with suppress(Dropped, Refused):  # It may raise either as it shuts down.
                if asked:
                    self.try_call("status", seconds=5 * CONNECT_SECONDS)
                else:
                    self.try_call("reboot", seconds=5 * CONNECT_SECONDS, leaving=leaving)
                    asked = True
            self.pause(RETRY_SECONDS)
        self.rebooting = False
        self.boots.append(time.monotonic() - began)

    def renew_lock(self) -> None:
        """Renew the lock of an idle node. Whoever uses the node next deals with a failure."""
        if self.status and not self.unreachable and not self._in_use.locked():
            with suppress(Dropped, Refused, Cancelled):
                self.try_call("status", seconds=CONNECT_SECONDS)

    def release(self) -> None:
        """Unlock the node, but give up soon, since this may follow Ctrl-C. The lock then lapses by itself."""
        try:
            if self.status and not self.unreachable:
                give_up = time.monotonic() + CONNECT_SECONDS
                self.stop = lambda: time.monotonic() > give_up
                self.try_call("release")
        except (Dropped, Refused, Cancelled):
            log.warning("%s could not be unlocked. Its lock lapses by itself", self.name)
        finally:
            with self._in_use:
                self._hang_up()

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link, self._claimed = None, False
