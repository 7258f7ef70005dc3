"""Reads each contestant's scores under each variant from the stored trials."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from memshift.analysis.scores import SCORES, score
from memshift.analysis.warnings import about_scores
from memshift.results.campaign import Results
from memshift.sensitivity.design import Design, Variant
from memshift.spec.controls import CONTROLS

FIGURES = [name + end for name in SCORES for end in ("", "_low", "_high")]
COLUMNS = ["variant", "policy", "schedule", "kernel", "target", "clock", "lru", "trials", "crashed"]
COLUMNS += ["collapses", *FIGURES, "reason", "warnings"]


def read_scores(design: Design, out: Path) -> pd.DataFrame:
    """Return a row for each variant and contestant. `reason` says why a score is missing."""
    results = {target: Results(design.folder(out, target)) for target in design.plans()}
    rows = [row for each in design.variants for row in _rows(each, results[each.target], design.contestants)]
    rows += [
        {"variant": name, "policy": policy, "trials": 0, "reason": reason, "warnings": ()}
        for name, reason in design.left_out.items()
        for policy in design.contestants
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _rows(variant: Variant, results: Results, contestants: list[str]) -> list[dict[str, Any]]:
    # The folder may also hold what other commands have run, or have left half done.
    phases, trials = (_select(table, variant.labels) for table in (results.phases, results.trials))
    scores = score(phases, trials).set_index("policy", drop=False)
    facts = {key: ", ".join(sorted(set(trials[key].dropna()))) for key in ("clock", "lru")}
    schedule = results.index.schedules[variant.labels["schedule"]]
    rows = []
    for policy in contestants:
        row = {str(key): value for key, value in scores.loc[[policy]].to_dict("records")[0].items()}
        row |= {"variant": variant.name, "target": variant.target, **facts}
        row["reason"] = "; ".join(row["reasons"]) or row["null_reason"]
        own = trials[trials["policy"].isin([policy, *CONTROLS])]
        row["warnings"] = tuple(about_scores(scores.loc[[policy]], own, schedule))
        if not row["ranked"]:
            # A policy would look better than it is, if only the trials that it survived were scored.
            row |= dict.fromkeys([*FIGURES, "collapses"], np.nan)
        rows.append(row)
    return rows


def _select(table: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    return table[table[list(labels)].eq(pd.Series(labels)).all(axis="columns")]
