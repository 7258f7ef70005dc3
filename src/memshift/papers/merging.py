"""Adds a reproduction's trials to reference results. An experiment's trials all come from one run."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from memshift.files import write_json
from memshift.papers.definition import Paper
from memshift.papers.evidence import Reproduction
from memshift.papers.plan import arm_keys, campaign_of
from memshift.records import Index
from memshift.results import packing
from memshift.results.checksums import RECORD
from memshift.results.collection import EXPERIMENTS, SPECS, joined
from memshift.results.folder import INDEX, CampaignFolder
from memshift.spec.digest import file_digest

Chosen = dict[str, Reproduction]  # for each experiment, the run that it is taken from


def choose(paper: Paper, fresh: Reproduction, earlier: Reproduction) -> tuple[Chosen, list[str]]:
    """Return the experiments to keep, and a message for each that is left out or dropped."""
    chosen, messages = {}, []
    for name, setup in fresh.setups.items():
        done = fresh.finished(name)["arm"].nunique()
        is_same = earlier.setups.get(name, {}).get("design", "") == setup.get("design")
        if not done or (is_same and done < earlier.finished(name)["arm"].nunique()):
            messages.append(f"{paper.name}/{name} is not finished, and is left out")
            continue
        chosen[name] = fresh
        if done < len(setup["arms"]):
            messages.append(
                f"{paper.name}/{name} is kept in part: {done} of its {len(setup['arms'])} arms are finished"
            )
    taken = {key for name in chosen for key in arm_keys(fresh.setups[name])}
    new = {record for name in chosen for record in _records(fresh, name)}
    for name in (name for name in earlier.setups if name not in chosen):
        others = ~_records(earlier, name).isin(new)
        shared = [earlier.setups[name]["arms"][at] for at in earlier.finished(name).loc[others, "arm"]]
        if name not in paper.full.experiments:
            messages.append(f"{paper.name}/{name} is no longer an experiment, and is dropped")
        elif taken & arm_keys(earlier.setups[name] | {"arms": shared}):
            messages.append(f"{paper.name}/{name} shares arms with new trials, and is dropped: run it again")
        else:
            chosen[name] = earlier
    return {name: chosen[name] for name in paper.full.experiments if name in chosen}, messages


def _records(run: Reproduction, experiment: str) -> "pd.Series[str]":
    """Return a hash of each trial's record. Its id would be the same in another run."""
    assert run.measured
    folder = run.measured.results.trial_folder
    return run.finished(experiment)["trial"].map(lambda trial: file_digest(folder(trial) / RECORD))


def write_paper(folder: Path, chosen: Chosen, record: dict[str, object]) -> None:
    """Write a paper's record, and one packed campaign for each target."""
    folder.mkdir()
    write_json(
        folder / EXPERIMENTS,
        record | {"experiments": {name: run.setups[name] for name, run in chosen.items()}},
    )
    campaigns: dict[str, list[tuple[Index, dict[str, Path]]]] = {}
    for name, run in chosen.items():
        for campaign, index, folders in _by_campaign(run, name):
            campaigns.setdefault(campaign, []).append((index, folders))
    for campaign, own in campaigns.items():
        indexes, trials = zip(*own, strict=True)
        index = joined(list(indexes))
        entries = {entry.trial: entry for entry in index.trials}
        # The index is written as any campaign's is, with its checksum.
        CampaignFolder(folder).write(_sorted(index.model_copy(update={"trials": list(entries.values())})))
        folders = {trial: path for each in trials for trial, path in each.items()}
        packed = packing.pack((folder / INDEX).read_bytes(), dict(sorted(folders.items())))
        (folder / INDEX).unlink()
        (folder / f"{campaign}{packing.SUFFIX}").write_bytes(packed)


def _by_campaign(run: Reproduction, experiment: str) -> Iterator[tuple[str, Index, dict[str, Path]]]:
    assert run.measured
    setup, trials, results = run.setups[experiment], run.finished(experiment), run.measured.results
    homes = trials["arm"].map(lambda at: campaign_of(setup, setup["arms"][at]) or "campaign")
    for campaign, ids in trials["trial"].groupby(homes):
        yield str(campaign), results.index_of(list(ids)), {each: results.trial_folder(each) for each in ids}


def _sorted(index: Index) -> Index:
    """Order it, so that results which grew in parts equal those that were stored at once."""
    trials = sorted(index.trials, key=lambda entry: entry.title)
    return index.model_copy(
        update={name: dict(sorted(getattr(index, name).items())) for name in SPECS} | {"trials": trials}
    )
