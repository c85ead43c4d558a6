"""A log's transition system, whose states are the last activities of a case, and the filter of its edges."""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.miners.automata.automaton import END
from shaining.numerics.arrays import Ints


class TransitionSystem(NamedTuple):
    n_states: int
    edges: list[tuple[int, int, int]]  # source, label and target
    walked: list[int]  # variant by variant: the edge of each event, and then the edge that ends the case


def transition_system(log: Log, order: int | None) -> TransitionSystem:
    """Build the transition system over the last `order` activities. With None, a state is a whole prefix."""
    labels, width = np.insert(log.events, log.offsets[1:], END), len(log.activities) + 1
    if order == 1 and width**2 <= len(labels):
        return _of_last_activity(labels, width)
    edges: list[tuple[int, int, int]] = []
    walked: list[int] = []
    numbers: dict[int, int] = {}  # of the edges, by source and label
    windows: list[tuple[int, ...]] = [()]
    states = {windows[0]: 0}

    def state_after(state: int, label: int) -> int:
        window = () if order is None else (*windows[state], label)[-order:]
        after = len(windows) if order is None else states.setdefault(window, len(windows))
        if after == len(windows):
            windows.append(window)
        return after

    state = 0
    for label in labels.tolist():
        edge = numbers.setdefault(state * width + label, len(edges))
        if edge == len(edges):
            edges.append((state, label, END if label == END else state_after(state, label)))
        walked.append(edge)
        state = 0 if label == END else edges[edge][2]
    return TransitionSystem(len(windows), edges, walked)


def _of_last_activity(labels: Ints, width: int) -> TransitionSystem:
    """Build the same system of order 1 without a loop over the events, from a table of all pairs."""
    pairs = (np.roll(labels, 1).astype(np.int64) - END) * width + (labels - END)
    firsts = np.full(width**2, len(pairs))
    np.minimum.at(firsts, pairs, np.arange(len(pairs)))
    seen = pairs[np.sort(firsts[firsts < len(pairs)])]
    numbers = np.zeros(width**2, np.int64)
    numbers[seen] = np.arange(len(seen))
    states, edges = {END: 0}, []
    for before, label in (np.column_stack(np.divmod(seen, width)) + END).tolist():
        edges.append((states[before], label, END if label == END else states.setdefault(label, len(states))))
    return TransitionSystem(len(states), edges, numbers[pairs].tolist())


def common_edges(system: TransitionSystem, log: Log, keep: float) -> Sequence[int]:
    """Drop the edge that the fewest cases take, with those cases, for as long as the share `keep` is left.

    At least one case is left. Of equally rare edges, that of the most unusual variant goes first. A variant
    is as unusual as the sum, over its edges, of one divided by their cases in the whole log.
    """
    n_edges = len(system.edges)
    if keep >= 1 or not n_edges:
        return range(n_edges)
    walkers = np.arange(log.n_variants).repeat(log.lengths + 1)
    pairs = np.sort(walkers * n_edges + system.walked)
    variants, edges = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n_edges)
    support = np.bincount(edges, log.counts[variants]).astype(np.int64)
    # Rounding keeps the order of the sum from deciding a tie.
    unusual = np.bincount(variants, 1 / support[edges]).round(9)
    urgency = np.zeros(n_edges)
    np.maximum.at(urgency, edges, unusual[variants])
    in_turn = np.argsort(-urgency, kind="stable")
    turns = np.argsort(in_turn)[edges]
    cases = _left_after_dropping(variants, turns, support[in_turn].tolist(), log, keep)
    kept: list[int] = in_turn[np.flatnonzero(cases)].tolist()
    return kept


def _left_after_dropping(variants: Ints, edges: Ints, cases: list[int], log: Log, keep: float) -> list[int]:
    """Return the cases left on each edge. The two arrays pair each variant with each of its edges."""
    n_edges, n_cases, counts = len(cases), log.n_cases, log.counts.tolist()
    edges_of, variants_of = _grouped(edges, variants), _grouped(variants, edges)
    # One number stands for an edge's cases and the edge, as that makes the heap several times quicker.
    queue = [n * n_edges + edge for edge, n in enumerate(cases)]
    heapify(queue)
    left = n_cases
    while True:
        n, rarest = divmod(heappop(queue), n_edges)
        if n != cases[rarest]:
            continue
        if n == left or (left - n) / n_cases < keep:
            return cases
        left -= n
        touched: set[int] = set()
        for variant in variants_of[rarest]:
            if count := counts[variant]:
                counts[variant] = 0
                touched.update(edges_of[variant])
                for edge in edges_of[variant]:
                    cases[edge] -= count
        for edge in touched:
            if cases[edge]:
                heappush(queue, cases[edge] * n_edges + edge)


def _grouped(items: Ints, groups: Ints) -> list[list[int]]:
    ordered = items[np.argsort(groups, kind="stable")].tolist()
    return [ordered[start:stop] for start, stop in pairwise([0, *np.bincount(groups).cumsum().tolist()])]
