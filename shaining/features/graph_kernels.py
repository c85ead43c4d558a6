"""Kernels for the features of the directly-follows graph, which is built once per log.

A new feature is a member of `formulas.GraphFeature`, a branch of `measure_graph`, and an entry in `meanings`.
"""

from typing import NamedTuple

import numpy as np

from shaining.features.formulas import GraphFeature
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import kernel

MIX = np.uint64(0x9E3779B97F4A7C15)
# Activity `a` is the node `a + FIRST_ACTIVITY`.
START, END, FIRST_ACTIVITY = 0, 1, 2
_CASES_PER_RARE_STEP = 100
_NONE = -1
_MINOR_QUANTILE = 0.4  # of the counts of the main edges, as in Split Miner's filter


class Edges(NamedTuple):
    sources: Ints
    targets: Ints
    counts: Ints  # how often the log takes it


class Neighbours(NamedTuple):
    """The neighbours of every node of a graph: node `n` has `nodes[starts[n]:starts[n + 1]]`."""

    starts: Ints
    nodes: Ints


class DepthFirstOrder(NamedTuple):
    """A depth-first search from START. It reaches every node but those of unused activity codes."""

    entered: Ints  # per node, how many were entered before it
    parents: Ints
    finished: Ints  # the nodes, each after all its descendants


class Graph(NamedTuple):
    """Every trace runs from START to END. The node of an unused activity code has no edges and no visits."""

    edges: Edges
    successors: Neighbours
    predecessors: Neighbours
    visits: Ints  # per node: the events of an activity, and the cases for START and END
    part_sizes: Ints  # per node, the nodes of its strongly connected part


@kernel
def _count_edges(events: Ints, offsets: Ints, counts: Ints, n_nodes: int) -> Edges:
    """Count how often the log takes each edge, in a hash table that is at most half full."""
    most, bits = min(n_nodes * n_nodes, len(events) + len(counts)), 4
    while 1 << bits < 2 * most:
        bits += 1
    slots, n = np.full(1 << bits, _NONE, np.int64), 0
    sources, targets, totals = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    for trace in range(len(counts)):
        source, stop, count = START, offsets[trace + 1], counts[trace]
        for at in range(offsets[trace], stop + 1 if count else 0):
            target = events[at] + FIRST_ACTIVITY if at < stop else END
            slot = np.int64((np.uint64(source * n_nodes + target) * MIX) >> np.uint64(64 - bits))
            edge = slots[slot]
            while edge != _NONE and (sources[edge] != source or targets[edge] != target):
                slot = (slot + 1) & (len(slots) - 1)
                edge = slots[slot]
            if edge == _NONE:
                edge, n = n, n + 1
                slots[slot], sources[edge], targets[edge], totals[edge] = edge, source, target, 0
            totals[edge] += count
            source = target
    return Edges(sources[:n], targets[:n], totals[:n])


@kernel
def _neighbours(sources: Ints, targets: Ints, n_nodes: int) -> Neighbours:
    starts, nodes = np.zeros(n_nodes + 1, np.int64), np.empty(len(sources), np.int64)
    for source in sources:
        starts[source] += 1
    for node in range(n_nodes):
        starts[node + 1] += starts[node]
    for edge in range(len(sources)):
        starts[sources[edge]] -= 1
        nodes[starts[sources[edge]]] = targets[edge]
    return Neighbours(starts, nodes)


@kernel
def _of(neighbours: Neighbours, node: int) -> Ints:
    return neighbours.nodes[neighbours.starts[node] : neighbours.starts[node + 1]]


@kernel
def _search(neighbours: Neighbours) -> DepthFirstOrder:
    n = len(neighbours.starts) - 1
    entered, parents = np.full(n, _NONE, np.int64), np.full(n, _NONE, np.int64)
    finished, cursors = np.empty(n, np.int64), neighbours.starts.copy()
    node, n_entered, n_finished = START, 1, 0
    entered[START] = 0
    while node != _NONE:
        if cursors[node] == neighbours.starts[node + 1]:
            finished[n_finished], n_finished, node = node, n_finished + 1, parents[node]
            continue
        other = neighbours.nodes[cursors[node]]
        cursors[node] += 1
        if entered[other] == _NONE:
            entered[other], parents[other] = n_entered, node
            node, n_entered = other, n_entered + 1
    return DepthFirstOrder(entered, parents, finished[:n_finished])


