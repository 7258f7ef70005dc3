import json
from pathlib import Path

import pytest

from memshift.papers import definition, stored_verdicts

REFERENCE = Path(__file__).parents[2] / "results/reference"


@pytest.mark.parametrize("name", definition.names())
def test_the_reference_verdicts_are_read_and_written_back_unchanged(name, tmp_path):
    judgements = stored_verdicts.read(REFERENCE / name, definition.load_paper(name))
    assert judgements and all(judgements.values())
    stored_verdicts.write(tmp_path, list(judgements.values()))
    before, after = ((folder / stored_verdicts.FILE).read_text() for folder in (REFERENCE / name, tmp_path))
    assert json.loads(after) == json.loads(before)
