"""A reservation profile: which nodes to ask for, what to deploy on them, and how to reach them."""

import re
import socket
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from memshift.errors import BadInput
from memshift.spec import catalogue, units
from memshift.spec.document import Document, Model, unknown
from memshift.spec.units import Count, Duration, Text, matching, quote
from memshift.targets.grid5000.account import Account

PROFILES = catalogue.ROOT / "grid5000"
DOMAIN = ".grid5000.fr"
GATEWAY = f"access{DOMAIN}"
USUAL_KEYS = ("~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa")
START_FORMAT = "%Y-%m-%d %H:%M:%S"


def _walltime(value: object) -> int:
    """Parse a duration, or OAR's H:MM[:SS], whose hours have no bound."""
    if clock := re.fullmatch(r"(\d+):([0-5]\d)(?::([0-5]\d))?", str(value)):
        seconds = int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)
    else:
        seconds = round(units.duration(value))
    if not seconds:
        raise ValueError(f"{quote(value)} must be more than 0")
    return seconds


def _start(value: object) -> datetime:
    found = re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?", str(value))
    if not found:
        raise ValueError(f"{quote(value)} is not a French time such as 2027-01-04 19:00")
    return datetime.fromisoformat(found[0])


def _environment(name: str) -> str:
    if name.endswith("-std"):
        raise ValueError(f"{name} forces cgroup v1: deploy {name.removesuffix('-std')}-min")
    return name


def _variable(name: str) -> str:
    if name == "ansible_ssh_common_args":
        raise ValueError("this is set by memshift: use ansible_ssh_extra_args")
    return name


# It goes into a URL, or into OAR's query.
Word = Annotated[Text, matching(r"(?a)\w[\w.-]*", "is not a name of letters, digits and dashes")]
Gateway = Annotated[
    Text, matching(r"(?a)(\w[\w.-]*@)?\w[\w.-]*(:\d+)?", "is neither [LOGIN@]HOST[:PORT] nor none")
]


class Profile(Model):
    about: Text = ""
    site: Word
    cluster: Word
    nodes: Count = 1
    environment: Annotated[Text, AfterValidator(_environment)] = "debian12-min"
    walltime: Annotated[int, BeforeValidator(_walltime)] | None = None
    start: Annotated[datetime, BeforeValidator(_start)] | None = None
    queue: Word = "default"
    project: Word | None = None
    types: list[Text] = []
    properties: Text | None = None
    queue_timeout: Duration | None = None
    deploy_timeout: Duration = 1800.0
    key: Text | None = None
    gateway: Gateway | None = None
    vars: dict[Annotated[str, AfterValidator(_variable)], Any] = {}

    def describe(self) -> str:
        walltime = f"{self.walltime / 60:g} min" if self.walltime else "as long as the plan needs"
        start = f"from {self.start:{START_FORMAT}}" if self.start else "as soon as possible"
        return (
            f"{self.nodes} × {self.cluster} at {self.site} with {self.environment}, {start}, for {walltime}"
        )

    def private_key(self) -> Path:
        candidates = [catalogue.located(key, Path()) for key in ([self.key] if self.key else USUAL_KEYS)]
        for key in candidates:
            if key.is_file() and Path(f"{key}.pub").is_file():
                return key.absolute()
        places = " or ".join(map(str, candidates))
        raise BadInput(
            f"there is no SSH key with its .pub at {places}: name yours with `key:` in the profile"
        )

    def public_key(self) -> str:
        file = Path(f"{self.private_key()}.pub")
        text = file.read_text(errors="replace").strip()
        if not re.fullmatch(r"(ssh|ecdsa|sk)-\S+ [\w+/=]+( .*)?", text):
            raise BadInput(f"{file} is not one public SSH key, so it is not sent")
        return text

    def jump(self, account: Account) -> str | None:
        """Return the jump host to the nodes, if any. Another API's are not behind Grid'5000's gateway."""
        if self.gateway:
            return None if self.gateway == "none" else self.gateway
        inside = socket.gethostname().endswith(DOMAIN)
        return f"{account.username}@{GATEWAY}" if account.host.endswith(DOMAIN) and not inside else None


def shipped_profiles() -> dict[str, Path]:
    return {file.stem: file for file in sorted(PROFILES.glob("*.yml"))}


def load_profile(reference: str) -> Profile:
    path = shipped_profiles().get(reference) or catalogue.located(reference, Path())
    if not path.is_file():
        if reference.endswith(catalogue.SUFFIXES) or "/" in reference:
            raise BadInput(f"there is no reservation profile {str(path)!r}")
        raise BadInput(unknown("reservation profile", reference, shipped_profiles()))
    profile = Document(path).as_model(Profile)
    key = profile.key and str(catalogue.located(profile.key.removesuffix(".pub"), path.parent))
    return profile.model_copy(update={"key": key})
