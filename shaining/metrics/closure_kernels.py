"""The silent closure of a marking, relaxed: what silent transitions could mark if tokens never ran out.

Nothing outside it can happen before the next label. Part of it is *certain*: what a chain of transitions
reaches that each need only one token.
"""

from typing import NamedTuple

from shaining.metrics.graph_kernels import ROUND, USABLE_FROM, USEFUL_FROM, Agenda, finishing_goal
from shaining.metrics.marking_kernels import Arcs, Markings, PackedNet, lacking_place, marked_places
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined

NO, MAYBE, YES = 0, 1, 2


class Closure(NamedTuple):
    """Work space for a silent closure. Each gets a new number, a multiple of 4, so nothing is cleared."""

    marked: Ints  # per place: the number of the last closure that marks it, plus MAYBE or YES
    counted: Ints  # per silent transition: the last closure in which `missing` was set
    missing: Ints  # per silent transition: its input places that are not marked
    places: Ints  # those to go on from: the certain ones from the front, and the others from the back
    sourceless: Ints  # the silent transitions that need no token
    traced: Ints  # per place: the last call of `trace_back` that reached it
    of_marking: Ints  # one number: the marking whose closure this is, or -1


@inlined
def _needs_one_token(needs: Arcs, transition: int) -> bool:
    first = needs.starts[transition]
    return needs.starts[transition + 1] == first + 1 and needs.weights[first] == 1


@inlined
def _mark_outputs(
    effects: Arcs, closure: Closure, transition: int, mark: int, front: int, back: int
) -> tuple[int, int]:
    """Mark a transition's new places, queue them, and return the new ends of the two queues."""
    for arc in range(effects.starts[transition], effects.starts[transition + 1]):
        place = effects.places[arc]
        if effects.weights[arc] > 0 and closure.marked[place] >> 2 != mark >> 2:
            closure.marked[place] = mark
            if mark & 3 == YES:
                closure.places[front], front = place, front + 1
            else:
                closure.places[back - 1], back = place, back - 1
    return front, back


@inlined
def close_silently(
    net: PackedNet, markings: Markings, agenda: Agenda, closure: Closure, marking: int
) -> None:
    """Compute the closure, and make its silent transitions the usable ones."""
    if closure.of_marking[0] == marking:
        return
    closure.of_marking[0] = marking
    agenda.counters[USABLE_FROM] += 4
    number = agenda.counters[USABLE_FROM]
    front, back = marked_places(markings, marking, closure.places), len(closure.places)
    for at in range(front):
        closure.marked[closure.places[at]] = number + YES
    for transition in closure.sourceless:
        agenda.usable[transition] = number
        front, back = _mark_outputs(net.effects, closure, transition, number + YES, front, back)
    while front or back < len(closure.places):
        certain = front > 0
        place = closure.places[front - 1 if certain else back]
        front, back = front - certain, back + (not certain)
        for at in range(net.readers.starts[place], net.readers.starts[place + 1]):
            transition = net.readers.items[at]
            if transition >= net.n_silent:
                break
            if closure.counted[transition] != number:
                closure.counted[transition] = number
                closure.missing[transition] = net.needs.starts[transition + 1] - net.needs.starts[transition]
            closure.missing[transition] -= 1
            if closure.missing[transition] == 0:
                agenda.usable[transition] = number
                mark = number + (YES if certain and _needs_one_token(net.needs, transition) else MAYBE)
                front, back = _mark_outputs(net.effects, closure, transition, mark, front, back)


@inlined
def trace_back(net: PackedNet, agenda: Agenda, closure: Closure, goal: int) -> None:
    """Mark as useful those transitions of the closure from which a path leads to the goal.

    Any other may as well fire after the goal, so firing it now would only add markings.
    """
    agenda.counters[USEFUL_FROM] = 0 if goal == finishing_goal(net) else agenda.counters[ROUND]
    if goal == finishing_goal(net):
        return
    number, n_open = agenda.counters[USEFUL_FROM], 0
    for at in range(net.labelled.starts[goal], net.labelled.starts[goal + 1]):
        agenda.transitions[n_open] = net.labelled.items[at]
        n_open += 1
    while n_open:
        n_open -= 1
        later = agenda.transitions[n_open]
        for arc in range(net.needs.starts[later], net.needs.starts[later + 1]):
            place = net.needs.places[arc]
            if closure.traced[place] == number:
                continue
            closure.traced[place] = number
            for at in range(net.givers.starts[place], net.givers.starts[place + 1]):
                earlier = net.givers.items[at]
                if earlier >= net.n_silent:
                    break
                if (
                    agenda.usable[earlier] >= agenda.counters[USABLE_FROM]
                    and agenda.useful[earlier] != number
                ):
                    agenda.useful[earlier], agenda.transitions[n_open] = number, earlier
                    n_open += 1


@inlined
def can_enable(needs: Arcs, markings: Markings, agenda: Agenda, closure: Closure, transition: int) -> int:
    """NO, MAYBE or YES: whether silent transitions lead from the closure's marking to this one."""
    mark = 0
    for arc in range(needs.starts[transition], needs.starts[transition + 1]):
        mark = closure.marked[needs.places[arc]] - agenda.counters[USABLE_FROM]
        if mark < 0:
            return NO
    if mark == YES and _needs_one_token(needs, transition):
        return YES
    return YES if lacking_place(needs, markings, closure.of_marking[0], transition) < 0 else MAYBE
