"""A night's report, and the command that delivers it."""

import logging
import os
import subprocess
import textwrap

from memshift.regression.nightly.config import Config
from memshift.regression.nightly.history import BROKEN, History, Night
from memshift.report.comparison.plain import MAIL_WIDTH
from memshift.report.comparison.trends import STATUSES
from memshift.report.text import printable

log = logging.getLogger(__name__)

NOTIFY_TIMEOUT = 300


def is_news(history: History, night: Night) -> bool:
    """Say whether to notify. An alarm is sent once, and so is a run of nights that fail in the same way."""
    previous = history.night(night.number - 1).status if night.number > 1 else ""
    return night.status == "alarm" or (night.status in BROKEN and night.status != previous)


def subject(config: Config, night: Night) -> str:
    return printable(f"memshift {config.name}, night {night.number}: {STATUSES[night.status]}")


def report(config: Config, history: History, night: Night) -> str:
    compared = [night, *([history.night(night.alarm.against)] if night.alarm else [])]
    titles = [f"night {each.number}: {each.title}" for each in compared if each.title]
    lines = [subject(config, night), "", *titles]
    if night.alarm:
        lines += night.alarm.undecided
    else:
        lines += ["", *(night.message[:1].upper() + night.message[1:]).splitlines()]
    # A path stays whole, so that it can be copied.
    text = "".join(
        textwrap.fill(printable(line), MAIL_WIDTH, break_long_words=False, break_on_hyphens=False) + "\n"
        for line in lines
    )
    confirmation = history.path / night.folder / "confirmation.txt"
    return f"{text}\n{confirmation.read_text()}" if night.alarm else text


def deliver(config: Config, history: History, night: Night) -> bool:
    if not config.file.notify:
        return True
    about = {
        "MEMSHIFT_STATUS": night.status,
        "MEMSHIFT_SUBJECT": subject(config, night),
        "MEMSHIFT_NIGHT": str(history.path / night.folder),
    }
    try:
        subprocess.run(
            ["/bin/sh", "-c", config.file.notify],
            input=report(config, history, night).encode(),
            cwd=config.folder,
            env=os.environ | about,
            timeout=NOTIFY_TIMEOUT,
            check=True,
        )
    # These errors' own messages quote the command, which often holds a token.
    except subprocess.CalledProcessError as error:
        cause = f"`notify` ended with status {error.returncode}"
    except subprocess.TimeoutExpired:
        cause = f"`notify` took over {NOTIFY_TIMEOUT} s"
    else:
        return True
    log.error("The notice of night %d was not sent, and the next run tries again: %s", night.number, cause)
    return False
