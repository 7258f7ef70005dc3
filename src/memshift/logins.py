"""Keeps the logins in URLs out of all that is stored or shown."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

# The second form is a password with a bare slash. No server takes it, but an error message would repeat it.
_LOGIN = re.compile(r"(?<=://)(?:[^\s/]*|[^\s/:@\[]+:(?!\d*/)\S*)@")
_TOKEN = re.compile(
    r"(?<=[?&])([\w.-]*(?:token|key|secret|password|passwd|credential|signature|sig|auth)=)[^\s&#'\"]+", re.I
)
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$MEMSHIFT_GIT_USER" "$MEMSHIFT_GIT_PASSWORD"; }; f'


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


def for_git(url: str) -> tuple[str, dict[str, str]]:
    """Return the URL without its login, and an environment in which a credential helper gives that to git."""
    public, login = split_login(url)
    if not login:
        return url, {}
    server = urlsplit(public)
    key = f"credential.{server.scheme}://{server.netloc}.helper"
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment = {"MEMSHIFT_GIT_USER": login.user, "MEMSHIFT_GIT_PASSWORD": login.password}
    # The empty value turns the user's own helpers off, which could answer otherwise or store the login.
    for number, helper in enumerate(("", _HELPER), first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": helper}
    return public, environment | {"GIT_CONFIG_COUNT": str(first + 2)}
