"""Keeps the logins in URLs out of all that is stored or shown."""

import re
from typing import NamedTuple
from urllib.parse import unquote

# The second form is a password with a bare slash. No server takes it, but an error message would repeat it.
_LOGIN = re.compile(r"(?<=://)(?:[^\s/]*|[^\s/:@\[]+:(?!\d*/)\S*)@")
_TOKEN = re.compile(
    r"(?<=[?&])([\w.-]*(?:token|key|secret|password|passwd|credential|signature|sig|auth)=)[^\s&#'\"]+", re.I
)


class Login(NamedTuple):
    user: str
    password: str


def without_logins(text: str) -> str:
    """Remove the logins and tokens from the URLs in a text. An SSH user stays, since the URL needs it."""

    def public(login: re.Match[str]) -> str:
        by_ssh = text.endswith("ssh://", 0, login.start())
        return login[0].removesuffix("@").partition(":")[0] + "@" if by_ssh else ""

    return re.sub(r"\w://\S*\?\S+", lambda url: _TOKEN.sub(r"\1", url[0]), _LOGIN.sub(public, text))


def split_login(url: str) -> tuple[str, Login | None]:
    """Take the login out of an HTTP URL, to be sent by other means. Other URLs stay as they are."""
    found = _LOGIN.search(url)
    if not found or url[: found.start()].lower() not in ("http://", "https://"):
        return url, None
    user, _, password = found[0].removesuffix("@").partition(":")
    return url[: found.start()] + url[found.end() :], Login(unquote(user), unquote(password))
