"""How well a model tells the traces of the true process from traces that are one edit away."""

import random
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from shaining.logs import Log
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.fitness import share_fitting
from shaining.metrics.inclusive.game import has_game
from shaining.metrics.replay import accepted
from shaining.models import Model

# Miners that join a study later must meet the same illegal traces, so neither these nor `_edited` may change.
_ENOUGH, _MOST_ROUNDS = 500, 10
_ALTERED_CASES, _MOST_ALTERED_EVENTS = 1500, 100_000


def true_accuracy(run: Run) -> float:
    """The harmonic mean of the share of fresh traces that are accepted, and of illegal ones that are not."""
    if run.fresh_log is None or run.true_model is None:
        raise Absent(Cause.NOT_MEASURED)
    fresh = run.fresh_log()
    illegal = illegal_traces(fresh, run.true_model(), run.max_states)
    if not illegal.n_cases:
        raise Absent(Cause.NOT_MEASURED)
    recall, rejected = _share_accepted(run, fresh), 1 - _share_accepted(run, illegal)
    return 2 * recall * rejected / (recall + rejected) if recall else 0.0


def rejecting(run: Run) -> float:
    """The share of the log's `altered_cases` that the model does not allow."""
    if not run.log.n_events:
        raise Absent(Cause.NOT_MEASURED)
    return 1 - _share_accepted(run, altered_cases(run.log))


# Advice scores on a log and on its three folds.
@lru_cache(maxsize=4)
def altered_cases(log: Log) -> Log:
    """Take cases at even steps through the log, and edit each once. The log seeds the edits."""
    rng, ends = random.Random(log.id), log.counts.cumsum()
    n = max(min(_ALTERED_CASES, _MOST_ALTERED_EVENTS * log.n_cases // log.n_events), 1)
    traces = (
        tuple(log.activities[code] for code in log.events[log.offsets[at] : log.offsets[at + 1]].tolist())
        for at in ends.searchsorted((np.arange(n) + 0.5) / n * log.n_cases).tolist()
    )
    return Log.from_traces(_edited(trace, log.activities, rng) for trace in traces)


@lru_cache(maxsize=1)
def illegal_traces(fresh: Log, process: Model, max_states: int = Run.max_states) -> Log:
    """Edit each fresh case once, and keep what the process cannot make. While those are few, do so again.

    The fresh traces seed the edits. Raises `Absent` if the budget cannot decide which are illegal.
    """
    rng, activities = random.Random(fresh.id), process.labels
    cases = [trace for trace, count in fresh.variants() for _ in range(count)]
    illegal: list[tuple[tuple[str, ...], int]] = []
    for _ in range(_MOST_ROUNDS if activities else 0):
        edited = Log.from_traces(_edited(trace, activities, rng) for trace in cases)
        legal = accepted(Run(edited, process, None, max_states))
        illegal += [
            variant for variant, is_legal in zip(edited.variants(), legal, strict=True) if not is_legal
        ]
        if sum(count for _, count in illegal) >= _ENOUGH:
            break
    return Log.from_variants(illegal)


def _edited(trace: tuple[str, ...], activities: Sequence[str], rng: random.Random) -> tuple[str, ...]:
    """Insert an activity, delete or replace an event, or swap two neighbours, as far as the trace has any."""

    def below(n: int) -> int:
        return int(rng.random() * n)  # the only draw that Python keeps the same in all its versions

    new = activities[below(len(activities))]
    # How many events go, and what comes in their place. None is the same two, swapped.
    edits = [(0, (new,)), (1, ()), (1, (new,)), (2, None)]
    possible = [edit for edit in edits if edit[0] <= len(trace)]
    n_gone, put = possible[below(len(possible))]
    at = below(len(trace) - n_gone + 1)
    return (*trace[:at], *((trace[at + 1], trace[at]) if put is None else put), *trace[at + n_gone :])


def _share_accepted(run: Run, traces: Log) -> float:
    """Replay decides this, except for inclusive joins and endless silent steps, which need alignments."""
    on_traces = run.on(traces)
    if not has_game(on_traces):
        with suppress(Absent):
            return int(traces.counts[accepted(on_traces)].sum()) / traces.n_cases
    try:
        return share_fitting(on_traces)
    except Absent as absent:
        if absent.cause is Cause.NO_FINAL_MARKING:
            return 0.0
        raise
