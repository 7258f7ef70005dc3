"""The tables and the report that a campaign's folder holds beside its trials."""

from pathlib import Path

from memshift.outputs import Output

TABLES = ("phases.csv", "trials.csv", "jobs.csv")
PAGE = "report.html"


def _is_earlier_report(path: Path) -> bool:
    in_campaign = path.name == PAGE and (path.parent / "trials").is_dir()
    return in_campaign and path.is_file() and b": memshift report</title>" in path.read_bytes()


TABLE = Output("table")
REPORT = Output("report", inherited=_is_earlier_report)
