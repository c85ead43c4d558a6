"""Which features matter most, across miners, across metrics and across both."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shaining.analyses.attribution import EXACT, Attribution, Cell, averaging
from shaining.analyses.permutations import ALPHA, count_permutations, max_t, permuted_shapley
from shaining.numerics.arrays import Floats

MIN_BLOCKS = 5  # autorank's own limit


class _Ranking(NamedTuple):
    frame: pd.DataFrame
    statistic: Floats | None  # as observed, then under each permutation


def ranking(attribution: Attribution) -> Iterator[pd.DataFrame]:
    evidence = attribution.evidence
    n_permutations = 0 if evidence.exact else count_permutations(evidence)
    blocks = {
        (evidence.miners[cell.miner], evidence.metrics[cell.metric]): _blocks(cell, n_permutations)
        for cell in attribution.cells()
        if not cell.constant
    }
    scopes = [(None, None), *((None, k) for k in evidence.metrics), *((m, None) for m in evidence.miners)]
    rankings = []
    for miner, metric in scopes:
        inside = [values for (m, k), values in blocks.items() if miner in (None, m) and metric in (None, k)]
        if inside and (found := _rank(np.concatenate(inside, axis=1), evidence.features)):
            frame = found.frame.assign(miner=miner, metric=metric, baseline=attribution.baseline)
            rankings.append(found._replace(frame=frame))
    statistics = [found.statistic for found in rankings if found.statistic is not None]
    p_values = iter(max_t(np.column_stack(statistics), two_sided=False) if statistics else np.zeros(0))
    for frame, statistic in rankings:
        p_value = np.nan if statistic is None else next(p_values)
        yield frame.assign(p_value=p_value, significant=p_value <= ALPHA)


def _blocks(cell: Cell, n_permutations: int) -> Floats:
    """[observed and each permutation, position, feature]: the mean absolute value, with 1 as the largest.

    Features with more values than others are cut into as many positions as the one with the fewest has.
    A position without a complete game is NaN.
    """
    evidence = cell.evidence
    sizes = np.diff(evidence.first_player)
    n_positions, n_features = sizes.min(), len(sizes)
    positions = (cell.players - evidence.first_player[cell.features]) * n_positions // sizes[cell.features]
    average = averaging(positions * n_features + cell.features, n_positions * n_features)
    batches = chain([cell.shapley.reshape(1, -1)], permuted_shapley(cell, n_permutations))
    means = np.concatenate([(average @ np.abs(batch).T).T for batch in batches])
    largest = means.max(axis=1, keepdims=True)
    # Rounding keeps values tied that differ only in how they were summed.
    means = (means / np.where(largest, largest, 1)).round(10)
    means[:, np.diff(average.indptr) == 0] = np.nan
    return np.asarray(means).reshape(-1, n_positions, n_features)


def _rank(blocks: Floats, names: np.ndarray) -> _Ranking | None:
    """Among the features that have a value, over the blocks where each of them has one."""
    from scipy.stats import rankdata

    present = ~np.isnan(blocks[0]).all(axis=0)
    blocks = blocks[:, :, present]
    blocks = blocks[:, ~np.isnan(blocks[0]).any(axis=1)]
    _, n_blocks, n_features = blocks.shape
    if not n_blocks:
        return None
    ranks = rankdata(-blocks, axis=2).mean(axis=1)
    permuted, varied = len(ranks) > 1, bool(np.ptp(blocks[0], axis=1).any())

    notes = [] if permuted else [EXACT]
    if not present.all():
        notes.append(f"Left out, without a complete game: {', '.join(names[~present])}.")
    naive: dict[str, Any] = {"test": None, "p_naive": np.nan, "critical_difference": np.nan}
    if n_features < 2:
        notes.append("A ranking needs two features.")
    elif not varied:
        notes.append("All features tie in every block.")
    elif n_blocks < MIN_BLOCKS:
        notes.append(f"Too few blocks for autorank's test, which needs {MIN_BLOCKS}.")
    else:
        naive = _autorank(blocks[0])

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
    statistic = ranks.std(axis=1) if permuted and varied else None
    return _Ranking(frame.sort_values("mean_rank", kind="stable"), statistic)


def _autorank(blocks: Floats) -> dict[str, Any]:
    """autorank's tests on ranks. Its front function may choose ANOVA, which draws on pyplot's state."""
    from autorank import _util

    # It prints each result even when not verbose. Redirecting stdout would swallow other threads' output.
    _util.print = lambda *_: None
    data = pd.DataFrame(blocks).rename(columns=str)
    test = _util.rank_two if blocks.shape[1] == 2 else _util.rank_multiple_nonparametric
    # It also works out effect sizes, which divide by zero for a feature that never varies.
    with np.errstate(all="ignore"):
        result = test(data, ALPHA, False, False, "descending", None, "nonparametric")
    return {"test": result.omnibus, "p_naive": result.pvalue, "critical_difference": result.cd or np.nan}
