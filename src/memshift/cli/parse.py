"""`memshift parse` prints the results in a workload tool's output."""

import heapq
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from memshift.errors import BadInput
from memshift.node.parsers import Interval, Report
from memshift.node.parsers.base import LATENCY_KEYS
from memshift.node.parsers.files import read_reports

# A message lists no more of a file's reports than this.
MAX_CHOICES = 20


def parse(
    tool: Annotated[
        str,
        typer.Argument(
            help="fio, sysbench, filebench, memtier_benchmark, cassandra-stress, ycsb, hadoop or lines."
        ),
    ],
    file: Annotated[Path, typer.Argument(help="The tool's output; - for standard input.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every interval.")] = False,
    report: Annotated[
        str, typer.Option(metavar="NUMBER|NAME", help="Which report or job, where the file holds several.")
    ] = "1",
) -> None:
    """Read throughput, latency and errors from a workload tool's output."""
    name = "standard input" if str(file) == "-" else str(file)
    chosen, number, count = _pick(_read(tool, file, name), report, name)
    if as_json:
        sys.stdout.writelines(_as_json(tool, chosen, number, count))
    else:
        typer.echo(_as_text(tool, chosen))
    if count > 1:
        typer.echo(f"This is report {number} of {count}; --report picks another.", err=True)
    if not chosen.complete:
        typer.echo(f"{name} is incomplete.", err=True)
    for note in chosen.notes:
        typer.echo(f"note: {note}", err=True)
    if chosen.throughput is None and not (chosen.latency_ms or chosen.intervals or chosen.counters):
        typer.echo("The run failed or was cut off before it gave any figure.", err=True)
        raise typer.Exit(1)


def _read(tool: str, file: Path, name: str) -> Iterator[Report]:
    try:
        with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as opened:
            yield from read_reports(tool, opened, name)
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from error


def _pick(reports: Iterable[Report], wanted: str, name: str) -> tuple[Report, int, int]:
    """Return the wanted report, its number and the total. No other is kept, as there can be millions."""
    numbered: list[tuple[Report, int]] = []
    named: list[tuple[Report, int]] = []
    choices, count = [], 0
    for count, report in enumerate(reports, 1):
        if wanted == str(count):
            numbered.append((report, count))
        elif wanted == report.name and len(named) < 2:
            named.append((report, count))
        if count <= MAX_CHOICES:
            choices.append(f"{count} ({report.name})" if report.name else str(count))
    if len(found := numbered or named) == 1:
        return *found[0], count
    problem = "several reports named" if named else "no report"
    more = f", and so on up to {count}" if count > MAX_CHOICES else ""
    raise BadInput(f"{name} has {problem} {wanted!r}; choose from {', '.join(choices)}{more}")


def _as_json(tool: str, report: Report, number: int, count: int) -> Iterator[str]:
    """Yield the JSON in pieces, with a line for each interval, so that the rows are never all in memory."""
    counters = {name: value if value % 1 == 0 else _tidy(value) for name, value in report.counters.items()}
    summary = {
        "tool": tool,
        "report": number,
        "reports": count,
        "name": report.name,
        "complete": report.complete,
        "notes": report.notes,
        "throughput": report.throughput,
        "goodput": report.goodput,
        "latency_ms": _every_latency(report.latency_ms),
        "latency_of": report.latency_of,
        "errors": report.errors,
        "counters": counters,
    }
    encode = json.JSONEncoder(allow_nan=False).encode
    yield "{\n"
    for key, value in summary.items():
        yield f"  {encode(key)}: {encode(value)},\n"
    yield '  "intervals": ['
    # Where a summary counts failures and no row does, nothing tells when they happened.
    in_rows = any(each.errors for each in report.intervals)
    timed = report.errors == 0 or (report.errors is not None and in_rows)
    rows = (_interval_row(interval, report, timed) for interval in report.intervals)
    instants = map(_instant_row, sorted(report.instants))
    for index, row in enumerate(heapq.merge(rows, instants, key=lambda row: row["t"])):
        yield f"{',' if index else ''}\n    {encode(row)}"
    yield "\n  ]\n}\n"


def _interval_row(interval: Interval, report: Report, errors_timed: bool) -> dict[str, Any]:
    counted = interval.operations + (interval.errors if report.counts_failures else 0)
    errors_known = errors_timed or interval.errors > 0
    goodput_known = errors_known or not report.counts_failures
    return {
        "t": interval.end,
        "seconds": _tidy(interval.seconds),
        "throughput": _tidy(counted / interval.seconds),
        "goodput": _tidy(interval.operations / interval.seconds) if goodput_known else None,
        "errors": _tidy(interval.errors) if errors_known else None,
        "latency_ms": _every_latency(interval.latency_ms),
        "counters": interval.counters,
    }


def _instant_row(time: float) -> dict[str, Any]:
    unknown = dict.fromkeys(("throughput", "goodput", "errors"))
    return {"t": time, "seconds": 0, **unknown, "latency_ms": _every_latency({}), "counters": {}}


def _every_latency(latency_ms: dict[str, float]) -> dict[str, float | None]:
    return {key: _tidy(latency_ms.get(key)) for key in LATENCY_KEYS}


def _tidy(value: float | None) -> float | None:
    """Round away the noise that binary arithmetic leaves in the last digits."""
    return None if value is None else float(f"{value:.12g}")


def _as_text(tool: str, report: Report) -> str:
    scope = "" if report.latency_of == "all" else f" (per {report.latency_of})"
    rows = {
        "tool": f"{tool}: {report.name}" if report.name else tool,
        "throughput": _shown(report.throughput, " operations/s"),
        "goodput": _shown(report.goodput, " operations/s"),
        **{f"latency {key}": _shown(report.latency_ms.get(key), f" ms{scope}") for key in LATENCY_KEYS},
        "errors": _shown(report.errors),
        "intervals": str(len(report.intervals) + len(report.instants)),
        "complete": "yes" if report.complete else "no",
    }
    lines = [*rows.items(), *((name, _shown(value)) for name, value in report.counters.items())]
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:<{width}}  {text}" for label, text in lines)


def _shown(value: float | None, unit: str = "") -> str:
    if value is None:
        return "unknown"
    return (f"{value:.2f}".removesuffix(".00") if value >= 1000 else f"{value:.6g}") + unit
