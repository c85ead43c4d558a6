"""How much of the grid each miner could be scored on, and what kept it from the rest."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from shaining.analyses.games.arrays import CAUSES, absences_in
from shaining.analyses.games.attribution import Attribution
from shaining.analyses.names import CAUSE_NAMES, CauseName
from shaining.specs.study import MEASURED, MINERS_CODES, PENDING, SCORING_CODES

# The causes as they are shown, with the limits that a miner passed apart from those that the scoring passed.
ABSENCE_NAMES = CAUSE_NAMES | {
    f"{cause}{suffix}": CauseName(
        f"{side} out of {what}", f"The {side.lower()} passed the {what} limit.", colour
    )
    for cause, what, colour in (("timeout", "time", "series-2"), ("memory", "memory", "series-3"))
    for suffix, side in (("", "Miner"), ("_in_scoring", "Scoring"))
}


def share_of(rows: Any, absence: str) -> Any:
    """Return the share of one of the `ABSENCE_NAMES` in a row, or in a frame of rows."""
    return rows[absence] - rows.get(f"{absence}_in_scoring", 0)


def feasibility(attribution: Attribution) -> Iterator[pd.DataFrame]:
    """Yield rows for each miner and metric, and for all together, which score only what each of them does."""
    arrays = attribution.arrays
    states = np.moveaxis(arrays.states[1:], 0, -1).copy()
    estimated, n = np.moveaxis(arrays.utilities.n_estimated[1:], 0, -1) > 0, states.shape[-1]
    # A failure is final whatever is still pending, so it comes first.
    failures = absences_in(states)
    miners, metrics = (
        [(None, slice(None)), *((name, slice(at, at + 1)) for at, name in enumerate(names))]
        for names in (arrays.miners, arrays.metrics)
    )
    rows = []
    for (miner, m), (metric, k) in product(miners, metrics):
        chosen = states[m, k].reshape(-1, n)
        joint, most = np.where((chosen == PENDING).any(axis=0), PENDING, MEASURED), np.zeros(n, int)
        for code in failures:
            count = np.count_nonzero(chosen == code, axis=0)
            joint[count > most] = code
            most = np.maximum(most, count)
        counts = np.bincount(joint, minlength=len(CAUSES))
        rows.append(
            {
                "miner": miner,
                "metric": metric,
                "n_coalitions": n,
                "n_scored": counts[MEASURED],
                "n_games": len(arrays.lattice.games),
                "n_complete": np.count_nonzero(attribution.complete[m, k].all(axis=(0, 1))),
                "baseline": attribution.baseline,
                "miner_failed": counts[list(MINERS_CODES)].sum() / n,
                "estimated": np.count_nonzero(estimated[m, k].any(axis=(0, 1)) & (joint == MEASURED)) / n,
                **{f"{cause}_in_scoring": counts[code] / n for cause, code in SCORING_CODES.items()},
                **{cause or "share": counts[np.equal(CAUSES, cause)].sum() / n for cause in CAUSES},
            }
        )
    yield pd.DataFrame(rows)
