"""Optimal alignments of a log's variants with a diagram."""

import numpy as np

from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.inclusive.alignment_kernels import DiagramFrontier, Traces, align
from shaining.metrics.inclusive.bound_kernels import Bounds
from shaining.metrics.inclusive.game import game_of, new_states, table_sizes
from shaining.metrics.inclusive.game_kernels import Game
from shaining.metrics.inclusive.pruning import pruned
from shaining.metrics.queue_kernels import IMPOSSIBLE, UNALIGNED, new_queue
from shaining.metrics.table_kernels import new_slots
from shaining.numerics.arrays import Ints

_ENTRIES_PER_STORED = 4
_DEEPEST_STACK = 256
# A trace may use the budget's share for the events up to its own, and this share more.
_ADVANCE = 1 / 4


def game_costs(run: Run) -> tuple[int, Ints]:
    """The cost of the model's cheapest run, and of each variant."""
    game, order = run.shared(game_of), np.argsort(run.log.lengths, kind="stable")
    traces, sizes = _traces(run, order), table_sizes(run.max_states)
    bounds, spent, attempt = _new_bounds(game, int(run.log.lengths.max(initial=0))), 0, 0
    while len(unaligned := np.flatnonzero(traces.costs == UNALIGNED)):
        if not sizes or spent >= traces.allowances[unaligned[0]]:
            raise Absent(Cause.BUDGET)
        # Most diagrams need no linear program, so the smallest tables get a try without one.
        if (attempt := attempt + 1) == 2:
            if (smaller := pruned(game)) is None:
                raise Absent(Cause.NO_FINAL_MARKING)
            game = smaller
        states, search = new_states(game.source, sizes[0]), _new_search(_ENTRIES_PER_STORED * sizes[0])
        spent = align(game, states, bounds, search, traces, spent)
        if traces.costs[0] == IMPOSSIBLE:
            raise Absent(Cause.NO_FINAL_MARKING)
        # The largest tables are emptied and used again, as long as they align some trace.
        if len(sizes) > 1 or traces.costs[unaligned[0]] == UNALIGNED:
            del sizes[0]
    return int(traces.costs[0]), traces.costs[1:][order.argsort()]


def _traces(run: Run, order: Ints) -> Traces:
    """The empty trace, and then the variants from the shortest up.

    Longer ones take more states per event, so a search that is far ahead of its share would pass the budget.
    """
    starts, ends = (np.append(0, run.log.offsets[order + side]) for side in (0, 1))
    done = np.cumsum(ends - starts + 1)
    allowances = np.minimum(done / done[-1] + _ADVANCE, 1) * min(run.max_states, 2**62)
    costs = np.full(len(starts), UNALIGNED)
    return Traces(
        events=run.log.events, starts=starts, ends=ends, costs=costs, allowances=allowances.astype(np.int64)
    )


def _new_bounds(game: Game, longest: int) -> Bounds:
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
    )


def _new_search(size: int) -> DiagramFrontier:
    visited = np.zeros((new_slots(size), 2), np.int64)
    return DiagramFrontier(queue=new_queue(size), visited=visited, offset=np.zeros(1, np.int64))
