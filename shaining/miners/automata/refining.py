"""Refine the directly-follows graph: split a state where the way into it tells what follows.

All costs are counted in cases. An edge is either kept, which costs precision wherever a case could take it
and none with that prefix does, or it is dropped, which costs the cases that take it.
"""

from itertools import compress, pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from shaining.logs import Log
from shaining.miners.automata.automaton import END, Automaton
from shaining.numerics.arrays import Bools, Floats, Ints

# The rows of a table of edges: what their cases are worth, their uses, and the visits that show them.
_WORTH, _USES, _SHOWN = range(3)
_MOST_ROUNDS, _BLAMINGS = 8, 3
# An edge that is unused less often than those of a typical model does not lower its precision.
_TYPICAL_PRECISION = 0.85
# A case that is dropped anyway still counts this much, since each further deviation lowers fitness.
_WORTH_OF_A_DROPPED_CASE = 0.15
# A new state brings a task and about one gateway, and an edge brings a part of a gateway.
_NODES_PER_STATE, _NODES_PER_EDGE = 2, 0.25
# In one round, a split waits if it gains less than this share of the best, which may make it needless.
_SHARE_OF_BEST_GAIN = 0.15
# Two activities exclude each other if no case has both, though chance would give this many cases both.
_EXPECTED_TOGETHER = 20
# To show that in the model is worth this share of the cases with the rarer of the two.
_WORTH_OF_AN_EXCLUSION = 0.25
_TABLE_ROWS_PER_KEY = 8


