import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memshift.cli import options
from memshift.errors import BadInput

if TYPE_CHECKING:
    from memshift.campaign.verification import Verification


def verify(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A campaign, or a folder that holds several.")
    ],
    as_json: options.Json = False,
) -> None:
    """Find trials, tables and cached images that are cut short or altered. Damage exits 1."""
    from memshift.campaign import verification
    from memshift.report.text import printable
    from memshift.results.folder import REPAIR

    if not (campaigns := verification.campaigns_in(folder)):
        raise BadInput(f"{folder} is not a campaign, and holds none")
    checked: set[Path] = set()
    results = [verification.verify(campaign, checked) for campaign in campaigns]
    damaged = any(result.faults for result in results)
    if as_json:
        print(
            json.dumps({"damaged": damaged, "campaigns": list(map(asdict, results))}, indent=1, default=str)
        )
    else:
        for result in results:
            for line in (_summary(result), *(f"  {fault.path}: {fault.what}" for fault in result.faults)):
                print(printable(line))
        advice = f"There is damage. {REPAIR}, and keeps every whole trial."
        print(advice if damaged else "No damage was found.")
    raise typer.Exit(int(damaged))


def _summary(result: "Verification") -> str:
    from memshift.report.text import plural

    counts = {
        "without checksums, which read well": result.without_checksums,
        "not yet run": result.not_run,
        "stored, but not in campaign.json": result.unlisted,
    }
    parts = [f"{plural(result.whole, 'trial')} whole by checksum"]
    parts += [f"{count} {words}" for words, count in counts.items() if count]
    parts += [f"{result.cache_entries} of the cache's entries checked"]
    if result.cache_entries_gone:
        parts.append(f"{result.cache_entries_gone} more that it used are not in this cache")
    if result.running:
        parts.append("it is running, so its tables were not checked")
    return f"{result.folder}: {'; '.join(parts)}"
