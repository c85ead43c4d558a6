"""A joined study's miners against what no mining achieves. Each comparison is one of `differences`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import Attribution
from shaining.analyses.names import miner_name
from shaining.analyses.query import RowFilter
from shaining.analyses.rows import DifferenceRow, ReferenceRow
from shaining.analyses.tables.columns import Columns, records
from shaining.analyses.tables.differences import differences
from shaining.analyses.tables.listings import Listing
from shaining.measuring.references import CONTESTS, as_text
from shaining.metrics import scales_of
from shaining.specs.causes import Cause
from shaining.specs.parts import MinerSpec
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import Sample
from shaining.specs.study import CAUSE_CODES, MEASURED, Study
from shaining.specs.valuation import Valuation


def references(attribution: Attribution, chosen: RowFilter) -> Listing:
    """List each reference's own means, and then each chosen miner against each reference."""
    whole = attribution.arrays.study
    found = list(_rows(whole, whole.references, chosen)) if whole.references else []

    def rows(start: int, stop: int) -> Columns:
        return {name: [row.get(name) for row in found[start:stop]] for name in ReferenceRow.model_fields}

    return Listing(len(found), rows)


def _rows(whole: Study, scores: ReferenceScores, chosen: RowFilter) -> Iterator[dict[str, Any]]:
    study = _with_references(whole, scores)
    asked = {whole.spec.metrics[at] for at in chosen.metric} or set(scores.metrics)
    metrics = [at for at, name in enumerate(scores.metrics) if name in asked]
    places = list(enumerate(scores.miners, len(whole.spec.miners)))
    yield from (_alone(study, at, name, metric) for at, name in places for metric in metrics)
    # The references have a size even if the study has none.
    shared = tuple(at for at in metrics if scores.metrics[at] in whole.spec.metrics)
    beside = Attribution(StudyArrays(study), Valuation(whole.spec.baseline))
    for miner, (at, name) in product(chosen.miners if shared else (), places):
        pair = differences(beside, chosen._replace(miners=(miner,), versus=at, metrics=shared, feature=()))
        for row in records(pair.rows(0, pair.total), DifferenceRow):
            yield _judged(row | {"reference": name, "mean_reference": row["mean_versus"]})


def _with_references(whole: Study, scores: ReferenceScores) -> Study:
    """Return the part of the base sample that the references have scored, with them as its last miners."""
    spec, sample = whole.spec, whole.sample
    logs = [at for at in sample.log_of[sample.coalition_of == 0] if sample.logs[at].log_id in scores.by_log]
    # A miner of the study may have the name of a reference as its label.
    added = [MinerSpec(name=name, label=f"reference {name}") for name in scores.miners]
    changes = {"miners": spec.miners + added, "metrics": scores.metrics, "scales": scales_of(scores.metrics)}
    base = Sample([sample.logs[at] for at in logs], np.zeros(len(logs), np.int32), np.arange(len(logs)))
    study = Study.unmeasured(spec.model_copy(update=changes), base)
    study.states[:] = CAUSE_CODES[Cause.NOT_MEASURED]
    for column, metric in enumerate(scores.metrics):
        if metric in spec.metrics:
            theirs = logs, slice(None), spec.metrics.index(metric)
            study.take_over((slice(None), slice(len(spec.miners)), column), whole, theirs)
    for at, log in enumerate(base.logs):
        for miner, outcomes in enumerate(scores.by_log[log.log_id], len(spec.miners)):
            study.record(at, miner, dict(zip(scores.metrics, outcomes, strict=True)))
    return study


def _alone(study: Study, at: int, reference: str, metric: int) -> dict[str, Any]:
    values = study.values[study.states[:, at, metric] == MEASURED, at, metric]
    return {
        "reference": reference,
        "metric": study.spec.metrics[metric],
        "n_logs": len(study.values),
        "n_scored": len(values),
        "n_estimated": int(study.estimated[:, at, metric].sum()),
        "mean_reference": float(values.mean()) if len(values) else None,
    }


def _judged(row: dict[str, Any]) -> dict[str, Any]:
    """Add the verdict to a row of `differences`, if its metric is the one that decides."""
    if row["metric"] != CONTESTS[row["reference"]].metric or not row["n_scored"]:
        return row
    beats = row["better"] == row["miner"] if row["better"] else None
    # No test is needed where a miner is no better on any log at all.
    if row["n_ties"] + row["n_losses"] == row["n_logs"]:
        beats = False
    return row | {"beats": beats, "verdict": _verdict(row, beats)}


def _verdict(row: dict[str, Any], beats: bool | None) -> str:
    (metric, called, opponent), miner = CONTESTS[row["reference"]], miner_name(row["miner"])
    own, other = (
        as_text(metric, row[key], row["n_estimated"] > 0) for key in ("mean_miner", "mean_reference")
    )
    # A model that is only smaller may be worse in all else, so the sentence does not say that it wins.
    wins, better = ("is smaller than", "smaller") if metric == "size" else ("beats", "better")
    claim = {
        True: f"On average {miner} {wins} {opponent}",
        False: f"On average {miner} does not beat {opponent}",
        None: f"It is unclear whether on average {miner} {wins} {opponent}",
    }[beats]
    left_out = row["n_logs"] - row["n_scored"]
    return (
        f"{claim}: its mean {called} is {own} against {other}. It is {better} on {row['n_wins']:,} of "
        f"{row['n_scored']:,} logs" + (f", and {left_out:,} more lack a value." if left_out else ".")
    )
