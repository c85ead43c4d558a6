"""Inclusive gateways that come in pairs of a split and a join, as parts of a net.

A split takes or skips each branch in turn, and at least one is taken. A join waits for the branches that were
taken, which is easy to tell if they all come from one split: a skipped branch then reports to the join.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from shaining.models.diagram import Diagram
from shaining.models.inclusive import one_each
from shaining.models.net import Net, Transition

if TYPE_CHECKING:
    import networkx as nx

_OUTSIDE = -1


class Block(NamedTuple):
    """A split, and for each of its outgoing flows the flow on which that branch arrives at the join."""

    split: int
    arrivals: dict[int, int]


def matching_blocks(diagram: Diagram) -> dict[int, Block] | None:
    """Find the block of each inclusive join that follows a fork. None if one of them matches no split."""
    import networkx as nx

    # All starts and ends meet outside, so that a branch with one of them is not closed off.
    graph = nx.MultiDiGraph()
    graph.add_node(_OUTSIDE)
    graph.add_edges_from((source, target, flow) for flow, (source, target) in enumerate(diagram.flows))
    graph.add_edges_from((_OUTSIDE, at) for at, node in enumerate(diagram.nodes) if node.kind == "start")
    dominators = nx.immediate_dominators(graph, _OUTSIDE)
    graph.remove_nodes_from(set(graph) - {_OUTSIDE, *dominators})
    nodes = {at: diagram.nodes[at] for at in graph if at != _OUTSIDE}
    forks = {at for at, node in nodes.items() if node.kind != "xor" and graph.out_degree(at) > 1}
    joins = [
        at
        for at, node in nodes.items()
        if node.kind == "or" and graph.in_degree(at) > 1 and forks & {at, *nx.ancestors(graph, at)}
    ]
    graph.add_edges_from((at, _OUTSIDE) for at, node in nodes.items() if node.kind == "end")
    blocks = {join: block for join in joins if (block := _block(graph, dominators[join], join))}
    return blocks if len(blocks) == len(joins) else None


def _block(graph: "nx.MultiDiGraph", split: int, join: int) -> Block | None:
    """The block from a split to a join, if each branch leads there alone with no other way in or out."""
    import networkx as nx

    between = graph.subgraph(set(graph) - {split, join}).to_undirected(as_view=True)
    beyond = [_OUTSIDE, *graph.predecessors(split), *graph.successors(join)]
    arriving, arrivals = list(graph.in_edges(join, keys=True)), {}
    for _, first, flow in graph.out_edges(split, keys=True):
        branch = nx.node_connected_component(between, first) if first in between else set()
        ends = [last for source, _, last in arriving if source in branch or last == flow]
        if len(ends) == 1 and branch.isdisjoint(beyond):
            arrivals[flow] = ends[0]
    if split == _OUTSIDE or not len(set(arrivals.values())) == len(arriving) == graph.out_degree(split):
        return None
    return Block(split, arrivals)


def choose_some(entry: int, branches: list[tuple[int, list[int]]], free: int) -> tuple[list[Transition], int]:
    """The transitions of a split, which use the places from `free` on, and the next free place.

    Each branch is the place that it marks when taken, and the places that it marks when skipped.
    """
    transitions = []
    none_yet, some = entry, None
    for at, (taken, skipped) in enumerate(branches, 1):
        last = at == len(branches)
        next_none, next_some = ([], []) if last else ([free], [free + 1])
        ways = [(none_yet, [taken, *next_some])]
        ways += [] if last else [(none_yet, skipped + next_none)]
        ways += [] if some is None else [(some, [taken, *next_some]), (some, skipped + next_some)]
        transitions += [Transition(None, one_each([before]), one_each(after)) for before, after in ways]
        if not last:
            none_yet, some, free = free, free + 1, free + 2
    # A branch without nodes arrives on its own flow, whether taken or skipped.
    return list(dict.fromkeys(transitions)), free


def one_at_a_time(net: Net, places: Iterable[int]) -> bool:
    """Return whether the marking equation rules out two tokens in each place, which could mix up rounds."""
    from scipy.optimize import linprog

    consumed, produced = net.matrices()
    loss, start = (consumed - produced).T, net.vector(net.initial)
    bounds = (linprog(loss[place], A_ub=loss, b_ub=start) for place in places)
    return all(most.success and -most.fun < 2 - 1e-6 for most in bounds)
