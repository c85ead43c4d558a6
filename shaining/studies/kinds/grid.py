"""A study of a grid: logs are drawn until they meet each combination of feature values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, TypeVar

import numpy as np

from shaining.execution import Limits
from shaining.features import PREDICTORS, Feature, find_feature
from shaining.games.lattice import count_coalitions
from shaining.generators import GENERATORS, options_of
from shaining.generators.options import GediOptions, Space
from shaining.measuring.choices import resolve_metrics, resolve_miners
from shaining.metrics import scales_of
from shaining.specs.kinds import GeneratedSpec, GridSpec
from shaining.specs.parts import GeneratorSpec
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.validation import within
from shaining.specs.valuation import SIZE_FEATURES
from shaining.studies.bins import Sampler, bins_of, trial_values
from shaining.studies.kinds.base import Effort, Kind, describe_generator
from shaining.studies.kinds.words import Words, counted, enumerated
from shaining.studies.reach import beyond_the_space, crowded_starts
from shaining.studies.request import StudyRequest, check_draws
from shaining.studies.targets import Bins, Edges, Targets, values_of

# Among thousands of logs, a hopeless search should end in about a second.
GRID_STATES = 5_000_000
# CPU seconds in the default space. Work grows about as traces times activities do.
_DRAW_SECONDS = 0.0003
_SLOW_FEATURE_SECONDS = 0.05
_GEDI_TRIAL_SECONDS = 0.35
_ORIGINS = {
    "base": "in the base sample",
    "drawn": "drawn later for coalitions that lacked logs",
    "searched": "found by a search, and so not at random",
}

Generated = TypeVar("Generated", bound=GeneratedSpec)


class GridKind(Kind[Generated]):
    spec_type: ClassVar[type[StudySpec]] = GridSpec
    words = Words("Grid study")

    @staticmethod
    def resolve(request: StudyRequest, sampler: Sampler) -> GridSpec:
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
        predictors, controls = _further_features(request.predictors, features, generator)
        spec = GridSpec(
            features=grid,
            tolerance=_tolerances([f for f in features if f.name not in edges], grid, request.tolerance),
            edges=edges,
            predictors=predictors,
            controls=controls,
            max_players=max_players,
            miners=resolve_miners(request.miners),
            metrics=metrics,
            precision=request.precision,
            scales=scales_of(metrics),
            replicates=request.replicates,
            seed=request.seed,
            baseline=request.baseline,
            attribution=request.attribution or "marginal",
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

    def effort(self) -> Effort:
        spec, space = self.spec, options_of(self.spec.generator)
        if not isinstance(space, Space):
            return Effort(logs=len(spec.generator.log_ids) or spec.n_coalitions + 1)
        warnings = beyond_the_space(spec, space) + crowded_starts(spec, space)
        return Effort(*_generation(spec, space), space.relative_size, warnings)

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        spec = self.spec
        if spec.generator.log_ids:
            yield f"We used {counted(len(sample.logs), 'given log')}, and generated none."
            return
        yield (
            f"Logs came from the generator {describe_generator(spec, sample)}, which was "
            f"asked for at least {counted(spec.replicates, 'log')} per coalition."
        )
        if (cut := spec.cut) and cut.seed is not None:
            yield (
                f"Of the {cut.of_logs:,} such logs of {cut.study} we used a random sample (seed {cut.seed}): "
                f"{cut.n_games:,} of its {cut.of_games:,} games with logs, all with the same chance, and for "
                "each of their coalitions a uniform sample of its logs."
            )
        origins = Counter[str](log.origin for log in sample.logs)
        if parts := [
            f"{counted(origins[origin], 'log')} {words}"
            for origin, words in _ORIGINS.items()
            if origins[origin]
        ]:
            reached = len(set(sample.coalition_of.tolist()) - {0})
            yield f"We had {enumerated(parts)}. They met {reached:,} of the coalitions."


def _grid(
    asked: Mapping[Feature, Targets], generator: GeneratorSpec, sampler: Sampler
) -> tuple[dict[str, list[float]], dict[str, list[float | None]]]:
    """Return each feature's values, and the edges of the features that have bins."""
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


def _further_features(
    names: Sequence[str] | None, players: Sequence[Feature], generator: GeneratorSpec
) -> tuple[list[str], list[str]]:
    """Return the predictors and the controls, which each log keeps beside the players."""
    if not GENERATORS[generator.name].keeps_features:
        return [], []
    features = map(find_feature, PREDICTORS if names is None else names)
    predictors = [feature.name for feature in features if feature not in players]
    kept = {*predictors, *(player.name for player in players)}
    return predictors, [name for name in SIZE_FEATURES if name not in kept]


def _tolerances(
    features: Sequence[Feature], grid: Mapping[str, list[float]], given: Mapping[str, float]
) -> dict[str, float]:
    tolerances = {}
    for feature in features:
        values = grid[feature.name]
        tolerance = float(np.diff(values).min()) / 2 if len(values) > 1 else abs(values[0]) / 10
        tolerances[feature.name] = max(tolerance, 0.5) if feature.is_count else tolerance
    return tolerances | {find_feature(name).name: tolerance for name, tolerance in given.items()}


def _generation(spec: GeneratedSpec, space: Space) -> tuple[int, float]:
    """Estimate the number of logs, and the CPU seconds to make them."""
    wanted, scale = spec.n_coalitions * spec.replicates, space.relative_size
    if isinstance(space, GediOptions):
        # An optimisation ends at its first hit, on average about halfway.
        return spec.base_sample + wanted, wanted * space.n_trials / 2 * _GEDI_TRIAL_SECONDS * scale
    n_slow = sum(not find_feature(name).fast for name in spec.features)
    per_draw = space.relative_draw * (_DRAW_SECONDS + n_slow * _SLOW_FEATURE_SECONDS)
    n_logs = spec.base_sample + wanted // 4
    if len(spec.edges) == len(spec.features):
        # Bins cover all logs, so each log meets one coalition of each set of features.
        n_logs = max(spec.base_sample, 8 * wanted // len(spec.lattice.blocks))
    return n_logs, (spec.max_draws + spec.search_draws) * per_draw