@kernel
def _part_sizes(successors: Neighbours, predecessors: Neighbours) -> Ints:
    """Kosaraju's way: the node that finished last shares its part with all that are left and reach it."""
    n = len(successors.starts) - 1
    sizes, members, finished = np.zeros(n, np.int64), np.empty(n, np.int64), _search(successors).finished
    for last in range(len(finished) - 1, -1, -1):
        root = finished[last]
        if sizes[root]:
            continue
        members[0], sizes[root], size, at = root, 1, 1, 0
        while at < size:
            for other in _of(predecessors, members[at]):
                if not sizes[other]:
                    members[size], sizes[other], size = other, 1, size + 1
            at += 1
        for at in range(size):
            sizes[members[at]] = size
    return sizes


@kernel
def build_graph(events: Ints, offsets: Ints, counts: Ints, n_activities: int) -> Graph:
    """The directly-follows graph of traces, which may repeat. An empty trace leads from START to END."""
    n = n_activities + FIRST_ACTIVITY
    edges, visits = _count_edges(events, offsets, counts, n), np.zeros(n, np.int64)
    for edge in range(len(edges.counts)):
        visits[edges.targets[edge]] += edges.counts[edge]
    visits[START] = visits[END]
    successors = _neighbours(edges.sources, edges.targets, n)
    predecessors = _neighbours(edges.targets, edges.sources, n)
    return Graph(edges, successors, predecessors, visits, _part_sizes(successors, predecessors))


@kernel
def _n_cut_vertices(graph: Graph) -> int:
    """A node cuts off a child in the search, if no edge from that child's subtree leads above the node."""
    sources, targets, n = graph.edges.sources, graph.edges.targets, len(graph.visits)
    either_way = _neighbours(np.concatenate((sources, targets)), np.concatenate((targets, sources)), n)
    entered, parents, finished = _search(either_way)
    highest, n_cut_off, n_cuts = entered.copy(), np.zeros(n, np.int64), 0
    for node in finished:
        for other in _of(either_way, node):
            highest[node] = min(highest[node], entered[other])
        parent = parents[node]
        if parent != _NONE:
            highest[parent] = min(highest[parent], highest[node])
            n_cut_off[parent] += highest[node] >= entered[parent]
        # Nothing lies above the root, so it takes two children to separate anything.
        n_cuts += n_cut_off[node] > (node == START)
    return n_cuts


@kernel
def _is_sequential(graph: Graph, node: int) -> bool:
    return len(_of(graph.successors, node)) < 2 and len(_of(graph.predecessors, node)) < 2


@kernel
def _with_ends(feature: int, graph: Graph) -> float:
    """FEEED's `dfg_based` features, which count START and END as nodes."""
    n_edges, n_nodes, n_on_cycles, most_edges, n_sequential = len(graph.edges.counts), 0, 0, 0, 0
    for node in range(len(graph.visits)):
        successors = _of(graph.successors, node)
        n_nodes += graph.visits[node] > 0
        n_on_cycles += graph.part_sizes[node] > 1
        most_edges = max(most_edges, len(successors) + len(_of(graph.predecessors, node)))
        if len(successors) == 1:
            n_sequential += _is_sequential(graph, node) and _is_sequential(graph, successors[0])
    if feature == GraphFeature.N_NODES_DFG.value:
        return n_nodes
    if feature == GraphFeature.N_EDGES_DFG.value:
        return n_edges
    if feature == GraphFeature.COEFF_OF_CONNECTIVITY_DFG.value:
        return n_edges / n_nodes
    if feature == GraphFeature.AVG_NODE_DEGREE_DFG.value:
        return 2 * n_edges / n_nodes
    if feature == GraphFeature.MAX_NODE_DEGREE_DFG.value:
        return most_edges
    if feature == GraphFeature.DENSITY_DFG.value:
        return n_edges / (n_nodes * (n_nodes - 1))
    if feature == GraphFeature.STRUCTURE_DFG.value:
        return 1 - n_edges / (n_nodes * n_nodes)
    if feature == GraphFeature.CYCLOMATIC_NUMBER_DFG.value:
        return n_edges - n_nodes + 1
    if feature == GraphFeature.SEQUENTIALITY_RATIO_DFG.value:
        return n_sequential / n_nodes
    if feature == GraphFeature.CYCLICITY_DFG.value:
        return n_on_cycles / n_nodes
    return _n_cut_vertices(graph) / (1 if feature == GraphFeature.N_CUT_VERTICES_DFG.value else n_nodes)


