"""The activities that a diagram allows after the prefixes of a log."""

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise

import numpy as np

from shaining.logs import Log
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.inclusive.game import game_of, new_states, table_sizes
from shaining.metrics.inclusive.game_kernels import FULL, Game, list_tasks
from shaining.metrics.replay import new_walk
from shaining.metrics.trie_kernels import Walk

Situation = frozenset[int]  # the states that a prefix can lead to


class _TableFull(Exception):
    pass


class _Steps:
    def __init__(self, game: Game, size: int, max_states: int) -> None:
        self._game, self._states, self._states_left = game, new_states(game.source, size), max_states
        self._seen, self._found = np.zeros(size, np.int64), np.empty(size + len(self._states.moves), np.int64)
        self._known: dict[Situation, dict[int, Situation]] = {}

    def after(self, situation: Situation) -> dict[int, Situation]:
        """The situation that follows this one, for each label that it allows."""
        if situation not in self._known:
            members, search = np.fromiter(situation, np.int64), len(self._known) + 1
            n, n_passed = list_tasks(self._game, self._states, members, self._seen, search, self._found)
            self._states_left -= n_passed + n
            if self._states_left < 0:
                raise Absent(Cause.BUDGET)
            if self._states.counters[FULL]:
                raise _TableFull
            targets = defaultdict(list)
            for label, target in self._states.moves[self._found[:n], :2].tolist():
                targets[label].append(target)
            self._known[situation] = {label: frozenset(states) for label, states in targets.items()}
        return self._known[situation]


def game_walk(run: Run, quickly: bool = False) -> Walk:
    """Replay the log's prefixes on the diagram, without finding out which variants fit.

    If `quickly` is set, only the smallest tables are tried.
    """
    for size in table_sizes(run.max_states)[: 1 if quickly else None]:
        with suppress(_TableFull):
            return _walk(run.log, _Steps(run.shared(game_of), size, run.max_states))
    raise Absent(Cause.BUDGET)


def _walk(log: Log, steps: _Steps) -> Walk:
    walk, initial = new_walk(log), steps.after(frozenset([0]))
    for variant, (start, end) in enumerate(pairwise(log.offsets.tolist())):
        onward, n_allowed, n_replayed = initial, [len(initial)], 0
        for event in log.events[start:end].tolist():
            if event not in onward:
                break
            if (n_replayed := n_replayed + 1) < end - start:
                onward = steps.after(onward[event])
                n_allowed.append(len(onward))
        walk.n_allowed[start + variant :][: len(n_allowed)] = n_allowed
        walk.n_replayed[variant] = n_replayed
    return walk
