"""Aligning a log with a finished model, which is a worker's job."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from shaining.deviations.aligned_variants import INSERTED, MATCHED, SKIPPED, AlignedVariants
from shaining.deviations.answer import DeviationSummary
from shaining.errors import InputError, LimitError
from shaining.generators import build_log
from shaining.logs import Log
from shaining.logs.masks import Threshold, check_activities, masked
from shaining.measuring.warming import warm_metrics
from shaining.metrics import METRICS, Absent, Cause, Run
from shaining.models import Model
from shaining.models.labels import match_labels
from shaining.numerics.arrays import Ints
from shaining.registry import load
from shaining.specs.estimates import estimate_fields
from shaining.specs.sample import LogSource
from shaining.studies.kinds.words import counted, percent

# Loading the kernels does not count towards a worker's limits.
WARM_UPS: dict[Any, Any] = {"metrics": warm_metrics}
_NO_RUN = (
    "The model has no complete run: no sequence of steps leads from its start to its end, so no case can be "
    "aligned with it. Mend the model, or choose another."
)
_TOO_HARD = (
    "No alignments with this model were found within the limit of {:,} states. Choose a simpler model, or "
    "fewer activities."
)
_ESTIMATED = (
    "Optimal alignments were too hard to find, so these are the best that were found. A case may have fewer "
    "deviations than are shown."
)


def align(
    source: LogSource, model: Model, masks: Mapping[str, Threshold], max_states: int
) -> AlignedVariants:
    """Align the log that the masks leave with the model. Raises `InputError`."""
    whole = build_log(source)
    log = _in_scope(whole, masks)
    match = match_labels(model, log.activities)
    run = Run(log, model.relabelled(match.meanings), max_states=max_states)
    try:
        found = run.shared(load("shaining.metrics.alignments:alignments"))
    except Absent as absent:
        if absent.cause == Cause.NO_FINAL_MARKING:
            raise InputError(_NO_RUN) from None
        raise LimitError(_TOO_HARD.format(max_states)) from None
    metrics = {name: _value(run, name) for name in ("fitness", "fitting")}
    n_deviating = int(log.counts[found.costs[1:] > 0].sum())
    estimated = (found.costs > found.least)[1:] & (not found.is_optimal)
    summary = DeviationSummary(
        sentence=_sentence(n_deviating, log.n_cases, is_exact=metrics["fitting"] is not None),
        n_cases=log.n_cases,
        n_deviating=n_deviating,
        metrics=metrics,
        **estimate_fields(metrics),
        unmatched_labels=match.unmatched_labels,
        unmatched_activities=match.unmatched_activities,
        notes=[_ESTIMATED] * bool(estimated.any()) + _notes_on_scope(whole, log),
    )
    moves = _moves(log, found.deviations())
    model = Model.from_bytes(run.model.to_bytes())  # without the forms that it has cached
    return AlignedVariants(summary, model, whole.id, masks, found.activities, *moves, log.counts, estimated)


def _in_scope(log: Log, masks: Mapping[str, Threshold]) -> Log:
    for mask, names in masks.items():
        try:
            check_activities({mask: names}, log)
        except InputError as error:
            raise error.at(mask) from None
    if not (left := masked(masks, log)).n_events:
        mend = "Keep more activities." if log.n_events else "Check how it was read."
        raise InputError(f"The log has no events to compare with the model. {mend}")
    return left


def _value(run: Run, metric: str) -> float | None:
    try:
        return run.value(METRICS[metric])
    except Absent:
        return None


def _moves(log: Log, deviations: Ints) -> tuple[Ints, Ints, Ints]:
    """Merge the rows of `Alignments.deviations` with the events, into moves: codes, kinds, offsets."""
    traces, positions, skipped = deviations[deviations[:, 0] > 0].T
    at, is_skipped = log.offsets[traces - 1] + positions, skipped >= 0
    kinds = np.full(len(log.events), MATCHED, np.int8)
    kinds[at[~is_skipped]] = INSERTED
    return (
        np.insert(log.events, at[is_skipped], skipped[is_skipped]),
        np.insert(kinds, at[is_skipped], SKIPPED),
        log.offsets + np.bincount(traces[is_skipped], minlength=len(log.offsets)).cumsum(),
    )


def _sentence(n_deviating: int, n_cases: int, is_exact: bool) -> str:
    if not n_deviating:
        return "The one case fits the model." if n_cases == 1 else f"All {n_cases:,} cases fit the model."
    verb = "deviates" if n_deviating == 1 else "deviate"
    cases = f"{n_deviating:,} of {counted(n_cases, 'case')} ({percent(n_deviating / n_cases)})"
    return f"{'' if is_exact else 'At most '}{cases} {verb} from the model."


def _notes_on_scope(whole: Log, log: Log) -> list[str]:
    if log == whole:
        return []
    note = f"This compares {len(log.activities):,} of the log's {len(whole.activities):,} activities."
    n_lost = whole.n_cases - log.n_cases
    return [note + f" The cases that have none of them ({n_lost:,}) are left out." * (n_lost > 0)]
