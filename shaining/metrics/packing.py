"""Nets and logs as the arrays that the search kernels take."""

from collections.abc import Iterator

import numpy as np

from shaining.logs import Log
from shaining.metrics.base import Absent, Cause
from shaining.metrics.marking_kernels import MAX_TOKENS, SILENT, STATES_LEFT, Graph, Lists, PackedNet, start
from shaining.models import Net
from shaining.numerics.arrays import Bools, Ints

UNKNOWN = -1  # the label of an activity that the net does not have
_SMALLEST = 1 << 11
# A marking takes as much memory and time as this many of the states that refer to one.
STATES_PER_MARKING = 16


def _lists(matrix: Ints | Bools) -> Lists:
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return Lists(starts, columns.astype(np.int64), matrix[rows, columns].astype(np.int64))


def label_codes(net: Net) -> dict[str, int]:
    labels = sorted({t.label for t in net.transitions if t.label is not None})
    return {label: code for code, label in enumerate(labels)}


def coded_events(log: Log, net: Net) -> Ints:
    """The log's events as the net's label codes."""
    codes = label_codes(net)
    return np.array([codes.get(name, UNKNOWN) for name in log.activities], np.int32)[log.events]


def pack(net: Net) -> PackedNet:
    if any(n > MAX_TOKENS for tokens in (net.initial, net.final) for _, n in tokens):
        raise Absent(Cause.BUDGET)
    consumed, produced = net.matrices()
    effects, codes = produced - consumed, label_codes(net)
    labels = np.array([SILENT if t.label is None else codes[t.label] for t in net.transitions], np.int64)
    disables = (effects < 0).astype(np.float32) @ (consumed > 0).T.astype(np.float32) > 0
    hashes = np.random.default_rng(0).integers(2**64, size=net.n_places, dtype=np.uint64)
    return PackedNet(
        needs=_lists(consumed),
        effects=_lists(effects),
        readers=_lists(consumed.T),
        fillers=_lists(effects.T > 0),
        drainers=_lists(effects.T < 0),
        rivals=_lists(disables | disables.T),
        labelled=_lists(labels == np.arange(len(codes))[:, None]),
        labels=labels,
        initial=net.vector(net.initial).astype(np.int32),
        final=net.vector(net.final).astype(np.int32),
        place_hashes=hashes,
        effect_hashes=effects.astype(np.uint64) @ hashes,
    )


def growing_graphs(net: PackedNet, max_states: int) -> Iterator[Graph]:
    """Ever larger empty graphs, for a search to try until one is enough or the budget is spent."""
    n_transitions, n_goals = len(net.labels), len(net.labelled.starts)
    largest = min(max_states // STATES_PER_MARKING + 2, 1 << 27)
    size, states_left = 0, max_states
    while size < largest and states_left >= 0:
        size = min(max(_SMALLEST, 8 * size), largest)
        graph = Graph(
            markings=np.empty((size, len(net.initial)), np.int32),
            hashes=np.empty(size, np.uint64),
            slots=np.zeros(1 << (2 * size - 1).bit_length(), np.int32),
            first_move=np.zeros((size, n_goals), np.int32),
            moves=np.zeros(min(64 * size, 1 << 30), np.int32),
            used=np.array([0, 0, 0, states_left]),
            usable=np.ones(n_transitions, bool),
            chosen=np.zeros(n_transitions, bool),
            agenda=np.empty(n_transitions + 1, np.int64),
        )
        start(net, graph)
        yield graph
        states_left = int(graph.used[STATES_LEFT])
    raise Absent(Cause.BUDGET)
