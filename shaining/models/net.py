"""Labelled Petri nets with an initial and a final marking."""

from typing import NamedTuple

import numpy as np

from shaining.numerics.arrays import Ints

# Pairs of a place and a number of tokens, sorted by place: a marking, or one side of a transition.
Tokens = tuple[tuple[int, int], ...]


class Transition(NamedTuple):
    label: str | None  # None is silent
    consumes: Tokens
    produces: Tokens


class Net(NamedTuple):
    """Places are the numbers below `n_places`."""

    n_places: int
    transitions: tuple[Transition, ...]
    initial: Tokens
    final: Tokens

    def vector(self, tokens: Tokens) -> Ints:
        """Tokens per place."""
        vector = np.zeros(self.n_places, np.int64)
        for place, n in tokens:
            vector[place] = n
        return vector

    def matrices(self) -> tuple[Ints, Ints]:
        """[transition, place]: the tokens consumed, and the tokens produced."""
        consumed, produced = np.zeros((2, len(self.transitions), self.n_places), np.int64)
        for row, transition in enumerate(self.transitions):
            for place, n in transition.consumes:
                consumed[row, place] = n
            for place, n in transition.produces:
                produced[row, place] = n
        return consumed, produced
