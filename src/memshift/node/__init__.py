"""All that runs on a node. It uses only the standard library, on Python 3.10 or later."""

from pathlib import Path

FOLDER = Path(__file__).parent
# Where a trial's copy of the code is, below the root of its guest or container.
INSTALLED_IN = "run/memshift/agent"
