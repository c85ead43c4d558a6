"""Escaping-edges precision."""

from contextlib import suppress

import numpy as np

from shaining.errors import LimitError
from shaining.logs import Log
from shaining.metrics.alignments import alignments
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.inclusive.game import has_game
from shaining.metrics.inclusive.replay import game_walk, rough_walk
from shaining.metrics.replay import complete_walk
from shaining.metrics.trie_kernels import Walk, count_escapes
from shaining.specs.estimates import Estimate

# The net of a larger diagram with inclusive joins takes longer to build than its game takes to search.
_MOST_NODES_FOR_NET = 400
# The exact replay of alignments that may not be optimal is worth no more states than these.
_STATES_FOR_ESTIMATE = 2_000_000
# Under a budget below these, it gets them before the rough replay takes over.
_FEWEST_FOR_ESTIMATE = 500_000


def _walk(run: Run) -> Walk:
    """A diagram's game is quicker where few tokens move at once, and its net where many do."""
    if has_game(run):
        with suppress(Absent):
            return game_walk(run, quickly=True)
        if len(run.model.diagram.nodes) <= _MOST_NODES_FOR_NET:
            with suppress(Absent, LimitError):
                return complete_walk(run)
        return game_walk(run)
    return complete_walk(run)


def precision(run: Run) -> float:
    """Precision is the prefix precision of the aligned log, in which each case is a run of the model."""
    found = run.shared(alignments)
    aligned = run.on(found.aligned_log()) if found.costs[1:].any() else run
    is_exact = found.is_optimal or (found.costs == found.least)[1:].all()
    if not is_exact:
        aligned.max_states = min(run.max_states, _STATES_FOR_ESTIMATE)
    try:
        value = prefix_precision(aligned)
    except Absent as absent:
        if absent.cause is not Cause.BUDGET:
            raise
    else:
        return value if is_exact else Estimate(value)
    if run.max_states < _FEWEST_FOR_ESTIMATE:
        # The rough replay loses its way in nets whose transitions need many tokens, and this one does not.
        with suppress(Absent):
            return Estimate(prefix_precision(Run(aligned.log, run.model, None, _FEWEST_FOR_ESTIMATE)))
    return Estimate(min(_share_shown(aligned.log, rough_walk(aligned)), 1))


def prefix_precision(run: Run) -> float:
    """Return the share of what the model allows after the log's prefixes that the log also shows there."""
    return _share_shown(run.log, _walk(run))


def _share_shown(log: Log, walk: Walk) -> float:
    prefixes = np.zeros((log.lengths.max(initial=0) + 1, 3), np.int64)
    allowed, unused = count_escapes(log.events, log.offsets, log.counts, walk, prefixes)
    return 1 - unused / allowed if allowed else 1.0
