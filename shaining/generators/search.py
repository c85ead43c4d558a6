"""In a worker: the local search for logs that meet a coalition, by mutating a log that comes close."""

import random
from collections.abc import Sequence
from math import isfinite, log

import numpy as np

from shaining.generators.draws import Matcher
from shaining.generators.priors import Prior
from shaining.generators.recipes import ProcessRecipe
from shaining.generators.supervision import Steps
from shaining.generators.target_kernels import distance, targets_of
from shaining.generators.tasks import Closest, LocalSearch, Match, Problem, SearchResult
from shaining.numerics.arrays import Floats, Ints

_TEMPERATURE = 0.05  # the mean loss of distance that a step may bring, so that a search leaves local optima
_SIZE_PENALTY = 0.3  # in distance, for a log that has e times the usual events

# What a step changes, as cumulative probabilities. The rest changes the process alone.
_SEED, _TRACES, _TRACES_AND_PROCESS = 0.15, 0.3, 0.4
# A new number of traces is the old one times a factor, plus or minus a few.
_AIMED_FACTOR = 0.3  # the probability of the factor that would take a proportional feature to its target
_FACTOR_SIGMA = 0.2  # of any other factor, which is log-normal
_TRACE_JITTER = 2


def run_searches(
    problem: Problem, searches: Sequence[LocalSearch], wanted: Ints, usual_events: float
) -> Steps[tuple[list[Match], list[SearchResult]]]:
    """Run local searches. Each log on their way is offered to all coalitions that want one."""
    matcher, results = Matcher(problem, wanted), []
    for search in searches:
        results.append((yield from _run(problem, search, matcher, usual_events)))
    return matcher.matches, results


def _run(problem: Problem, search: LocalSearch, matcher: Matcher, usual_events: float) -> Steps[SearchResult]:
    rng, tolerances = random.Random(search.seed), problem.grid.tolerances
    targets = targets_of(search.coalition, problem.grid)
    best = current = Closest(
        search.start, search.start_values, distance(search.start_values, targets, tolerances)
    )
    steps = 0
    while steps < search.steps and matcher.wanted[search.coalition] > 0:
        steps += 1
        candidate = yield from matcher.offer(_mutate(current, targets, problem, matcher.prior, rng))
        if candidate is None:
            continue
        # Without the penalty, edits that change no distance would nest ever more loops. It only steers the
        # search: a log that meets a coalition is taken at any size.
        penalty = _SIZE_PENALTY * log(max(candidate.n_events / max(usual_events, 1), 1))
        reached = distance(candidate.values, targets, tolerances) + penalty
        if reached <= current.distance + _TEMPERATURE * rng.expovariate(1):
            current = Closest(candidate.recipe, candidate.values, reached)
            best = current if reached <= best.distance else best
    return SearchResult(search.coalition, best, steps)


def _mutate(
    parent: Closest, targets: Floats, problem: Problem, prior: Prior, rng: random.Random
) -> ProcessRecipe:
    recipe, kind = parent.recipe, rng.random()
    if kind < _SEED:
        return recipe._replace(seed=rng.getrandbits(63))
    n_traces = (
        _other_n_traces(parent, targets, problem, rng) if kind < _TRACES_AND_PROCESS else recipe.n_traces
    )
    if kind < _TRACES and n_traces != recipe.n_traces:
        return recipe._replace(n_traces=n_traces)
    process = prior.mutate(recipe.process, rng.getrandbits(63), problem.space)
    return ProcessRecipe(process, n_traces, recipe.seed)


def _other_n_traces(parent: Closest, targets: Floats, problem: Problem, rng: random.Random) -> int:
    factor = rng.lognormvariate(0, _FACTOR_SIGMA)
    if rng.random() < _AIMED_FACTOR:
        feature = rng.choice(np.flatnonzero(~np.isnan(targets)).tolist())
        target, value = float(targets[feature]), float(parent.values[feature])
        if value and isfinite(target / value) and target / value > 0:
            factor = target / value
    low, high = problem.space.traces
    return round(min(max(parent.recipe.n_traces * factor + rng.uniform(-1, 1) * _TRACE_JITTER, low), high))
