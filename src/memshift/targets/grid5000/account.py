"""A Grid'5000 account, from the file that python-grid5000 and EnOSlib read."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memshift.errors import BadInput, naming
from memshift.spec import catalogue, units
from memshift.spec.document import Document

FILE_VARIABLE = "MEMSHIFT_GRID5000_ACCOUNT"
DEFAULT_FILE = "~/.python-grid5000.yaml"
PUBLIC_API = "https://api.grid5000.fr/stable"
KEYS = ("username", "password", "uri", "verify_ssl", "timeout")
LOOPBACK = ("127.0.0.1", "::1", "localhost")


@dataclass(frozen=True)
class Account:
    uri: str
    username: str
    password: str | None = field(default=None, repr=False)  # A frontend needs none.
    verify_ssl: bool | str | None = None
    timeout: float = 20.0

    @property
    def host(self) -> str:
        return urlsplit(self.uri).hostname or ""


def account_file() -> Path:
    return catalogue.located(os.environ.get(FILE_VARIABLE) or DEFAULT_FILE, Path())


def load_account(path: Path) -> Account:
    """Read an account file. python-grid5000 would meet any fault by using the public API anonymously.

    No complaint quotes the file, since a slip can put the password on any line.
    """
    if not path.is_file():
        raise BadInput(f"there is no {path}: write your Grid'5000 `username:` and `password:` in it")
    try:
        document = Document(path)
    except BadInput as error:
        line = re.match(r":\d+", str(error).removeprefix(str(path)))
        raise BadInput(f"{path}{line[0] if line else ''}: this cannot be read as YAML") from None
    given = document.content
    if not isinstance(given, dict) or "username" not in given:
        raise document.error([], "the key 'username' is missing")
    for key, value in given.items():
        if key not in KEYS:
            raise document.error([key], f"unknown key: the choices are {', '.join(KEYS)}")
        if not isinstance(value, str):
            raise document.error([key], f"{key}: expected text, in quotes if it holds punctuation")
    readers = {"username": _login, "uri": _uri, "verify_ssl": _verification, "timeout": _seconds}
    values: dict[str, Any] = {"uri": PUBLIC_API} | given
    for key in readers.keys() & given.keys():
        with document.at(key), naming(key):
            values[key] = readers[key](given[key])
    return Account(**values)


def _login(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError("expected your login, not an e-mail address")
    return text


def _uri(text: str) -> str:
    found = re.fullmatch(r"(https?)://(?:\[([\da-f:]+)\]|([\w.-]+))(:\d+)?(/[\w./-]*)?", text)
    if not found:
        raise ValueError(f"expected an address such as {PUBLIC_API}, with no login in it")
    if found[1] == "http" and (found[2] or found[3]) not in LOOPBACK:
        raise ValueError("use https, or the password would travel in the clear")
    return text.rstrip("/")


def _verification(text: str) -> bool | str:
    try:
        return units.boolean(text)
    except ValueError:
        bundle = catalogue.located(text, Path())
    if not bundle.exists():
        raise ValueError("expected true, false or a file of certificates")
    return str(bundle)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d*)?", text) or not float(text):
        raise ValueError("expected a number of seconds")
    return float(text)
