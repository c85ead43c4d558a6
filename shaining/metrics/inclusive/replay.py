"""The activities that a diagram allows after the prefixes of a log."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from shaining.logs import Log
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.inclusive.game import any_game_of, game_of, new_states, table_sizes
from shaining.metrics.inclusive.game_kernels import FULL, Game, list_tasks
from shaining.metrics.replay import new_walk
from shaining.metrics.trie_kernels import Walk
from shaining.numerics.arrays import Ints

Situation = frozenset[int]  # the states that a prefix can lead to
# A rough replay: the states that its table holds, that it may spend, and that a situation keeps.
_ROUGH_SIZE, _ROUGH_STATES, _ROUGH_WIDTH = 1 << 19, 1_000_000, 24
_PASSED_PER_STATE = 128


class _TableFull(Exception):
    pass


class _Steps:
    """The situations of a replay. With a `width`, each keeps so many states, and may allow too little."""

    def __init__(self, game: Game, size: int, max_states: int, width: int | None = None) -> None:
        self._game, self._states, self._states_left = game, new_states(game.source, size), max_states
        self._seen, self._found = np.zeros(size, np.int64), np.empty(size + len(self._states.moves), np.int64)
        self._width, self._most_passed = width, width * _PASSED_PER_STATE if width else size + 1
        self.known: dict[Situation, dict[int, Situation]] = {}

    def after(self, situation: Situation) -> dict[int, Situation]:
        """The situation that follows this one, for each label that it allows."""
        if situation not in self.known:
            members, search = np.fromiter(situation, np.int64), len(self.known) + 1
            n, n_passed = list_tasks(
                self._game,
                self._states,
                self._narrowed(members),
                self._seen,
                search,
                self._found,
                self._most_passed,
            )
            self._states_left -= n_passed + n
            if self._states_left < 0:
                raise Absent(Cause.BUDGET)
            if self._states.counters[FULL]:
                raise _TableFull
            targets = defaultdict(list)
            for label, target in self._states.moves[self._found[:n], :2].tolist():
                targets[label].append(target)
            self.known[situation] = {label: frozenset(states) for label, states in targets.items()}
        return self.known[situation]

    def _narrowed(self, members: Ints) -> Ints:
        """Keep mostly states with many tokens, which allow more, and some with few, which hold up no join."""
        if self._width is None or len(members) <= self._width:
            return members
        starts = self._states.numbers.starts
        members = members[np.lexsort((members, starts[members] - starts[members + 1]))]
        kept: Ints = members[(np.linspace(1, 0, self._width) ** 2 * (len(members) - 1)).astype(np.int64)]
        return kept


def game_walk(run: Run, quickly: bool = False) -> Walk:
    """Replay the log's prefixes on the diagram, without finding out which variants fit.

    If `quickly` is set, only the smallest tables are tried.
    """
    for size in table_sizes(run.max_states)[: 1 if quickly else None]:
        with suppress(_TableFull):
            walk, steps = new_walk(run.log), _Steps(run.shared(game_of), size, run.max_states)
            _replay(run.log, range(run.log.n_variants), steps.after, walk)
            return walk
    raise Absent(Cause.BUDGET)


def rough_walk(run: Run) -> Walk:
    """Estimate the replay of a log whose variants are all runs of the model, which may be any.

    Variants are drawn by their number of cases, and replayed on narrow situations until a fixed number of
    states is spent. A prefix that this does not reach gets the mean of those that end in the same activity.
    """
    log, walk = run.log, new_walk(run.log)
    steps = _Steps(any_game_of(run), _ROUGH_SIZE, _ROUGH_STATES, _ROUGH_WIDTH)
    drawn = np.argsort(np.random.default_rng(0).exponential(size=log.n_variants) / log.counts, kind="stable")
    with suppress(Absent, _TableFull):
        _replay(log, drawn.tolist(), steps.after, walk)
    # The other variants share their first events with those.
    _replay(log, range(log.n_variants), lambda situation: steps.known.get(situation, {}), walk)
    latest = np.insert(log.events.astype(np.int64) + 1, log.offsets[:-1], 0)
    is_known = (walk.n_allowed > 0) | ((latest == 0) & (log.n_events == 0))
    n_known, totals = (np.bincount(latest, weights) for weights in (is_known, walk.n_allowed))
    means = np.where(n_known, totals / np.maximum(n_known, 1), totals.sum() / max(n_known.sum(), 1))
    walk.n_allowed[~is_known] = np.maximum(np.rint(means), 1)[latest[~is_known]]
    return walk._replace(n_replayed=log.lengths.astype(np.int64))


def _replay(
    log: Log, variants: Iterable[int], after: Callable[[Situation], dict[int, Situation]], walk: Walk
) -> None:
    initial, offsets = after(frozenset([0])), log.offsets.tolist()
    for variant in variants:
        start, end = offsets[variant], offsets[variant + 1]
        onward, n_allowed, n_replayed = initial, [len(initial)], 0
        for event in log.events[start:end].tolist():
            if event not in onward:
                break
            if (n_replayed := n_replayed + 1) < end - start:
                onward = after(onward[event])
                n_allowed.append(len(onward))
        walk.n_allowed[start + variant :][: len(n_allowed)] = n_allowed
        walk.n_replayed[variant] = n_replayed
