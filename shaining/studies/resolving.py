"""The checks and defaults that turn the request for a grid, or for factors, into its spec."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from shaining.errors import InputError, unknown_name
from shaining.execution import Limits
from shaining.features import PREDICTORS, Feature, find_feature
from shaining.games.lattice import count_coalitions
from shaining.generators import GENERATORS, options_of
from shaining.measuring.choices import resolve_metrics, resolve_miners
from shaining.metrics import METRICS, scales_of
from shaining.specs.kinds import GeneratedSpec, GridSpec
from shaining.specs.parts import GeneratorSpec
from shaining.specs.validation import parse, refuse_repeats
from shaining.studies.bins import Sampler, bins_of, sample_of, trial_values
from shaining.studies.factors import resolve_factors
from shaining.studies.presets import PRESETS
from shaining.studies.request import Bins, Edges, FactorsRequest, StudyRequest, Targets, kind_of, values_of

# Among thousands of logs, a hopeless search should end in about a second.
GRID_STATES = 5_000_000

Generated = TypeVar("Generated", bound=GeneratedSpec)


def resolve(
    request: StudyRequest | FactorsRequest | Mapping[str, Any] | str, sampler: Sampler = sample_of
) -> GeneratedSpec:
    """The spec for a request or a preset's name. Raises `InputError`, which says what to change.

    The `sampler` is called only for bins, which need a trial sample of the generator.
    """
    request = with_preset({"preset": request} if isinstance(request, str) else request)
    return (
        resolve_factors(request) if isinstance(request, FactorsRequest) else _resolve_grid(request, sampler)
    )


def _resolve_grid(request: StudyRequest, sampler: Sampler) -> GridSpec:
    if not request.features:
        raise InputError(
            f"Name at least one feature under 'features', or a preset: {', '.join(PRESETS)}."
        ).at("features")
    features = [find_feature(name) for name in request.features]
    refuse_repeats("feature", [feature.name for feature in features])
    generator, miners = resolve_generator(request.generator), resolve_miners(request.miners)
    metrics = resolve_metrics(request.metrics)
    refuse_without_process(metrics, generator.name)
    grid, edges = _grid(dict(zip(features, request.features.values(), strict=True)), generator, sampler)
    max_players = request.max_players or min(3, len(grid))
    wanted = count_coalitions([len(values) for values in grid.values()], max_players) * request.replicates

    # A feature outside the kernel costs about a hundred times as much per draw.
    effort = 1 if all(feature.fast for feature in features) else 0.05
    base_sample = request.base_sample or min(max(wanted // 50, 100), 1000)
    check_draws(request.max_draws, base_sample)
    spec = GridSpec(
        features=grid,
        tolerance=_tolerances([f for f in features if f.name not in edges], grid, request.tolerance),
        edges=edges,
        predictors=resolve_predictors(request.predictors, features, generator),
        max_players=max_players,
        miners=miners,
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


def with_given_logs(spec: Generated, given: Iterable[str], mend: str) -> Generated:
    """The spec, if it names only the `given` logs, as it must without a server."""
    if set(spec.input_logs) - set(given):
        raise InputError(f"Only a server knows logs by their ids. {mend}")
    return spec


def check_draws(max_draws: int | None, base_sample: int) -> None:
    if max_draws and max_draws < base_sample:
        raise InputError(
            f"max_draws includes the base sample. Set it to at least base_sample, {base_sample}."
        ).at("max_draws")


def with_preset(request: StudyRequest | FactorsRequest | Mapping[str, Any]) -> StudyRequest | FactorsRequest:
    """With its preset's keys, as if they had been given."""
    given = request if isinstance(request, Mapping) else request.model_dump(exclude_unset=True)
    read = partial(parse, FactorsRequest) if kind_of(request) == "factors" else partial(parse, StudyRequest)
    asked = read(given)
    if asked.preset is not None and asked.preset not in PRESETS:
        raise unknown_name("preset", asked.preset, PRESETS)
    base = PRESETS.get(asked.preset or "", {})
    if base and kind_of(base) != asked.kind:
        raise InputError(
            f"The preset {asked.preset!r} is of the kind {kind_of(base)!r}, and the request of the kind "
            f"{asked.kind!r}. Use another preset, or none."
        ).at("preset")
    stated = {key: value for key, value in given.items() if value is not None}
    limits = base.get("limits", {}) | asked.limits.model_dump(exclude_unset=True)
    return read(base | stated | {"limits": limits})


