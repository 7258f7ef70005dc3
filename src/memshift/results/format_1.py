"""Brings what memshift 0.1.0 stored into today's model as it is read. The files stay as they are."""

from memshift.records import INPUTS, Row
from memshift.spec.digest import digest

CLOCKS = {digest(clock)[:16]: clock for clock in ("virtual", "wall")}
# Format 1 named each input with a sentence, which begins with these words.
FIELDS = {
    **{f"the {field}": field for field in ("seed", "clock", "schedule", "machine", "kernel", "policy")},
    "the image,": "software",
}


def migrate(trial: Row) -> Row:
    """Convert an entry of the index, or a trial's record."""
    old = trial.get("inputs", {})
    inputs = {FIELDS.get(" ".join(sentence.split()[:2])): value for sentence, value in old.items()}
    inputs |= {"clock": CLOCKS.get(inputs.get("clock", "")), "measurement": 0}
    return trial | {
        "inputs": {field: inputs.get(field) for field in INPUTS},
        "derivation": str(old.get("how figures are derived", "")),
    }
