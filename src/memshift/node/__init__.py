"""All that runs on a node. It uses only the standard library, on Python 3.10 or later."""

import importlib
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
# Where a trial's copy of the code is, below the root of its guest or container.
INSTALLED_IN = "run/memshift/agent"


def class_named_after(module: str) -> Any:
    """Import a module and return the class with its name, as `ShareKnob` is in `share_knob`, or None."""
    wanted = module.rpartition(".")[2].replace("_", "")
    members = vars(importlib.import_module(module)).items()
    return next((each for name, each in members if name.lower() == wanted and isinstance(each, type)), None)