def refuse_without_process(metrics: Sequence[str], generator: str) -> None:
    for name in metrics:
        if METRICS[name].needs_process and not GENERATORS[generator].play_fresh:
            raise InputError(
                f"The metric {name!r} needs the process behind each log, which only a study on 'native' or "
                "'realistic' logs knows. Use 'generalization' for other logs."
            )


def resolve_generator(asked: GeneratorSpec) -> GeneratorSpec:
    if asked.name == "masks":
        raise InputError("The generator 'masks' works on one log. Ask for 'kind': 'masks' with a 'log_id'.")
    return GeneratorSpec(name=asked.name, **options_of(asked).model_dump(mode="json"))


def _grid(
    asked: Mapping[Feature, Targets], generator: GeneratorSpec, sampler: Sampler
) -> tuple[dict[str, list[float]], dict[str, list[float | None]]]:
    """Each feature's values, and the edges of those that have bins."""
    grid: dict[str, list[float]] = {}
    edges, unmeasured = {}, {}
    for feature, targets in asked.items():
        grid[feature.name] = []
        if isinstance(targets, Edges):
            feature.refuse_impossible(v for v in (*targets.edges, *(targets.values or [])) if v is not None)
            if targets.edges[0] is None and feature.low is not None and targets.edges[1] == feature.low:
                raise InputError(
                    f"No log has {feature.name} below {feature.low:g}. Remove the first bin."
                ).at("features", feature.name, "edges", 0)
            edges[feature.name], grid[feature.name] = targets.edges, targets.values or []
        elif not isinstance(targets, Bins):
            grid[feature.name] = values_of(feature.name, targets)
            feature.refuse_impossible(grid[feature.name])
        if isinstance(targets, Bins | Edges) and not grid[feature.name]:
            unmeasured[feature] = targets
    trial = trial_values(tuple(unmeasured), generator, sampler) if unmeasured else {}
    for feature, bins in unmeasured.items():
        edges[feature.name], grid[feature.name] = bins_of(feature.name, bins, trial[feature.name])
    return grid, edges


def resolve_predictors(
    names: Sequence[str] | None, players: Sequence[Feature], generator: GeneratorSpec
) -> list[str]:
    if not GENERATORS[generator.name].keeps_features:
        if names:
            raise InputError(
                f"The generator {generator.name!r} keeps no feature values. Remove 'predictors'."
            )
        return []
    features = [find_feature(name) for name in (PREDICTORS if names is None else names)]
    refuse_repeats("predictor", [feature.name for feature in features])
    for feature in features:
        if not feature.fast:
            raise InputError(
                f"The feature {feature.name!r} is too slow to be a predictor. Choose a fast one."
            )
    return [feature.name for feature in features if feature not in players]


def _tolerances(
    features: Sequence[Feature], grid: Mapping[str, list[float]], given: Mapping[str, float]
) -> dict[str, float]:
    tolerances = {}
    for feature in features:
        values = grid[feature.name]
        tolerance = float(np.diff(values).min()) / 2 if len(values) > 1 else abs(values[0]) / 10
        tolerances[feature.name] = max(tolerance, 0.5) if feature.is_count else tolerance
    for name, tolerance in given.items():
        check_tolerance(name, grid, tolerances)
        tolerances[find_feature(name).name] = tolerance
    return tolerances


def check_tolerance(name: str, features: Container[str], unbinned: Container[str]) -> None:
    if find_feature(name).name not in features:
        raise InputError(f"'tolerance' names {name!r}, which is not among the study's features. Remove it.")
    if find_feature(name).name not in unbinned:
        raise InputError(f"'tolerance' names {name!r}, whose bins have edges instead. Remove it.")
