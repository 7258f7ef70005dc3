"""Grid'5000's REST API through python-grid5000, with the timeouts, paging and errors that it leaves out."""

import base64
import time
from collections.abc import Iterator
from typing import Any

from memshift.errors import CannotRun
from memshift.targets.grid5000.account import Account

FIRST_PAUSE, MAX_PAUSE = 0.25, 30.0
PAGE = 500
# The server gives OAR 300 s to take a job.
POST_TIMEOUT_FACTOR = 16

Item = dict[str, Any]


class Refused(CannotRun):
    """The request was understood, and has had no effect."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(CannotRun):
    """The link or the server failed. The request may have taken effect, or not."""


def polls(seconds: float | None = None) -> Iterator[None]:
    """Yield at once, then after ever longer pauses, and a last time when `seconds` are over."""
    began, pause = time.monotonic(), FIRST_PAUSE
    yield
    while (left := pause if seconds is None else began + seconds - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, MAX_PAUSE)
        yield


class Api:
    def __init__(self, account: Account) -> None:
        try:
            from requests.adapters import HTTPAdapter

            from grid5000 import Grid5000
        except ImportError:
            raise CannotRun(
                "the target grid5000 needs python-grid5000: `pip install python-grid5000 tzdata`, "
                "or install memshift with its extra `grid5000`"
            ) from None
        self.account = account
        self.retry_seconds = 5.0  # A request that is safe to repeat is repeated for this long.
        self._client = Grid5000(
            uri=account.uri,
            username=account.username if account.password else None,
            password=account.password and account.password.encode(),  # requests would encode it as Latin-1.
            verify_ssl=account.verify_ssl,
        )
        if not isinstance(self._client.verify_ssl, bool):
            self._client.verify_ssl = str(self._client.verify_ssl)  # requests takes no Path.
        # The library's own retries drop the server's explanation.
        self._client.session.mount(account.uri, HTTPAdapter())

    def get(self, path: str, **query: object) -> Item:
        return self._item(self._repeated("get", path, query_data=query), path)

    def items(self, path: str, **query: object) -> list[Item]:
        found: list[Item] = []
        while True:
            page = self.get(path, **query, offset=len(found), limit=PAGE)
            found += page["items"]
            if not page["items"] or len(found) >= page["total"]:
                # A newcomer between two pages pushes an item onto the next one as well.
                return list({item["uid"]: item for item in found}.values())

    def post(self, path: str, body: Item) -> Item:
        """Send a POST once, since only the caller can tell whether an unanswered one took effect."""
        return self._item(self._send("post", path, post_data=body), path)

    def refresh(self, path: str) -> None:
        self._repeated("put", path)

    def delete(self, path: str) -> None:
        self._send("delete", path)

    def _repeated(self, verb: str, path: str, **options: Any) -> Any:
        for _ in polls(self.retry_seconds):
            try:
                return self._send(verb, path, **options)
            except Unanswered as error:
                failure = error
        raise failure

    def _send(self, verb: str, path: str, **options: Any) -> Any:
        from grid5000.exceptions import Grid5000Error

        wait = self.account.timeout
        self._client.timeout = (wait, wait * POST_TIMEOUT_FACTOR if verb == "post" else wait)
        request = f"{verb.upper()} {path}"
        try:
            return self._client.http_request(verb, path, **options)
        except Grid5000Error as error:
            status, said = error.response_code, self._scrubbed(error.error_message)
        except OSError as error:  # All of requests' errors are OSErrors.
            raise Unanswered(
                f"{self.account.uri} did not answer {request}: {self._scrubbed(error)}"
            ) from None
        if status >= 500:
            raise Unanswered(f"Grid'5000 failed on {request} ({status}): {said}")
        advice = f" Check the password of {self.account.username!r}." if status == 401 else ""
        raise Refused(f"Grid'5000 refused {request} ({status}): {said}{advice}", status)

    def _item(self, reply: Any, path: str) -> Item:
        try:
            item = reply.json()
        except ValueError:
            item = None
        if not isinstance(item, dict):
            raise Unanswered(f"{self.account.uri}{path} did not answer as Grid'5000's API does")
        return item

    def _scrubbed(self, said: object) -> str:
        """Remove the password from a message, since a proxy's error page can echo the request."""
        text = str(said)
        if password := self.account.password:
            header = base64.b64encode(f"{self.account.username}:{password}".encode()).decode()
            text = text.replace(header, "***").replace(password, "***")
        return " ".join(text.split())[:600]