class Refinement:
    """A log's steps, each with the state that it leads to. A step is an event, or the end of a case.

    `strictness` is the cost, in cases, of as many unused options as a case has events. `node_cost` is the
    share of the cases that a node must be worth. It must always be worth one case.
    """

    def __init__(self, log: Log, strictness: float, node_cost: float) -> None:
        self._end = len(log.activities)
        self._labels = np.insert(log.events.astype(np.int64), log.offsets[1:], self._end)
        self._firsts = log.offsets[:-1] + np.arange(log.n_variants)
        self._variants = np.arange(log.n_variants).repeat(log.lengths + 1)
        self._uses = self._worth = log.counts[self._variants].astype(float)
        prefixes = self._prefixes(log)
        with_prefix = np.bincount(before := self._before(prefixes), self._uses)[before]
        # Summed over an edge's steps, this counts the visits of its state after prefixes that show the edge.
        self._shown = self._uses * with_prefix / np.bincount(prefixes, self._uses)[prefixes]
        self._per_unused = strictness * log.n_cases / max(log.n_events, 1)
        self._per_node = max(node_cost * log.n_cases, 1)
        self._targets = self._labels + 1

    def automaton(self) -> Automaton:
        """Split states for as long as that pays, and return the edges of the cases that are kept."""
        kept = self._kept_variants()
        for _ in range(_MOST_ROUNDS):
            if not self._split_states():
                break
            kept = self._kept_variants()
        steps = np.flatnonzero(kept[self._variants])
        self._keep_exclusions(steps)
        sources = self._before(self._targets)
        edges, of_step = _numbered(self._edges(sources)[steps])
        one_per_edge = np.zeros(len(edges), np.int64)
        one_per_edge[of_step] = steps
        moves: list[list[tuple[int, int]]] = [[] for _ in range(self._targets.max() + 1)]
        for source, label, target in (
            np.stack([sources, self._labels, self._targets]).T[one_per_edge].tolist()
        ):
            moves[source].append((END, END) if label == self._end else (label, target))
        return [tuple(sorted(of_state)) for of_state in moves]

    def _kept_variants(self) -> Bools:
        """Drop the edges that cost more than their cases, and tell which variants have the fewest of them.

        A case with several such edges is lost only once, so they share its worth, and are judged again.
        """
        sources = self._before(self._targets)
        edges, of_step = _numbered(self._edges(sources))
        states, labels = np.divmod(edges, self._end + 1)
        table = self._table(of_step)
        keeping = self._keeping(
            np.bincount(states, table[_USES]).astype(float)[states], table[_SHOWN], labels
        )
        for _ in range(_BLAMINGS):
            is_dropped = (np.bincount(of_step, self._worth) < keeping)[of_step]
            n_dropped = np.bincount(self._variants, is_dropped)
            share = 1 / (1 + n_dropped[self._variants] - is_dropped)
            self._worth = self._uses * (_WORTH_OF_A_DROPPED_CASE + (1 - _WORTH_OF_A_DROPPED_CASE) * share)
        kept: Bools = n_dropped == n_dropped.min()
        return kept

    def _split_states(self) -> bool:
        """Give some of the ways into a state a copy of it, wherever that pays. Return whether any did."""
        sources, n_states = self._before(self._targets), int(self._targets.max()) + 1
        edges, of_step = _numbered(self._edges(sources))
        paths, of_step = _numbered(of_step * n_states + self._before(sources))
        table, (ways_out, origins) = self._table(of_step), np.divmod(paths, n_states)
        states, labels = np.divmod(edges[ways_out], self._end + 1)
        bounds = np.flatnonzero(np.diff(states, prepend=-1, append=-1)).tolist()
        # Only a state with several ways in and several ways out can gain by a copy, and most have not.
        varies = [
            np.maximum.reduceat(one, bounds[:-1]) > np.minimum.reduceat(one, bounds[:-1])
            for one in (origins, labels)
        ]
        of_states = [slice(*ends) for ends in compress(pairwise(bounds), np.logical_and(*varies))]
        splits = [self._best_split(table[:, at], origins[at], labels[at]) for at in of_states]
        best, copies = max((gain for gain, _ in splits), default=0), np.zeros(len(paths), np.int64)
        for at, (gain, moved) in zip(of_states, splits, strict=True):
            if gain > _SHARE_OF_BEST_GAIN * best > 0:
                copies[at][moved] = n_states
                n_states += 1
        # A path's step leaves the state, so it is the step before that now leads to the copy.
        copy = np.roll(copies[of_step], -1)
        self._targets = np.where(copy > 0, copy, self._targets)
        return best > 0

    def _best_split(self, table: Floats, origins: Ints, labels: Ints) -> tuple[float, Bools]:
        """Move a state's origins to a copy for as long as that gains. Return the gain and what is moved."""
        (_, rows), (labels, columns) = (np.unique(one, return_inverse=True) for one in (origins, labels))
        by_origin = np.zeros((3, rows.max() + 1, len(labels)))
        by_origin[:, rows, columns] = table
        whole, is_moved = by_origin.sum(axis=1, keepdims=True), np.zeros(rows.max() + 1, bool)
        least = before = float(self._cost(whole, labels)[0])
        while not is_moved.all():
            copies = by_origin[:, is_moved].sum(axis=1, keepdims=True) + by_origin
            costs = np.where(
                is_moved, np.inf, self._cost(copies, labels) + self._cost(whole - copies, labels)
            )
            # Rounding keeps the order of a sum from deciding a tie, or from passing for a gain.
            costs = (costs + _NODES_PER_STATE * self._per_node).round(6)
            if costs.min() >= least - 1e-5:
                break
            least, is_moved[costs.argmin()] = costs.min(), True
        return before - least, is_moved[rows]

    def _keep_exclusions(self, steps: Ints) -> None:
        """Copy the states by which an activity leads to one that it excludes, such as the opposite decision.

        Precision hardly notices such a path, but a reader does. `steps` are those of the kept cases.
        """
        labels, variants = self._labels[steps], self._variants[steps]
        has = csr_array((np.ones(len(steps)), (variants, labels)), (len(self._firsts), self._end + 1)).sign()
        together = (has.T @ (has * self._uses[self._firsts, None])).toarray()
        cases = together.diagonal()
        excludes = (together == 0) & (np.outer(cases, cases) >= _EXPECTED_TOGETHER * cases[self._end])
        backward = None
        for label in sorted(np.flatnonzero(excludes.any(axis=1)), key=lambda label: -cases[label]):
            targets, n_states = self._targets[steps], int(self._targets.max()) + 1
            if backward is None:
                arcs = targets, self._before(self._targets)[steps]
                backward = csr_array((np.ones(len(steps)), arcs), (n_states, n_states))
            excluded = np.unique(targets[excludes[label, labels]])
            leads_there = np.isfinite(dijkstra(backward, indices=excluded, min_only=True))
            is_after = np.maximum.accumulate(np.where(labels == label, variants, -1)) == variants
            moved = steps[is_after & leads_there[targets]]
            states, copies = np.unique(self._targets[moved], return_inverse=True)
            worth = _WORTH_OF_AN_EXCLUSION * min(cases[label], cases[excludes[label]].max())
            if 0 < len(states) * _NODES_PER_STATE * self._per_node <= worth:
                self._targets[moved], backward = n_states + copies, None

    def _cost(self, tables: Floats, labels: Ints) -> Floats:
        """Return the cost of each state in a table of [row, state, edge], with its cheaper edges kept."""
        keeping = self._keeping(tables[_USES].sum(axis=1, keepdims=True), tables[_SHOWN], labels)
        costs: Floats = (np.minimum(tables[_WORTH], keeping) * (tables[_USES] > 0)).sum(axis=1)
        return costs

    def _keeping(self, visits: Floats, shown: Floats, labels: Ints) -> Floats:
        """Return what it costs to keep edges. Precision does not count the option to end a case."""
        unused = (_TYPICAL_PRECISION * visits - shown) * (labels != self._end)
        return self._per_unused * unused + _NODES_PER_EDGE * self._per_node

    def _table(self, groups: Ints) -> Floats:
        return np.stack([np.bincount(groups, of_step) for of_step in (self._worth, self._uses, self._shown)])

    def _edges(self, sources: Ints) -> Ints:
        return sources * (self._end + 1) + self._labels

    def _before(self, of_step: Ints) -> Ints:
        """Return for each step what the step before it has, and 0 for the first of a case."""
        before = np.roll(of_step, 1)
        before[self._firsts] = 0
        return before

    def _prefixes(self, log: Log) -> Ints:
        """Number the prefix that ends with each step, from 1. Variants with equal prefixes are neighbours."""
        numbers = np.arange(1, len(self._labels) + 1)
        for (earlier, first), n in zip(
            pairwise(self._firsts.tolist()),
            (np.minimum(log.lengths[:-1], log.lengths[1:]) + 1).tolist(),
            strict=True,
        ):
            shared = (self._labels[earlier : earlier + n] == self._labels[first : first + n]).argmin()
            numbers[first : first + shared] = numbers[earlier : earlier + shared]
        return numbers


def _numbered(keys: Ints) -> tuple[Ints, Ints]:
    """Return the distinct keys in order, and each key's place among them. A table is quicker than sorting."""
    if keys.max() > _TABLE_ROWS_PER_KEY * len(keys):
        return np.unique(keys, return_inverse=True)
    places = np.zeros(keys.max() + 1, np.int64)
    places[keys] = 1
    distinct = np.flatnonzero(places)
    places[distinct] = np.arange(len(distinct))
    return distinct, places[keys]
