"""GEDI's prior: random binary process trees. A recipe's process is the tree's nodes."""

from collections.abc import Callable, Sequence

import numpy as np

from shaining.generators import play_kernels, play_v1_kernels
from shaining.generators.options import Space
from shaining.generators.random_kernels import derive
from shaining.generators.recipes import LOOP, SILENT, Played, ProcessRecipe
from shaining.generators.tree_kernels import draw_tree, mutate_tree
from shaining.generators.true_models import tree_model
from shaining.limits import MAX_GENERATED_ACTIVITIES
from shaining.models import Model
from shaining.numerics.arrays import Ints

REDRAWS = 10
# A search may have grown a tree past the activities that are drawn.
_MOST_ACTIVITIES = 2 * MAX_GENERATED_ACTIVITIES
_PLAY_OUTS = {1: play_v1_kernels.play_out, 2: play_kernels.play_out}


def packed(nodes: Ints | Sequence[int]) -> bytes:
    return np.asarray(nodes, "<i2").tobytes()


def nodes_of(process: bytes) -> Ints:
    return np.frombuffer(process, "<i2").copy()


def draw(seed: int, space: Space) -> ProcessRecipe:
    nodes, n_traces = draw_tree(seed, space.activities, space.traces)
    return ProcessRecipe(packed(nodes), n_traces, derive(seed, 0))


def mutate(process: bytes, seed: int, space: Space) -> bytes:
    return packed(mutate_tree(nodes_of(process), seed, space.activities))


def without_noise(process: bytes) -> bytes:
    return process


def model(process: bytes, names: Callable[[int], Sequence[str]]) -> Model:
    codes = nodes_of(process).tolist()
    return tree_model(codes, names(max(codes) + 1))


def is_playable(process: bytes) -> bool:
    nodes = nodes_of(process)
    # In prefix order, an operator opens one more place and a leaf fills one. The last node fills the last.
    places = 1 + np.cumsum(np.where(nodes < SILENT, 1, -1))
    in_range = nodes.min() >= LOOP and nodes.max() < _MOST_ACTIVITIES
    return bool(in_range and places[-1] == 0 and (places[:-1] > 0).all())


def play(recipe: ProcessRecipe, version: int, max_events: int) -> Played:
    nodes = nodes_of(recipe.process)
    events, offsets = _PLAY_OUTS[version](nodes, recipe.n_traces, recipe.seed, max_events)
    return Played(int(nodes[nodes.argmax()]) + 1, events, offsets, np.ones(recipe.n_traces, np.int64))
