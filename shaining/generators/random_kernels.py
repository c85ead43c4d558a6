"""Kernels for random numbers: SplitMix64, whose state is a counter. Stored recipes depend on every bit."""

import numpy as np

from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scramble(counter: np.uint64) -> np.uint64:
    """64 random bits. Add `INCREMENT` to the counter for the next ones."""
    counter = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    counter = (counter ^ (counter >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return counter ^ (counter >> np.uint64(31))


@kernel
def below(bits: np.uint64, n: int) -> int:
    """A whole number from 0 to n - 1, from the upper half of the bits."""
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)))


@kernel
def derive(seed: int, number: int) -> int:
    """The seed of a numbered part of what `seed` stands for."""
    return int(scramble(scramble(np.uint64(seed)) + np.uint64(number + 1) * INCREMENT) >> np.uint64(1))


@inner
def uniform(rng: Ints) -> float:
    """From 0 to 1. `rng` is an array that holds the counter."""
    rng[0] += INCREMENT
    return (scramble(rng[0]) >> np.uint64(11)) / 2.0**53


@inner
def between(rng: Ints, low: int, high: int) -> int:
    return low + int(uniform(rng) * (high - low + 1))
