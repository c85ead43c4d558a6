"""A diagram as a net in which an inclusive join waits for nothing. Each run of the diagram is one of it."""

import numpy as np

from shaining.metrics.inclusive.game_kernels import SILENT, Game
from shaining.metrics.inclusive.relaxation_kernels import Relaxed
from shaining.metrics.packing import effect_of, grouped, pack_arcs
from shaining.models import Net, Transition
from shaining.models.inclusive import InclusiveNet, one_each
from shaining.models.token_game import distances_to
from shaining.numerics.arrays import Ints


def relaxed_net(game: Game) -> Relaxed:
    """Return the net, whose first places are the game's. A join collects its tokens along a chain of more."""
    n_places, steps, labels = len(game.taker), [], []
    inputs, outputs = (np.split(lists.items, lists.starts[1:-1]) for lists in (game.inputs, game.outputs))

    def add(taken: list[int], given: list[int], label: int = SILENT) -> None:
        steps.append(Transition(None, one_each(taken), one_each(given)))
        labels.append(label)

    for node, places in enumerate(map(np.ndarray.tolist, inputs)):
        if node < game.n_inclusive:
            collected = places[0]
            for place in places[1:]:
                for taken in ([collected], [place], [collected, place]):
                    add(taken, [n_places])
                collected, n_places = n_places, n_places + 1
            places = [collected]
        for way in range(game.first_way[node], game.first_way[node + 1]):
            if game.usable[way]:
                add(places, outputs[way].tolist(), game.labels[node])
    if game.vanishes[game.sink]:
        add([game.sink, game.sink], [game.sink])
    return _packed(game, n_places, steps, np.array(labels, np.int64))


def _packed(game: Game, n_places: int, steps: list[Transition], labels: Ints) -> Relaxed:
    needs, tasks = pack_arcs([step.consumes for step in steps]), np.flatnonzero(labels != SILENT)
    sources = InclusiveNet(Net(n_places, tuple(steps), (), ()), []).sources()
    return Relaxed(
        n_places=n_places,
        source=game.source,
        sink=game.sink,
        needs=needs,
        effects=pack_arcs(list(map(effect_of, steps))),
        costs=(labels != SILENT).astype(np.float32),
        tasks=grouped(tasks, labels[tasks], len(game.tasks.starts) - 1),
        labels=labels,
        takers=grouped(np.arange(len(steps)).repeat(np.diff(needs.starts)), needs.places, n_places),
        order=np.array(list(distances_to(game.sink, sources))),
    )


def effect_matrix(net: Relaxed) -> Ints:
    """Return [transition, place]: by how many tokens a transition changes a place."""
    (starts, places, weights), matrix = net.effects, np.zeros((len(net.costs), net.n_places), np.int64)
    matrix[np.arange(len(matrix)).repeat(np.diff(starts)), places] = weights
    return matrix
