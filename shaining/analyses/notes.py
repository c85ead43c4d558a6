"""What a reader of any table should know: what is unfinished, missing or without variation."""

import numpy as np

from shaining.analyses.attribution import Attribution
from shaining.analyses.query import Selection
from shaining.numerics.arrays import Bools
from shaining.studies.spec import Baseline

_NAMED = 6


def study_notes(attribution: Attribution, asked: Baseline | None) -> list[str]:
    evidence = attribution.evidence
    if not len(evidence.log_ids):
        return ["The study has no logs yet, so there are no results."]
    notes = []
    if evidence.study.partial:
        notes.append("The study is not finished. These results rest on what is measured so far.")
    if (asked or evidence.spec.baseline) != attribution.baseline:
        notes.append("The table has no empty coalition, so the baseline is zero.")
    return notes


def cell_notes(attribution: Attribution, selection: Selection) -> list[str]:
    evidence = attribution.evidence
    if not len(evidence.log_ids):
        return []
    notes = []
    chosen = np.zeros(evidence.constant.shape, bool)
    chosen[np.ix_(selection.miners, selection.metrics)] = True
    n_games = attribution.complete.shape[2]
    counts = np.count_nonzero(attribution.complete, axis=2)

    def named(cells: Bools) -> str:
        names = [f"{evidence.metrics[k]} of {evidence.miners[m]}" for m, k in np.argwhere(cells)]
        return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")

    if (empty := chosen & (counts == 0)).any():
        notes.append(
            f"No game is complete for {named(empty)}, so there are no Shapley values. "
            "The feasibility table gives the causes."
        )
    if (holes := counts[chosen & (counts > 0) & (counts < n_games)]).size:
        span = " to ".join(f"{n:,}" for n in np.unique([holes.min(), holes.max()]))
        notes.append(
            f"Where coalitions lack a utility, {span} of the {n_games:,} games are complete. "
            "The others are left out, and nothing is imputed."
        )
    if (constant := chosen & (counts > 0) & evidence.constant).any():
        notes.append(f"The same on every log, so that no feature can explain it: {named(constant)}.")
    return notes
