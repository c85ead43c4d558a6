"""Miners whose model is an automaton: it is sound, has no concurrency, and may repeat an activity."""

import numpy as np

from shaining.logs import Log
from shaining.miners.automata.automaton import EXIT, Automaton, minimal
from shaining.miners.automata.drawing import to_diagram
from shaining.miners.automata.refining import Refinement
from shaining.miners.automata.transition_system import common_edges, transition_system
from shaining.models import Diagram


def top_variant(log: Log) -> Diagram:
    """Return the most frequent variant. A tie goes to the shortest, and then to the first by name."""
    top = np.lexsort((log.lengths, -log.counts))[:1].tolist()
    trace = [label for at in top for label in log.events[log.offsets[at] : log.offsets[at + 1]].tolist()]
    chain = [((label, state),) for state, label in enumerate(trace, 1)]
    return to_diagram([*chain, (EXIT,)], log.activities)


def flower(log: Log) -> Diagram:
    """Return the model that allows every sequence of the log's activities, the empty one too."""
    return to_diagram([(EXIT, *((label, 0) for label in range(len(log.activities))))], log.activities)


def prefix_tree(log: Log) -> Diagram:
    """Return the model that allows exactly the log's traces. Branches that end alike share their ending."""
    return _mine(log, None, 1)


def directly_follows(log: Log, keep: float) -> Diagram:
    """Return the directly-follows graph of at least the share `keep` of the cases."""
    return _mine(log, 1, keep)


def history(log: Log, order: float, keep: float) -> Diagram:
    """Return the transition system over `order` activities of at least the share `keep` of the cases."""
    return _mine(log, int(order), keep)


def refined(log: Log, strictness: float, node_cost: float) -> Diagram:
    """Return the directly-follows graph with copies of an activity where what follows depends on the past."""
    if not log.n_cases:
        return flower(log)
    return to_diagram(minimal(Refinement(log, strictness, node_cost).automaton()), log.activities)


def _mine(log: Log, order: int | None, keep: float) -> Diagram:
    system = transition_system(log, order)
    moves: list[list[tuple[int, int]]] = [[] for _ in range(system.n_states)]
    for edge in common_edges(system, log, keep):
        source, label, target = system.edges[edge]
        moves[source].append((label, target))
    automaton: Automaton = [tuple(sorted(of_state)) for of_state in moves]
    return to_diagram(minimal(automaton) if log.n_cases else [(EXIT,)], log.activities)
