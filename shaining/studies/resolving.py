"""The defaults that turn the request for a grid, or for factors, into its spec."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from shaining.errors import InputError
from shaining.execution import Limits
from shaining.features import PREDICTORS, Feature, find_feature
from shaining.games.lattice import count_coalitions
from shaining.generators import GENERATORS, options_of
from shaining.measuring.choices import CATALOGUES, resolve_metrics, resolve_miners
from shaining.metrics import scales_of
from shaining.specs.fields import Context
from shaining.specs.kinds import FactorsSpec, GeneratedSpec, GridSpec
from shaining.specs.parts import GeneratorSpec
from shaining.specs.validation import parse, within
from shaining.studies.bins import Sampler, bins_of, sample_of, trial_values
from shaining.studies.factors import factors_generator, find_factor, with_their_miners
from shaining.studies.request import (
    Bins,
    Edges,
    FactorsRequest,
    StudyRequest,
    Targets,
    check_draws,
    check_study,
    values_of,
    with_preset,
)

# Among thousands of logs, a hopeless search should end in about a second.
GRID_STATES = 5_000_000

Generated = TypeVar("Generated", bound=GeneratedSpec)
PresetRequest = TypeVar("PresetRequest", bound=StudyRequest | FactorsRequest)


def resolve(
    request: StudyRequest | FactorsRequest | Mapping[str, Any] | str, sampler: Sampler = sample_of
) -> GeneratedSpec:
    """The spec for a request or a preset's name. Raises `InputError`, which says what to change.

    Plain data is checked first. The `sampler` is called only for bins, which need a trial sample of logs.
    """
    if isinstance(request, str | Mapping):
        given = {"preset": request} if isinstance(request, str) else request
        return resolve(check_study(given, Context(CATALOGUES), ("grid", "factors")), sampler)
    request = expanded(request)
    return _factors_spec(request) if isinstance(request, FactorsRequest) else _grid_spec(request, sampler)


def expanded(request: PresetRequest) -> PresetRequest:
    """The request with its preset's keys, as if they had been given."""
    return parse(type(request), with_preset(request.model_dump(exclude_unset=True)))


def _grid_spec(request: StudyRequest, sampler: Sampler) -> GridSpec:
    asked = {find_feature(name): targets for name, targets in (request.features or {}).items()}
    features, metrics = list(asked), resolve_metrics(request.metrics)
    with within("generator"):
        options = options_of(request.generator)
    generator = GeneratorSpec(name=request.generator.name, **options.model_dump(mode="json"))
    grid, edges = _grid(asked, generator, sampler)
    max_players = request.max_players or min(3, len(grid))
    wanted = count_coalitions([len(values) for values in grid.values()], max_players) * request.replicates

    # A feature outside the kernel costs about a hundred times as much per draw.
    effort = 1 if all(feature.fast for feature in features) else 0.05
    base_sample = request.base_sample or min(max(wanted // 50, 100), 1000)
    with within("max_draws"):
        check_draws(request.max_draws, base_sample)
    spec = GridSpec(
        features=grid,
        tolerance=_tolerances([f for f in features if f.name not in edges], grid, request.tolerance),
        edges=edges,
        predictors=_predictors(request.predictors, features, generator),
        max_players=max_players,
        miners=resolve_miners(request.miners),
        metrics=metrics,
        scales=scales_of(metrics),
        replicates=request.replicates,
        seed=request.seed,
        baseline=request.baseline,
        generator=generator,
        base_sample=base_sample,
        max_draws=request.max_draws or base_sample + int(effort * max(20_000, 8 * wanted)),
        search_draws=int(effort * max(20_000, 10 * wanted))
        if request.search_draws is None
        else request.search_draws,
        limits=Limits(**{"states": GRID_STATES} | request.limits.model_dump(exclude_unset=True)),
    )
    spec.check_size()
    return spec


def _factors_spec(request: FactorsRequest) -> FactorsSpec:
    asked, metrics = request.factors or {}, resolve_metrics(request.metrics)
    miners = resolve_miners(request.miners or with_their_miners(asked))
    spec = FactorsSpec(
        features={find_factor(name, miners).name: values_of(name, values) for name, values in asked.items()},
        max_players=request.max_players or min(3, len(asked)),
        miners=miners,
        metrics=metrics,
        scales=scales_of(metrics),
        replicates=request.replicates,
        seed=request.seed,
        baseline=request.baseline,
        generator=factors_generator(request.generator),
        limits=Limits(**dict(request.limits)),
    )
    spec.check_size()
    return spec


def with_given_logs(spec: Generated, given: Iterable[str], mend: str) -> Generated:
    """The spec, if it names only the `given` logs, as it must without a server."""
    if set(spec.input_logs) - set(given):
        raise InputError(f"Only a server knows logs by their ids. {mend}")
    return spec


def _grid(
    asked: Mapping[Feature, Targets], generator: GeneratorSpec, sampler: Sampler
) -> tuple[dict[str, list[float]], dict[str, list[float | None]]]:
    """Each feature's values, and the edges of those that have bins."""
    grid: dict[str, list[float]] = {}
    edges, unmeasured = {}, {}
    for feature, targets in asked.items():
        grid[feature.name] = []
        if isinstance(targets, Edges):
            edges[feature.name], grid[feature.name] = targets.edges, targets.values or []
        elif not isinstance(targets, Bins):
            grid[feature.name] = values_of(feature.name, targets)
        if isinstance(targets, Bins | Edges) and not grid[feature.name]:
            unmeasured[feature] = targets
    trial = trial_values(tuple(unmeasured), generator, sampler) if unmeasured else {}
    for feature, bins in unmeasured.items():
        edges[feature.name], grid[feature.name] = bins_of(feature.name, bins, trial[feature.name])
    return grid, edges


def _predictors(
    names: Sequence[str] | None, players: Sequence[Feature], generator: GeneratorSpec
) -> list[str]:
    if not GENERATORS[generator.name].keeps_features:
        return []
    features = map(find_feature, PREDICTORS if names is None else names)
    return [feature.name for feature in features if feature not in players]


def _tolerances(
    features: Sequence[Feature], grid: Mapping[str, list[float]], given: Mapping[str, float]
) -> dict[str, float]:
    tolerances = {}
    for feature in features:
        values = grid[feature.name]
        tolerance = float(np.diff(values).min()) / 2 if len(values) > 1 else abs(values[0]) / 10
        tolerances[feature.name] = max(tolerance, 0.5) if feature.is_count else tolerance
    return tolerances | {find_feature(name).name: tolerance for name, tolerance in given.items()}
