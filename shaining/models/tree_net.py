"""The usual Petri net of a process tree. It equals pm4py's, on which size and cfc are defined."""

from collections import defaultdict
from itertools import count, pairwise
from typing import NamedTuple

from shaining.models.net import Net, Transition
from shaining.models.tree import Operator, Tree

SOURCE, SINK = 0, 1
_FIRST, _LAST = 0, -1


class PlainTransition(NamedTuple):
    """A transition whose arcs all carry one token."""

    before: list[int]
    after: list[int]
    label: str | None = None


def tree_to_net(tree: Tree) -> Net:
    steps = _without_idle_silent_steps(_steps(tree))
    # The same rule, against the direction of the arcs.
    return steps_to_net(_reversed(_without_idle_silent_steps(_reversed(steps))))


def steps_to_net(steps: list[PlainTransition]) -> Net:
    """A net from SOURCE to SINK, with the places that the steps use."""
    used = sorted({place for before, after, _ in steps for place in before + after})
    arcs = {place: (number, 1) for number, place in enumerate(used)}
    transitions = [
        Transition(label, tuple([arcs[p] for p in sorted(before)]), tuple([arcs[p] for p in sorted(after)]))
        for before, after, label in steps
    ]
    return Net(len(used), tuple(transitions), (arcs[SOURCE],), (arcs[SINK],))


def _steps(tree: Tree) -> list[PlainTransition]:
    """The transitions of the tree's net.

    No arc of a subtree leads into its start or out of its end, so subtrees can share those places.
    """
    places, steps = count(SINK + 1), []
    start, end, root = SOURCE, SINK, tree.nodes[0]
    if root.children:
        chooses = root.operator == Operator.CHOICE
        if chooses or _meets_loop(tree, 0, _FIRST) or _meets_loop(tree, root.children[0], _LAST):
            steps.append(PlainTransition([SOURCE], [start := next(places)]))
        if chooses or _meets_loop(tree, 0, _LAST):
            steps.append(PlainTransition([end := next(places)], [SINK]))
    # The nodes come level by level, so each one's places are listed by the time that it is reached.
    bounds = [(start, end)]
    for (operator, children, label), (start, end) in zip(tree.nodes, bounds, strict=True):
        if operator is None:
            steps.append(PlainTransition([start], [end], label))
        elif operator == Operator.CHOICE:
            bounds += [(start, end)] * len(children)
        elif operator == Operator.SEQUENCE:
            bounds += pairwise([start, *(next(places) for _ in children[1:]), end])
        elif operator == Operator.PARALLEL:
            starts, ends = [next(places) for _ in children], [next(places) for _ in children]
            steps += [PlainTransition([start], starts), PlainTransition(ends, [end])]
            bounds += zip(starts, ends, strict=True)
        else:
            ready, done, redone = next(places), next(places), next(places)
            steps += [
                PlainTransition([start], [ready]),
                PlainTransition([done], [end]),
                PlainTransition([redone], [ready]),
            ]
            bounds += [(ready, done)] + [(done, redone)] * (len(children) - 1)
    return steps


def _meets_loop(tree: Tree, node: int, side: int) -> bool:
    """Whether there is a loop on the way down from a node, always through the child on one side."""
    while tree.nodes[node].operator not in (None, Operator.LOOP):
        node = tree.nodes[node].children[side]
    return tree.nodes[node].operator == Operator.LOOP


def _without_idle_silent_steps(steps: list[PlainTransition]) -> list[PlainTransition]:
    """A silent step merges into the one before it, if it needs just one place, which only those two use."""
    n_producers: defaultdict[int, int] = defaultdict(int)
    n_consumers: defaultdict[int, int] = defaultdict(int)
    for before, after, _ in steps:
        for place in before:
            n_consumers[place] += 1
        for place in after:
            n_producers[place] += 1
    kept, onward = [], {}
    for step in steps:
        place = step.before[0]
        if step.label is None and len(step.before) == n_producers[place] == n_consumers[place] == 1:
            onward[place] = step.after
        else:
            kept.append(step)
    merged = []
    for before, after, label in kept:
        reached, pending = [], after.copy()
        for place in pending:
            if place in onward:
                pending += onward[place]
            else:
                reached.append(place)
        merged.append(PlainTransition(before, reached, label))
    return merged


def _reversed(steps: list[PlainTransition]) -> list[PlainTransition]:
    return [PlainTransition(after, before, label) for before, after, label in steps]
