"""Export and rerun on real guests."""

import json

import pytest

pytestmark = [pytest.mark.guest, pytest.mark.slow]

SCHEDULE = """
    pool: {memory: 32MiB, disk: 24MiB/s}
    tenants:
      a: {workload: fio-randread, data: 48MiB}
    phases:
      - {for: 2s, load: {a: max}}
"""


def test_a_rerun_in_virtual_time_gives_the_same_phase_table(trials, cli, tmp_path):
    original = trials(SCHEDULE, ["stock"])
    original.folder.with_name("test.yml").unlink()
    assert cli("export", original.folder, "--out", tmp_path / "campaign.zip").returncode == 0
    done = cli("rerun", "campaign.zip", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 of 1 trials to run" in done.stderr
    assert json.loads(done.stdout)["verdict"] == "identical"
    tables = [folder / "phases.csv" for folder in (original.folder, tmp_path / "results/campaign-rerun")]
    assert tables[0].read_text() == tables[1].read_text()
