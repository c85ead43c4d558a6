"""Noisy logs of known processes, on which `true_accuracy` tells how well a model recovers the process."""

import random
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from shaining.generators import build_fresh_log, build_true_model, native_prior
from shaining.generators.draws import draw, log_of
from shaining.generators.options import Space
from shaining.generators.priors import prior_of
from shaining.generators.recipes import CHOICE, LOOP, PARALLEL, SEQUENCE, VERSIONS, ProcessRecipe
from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Run
from shaining.specs.sample import Recipe

# Each family with the generator that plays it. `blocks` are plain trees, mostly of sequences. Those of
# `native` have up to half silent leaves, and any mix of operators.
FAMILIES = {"blocks": "native", "native": "native", "realistic": "realistic"}
OPERATORS = {SEQUENCE: 0.5, CHOICE: 0.25, PARALLEL: 0.15, LOOP: 0.1}
ACTIVITIES, NOISES, MOST_EVENTS = (12, 35), (0.05, 0.2), 40_000


class Known(NamedTuple):
    name: str
    log: Log
    process: Recipe

    def accuracy(self, model: object) -> float:
        fresh, true = build_fresh_log(self.process), build_true_model(self.process)
        run = Run(self.log, model, fresh_log=lambda: fresh, true_model=lambda: true)
        return run.value(METRICS["true_accuracy"])


def edited(trace: tuple[str, ...], activities: tuple[str, ...], rng: random.Random) -> list[str]:
    """Insert an activity, delete an event, or swap two neighbours."""
    steps, kind = list(trace), rng.choice(["insert", "delete", "swap"][: 1 + min(len(trace), 2)])
    if kind == "insert":
        steps.insert(rng.randint(0, len(steps)), rng.choice(activities))
    elif kind == "delete":
        del steps[rng.randrange(len(steps))]
    else:
        at = rng.randrange(len(steps) - 1)
        steps[at : at + 2] = steps[at + 1], steps[at]
    return steps


def _block(activities: list[int], rng: random.Random, operators: dict[int, float]) -> list[int]:
    """A random binary tree in prefix order, which has each of the activities once, and no silent step."""
    if len(activities) == 1:
        return activities
    (operator,), at = rng.choices([*operators], [*operators.values()]), rng.randrange(1, len(activities))
    return [operator, *_block(activities[:at], rng, operators), *_block(activities[at:], rng, operators)]


def _recipe(family: str, seed: int, number: int, n_cases: int, operators: dict[int, float]) -> ProcessRecipe:
    if family == "blocks":
        rng = random.Random(f"{seed} {number}")
        nodes = _block(list(range(rng.randint(*ACTIVITIES))), rng, operators)
        return ProcessRecipe(native_prior.packed(nodes), n_cases, rng.getrandbits(63))
    recipe = draw(family, Space(traces=(n_cases, n_cases), activities=ACTIVITIES), seed, number)
    return recipe._replace(process=prior_of(family).without_noise(recipe.process))


def known_processes(
    family: str,
    seed: int,
    n_cases: int = 1000,
    noises: tuple[float, ...] = NOISES,
    operators: dict[int, float] = OPERATORS,
) -> Iterator[Known]:
    """Yield logs of the seed's processes. By turns, these shares of their cases have one edit."""
    generator, n_found = FAMILIES[family], 0
    for number in count():
        recipe = _recipe(family, seed, number, n_cases, operators)
        played = prior_of(generator).play(recipe, VERSIONS[generator], MOST_EVENTS)
        if not len(played.offsets) or len((log := log_of(played)).activities) < ACTIVITIES[0]:
            continue
        rng, noise = random.Random(log.id), noises[n_found % len(noises)]
        cases = (trace for trace, n in log.variants() for _ in range(n))
        noisy = [edited(one, log.activities, rng) if rng.random() < noise else one for one in cases]
        name = f"{family} {seed}.{number} {n_cases} {noise}"
        known = Known(name, Log.from_traces(noisy), recipe.stored(generator))
        try:
            known.accuracy(build_true_model(known.process))
        except Absent:
            continue
        n_found += 1
        yield known
