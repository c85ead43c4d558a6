"""The logs behind a mean that have no value or only an estimate, and how far they could move it.

A log on which the miner failed is a loss, and counts as the metric's worst value. A log that could not be
scored is no loss: its value may be any.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.rows import Gaps
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.causes import Cause
from shaining.specs.spans import spans_of
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING, Study
from shaining.studies.kinds.words import percent

GAP_COLUMNS = tuple(Gaps.model_fields)


class GapCounts(BaseModel):
    """The `Gaps` of each miner and metric: over all logs with a coalition, and over those of each player."""

    miners: list[str]
    metrics: list[str]
    players: list[tuple[str, float]]
    counts: list[list[list[list[int]]]]  # [all and then each player, miner, metric, column of `Gaps`]

    @classmethod
    def of(cls, arrays: StudyArrays) -> Self:
        return cls(
            miners=arrays.spec.labels,
            metrics=arrays.spec.metrics,
            players=list(zip(arrays.features[arrays.feature_of], arrays.value_of.tolist(), strict=True)),
            counts=count_gaps(arrays).tolist(),
        )

    def of_cell(self, miner: int, metric: int) -> dict[str, int]:
        return dict(zip(GAP_COLUMNS, self.counts[0][miner][metric], strict=True))

    def columns(self, table: Mapping[str, list[Any]]) -> dict[str, list[int]]:
        """Return the gaps behind a summary's rows. A row across miners or metrics has their sum."""
        counts = np.array(self.counts)
        for axis in (1, 2):
            counts = np.concatenate([counts, counts.sum(axis=axis, keepdims=True)], axis=axis)
        miners, metrics = (
            np.array(list(map([*names, None].index, table[column])), int)
            for column, names in (("miner", self.miners), ("metric", self.metrics))
        )
        number_of = {player: at for at, player in enumerate(self.players, 1)}
        players = (
            zip(table["feature"], table["feature_value"], strict=True) if "feature_value" in table else ()
        )
        found = counts[[number_of[player] for player in players] or 0, miners, metrics]
        return dict(zip(GAP_COLUMNS, found.T.tolist(), strict=True))


def count_gaps(arrays: StudyArrays) -> Ints:
    """Return the `counts` of `GapCounts`. An imported table's own counts are summed over its coalitions."""
    study = arrays.study
    groups = sparse.vstack([np.ones((1, len(arrays.lattice))), arrays.holdings.T], "csr")
    parts: tuple[np.ndarray, ...]
    if stated := study.reported:
        parts = stated.n_logs + stated.n_failed, stated.n_failed, stated.n_miner_failed, stated.n_estimated
    else:
        groups = (groups @ arrays.members > 0).astype(float)
        parts = study.states != PENDING, study.states > MEASURED, arrays.miner_failed, arrays.estimated
    shape = groups.shape[0], *study.states.shape[1:]
    totals = [groups @ part.reshape(-1, shape[1] * shape[2]).astype(float) for part in parts]
    return np.stack([total.reshape(shape) for total in totals], axis=-1).astype(np.int64)


def gap_shares(row: Mapping[Any, Any]) -> dict[str, float]:
    """Return the shares of a row's logs that are estimated or absent. It has `Gaps`, or is a difference."""
    if "n_unscored" in row:
        n_unscored, n_failed = row["n_unscored"], row["n_logs"] - row["n_scored"] - row["n_unscored"]
    else:
        n_unscored, n_failed = row["n_absent"] - row["n_miner_failed"], row["n_miner_failed"]
    counts = {"estimated": row["n_estimated"], "not scored": n_unscored, "miner failed": n_failed}
    return {name: max(n, 0) / max(row["n_logs"], 1) for name, n in counts.items()}


def gaps_text(row: Mapping[Any, Any], with_total: bool = True) -> str:
    """Say how many of the logs behind a row are estimated or absent. Without any, the text is empty."""
    parts = _listed(gap_shares(row))
    return f"of {row['n_logs']:,} log{'s' * (row['n_logs'] > 1)}: {parts}" if parts and with_total else parts


def basis_text(share_measured: float | None, share_estimated: float | None) -> str:
    """Say how many of the logs behind an expectation or a mask's share are estimated or absent."""
    shares = {"estimated": share_estimated, "absent": share_measured is not None and 1 - share_measured}
    return _listed(shares)


def _listed(shares: Mapping[str, float | None]) -> str:
    return ", ".join(f"{percent(share, brief=True)} {name}" for name, share in shares.items() if share)


def unscored(states: Ints, miner_failed: Bools) -> Bools:
    """Return whether each measurement was tried and is absent, though the miner did not fail."""
    return np.asarray((states > MEASURED) & (states != CAUSE_CODES[Cause.NOT_MEASURED]) & ~miner_failed)


def log_spans(arrays: StudyArrays, logs: Ints, miner: int) -> Floats:
    """Return the least and most that a miner may have scored, as [log, metric, end], or NaN if untried."""
    study, at = arrays.study, (logs, miner)
    spans = spans_of(study.values[at], study.bounds_at(at), arrays.scales)
    failed = arrays.miner_failed[at]
    spans = np.where(unscored(study.states[at], failed)[..., None], arrays.metric_ends, spans)
    return np.where(failed[..., None], arrays.worst_values[:, None], spans)


def utility_spans(arrays: StudyArrays, metric: int) -> Floats:
    """Return the means of `log_spans` over each coalition's logs, as [coalition, miner, end]."""
    study, every = arrays.study, np.arange(len(arrays.log_ids))
    spans = np.empty((len(arrays.lattice), len(arrays.miners), 2))
    for miner in range(len(arrays.miners)):
        states, failed = study.states[:, miner, metric], arrays.miner_failed[:, miner, metric]
        bounds, measured = study.bounds_at((every, miner)), states == MEASURED
        ends = (
            np.repeat(study.values[:, miner, metric, None], 2, axis=1)
            if bounds is None
            else spans_of(study.values[:, miner], bounds, arrays.scales)[:, metric]
        )
        _, n_logs, _, n_absent, _, n_failed = (part[:, miner, metric, None] for part in arrays.utilities)
        # An imported table may state more logs than it has rows.
        means = (
            arrays.members
            @ np.nan_to_num(ends)
            / np.maximum(arrays.members @ measured.astype(float), 1)[:, None]
        )
        n_unscored = (
            (n_absent - n_failed).clip(0)
            if study.reported
            else (arrays.members @ unscored(states, failed).astype(float))[:, None]
        )
        totals = (
            n_logs * means + n_failed * arrays.worst_values[metric] + n_unscored * arrays.metric_ends[metric]
        )
        with np.errstate(invalid="ignore"):
            spans[:, miner] = totals / (n_logs + n_failed + n_unscored)
    return spans


def with_failures_as_worst(arrays: StudyArrays) -> Study:
    """Return the study with each metric's worst value wherever a miner failed."""
    study, failed = arrays.study, arrays.miner_failed & ~np.isnan(arrays.worst_values)
    if not failed.any():
        return study
    values = np.where(failed, arrays.worst_values, study.values)
    return replace(study, values=values, states=np.where(failed, MEASURED, study.states))
