"""Any net in the shape of a diagram, so that the token game can play it."""

from collections import Counter
from itertools import count

from shaining.models import Net, Transition
from shaining.models.inclusive import InclusiveNet, one_each
from shaining.models.token_game import marking_of


def is_free_choice(net: Net) -> bool:
    """Return whether transitions that take from one place all take the same tokens."""
    ways_out = {(place, step.consumes) for step in net.transitions for place, _ in step.consumes}
    return len(ways_out) == len({place for place, _ in ways_out})


def as_diagram(net: Net) -> InclusiveNet:
    """Return a net with the same prefixes and complete runs, in which no two nodes take from one place.

    A token chooses its transition first, and then waits for that transition's other tokens.
    """
    places = count(net.n_places)
    source, sink, running = next(places), next(places), next(places)
    steps = [(label, marking_of(taken), marking_of(given)) for label, taken, given in net.transitions]
    initial, final = marking_of(net.initial), marking_of(net.final)
    # Each node must take and give a token. Those that would not borrow one that lasts as long as the case.
    if not (initial and final and all(taken and given for _, taken, given in steps)):
        initial, final = (*initial, running), (*final, running)
        steps = [
            (label, taken, given) if taken and given else (label, (*taken, running), (*given, running))
            for label, taken, given in steps
        ]
    steps += [(None, (source,), initial), (None, final, (sink,))]
    n_takers = Counter(place for _, taken, _ in steps for place in taken)
    transitions = []

    def add(label: str | None, inputs: list[int], outputs: list[int]) -> None:
        transitions.append(Transition(label, one_each(inputs), one_each(outputs)))

    def chosen_from(place: int) -> int:
        if n_takers[place] == 1:
            return place
        add(None, [place], [waiting := next(places)])
        return waiting

    for label, taken, given in steps:
        inputs = list(taken) if label is None and len(taken) == 1 else list(map(chosen_from, taken))
        if label is not None and len(inputs) > 1:
            add(None, inputs, [joined := next(places)])
            inputs = [joined]
        add(label, inputs, list(given))
    return InclusiveNet(Net(next(places), tuple(transitions), one_each([source]), one_each([sink])), [])
