"""`memshift cache` shows, prunes and checks the build cache."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import options
from memshift.errors import BadInput

app = typer.Typer(help="Show, prune and check the cache of images, kernels and data.")


@app.callback(invoke_without_command=True)
def _show_by_default(context: typer.Context, as_json: options.Json = False) -> None:
    if not context.invoked_subcommand:
        show(as_json)
    elif as_json:
        raise BadInput("--json goes with `memshift cache show`")


@app.command()
def show(as_json: options.Json = False) -> None:
    """Show what the cache holds, and what running commands use. This is the default."""
    from memshift.images import pruning
    from memshift.images.cache import cache_folder
    from memshift.spec.units import format_size

    entries = pruning.entries()
    total, partial = sum(each.bytes for each in entries), sum(each.partial_bytes for each in entries)
    if as_json:
        rows = [
            {"path": each.path, "bytes": each.bytes, "leftover_bytes": each.partial_bytes}
            | {"used": each.used, "in_use": each.in_use, "kind": each.kind}
            for each in entries
        ]
        document = {"folder": cache_folder(), "bytes": total + partial, "entries": rows}
        print(json.dumps(document, indent=1, default=str))
        return
    print(f"{cache_folder()}: {format_size(total + partial)}")
    line = "{:<18}{:>8}{:>10}{:>8}{:>14}  {}"
    if entries:
        print(line.format("kind", "entries", "size", "in use", "longest idle", "contents"))
    for kind in sorted({entry.kind for entry in entries}):
        own = [entry for entry in entries if entry.kind == kind]
        size, busy = format_size(sum(each.bytes for each in own)), sum(each.in_use for each in own)
        idle = f"{(time.time() - own[0].used) / pruning.DAY:.0f} d"
        print(line.format(kind, len(own), size, busy, idle, pruning.KINDS.get(kind, "")).rstrip())
    if partial:
        print(f"Killed builds left {format_size(partial)}, which `memshift cache prune` removes.")


@app.command()
def prune(
    days: Annotated[float, typer.Option(min=0, help="Remove what has been idle for this long.")] = 30,
    everything: Annotated[bool, typer.Option("--all", help="The same as --days 0.")] = False,
    max_size: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Then remove the idlest, until the rest fits.")
    ] = None,
    keep: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Spare what the campaigns in it have used.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Remove idle entries, and what killed builds left. What a running command uses stays."""
    from memshift.images import pruning
    from memshift.spec.units import format_size

    max_bytes = None if max_size is None else options.quantity("--max-size", max_size, "size")
    spared = {name for folder in keep or () for name in _used_by(folder)}
    verb, freed, kinds = "Would remove" if dry_run else "Removed", 0, set()
    for entry, size in pruning.prune(0 if everything else days, max_bytes, spared, dry_run):
        freed += size
        if size == entry.partial_bytes:
            print(f"{verb} what a killed build left of {entry.name}, {format_size(size)}")
        else:
            print(f"{verb} {entry.name}, {format_size(size)}")
            kinds.add(entry.kind)
    print(f"{verb} {format_size(freed)} in all.")
    if busy := sum(entry.in_use for entry in pruning.entries()):
        print(f"Entries that stay since running commands use them: {busy}.")
    if kinds & {"images", "disks", "kernels", "bundles"}:
        print("Stored results stay whole. If a rebuild gets newer packages, they cannot resume: see --keep.")


@app.command()
def verify() -> None:
    """Hash every entry. A damaged one exits 1, and is repaired when it is next used."""
    from memshift.images import pruning
    from memshift.images.cache import IMMUTABLE

    entries = [path for path in pruning.paths() if path.parent.name in IMMUTABLE and path.exists()]
    damaged = [entry / name for entry in entries for name in pruning.damaged(entry)[:1]]
    for file in damaged:
        print(f"{file}: {pruning.FAULT}")
    advice = " The next command that needs one repairs it." if damaged else ""
    print(f"Entries checked: {len(entries)}. Damaged: {len(damaged)}.{advice}")
    raise typer.Exit(int(bool(damaged)))


def _used_by(folder: Path) -> list[str]:
    from memshift.campaign.health_check import noted_entries
    from memshift.campaign.verification import campaigns_in

    if not (names := [name for campaign in campaigns_in(folder) for name in noted_entries(campaign)]):
        raise BadInput(f"--keep {folder}: it holds no campaign that has noted its use of the cache")
    return names
