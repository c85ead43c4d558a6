"""An automaton as a small BPMN diagram.

As in the other miners' diagrams, a task has one flow in and one flow out, and only gateways split and join.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from shaining.miners.automata.automaton import EXIT, Automaton, Move
from shaining.models import Diagram, Node
from shaining.models.conversion import without_idle_gateways


def to_diagram(automaton: Automaton, activities: Sequence[str]) -> Diagram:
    """Draw a minimal automaton. A state is an exclusive gateway, and equal moves are one task.

    Tasks that the same states lead to share the gateway that joins those states.
    """
    own_moves, flows = _with_skips(automaton)
    sources: dict[Move, list[int]] = defaultdict(list)
    for state, moves in enumerate(own_moves):
        for move in moves:
            sources[move].append(state)
    skipping = {state for state, _ in flows}
    gateway, tasks = Node("xor"), [Node("task", name) for name in activities]
    nodes = [gateway] * len(automaton) + [Node("start")]
    flows.append((len(automaton), 0))
    groups: dict[tuple[int, ...], list[Move]] = defaultdict(list)
    for move, states in sources.items():
        groups[tuple(states)].append(move)
    for group, shared in groups.items():
        # The gateway of a state that has no other way on can join the other states too.
        hosts = [state for state in group if len(own_moves[state]) == len(shared) and state not in skipping]
        join = group[0] if len(group) == 1 else hosts[0] if hosts else len(nodes)
        if join == len(nodes):
            nodes.append(gateway)
        flows += [(state, join) for state in group if state != join]
        for label, target in shared:
            flows.append((join, len(nodes)))
            if (label, target) == EXIT:
                nodes.append(Node("end"))
            else:
                flows.append((len(nodes), target))
                nodes.append(tasks[label])
    return without_idle_gateways(nodes, flows)


def _with_skips(automaton: Automaton) -> tuple[Automaton, list[tuple[int, int]]]:
    """Let a state that has all the moves of another skip to that one. Return the moves left and the skips."""
    n_sources = Counter(move for moves in automaton for move in moves)
    # A state is looked up by its rarest move, so that few states are compared with each other.
    by_move: dict[Move, list[int]] = defaultdict(list)
    for state, moves in enumerate(automaton):
        if n_sources[rarest := min(moves, key=n_sources.__getitem__)] > 1:
            by_move[rarest].append(state)
    own_moves, skips = list(automaton), []
    for state, moves in enumerate(automaton):
        if len(moves) == 1:
            continue
        left = set(moves)
        others = [other for move in moves for other in by_move.get(move, ()) if other != state]
        for other in sorted(others, key=lambda other: -len(automaton[other])):
            if left.issuperset(automaton[other]):
                left.difference_update(automaton[other])
                skips.append((state, other))
        own_moves[state] = tuple(sorted(left))
    return own_moves, skips
