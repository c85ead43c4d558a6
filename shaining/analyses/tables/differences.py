"""How far one miner lies from another, how often each wins, and how often each fails.

Only a random sample can say that. So the logs are those of the empty coalition, or those of one player
that were not searched for. A log that was kept for being rare counts for no other player.
"""

from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import EXACT, Attribution
from shaining.analyses.games.gaps import log_spans
from shaining.analyses.games.pairing import TIMED_APART, comparable_scores, count_failures, subtract
from shaining.analyses.query import RowFilter
from shaining.analyses.rows import DifferenceRow
from shaining.analyses.statistics.permutations import ALPHA, flipped_sums, max_t_of_scores
from shaining.analyses.tables.columns import Columns
from shaining.analyses.tables.listings import Listing
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.study import MEASURED

UNKNOWN_DIRECTION = "This metric was not registered, so higher values are taken to be better."
_NO_PRIOR = "The table has no empty coalition, so all its rows count. They are no random sample."
_OPEN = "Neither is named better, since the logs that are absent or estimated could reverse the difference."


class _Group(NamedTuple):
    """The logs behind the rows of one feature value, or behind the overall ones."""

    feature: str | None
    feature_value: float | None
    logs: Ints
    note: str | None = None


def differences(attribution: Attribution, chosen: RowFilter) -> Listing:
    """List the rows by pair, feature, value and metric. One pair and feature is one family of tests."""
    arrays = attribution.arrays
    groups = [_of_values(arrays, feature) for feature in chosen.feature] or [[_overall(arrays)]]
    families = list(product(_pairs(len(arrays.miners), chosen), groups))
    starts = np.cumsum([0, *(len(members) * len(chosen.metrics) for _, members in families)])
    metrics = set(arrays.metrics[list(chosen.metrics)])

    def rows(start: int, stop: int) -> Columns:
        first, last = np.searchsorted(starts, [start, stop - 1], side="right") - 1
        made = (
            row for pair, members in families[first : last + 1] for row in _family(arrays, *pair, members)
        )
        shown = [row for row in made if row["metric"] in metrics][start - starts[first] :][: stop - start]
        return {name: [row.get(name) for row in shown] for name in DifferenceRow.model_fields}

    return Listing(int(starts[-1]), rows)


def _pairs(n_miners: int, chosen: RowFilter) -> list[tuple[int, int]]:
    """Return the pairs to compare. Without `versus`, each chosen miner meets every other once."""
    if chosen.versus is not None:
        return [(miner, chosen.versus) for miner in chosen.miners]
    ordered = [*chosen.miners, *(miner for miner in range(n_miners) if miner not in chosen.miners)]
    return [pair for pair in combinations(ordered, 2) if pair[0] in chosen.miners]


def _overall(arrays: StudyArrays) -> _Group:
    logs = np.sort(arrays.members[[0]].indices)
    if len(logs) or arrays.spec.has_logs:
        return _Group(None, None, logs)
    return _Group(None, None, np.arange(len(arrays.log_ids)), _NO_PRIOR)


def _of_values(arrays: StudyArrays, feature: int) -> list[_Group]:
    groups = []
    for coalition, value in zip(arrays.lattice.blocks[feature,], arrays.lattice.values[feature], strict=True):
        logs = np.sort(arrays.members[[coalition]].indices)
        groups.append(
            _Group(arrays.features[feature], float(value), logs[arrays.origins[logs] != "searched"])
        )
    return groups


