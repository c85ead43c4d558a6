"""Which features matter most, across miners, across metrics and across both.

Features are ranked within blocks. A block is a miner, a metric and a position in the features' ranges.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from io import StringIO
from itertools import chain
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shaining.analyses.games.attribution import EXACT, Attribution, Cell, averaging
from shaining.analyses.statistics.flips import FlippedCell
from shaining.analyses.statistics.permutations import ALPHA, count_permutations, max_t, permuted_shapley
from shaining.analyses.tables.own_effects import OwnEffects
from shaining.numerics.arrays import Floats

MIN_BLOCKS = 5  # below that, the textbook tests say nothing
_SILENCED = Lock()  # All threads share the standard output, the filters of warnings and SciPy.


class _Ranking(NamedTuple):
    frame: pd.DataFrame
    statistic: Floats | None  # as observed, then under each permutation


def ranking(attribution: Attribution, own: OwnEffects | None = None) -> Iterator[pd.DataFrame]:
    arrays = attribution.arrays
    n_permutations = 0 if arrays.exact else count_permutations(arrays)
    blocks = {
        (arrays.miners[cell.miner], arrays.metrics[cell.metric]): _blocks(cell, n_permutations)
        for cell in attribution.cells()
        if not cell.constant
    }
    scopes = [(None, None), *((None, k) for k in arrays.metrics), *((m, None) for m in arrays.miners)]
    rankings, by_size = [], isinstance(attribution.cell(0, 0), FlippedCell)
    for miner, metric in scopes:
        inside = [values for (m, k), values in blocks.items() if miner in (None, m) and metric in (None, k)]
        if inside and (found := _rank(np.concatenate(inside, axis=1), attribution, by_size)):
            frame = found.frame.assign(miner=miner, metric=metric, baseline=attribution.baseline)
            if own and (doubt := own.on_first_rank(frame["feature"].iloc[0], miner, metric)):
                frame["note"] = " ".join(filter(None, [doubt, frame["note"].iloc[0]]))
            rankings.append(found._replace(frame=frame))
    statistics = [found.statistic for found in rankings if found.statistic is not None]
    p_values = iter(max_t(np.column_stack(statistics), two_sided=False) if statistics else np.zeros(0))
    for frame, statistic in rankings:
        p_value = np.nan if statistic is None else next(p_values)
        yield frame.assign(p_value=p_value, significant=p_value <= ALPHA)


def _blocks(cell: Cell, n_permutations: int) -> Floats:
    """Return scaled mean absolute values as [observed and each permutation, position, feature].

    Features with more values than others are cut into as many positions as the one with the fewest has.
    A position without a complete game is NaN.
    """
    arrays = cell.arrays
    sizes = np.diff(arrays.first_player)
    n_positions, n_features = sizes.min(), len(sizes)
    positions = (cell.players - arrays.first_player[cell.features]) * n_positions // sizes[cell.features]
    average = averaging(positions * n_features + cell.features, n_positions * n_features)
    noise = cell.flipped_shapley if isinstance(cell, FlippedCell) else partial(permuted_shapley, cell)
    batches = chain([cell.shapley.reshape(1, -1)], noise(n_permutations))
    means = np.concatenate([(average @ np.abs(batch).T).T for batch in batches])
    largest = cell.scale if isinstance(cell, FlippedCell) else means.max(axis=1, keepdims=True)
    # Rounding keeps values tied that differ only in how they were summed.
    means = (means / np.where(largest, largest, 1)).round(10)
    means[:, np.diff(average.indptr) == 0] = np.nan
    return np.asarray(means).reshape(-1, n_positions, n_features)


def _rank(blocks: Floats, attribution: Attribution, by_size: bool) -> _Ranking | None:
    """Rank the features that have a value, over the blocks in which each of them has one.

    Flipping signs shrinks all values and may keep their order, so that test goes `by_size` and not by rank.
    """
    from scipy.stats import rankdata

    names, entangled = attribution.arrays.features, attribution.entangled
    absent = np.isnan(blocks[0]).all(axis=0)
    present = ~absent & ~entangled
    blocks = blocks[:, :, present]
    blocks = blocks[:, ~np.isnan(blocks[0]).any(axis=1)]
    _, n_blocks, n_features = blocks.shape
    if not n_blocks:
        return None
    ranks = rankdata(-blocks, axis=2).mean(axis=1)
    permuted, varied = len(ranks) > 1, bool(np.ptp(blocks[0], axis=1).any())

    notes = [] if permuted else [EXACT]
    for left_out, why in ((absent, "without a complete game"), (entangled, "as entangled with the others")):
        if left_out.any():
            notes.append(f"Left out, {why}: {', '.join(names[left_out])}.")
    naive: dict[str, Any] = {"test": None, "p_naive": np.nan, "critical_difference": np.nan}
    if n_features < 2:
        notes.append("A ranking needs two features.")
    elif not varied:
        notes.append("All features tie in every block.")
    elif n_blocks < MIN_BLOCKS:
        notes.append(f"Too few blocks for autorank's test, which needs {MIN_BLOCKS}.")
    else:
        naive = _textbook_test(blocks[0])

    close = np.abs(ranks[0][:, None] - ranks[0]) <= naive["critical_difference"]
    np.fill_diagonal(close, False)
    frame = pd.DataFrame(
        {
            "feature": names[present],
            "mean_rank": ranks[0],
            "noise_rank": ranks[1:].mean(axis=0) if permuted else np.nan,
            "tied_with": [names[present][row].tolist() for row in close],
            "n_blocks": n_blocks,
            "note": " ".join(notes) or None,
            **naive,
        }
    )
    # Up to a constant, the variance of the mean ranks is Friedman's statistic.
    statistic = (blocks.mean(axis=1) if by_size else ranks).std(axis=1) if permuted and varied else None
    return _Ranking(frame.sort_values("mean_rank", kind="stable"), statistic)


def _textbook_test(blocks: Floats) -> dict[str, Any]:
    """Return autorank's test of [block, feature]: Friedman and Nemenyi, or Wilcoxon for two features."""
    from autorank import autorank  # It takes seconds to import.

    # autorank prints its results, and warns about statistics that are not used here, such as effect sizes.
    with _SILENCED, redirect_stdout(StringIO()), warnings.catch_warnings(action="ignore"), _quick_wilcoxon():
        found = autorank(pd.DataFrame(blocks), ALPHA, force_mode="nonparametric")
    return {"test": found.omnibus, "p_naive": found.pvalue, "critical_difference": found.cd or np.nan}


@contextmanager
def _quick_wilcoxon() -> Iterator[None]:
    """Let SciPy's Wilcoxon test compute its statistic for all patterns of signs at once.

    With ties in up to 13 blocks it tries each of 8,192 patterns by itself, and autorank passes on no option.
    """
    from scipy import stats

    plain = stats.permutation_test

    def at_once(data: Any, statistic: Any, **options: Any) -> Any:
        if getattr(statistic, "__module__", None) != "scipy.stats._wilcoxon":
            return plain(data, statistic, **options)
        return plain(data, lambda differences, axis: statistic(differences), vectorized=True, **options)

    stats.permutation_test = at_once
    try:
        yield
    finally:
        stats.permutation_test = plain
