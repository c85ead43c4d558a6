"""Which miners complement each other, and which one to pick for a kind of log.

A miner's weak spot is the high or low end of a feature whose trend is strong, and worse towards that end.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import CONSTANT, Attribution
from shaining.analyses.games.pairing import PairedStudy
from shaining.analyses.statistics.leads import LeadErrors
from shaining.analyses.statistics.replicates import ReplicatedAttribution, ReplicatedLeads, attribution_of
from shaining.analyses.tables.differences import UNKNOWN_DIRECTION
from shaining.analyses.tables.findings import trend_of

_MAX_TRIED = 200_000
_MAX_SETS = 100

Rows = Iterator[dict[str, Any]]


def portfolio(attribution: Attribution, correlations: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield each metric's rows. Under `versus`, a weak spot is where the first miner loses ground."""
    study = attribution.arrays.study
    rivals = (
        attribution_of(StudyArrays(study.sides()), "prior") if isinstance(study, PairedStudy) else attribution
    )
    for at, metric in enumerate(attribution.arrays.metrics):
        sign = attribution.arrays.spec.direction(metric)
        tested = correlations[correlations["metric"] == metric]
        weak = tested[trend_of(tested).notna() & (tested["band"] == "strong")]
        weak = weak.assign(worse_when=np.where(weak["rho"] * sign < 0, "high", "low"))
        sets = _smallest_sets(tested, weak) if rivals is attribution else ()
        rows = [*_weak_spots(weak), *sets, *_best_miners(rivals, at, sign)]
        if metric not in attribution.arrays.spec.scales:
            rows = [
                row | {"note": " ".join(filter(None, [row.get("note"), UNKNOWN_DIRECTION]))} for row in rows
            ]
        if rows:
            yield pd.DataFrame(rows).assign(metric=metric, baseline=attribution.baseline)


def with_unclear_leads(portfolio: pd.DataFrame) -> pd.DataFrame:
    """Mark each best miner that is ahead of the runner-up by no more than sampling error explains."""
    ahead = (portfolio["miners"].map(len) == 1) & portfolio["runner_up"].notna()
    return portfolio.assign(unclear=ahead & ~(portfolio["ci_low"] > 0))


def _weak_spots(weak: pd.DataFrame) -> Rows:
    for row in weak[["miner", "feature", "rho", "worse_when"]].to_dict("records"):
        yield {"kind": "weak_spot", "miners": [row.pop("miner")], **row}


def _smallest_sets(tested: pd.DataFrame, weak: pd.DataFrame) -> Rows:
    """Yield the smallest sets among miners whose weak spots are known, from correlations or a constant."""
    known = tested[tested["rho"].notna() | (tested["note"] == CONSTANT)]
    spots: dict[str, set[tuple[str, str]]] = {miner: set() for miner in known["miner"]}
    for miner, feature, side in weak[["miner", "feature", "worse_when"]].to_numpy():
        spots[miner].add((feature, side))
    if spots:
        sets, note = smallest_sets(spots)
        for miners in sets or [[]]:
            yield {"kind": "smallest_set", "miners": miners, "note": note}


def smallest_sets(spots: Mapping[str, set[tuple[str, str]]]) -> tuple[list[list[str]], str | None]:
    """Return the smallest sets of miners in which no weak spot is common to all, and a note on them."""
    if shared := set.intersection(*spots.values()):
        named = ", ".join(f"{side} {feature}" for feature, side in sorted(shared))
        return [], f"No such set exists: every miner does worse at {named}."
    size = 0
    sets: list[list[str]] = []
    while not sets and comb(len(spots), size := size + 1) <= _MAX_TRIED:
        groups = combinations(spots, size)
        sets = [list(group) for group in groups if not set.intersection(*(spots[miner] for miner in group))]
    if not sets:
        return [], f"A set needs at least {size} of these miners, and there are too many such sets to try."
    return sets[:_MAX_SETS], f"The first {_MAX_SETS} of {len(sets):,} sets." if sets[_MAX_SETS:] else None


def _best_miners(attribution: Attribution, metric: int, sign: int) -> Rows:
    """Yield the best miner per value. All have the same coalitions, or one would gain by failing."""
    arrays = attribution.arrays
    utility = arrays.utilities.value[:, :, metric]
    rivals = np.flatnonzero(~np.isnan(utility[1:]).all(axis=0))
    if not len(rivals) or (arrays.metrics[metric] == "exec_time" and arrays.study.timed_apart(*rivals)):
        return
    shared = np.flatnonzero(~np.isnan(utility[:, rivals]).any(axis=1))
    holders = arrays.holdings[shared].T
    counts, sums = holders.sum(axis=1), holders @ utility[shared][:, rivals]
    leads = ReplicatedLeads if isinstance(attribution, ReplicatedAttribution) else LeadErrors
    errors = leads(attribution, metric, shared)
    for player in np.flatnonzero(counts).tolist():
        scores = sign * sums[player] / counts[player]
        best, *others = np.argsort(-scores, kind="stable")
        row = {
            "kind": "best_miner",
            "miners": arrays.miners[rivals][np.isclose(scores, scores[best], rtol=1e-12, atol=0)].tolist(),
            "feature": arrays.features[arrays.feature_of[player]],
            "feature_value": arrays.value_of[player],
            "value": sign * scores[best],
            "n_coalitions": int(counts[player]),
        }
        if others:
            second = rivals[others[0]]
            margin, half = scores[best] - scores[others[0]], errors.half_width(player, rivals[best], second)
            row |= {
                "margin": margin,
                "runner_up": arrays.miners[second],
                "ci_low": margin - half,
                "ci_high": margin + half,
                "note": "One log gives no interval." if np.isnan(half) else None,
            }
        yield row
