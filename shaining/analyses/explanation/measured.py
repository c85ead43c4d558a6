"""What a miner scored on the explained log itself."""

from collections import Counter

import numpy as np

from shaining.analyses.explanation.answer import MetricExplanation
from shaining.analyses.games.attribution import Cell
from shaining.numerics.arrays import or_none
from shaining.specs.estimates import estimate_fields
from shaining.specs.study import CAUSE_OF


def measured_result(cell: Cell) -> MetricExplanation:
    """Return what a miner scored on the log itself, with every contribution still absent."""
    arrays, study = cell.arrays, cell.arrays.study
    given = [(log, cell.miner, cell.metric) for log in np.flatnonzero(arrays.origins == "given").tolist()]
    n_games = Counter(arrays.features[cell.features.ravel()])
    fields = estimate_fields({"measured": study.value_at(given[0]) if given else None})
    return MetricExplanation(
        estimated=bool(fields["estimated"]),
        bounds=fields["bounds"].get("measured"),
        miner=arrays.miners[cell.miner],
        metric=arrays.metrics[cell.metric],
        measured=or_none(study.values[given[0]]) if given else None,
        cause=CAUSE_OF[study.states[given[0]]] if given else None,
        empty=or_none(cell.utility[0]),
        masked=or_none(cell.utility[-1]) if arrays.exact else None,
        contributions=dict.fromkeys(study.spec.features),
        n_games={name: n_games[name] for name in study.spec.features},
    )