def _family(arrays: StudyArrays, miner: int, versus: int, groups: list[_Group]) -> list[dict[str, Any]]:
    """Return the rows of one pair for all metrics, since no filter may change a corrected p-value."""
    study, random = arrays.study, np.random.default_rng(arrays.spec.seed)
    (values, states), rows, sums = comparable_scores(study, miner, versus), [], []
    for group in groups:
        gaps = subtract(values[group.logs], study.values[group.logs, versus])
        both = np.stack([states[group.logs], study.states[group.logs, versus]])
        failed, estimated = (
            flags[group.logs][:, [miner, versus]].swapaxes(0, 1)
            for flags in (arrays.miner_failed, arrays.estimated)
        )
        inexact = (failed | estimated | (both != MEASURED)).any(axis=0)[..., None]
        spans = log_spans(arrays, group.logs, miner) - log_spans(arrays, group.logs, versus)[..., ::-1]
        spans = np.where(inexact, spans, gaps[..., None])
        for metric, column in enumerate(gaps.T):
            failures, scored = count_failures(both[..., metric], failed[..., metric]), ~np.isnan(column)
            row = _row(arrays, miner, versus, metric, group, column) | failures._asdict()
            row["n_estimated"] = int(np.count_nonzero(estimated[:, scored, metric].any(axis=0)))
            rows.append(row | _outcomes(spans[:, metric], scored, arrays.spec.direction(row["metric"])))
        sums.append(flipped_sums(np.nan_to_num(gaps), random))
    tested = [at for at, row in enumerate(rows) if "ci_low" in row and not arrays.exact]
    p_values = max_t_of_scores(np.abs(np.hstack(sums)[:, tested]))
    for at, p_value in zip(tested, p_values.tolist(), strict=True):
        row = rows[at] | {"p_value": p_value, "significant": p_value <= ALPHA}
        ahead = row["mean_difference"] * arrays.spec.direction(row["metric"]) > 0
        holds = row["all_low"] > 0 if row["mean_difference"] > 0 else row["all_high"] < 0
        if row["significant"] and holds:
            row["better"] = row["miner" if ahead else "versus"]
        elif row["significant"]:
            row["note"] = " ".join(filter(None, [row["note"], _OPEN]))
        rows[at] = row
    return rows


def _outcomes(spans: Floats, scored: Bools, direction: int) -> dict[str, Any]:
    """Count who wins the scored logs, given the least and the most that each log's difference may be."""
    if not scored.any():
        return dict.fromkeys(("n_wins", "n_ties", "n_losses", "n_undecided"), 0)
    worst, best = (direction * spans[scored][:, ::direction]).T
    logs = {"wins": worst > 0, "ties": (worst == 0) & (best == 0), "losses": best < 0}
    counts = {outcome: int(np.count_nonzero(among)) for outcome, among in logs.items()}
    low, high = np.nanmean(spans, axis=0).tolist()
    return {
        **{f"n_{outcome}": n for outcome, n in counts.items()},
        **{f"share_{outcome}": n / len(worst) for outcome, n in counts.items()},
        "n_undecided": len(worst) - sum(counts.values()),
        "all_low": low,
        "all_high": high,
    }


def _row(
    arrays: StudyArrays, miner: int, versus: int, metric: int, group: _Group, gaps: Floats
) -> dict[str, Any]:
    study, name, scored = arrays.study, arrays.metrics[metric], ~np.isnan(gaps)
    row = {
        "miner": arrays.miners[miner],
        "versus": arrays.miners[versus],
        "metric": name,
        "feature": group.feature,
        "feature_value": group.feature_value,
        "n_scored": int(scored.sum()),
        "significant": False,
    }
    gaps, note = gaps[scored], None
    if len(gaps):
        for column, at in (("mean_miner", miner), ("mean_versus", versus)):
            row[column] = float(study.values[group.logs[scored], at, metric].mean())
        row["mean_difference"] = float(gaps.mean().clip(gaps.min(), gaps.max()))
    if name == "exec_time" and study.timed_apart(miner, versus):
        note = TIMED_APART
    elif not len(gaps):
        note = "The two scored no log of the random sample together."
    elif arrays.exact:
        row["ci_low"] = row["ci_high"] = row["mean_difference"]
        note = EXACT
    elif len(gaps) == 1:
        note = "One log gives no interval and no test."
    else:
        row |= _paired_t(gaps, row["mean_difference"])
        note = None if np.ptp(gaps) else "The difference is the same on every log."
    unknown = None if name in arrays.spec.scales else UNKNOWN_DIRECTION
    return row | {"note": " ".join(filter(None, [group.note, note, unknown])) or None}


def _paired_t(gaps: Floats, mean: float) -> dict[str, float | None]:
    freedom, error = len(gaps) - 1, float(np.linalg.norm(gaps - mean) / np.sqrt(len(gaps) * (len(gaps) - 1)))
    half = float(special.stdtrit(freedom, 1 - ALPHA / 2)) * error
    p_naive = float(2 * special.stdtr(freedom, -abs(mean) / error)) if error else None
    return {"ci_low": mean - half, "ci_high": mean + half, "p_naive": p_naive}
