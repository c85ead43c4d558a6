"""How many aligned cases pass each node and edge of a model's picture, and where they deviate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from typing import Literal, NamedTuple

import numpy as np

from shaining.models.conversion import transitions_of_flows
from shaining.models.diagram import Diagram
from shaining.models.diagram_net import placed_net
from shaining.models.inclusive import InclusiveNet
from shaining.models.model import Model
from shaining.models.net import Net, Transition
from shaining.models.playing import Player
from shaining.models.token_game import marking_of
from shaining.numerics.arrays import Ints

MoveKind = Literal["matched", "skipped", "inserted"]
# A variant's alignment, as the kind and the activity of each move, and its number of cases.
Aligned = tuple[Sequence[tuple[MoveKind, str]], int]
# Searching takes at most about a quarter of a minute in all, and a second for one run.
_MAX_WORK, _MAX_WORK_PER_RUN = 40_000_000, 2_000_000


@dataclass
class Marks:
    """The cases that deviate at one node."""

    skipping: int = 0
    inserting: int = 0  # they have an event next that the model does not allow there
    inserted: Counter[str] = field(default_factory=Counter)  # those cases, per activity


class Traffic(NamedTuple):
    """Nodes and edges are numbered as in the graph to draw. In a loop, one case passes several times.

    Of the nodes, only those with an activity are counted. Marks under None precede the first activity.
    """

    n_cases: int
    n_left_out: int  # further cases, whose runs were too hard to play
    node_cases: Ints
    node_times: Ints
    edge_cases: Ints
    edge_times: Ints
    marks: dict[int | None, Marks]


class _Drawn(NamedTuple):
    """Where the steps of a player are in the graph to draw."""

    n_nodes: int
    n_edges: int
    nodes: list[int | None]  # per step, if it has an activity
    edges: list[list[int]]  # per step
    always: Sequence[int] = ()  # the edges that each case passes once


def traffic(model: Model, petri: bool, variants: Iterable[Aligned]) -> Traffic:
    """Play each alignment's run on the model's net or diagram. The most frequent come first."""
    if isinstance(model.source, Diagram) and not petri:
        net, inputs, place_of = placed_net(model.source)
        player = Player(net)
        drawn = _in_diagram(model.source, player.steps, inputs, place_of)
    else:
        player = Player(InclusiveNet(model.net, []))
        drawn = _in_net(model.net) if petri else _in_diagram_of_net(model.net, model.diagram)
    play = cache(lambda run: player.play(run, min(player.work + _MAX_WORK_PER_RUN, _MAX_WORK)))
    n_cases = n_left_out = 0
    # Edges are counted first, and then nodes.
    passed = [
        [*edges, *([] if node is None else [drawn.n_edges + node])]
        for node, edges in zip(drawn.nodes, drawn.edges, strict=True)
    ]
    cases, times = np.zeros((2, drawn.n_edges + drawn.n_nodes), np.int64)
    marks = defaultdict[int | None, Marks](Marks)
    for moves, n in sorted(variants, key=lambda variant: (-variant[1], len(variant[0]))):
        path = play(tuple(activity for kind, activity in moves if kind != "inserted"))
        if path is None:
            n_left_out += n
            continue
        parts = chain(drawn.always, *(passed[step] for steps in path for step in steps))
        passes = np.bincount(np.fromiter(parts, np.int64), minlength=len(cases))
        cases += n * (passes > 0)
        times += n * passes
        n_cases += n
        _mark(marks, moves, [drawn.nodes[steps[-1]] for steps in path[:-1]], n)
    (edge_cases, node_cases), (edge_times, node_times) = (
        np.split(a, [drawn.n_edges]) for a in (cases, times)
    )
    return Traffic(n_cases, n_left_out, node_cases, node_times, edge_cases, edge_times, dict(marks))


def _mark(
    marks: dict[int | None, Marks], moves: Sequence[tuple[MoveKind, str]], nodes: list[int | None], n: int
) -> None:
    """Add the deviations of `n` cases, whose run passes `nodes`."""
    skipped, inserted = set(), defaultdict[int | None, set[str]](set)
    node, ahead = None, iter(nodes)
    for kind, activity in moves:
        if kind == "inserted":
            inserted[node].add(activity)
        else:
            node = next(ahead)
            skipped.update([node] * (kind == "skipped"))
    for node in skipped:
        marks[node].skipping += n
    for node, activities in inserted.items():
        marks[node].inserting += n
        marks[node].inserted.update(dict.fromkeys(sorted(activities), n))


def _in_net(net: Net) -> _Drawn:
    numbers, steps = count(), list(enumerate(net.transitions, net.n_places))
    edges = [[next(numbers) for _ in step.consumes + step.produces] for _, step in steps]
    nodes = [None if step.label is None else at for at, step in steps]
    return _Drawn(net.n_places + len(steps), next(numbers), nodes, edges)


def _in_diagram_of_net(net: Net, diagram: Diagram) -> _Drawn:
    tasks = (at for at, node in enumerate(diagram.nodes) if node.kind == "task")
    nodes = [None if step.label is None else next(tasks) for step in net.transitions]
    flows = defaultdict(list)
    for flow, transition in enumerate(transitions_of_flows(net)):
        flows[transition].append(flow)
    edges = [flows[at] for at in range(len(nodes))]
    return _Drawn(len(diagram.nodes), len(diagram.flows), nodes, edges, flows[None])


def _in_diagram(
    diagram: Diagram, steps: list[Transition], inputs: list[list[int]], place_of: dict[int, int]
) -> _Drawn:
    """A step belongs to the node whose tokens it takes, and passes a flow for each token that it gives."""
    takers, flows = defaultdict(list), defaultdict(list)
    for node, places in enumerate(inputs):
        takers[tuple(places)].append(node)
    for flow, (source, _) in enumerate(diagram.flows):
        flows[source, place_of[flow]].append(flow)
    nodes: list[int | None] = []
    edges = []
    for label, consumes, produces in steps:
        # Several start events share their place.
        ways = [
            (node, [flow for place, n in produces for flow in flows[node, place][:n]])
            for node in takers[marking_of(consumes)]
        ]
        node, passed = max(ways, key=lambda way: len(way[1]), default=(0, []))
        nodes.append(None if label is None else node)
        edges.append(passed)
    return _Drawn(len(diagram.nodes), len(diagram.flows), nodes, edges)
