"""Optimal alignments of a log's variants with a diagram."""

import numpy as np

from shaining.metrics.aligned import Alignments
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.inclusive.alignment_kernels import DiagramFrontier, Traces, align
from shaining.metrics.inclusive.bound_kernels import Bounds
from shaining.metrics.inclusive.game import game_of, new_states, table_sizes
from shaining.metrics.inclusive.game_kernels import NONE, Game
from shaining.metrics.inclusive.pruning import pruned
from shaining.metrics.queue_kernels import IMPOSSIBLE, UNALIGNED, new_queue
from shaining.metrics.tie_kernels import Ties

_ENTRIES_PER_STORED = 4
_DEEPEST_STACK = 256
# A trace may use the budget's share for the events up to its own, and this share more.
_ADVANCE = 1 / 4


def align_game(run: Run, found: Alignments) -> None:
    """Fill in the alignments with a model that `has_game`. Raises `Absent`."""
    game, traces, sizes = run.shared(game_of), _traces(found, run.max_states), table_sizes(run.max_states)
    ties = ties_of(game, found, run.max_states)
    bounds, spent, attempt = new_bounds(game, int(run.log.lengths.max(initial=0))), 0, 0
    while len(turns := np.flatnonzero(found.costs[traces.in_turn] == UNALIGNED)):
        if not sizes or spent >= traces.allowances[turns[0]]:
            raise Absent(Cause.BUDGET)
        # Most diagrams need no linear program, so the smallest tables get a try without one.
        if (attempt := attempt + 1) == 2:
            if (smaller := pruned(game)) is None:
                raise Absent(Cause.NO_FINAL_MARKING)
            game = smaller
        search = DiagramFrontier(new_queue(_ENTRIES_PER_STORED * sizes[0]), can_grow=len(sizes) > 1)
        spent, deviations = align(
            game, new_states(game.source, sizes[0]), bounds, search, ties, traces, spent
        )
        found.record(deviations)
        if found.costs[0] == IMPOSSIBLE:
            raise Absent(Cause.NO_FINAL_MARKING)
        # The largest tables are emptied and used again, as long as they align some trace.
        if len(sizes) > 1 or found.costs[traces.in_turn[turns[0]]] == UNALIGNED:
            del sizes[0]


def _traces(found: Alignments, max_states: int) -> Traces:
    """The empty trace, and then the variants from the shortest up.

    Longer ones take more states per event, so a search that is far ahead of its share would pass the budget.
    """
    lengths = np.diff(found.offsets)
    in_turn = np.argsort(lengths, kind="stable")
    done = np.cumsum(lengths[in_turn] + 1)
    allowances = np.minimum(done / done[-1] + _ADVANCE, 1) * min(max_states, 2**62)
    return Traces(found.log.events, found.offsets, found.costs, in_turn, allowances.astype(np.int64))


def ties_of(game: Game, found: Alignments, max_states: int) -> Ties:
    """A step is a node's way out. An inclusive join also depends on all the places that lead to it."""
    nodes = np.repeat(np.arange(len(game.labels)), np.diff(game.first_way))
    touches = game.taker == nodes[:, None]
    touches[np.repeat(np.arange(len(nodes)), np.diff(game.outputs.starts)), game.outputs.items] = True
    joins = nodes[nodes < game.n_inclusive]
    touches[: len(joins)] |= game.region[joins] != NONE
    steps, places = touches.nonzero()
    return found.ties(game.labels[nodes], steps, places, len(game.taker), max_states)


def new_bounds(game: Game, longest: int) -> Bounds:
    shape, n_nodes = (longest + 1, len(game.taker), 2), len(game.labels)
    multipliers, best_multipliers, gradient, direction = np.zeros((4, longest + 1 + len(game.taker)))
    return Bounds(
        multipliers=multipliers,
        best_multipliers=best_multipliers,
        gradient=gradient,
        direction=direction,
        usual_prices=np.zeros(len(game.tasks.starts)),
        rest=np.zeros(longest + 1),
        values=np.empty(shape),
        choices=np.empty(shape, np.int32),
        queue=np.empty(1 << n_nodes.bit_length(), np.int64),
        too_high=np.zeros(longest + 1, bool),
        queued=np.zeros(n_nodes, bool),
        stack=np.empty((_DEEPEST_STACK, 3), np.int64),
        n_valued=np.zeros(1, np.int64),
    )
