from pathlib import Path
from typing import Annotated

import typer


def export(
    campaign: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The archive.", show_default="DIR.zip")
    ] = None,
) -> None:
    """Write a campaign's specs, seeds, versions and results as one checksummed archive."""
    from memshift.campaign.artifacts import archive
    from memshift.campaign.artifacts.export import export_campaign
    from memshift.report.text import plural, printable
    from memshift.spec.digest import file_digest
    from memshift.spec.units import format_size

    named = campaign if campaign.name not in ("", "..") else campaign.resolve()
    out = out or Path(f"{named}.zip")
    trials, own = export_campaign(campaign, out)
    print(printable(f"{out}: {plural(trials, 'trial')}, {format_size(out.stat().st_size)}"))
    if own:
        print("It holds these files of your own. Read the list before you publish it:")
        print(*(f"  {printable(name)}" for name in own), sep="\n")
    print(f"SHA-256: {file_digest(out)}")
    if (needed := archive.min_limit(out)) > archive.DEFAULT_LIMIT:
        print(f"It is so large that `memshift rerun` needs --max-size {(needed >> 30) + 1}GiB")
