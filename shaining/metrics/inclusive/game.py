"""A diagram as the arrays that the kernels take."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, chain
from operator import or_
from typing import NamedTuple

import numpy as np

from shaining.metrics.aligned import activities_of
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.budget import STATES_PER_MARKING
from shaining.metrics.inclusive.free_choice import as_diagram
from shaining.metrics.inclusive.game_kernels import (
    N_MOVES,
    N_STATES,
    NONE,
    SILENT,
    Game,
    Lists,
    States,
)
from shaining.metrics.packing import searchable
from shaining.metrics.table_kernels import new_slots
from shaining.models import Net
from shaining.models.inclusive import InclusiveNet
from shaining.models.token_game import marking_of
from shaining.numerics.arrays import Bools, Ints

_FEWEST_STORED, _MOST_STORED, _GROWTH = 1 << 12, 1 << 26, 8
_NUMBERS_PER_STORED, _MOVES_PER_STORED = 16, 3
_N_BITS = 31
# Some tables of a game have a cell for each pair of a node and a place.
_MOST_CELLS = 1 << 26


class _Node(NamedTuple):
    label: str | None
    inputs: Sequence[int]
    ways_out: Sequence[Sequence[int]]


def has_game(run: Run) -> bool:
    """Return whether the model has unmatched inclusive joins, and each node takes and gives a token."""
    if run.model.inclusive is None:
        return False
    net, joins = run.model.inclusive
    return all(step.consumes and step.produces for step in net.transitions) and all(
        join.ways_out[0] for join in joins
    )


def game_of(run: Run) -> Game:
    """The token game of a run that `has_game`, labelled as in `activities_of`. Call it by `Run.shared`."""
    inclusive = run.model.inclusive
    assert inclusive is not None
    return new_game(inclusive, activities_of(run.log, run.model.labels))


def any_game_of(run: Run, net: Net | None = None) -> Game:
    """Return the token game of any model, or of a `net` that stands for one without inclusive joins."""
    if has_game(run):
        return run.shared(game_of)
    diagram = as_diagram(net or run.shared(searchable).net)
    if diagram.net.n_places * len(diagram.net.transitions) > _MOST_CELLS:
        raise Absent(Cause.BUDGET)
    return new_game(diagram, activities_of(run.log, run.model.labels))


def new_game(inclusive: InclusiveNet, activities: Sequence[str]) -> Game:
    """Pack a net in which no two nodes take from one place. A label is its position in `activities`."""
    net, nodes, n_inclusive = inclusive.net, _nodes(inclusive), len(inclusive.joins)
    n_joins, sink = sum(len(node.inputs) > 1 for node in nodes), net.final[0][0]
    codes = {name: code for code, name in enumerate(activities)}
    tasks = defaultdict(list)
    for at, node in enumerate(nodes):
        if node.label is not None:
            tasks[codes[node.label]].append(at)
    taker = [NONE] * net.n_places
    givers: list[list[int]] = [[] for _ in taker]
    for at, (_, inputs, ways_out) in enumerate(nodes):
        for place in inputs:
            taker[place] = at
        for place in set(chain(*ways_out)):
            givers[place].append(at)
    region, reached = _regions(inclusive, n_joins)
    bits = [
        1 << at % _N_BITS if sum(map(len, node.ways_out)) == 1 else 0
        for at, node in enumerate(nodes[:n_joins])
    ]
    ends_apart = any(step.consumes[0][0] == sink for step in net.transitions)
    return Game(
        n_inclusive=n_inclusive,
        n_joins=n_joins,
        source=net.initial[0][0],
        sink=sink,
        labels=np.array([SILENT if node.label is None else codes[node.label] for node in nodes]),
        tasks=_lists([tasks[code] for code in codes.values()]),
        inputs=_lists([node.inputs for node in nodes]),
        first_way=np.array([0, *accumulate(len(node.ways_out) for node in nodes)]),
        outputs=_lists([way for node in nodes for way in node.ways_out]),
        usable=np.ones(sum(len(node.ways_out) for node in nodes), bool),
        vanishes=np.array(
            [0 <= node < n_joins or (ends_apart and at == sink) for at, node in enumerate(taker)]
        ),
        taker=np.array(taker),
        givers=_lists(givers),
        bits=np.array(bits, np.int64),
        uses=_uses(nodes, bits, region),
        feeds=_feeds(nodes, givers, n_joins),
        region=region,
        reached=reached,
    )


def _nodes(inclusive: InclusiveNet) -> list[_Node]:
    ways = defaultdict(list)
    for label, consumes, produces in inclusive.net.transitions:
        if consumes[0][0] != inclusive.net.final[0][0]:
            ways[label, consumes].append(marking_of(produces))
    others = [_Node(label, marking_of(consumes), ways_out) for (label, consumes), ways_out in ways.items()]
    joins = [_Node(None, inputs, list(map(marking_of, ways_out))) for inputs, ways_out in inclusive.joins]
    return joins + sorted(others, key=lambda node: len(node.inputs) == 1)


def _regions(inclusive: InclusiveNet, n_joins: int) -> tuple[Ints, Bools]:
    region = np.full((n_joins, inclusive.net.n_places), NONE, np.int32)
    reached: list[list[int]] = []
    width = max((len(join.inputs) for join in inclusive.joins), default=0)
    for join, regions in enumerate(inclusive.regions()):
        for inputs, places in regions.items():
            region[join, places] = len(reached)
            reached.append([inputs >> at & 1 for at in range(width)])
    return region, np.array(reached, bool).reshape(len(reached), width)


def _uses(nodes: list[_Node], bits: list[int], region: Ints) -> Ints:
    given_by = {node.ways_out[0][0]: 0 for node in nodes}
    for node, bit in zip(nodes, bits, strict=False):
        given_by[node.ways_out[0][0]] |= bit
    ways = [(node.inputs, way) for node in nodes for way in node.ways_out]
    taken = [reduce(or_, [given_by.get(place, 0) for place in inputs]) for inputs, _ in ways]
    before = region[:, [inputs[0] for inputs, way in ways for _ in way]]
    after = region[:, [place for _, way in ways for place in way]]
    entered = np.bitwise_or.reduce(((after != NONE) & (after != before)) * np.array(bits, np.int64)[:, None])
    first_outputs = [0, *accumulate(len(way) for _, way in ways[:-1])]
    uses: Ints = np.bitwise_or.reduceat(entered, first_outputs) | taken
    return uses


def _feeds(nodes: list[_Node], givers: list[list[int]], n_joins: int) -> Bools:
    feeds = np.zeros((n_joins, len(givers)), bool)
    for join in range(n_joins):
        places, seen = list(nodes[join].inputs), set(range(n_joins))
        for place in places:
            places += [nodes[giver].inputs[0] for giver in givers[place] if giver not in seen]
            seen.update(givers[place])
        feeds[join, places] = True
    return feeds


def _lists(lists: Sequence[Sequence[int]]) -> Lists:
    return Lists(
        starts=np.array([0, *accumulate(map(len, lists))]), items=np.fromiter(chain(*lists), np.int64)
    )


def table_sizes(max_states: int) -> list[int]:
    """The states that the tables of a search hold: few at first, and at last all that the budget allows."""
    sizes, largest = [_FEWEST_STORED], min(max_states // STATES_PER_MARKING + 2, _MOST_STORED)
    while sizes[-1] * _GROWTH < largest:
        sizes.append(sizes[-1] * _GROWTH)
    return [size for size in sizes if size < largest] + [largest]


def new_states(source: int, size: int) -> States:
    """Return an empty table of states, apart from the initial state, which has the number 0."""
    states = States(
        numbers=Lists(
            starts=np.zeros(size + 1, np.int64), items=np.empty(_NUMBERS_PER_STORED * size, np.int32)
        ),
        slots=np.zeros(new_slots(size), np.int32),
        spans=np.zeros((size, 2), np.int32),
        moves=np.empty((_MOVES_PER_STORED * size, 3), np.int32),
        counters=np.zeros(3, np.int64),
    )
    initial = [NONE, NONE, 0, source]
    states.numbers.items[: len(initial)], states.numbers.starts[1] = initial, len(initial)
    states.counters[N_STATES] = states.counters[N_MOVES] = 1
    return states
