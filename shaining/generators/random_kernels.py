"""Kernels for random numbers: SplitMix64, whose state is a counter. Stored recipes depend on every bit."""

import numpy as np

from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_MANY = 100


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
    """A random number from 0 to 1. `rng` is an array that holds the generator's counter."""
    rng[0] += INCREMENT
    return (scramble(rng[0]) >> np.uint64(11)) / 2.0**53


@inner
def between(rng: Ints, low: int, high: int) -> int:
    return low + int(uniform(rng) * (high - low + 1))


@inner
def binomial(rng: Ints, n: int, chance: float) -> int:
    """How many of n trials succeed. Where both outcomes are many, it is the normal approximation."""
    if n == 1:
        return int(uniform(rng) < chance)
    rare = min(chance, 1 - chance)
    n_rare = 0
    if n * rare > _MANY:
        normal = np.sqrt(-2 * np.log(1 - uniform(rng))) * np.cos(2 * np.pi * uniform(rng))
        n_rare = min(max(int(n * rare + normal * np.sqrt(n * rare * (1 - rare)) + 0.5), 0), n)
    elif rare > 0:
        # The first count at which the distribution function passes a uniform number.
        left, exactly = uniform(rng), (1 - rare) ** n
        while left >= exactly > 0 and n_rare < n:
            left, n_rare = left - exactly, n_rare + 1
            exactly *= (n - n_rare + 1) / n_rare * rare / (1 - rare)
    return n_rare if chance <= 0.5 else n - n_rare
