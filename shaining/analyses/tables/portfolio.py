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
from shaining.analyses.games.gaps import GAP_COLUMNS, count_gaps, utility_spans, with_failures_as_worst
from shaining.analyses.games.pairing import PairedStudy, on_shared_logs
from shaining.analyses.statistics.leads import LeadErrors
from shaining.analyses.statistics.replicates import ReplicatedAttribution, ReplicatedLeads, attribution_of
from shaining.analyses.tables.differences import UNKNOWN_DIRECTION
from shaining.analyses.tables.findings import trend_of
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.valuation import Valuation

_MAX_TRIED = 200_000
_MAX_SETS = 100
_ROUNDING = 1e-12
_NO_WINNER = "No winner is named, since logs that are estimated or could not be scored may change the order."

Rows = Iterator[dict[str, Any]]


def portfolio(attribution: Attribution, correlations: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield each metric's rows. Under `versus`, a weak spot is where the first miner loses ground."""
    study = attribution.arrays.study
    arrays = StudyArrays(study.sides()) if isinstance(study, PairedStudy) else attribution.arrays
    compared, gaps = with_failures_as_worst(arrays), count_gaps(arrays)[1:]
    if isinstance(study, PairedStudy):
        compared = on_shared_logs(compared)
    # Which miner to pick is a question about logs as they occur, so the measured utilities answer it.
    rivals = attribution_of(arrays if compared is study else StudyArrays(compared), Valuation())
    for at, metric in enumerate(attribution.arrays.metrics):
        sign = attribution.arrays.spec.direction(metric)
        tested = correlations[correlations["metric"] == metric]
        worse = trend_of(tested, "strong").map(
            {"rises": "low", "falls": "high"} if sign > 0 else {"rises": "high", "falls": "low"}
        )
        weak = tested.assign(worse_when=worse)[worse.notna()]
        sets = _smallest_sets(tested, weak) if arrays is attribution.arrays else ()
        spans = _player_spans(arrays, at, sign) if gaps[:, :, at, 1:].any() else None
        rows = [*_weak_spots(weak), *sets, *_best_miners(rivals, at, sign, gaps[:, :, at], spans)]
        if metric not in attribution.arrays.spec.scales:
            rows = [
                row | {"note": " ".join(filter(None, [row.get("note"), UNKNOWN_DIRECTION]))} for row in rows
            ]
        if rows:
            yield pd.DataFrame(rows).assign(metric=metric, baseline=attribution.baseline)


def with_unclear_leads(portfolio: pd.DataFrame) -> pd.DataFrame:
    """Mark each best miner that is ahead of the runner-up by no more than sampling error and gaps explain."""
    ahead = (portfolio["miners"].map(len) == 1) & portfolio["runner_up"].notna()
    doubt = (portfolio["margin"] - portfolio["least_margin"]).fillna(0)
    is_open = portfolio["least_margin"] < 0
    return portfolio.assign(unclear=is_open | (ahead & ~(portfolio["ci_low"] > doubt)))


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


def _player_spans(arrays: StudyArrays, metric: int, sign: int) -> Floats:
    """Return the worst and the best that each mean may be over all logs, as [player, miner, end].

    They are multiplied by `sign`. A miner that was never tried has NaN.
    """
    spans = utility_spans(arrays, metric)
    known = ~np.isnan(spans[..., 0])
    shared = np.flatnonzero(known[:, known[1:].any(axis=0)].all(axis=1))
    holders = arrays.holdings[shared].T
    totals = (holders @ spans[shared].reshape(len(shared), spans[0].size)).reshape(-1, *spans.shape[1:])
    return np.asarray(sign * totals[..., ::sign] / np.maximum(holders.sum(axis=1), 1)[:, None, None])


def _best_miners(attribution: Attribution, metric: int, sign: int, gaps: Ints, spans: Floats | None) -> Rows:
    """Yield the best miner per value. All have the same coalitions, or one would gain by going unscored.

    `gaps` is [player, miner, column of `Gaps`], and `spans` are the `_player_spans` if there are any gaps.
    """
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
            **dict(zip(GAP_COLUMNS, gaps[player, rivals[best]], strict=True)),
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
                "least_margin": margin,
                **{f"{name}_runner_up": n for name, n in zip(GAP_COLUMNS, gaps[player, second], strict=True)},
            }
        if spans is not None:
            row |= _under_doubt(row, arrays.miners, rivals[best], spans[player])
        yield row


def _under_doubt(row: dict[str, Any], labels: np.ndarray, best: int, spans: Floats) -> dict[str, Any]:
    """Return the least lead of the best miner, and in its place all that may be best if it has none."""
    others = [at for at in np.flatnonzero(~np.isnan(spans[:, 1])) if at != best]
    leads = spans[best, 0] - spans[others, 1]
    if not others:
        return {}
    least = min(leads.min(), row.get("margin", np.inf))
    if least >= -_ROUNDING * np.abs(spans[best]).max():
        return {"least_margin": max(least, 0)}
    miners = list(dict.fromkeys([labels[best], *row["miners"], *labels[others][leads < 0]]))
    return {"least_margin": least, "miners": miners, "note": _NO_WINNER}
