"""Sends the login of a URL to its server, and to no command line, log or stored file."""

import base64
import os
import urllib.request
from urllib.parse import urlsplit

from memshift.logins import split_login

_ANSWER = '!f() { printf "username=%s\\npassword=%s\\n" "$MEMSHIFT_GIT_USER" "$MEMSHIFT_GIT_PASSWORD"; }; f'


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
    for number, helper in enumerate(("", _ANSWER), first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": helper}
    return public, environment | {"GIT_CONFIG_COUNT": str(first + 2)}


def request(url: str) -> urllib.request.Request:
    """Return a request whose login is not sent on after a redirection, which may lead to another server."""
    public, login = split_login(url)
    wanted = urllib.request.Request(public)
    if login:
        wanted.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"
        )
    return wanted