@kernel
def _n_two_way(graph: Graph) -> int:
    """The edges between two different activities whose reverse is an edge too."""
    leads_to, n = np.full(len(graph.visits), _NONE, np.int64), 0
    for node in range(FIRST_ACTIVITY, len(graph.visits)):
        for other in _of(graph.predecessors, node):
            leads_to[other] = node
        for other in _of(graph.successors, node):
            n += other != node and leads_to[other] == node
    return n


@kernel
def _of_edges(feature: int, graph: Graph, n_activities: int, n_events: int) -> float:
    """A feature that counts the edges between activities. A share is NaN if there are no such edges."""
    n_edges = n_rare = n_self_loops = n_steps = n_repeats = 0
    followers_of_events = 0.0
    for edge in range(len(graph.edges.counts)):
        source, target, count = graph.edges.sources[edge], graph.edges.targets[edge], graph.edges.counts[edge]
        if source != START and target != END:
            n_edges, n_steps = n_edges + 1, n_steps + count
            n_rare += count * _CASES_PER_RARE_STEP < graph.visits[START]
            followers_of_events += graph.visits[source]
            if source == target:
                n_self_loops, n_repeats = n_self_loops + 1, n_repeats + count
    if feature == GraphFeature.NUMBER_OF_SUCCESSIONS.value:
        return n_edges
    if feature == GraphFeature.NUMBER_OF_TIES.value:
        return n_edges - n_self_loops - _n_two_way(graph)
    if feature == GraphFeature.MEAN_OUT_DEGREE.value:
        return n_edges / n_activities
    if feature == GraphFeature.WEIGHTED_OUT_DEGREE.value:
        return followers_of_events / n_events
    if feature == GraphFeature.TWO_WAY_EDGE_SHARE.value:
        return _n_two_way(graph) / n_edges
    if feature == GraphFeature.RARE_EDGE_SHARE.value:
        return n_rare / n_edges
    if feature == GraphFeature.SELF_LOOP_ACTIVITY_SHARE.value:
        return n_self_loops / n_activities
    return n_repeats / n_steps


@kernel
def _of_detours(feature: int, graph: Graph, n_events: int) -> float:
    """A main edge is the most frequent out of its source or into its target. Self-loops stand apart."""
    sources, targets, counts = graph.edges
    most_out, most_in = np.zeros(len(graph.visits), np.int64), np.zeros(len(graph.visits), np.int64)
    for edge in range(len(counts)):
        count = counts[edge] * (sources[edge] != targets[edge])
        most_out[sources[edge]] = max(most_out[sources[edge]], count)
        most_in[targets[edge]] = max(most_in[targets[edge]], count)
    is_detour, main_counts, n_main = np.zeros(len(counts), np.bool_), np.empty(len(counts)), 0
    for edge in range(len(counts)):
        if sources[edge] != targets[edge]:
            is_detour[edge] = counts[edge] < min(most_out[sources[edge]], most_in[targets[edge]])
            main_counts[n_main], n_main = counts[edge], n_main + (not is_detour[edge])
    usual = np.sort(main_counts[:n_main])[int(_MINOR_QUANTILE * n_main)]
    n_detours = n_minor = followers = 0.0
    for edge in range(len(counts)):
        is_minor = is_detour[edge] and counts[edge] < usual
        n_detours, n_minor = n_detours + is_detour[edge] * counts[edge], n_minor + is_minor * counts[edge]
        followers += graph.visits[sources[edge]] * (not is_minor)
    n_steps = n_events + graph.visits[START]
    if feature == GraphFeature.MAIN_OUT_DEGREE.value:
        return followers / n_steps
    return (n_detours if feature == GraphFeature.DETOUR_SHARE.value else n_minor) / n_steps


@kernel
def measure_graph(feature: int, graph: Graph) -> float:
    """NaN for a log without events."""
    n_activities = n_events = largest_part = 0
    parts_of_events = 0.0
    for node in range(FIRST_ACTIVITY, len(graph.visits)):
        n_activities, n_events = n_activities + (graph.visits[node] > 0), n_events + graph.visits[node]
        largest_part = max(largest_part, graph.part_sizes[node])
        parts_of_events += graph.part_sizes[node] * graph.visits[node]
    if not n_events:
        return np.nan
    if feature == GraphFeature.LARGEST_CYCLIC_PART.value:
        return largest_part
    if feature == GraphFeature.MEAN_CYCLIC_PART.value:
        return parts_of_events / n_events
    if feature <= GraphFeature.SEPARABILITY_RATIO_DFG.value:
        return _with_ends(feature, graph)
    if feature >= GraphFeature.DETOUR_SHARE.value:
        return _of_detours(feature, graph, n_events)
    return _of_edges(feature, graph, n_activities, n_events)
