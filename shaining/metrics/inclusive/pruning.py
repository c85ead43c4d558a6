"""What the marking equation says about a diagram."""

import numpy as np

from shaining.metrics.inclusive.game_kernels import Game
from shaining.metrics.pruning import toward_final
from shaining.models import Net, Transition
from shaining.models.inclusive import one_each


def pruned(game: Game) -> Game | None:
    """The game without the ways out and merges that are in no complete run, even if no join had to wait.

    None if there is no such run. In the net that tells, one token passes a join, and leaves each other input
    a permit to drop one.
    """
    n_places, steps = len(game.taker), []
    inputs, outputs = (np.split(lists.items, lists.starts[1:-1]) for lists in (game.inputs, game.outputs))
    for node, places in enumerate(map(np.ndarray.tolist, inputs)):
        for way in range(game.first_way[node], game.first_way[node + 1]):
            for taken in [[place] for place in places] if node < game.n_inclusive else [places]:
                permits = [n_places + place for place in places if place not in taken]
                steps.append(
                    Transition(f"way {way}", one_each(taken), one_each([*outputs[way].tolist(), *permits]))
                )
        for place in places if node < game.n_inclusive else []:
            steps.append(Transition(f"merge {place}", one_each([place, n_places + place]), ()))
            steps.append(Transition(None, one_each([n_places + place]), ()))
    sink = one_each([game.sink])
    steps += [Transition(None, ((game.sink, 2),), sink)] * int(game.vanishes[game.sink])
    net = toward_final(Net(2 * n_places, tuple(steps), one_each([game.source]), sink))
    if net is None:
        return None
    kept = {step.label for step in net.transitions}
    merges = [f"merge {at}" in kept or not 0 <= node < game.n_inclusive for at, node in enumerate(game.taker)]
    usable = np.array([f"way {way}" in kept for way in range(len(outputs))])
    return game._replace(usable=usable, vanishes=game.vanishes & merges)
