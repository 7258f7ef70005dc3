"""Times a page in headless Chromium, through the DevTools protocol on a pair of pipes."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.timing import Cost, now
from memshift.errors import CannotRun

# The sandbox refuses to start as root, and the page is our own.
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1280,1000", "--remote-debugging-pipe"]
OFFLINE = [
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OFFLINE += ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]


class _Browser:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout
        self._messages = self._read()
        self._events: set[str] = set()

    def _read(self) -> Iterator[dict[str, Any]]:
        unread = b""
        while chunk := self._replies.read(1 << 16):
            *whole, unread = (unread + chunk).split(b"\0")
            for message in map(json.loads, whole):
                self._events.add(message.get("method"))
                yield message
        raise CannotRun("Chromium ended early")

    def ask(self, method: str, session: str | None = None, **params: object) -> Any:
        request = {"id": 1, "method": method, "params": params} | ({"sessionId": session} if session else {})
        self._requests.write(json.dumps(request).encode() + b"\0")
        reply = next(message for message in self._messages if "id" in message)
        if "error" in reply or "errorText" in reply["result"]:
            raise CannotRun(f"Chromium refused {method}: {reply}")
        return reply["result"]

    def show(self, tab: str, page: Path) -> None:
        self._events.clear()
        self.ask("Page.navigate", tab, url=page.absolute().as_uri())
        while "Page.loadEventFired" not in self._events:
            next(self._messages)
        self.ask("Page.captureScreenshot", tab)

    def cpu_seconds(self) -> float:
        return float(sum(each["cpuTime"] for each in self.ask("SystemInfo.getProcessInfo")["processInfo"]))


def opening(chromium: str, page: Path) -> Cost:
    """From the request until the page has loaded and its first screen is drawn, in a running browser."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [chromium, *FLAGS, *OFFLINE, f"--user-data-dir={profile}", "about:blank"]
        with_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command]
        with subprocess.Popen(
            with_pipes, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            try:
                return _time(_Browser(process), page, Path(profile, "first.html"))
            finally:
                process.terminate()


def _time(browser: _Browser, page: Path, first: Path) -> Cost:
    target = browser.ask("Target.createTarget", url="about:blank")["targetId"]
    tab = browser.ask("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
    browser.ask("Page.enable", tab)
    first.write_text("<p>The browser's own start ends with this page.")
    browser.show(tab, first)
    cpu, before = browser.cpu_seconds(), now()
    browser.show(tab, page)
    return replace(now() - before, cpu=browser.cpu_seconds() - cpu)
