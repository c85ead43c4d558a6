"""A study as a user asks for it, and the checks and defaults that turn that into a spec."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import Discriminator, Field, Tag, ValidationError, model_validator

from shaining import limits
from shaining.errors import InputError, LimitError, unknown_name
from shaining.execution import Limits
from shaining.features import Feature, find_feature
from shaining.games.lattice import count_coalitions
from shaining.generators import GENERATORS
from shaining.logs.masks import Thresholds
from shaining.metrics import DEFAULT_METRICS, METRICS
from shaining.miners import DEFAULT_MINERS, MINERS
from shaining.studies.presets import PRESETS
from shaining.studies.spec import Baseline, GeneratorSpec, Id, MinerSpec, ScoreOn, Strict, StudySpec

GRID_STATES = 5_000_000

_Number = Annotated[float, Field(strict=True, ge=-1e15, le=1e15)]
Request = TypeVar("Request", bound=Strict)

GEDI_TRIALS = 200
_GEDI_SPACE: dict[Any, list[float]] = {
    **{name: [0.01, 1.0] for name in ("sequence", "choice", "parallel", "loop", "silent", "lt_dependency")},
    "duplicate": [0.0],
    "or": [0.0],
}


class Span(Strict):
    """`steps` equidistant values from `min` to `max`."""

    min: _Number
    max: _Number
    steps: int = Field(ge=1, le=limits.MAX_VALUES)


def _shape(value: Any) -> str:
    return "object" if isinstance(value, Mapping | Strict) else "plain"


# Telling the forms apart by shape gives one error for a mistake, not one per form.
Targets = Annotated[
    Annotated[list[_Number], Field(max_length=limits.MAX_VALUES), Tag("plain")]
    | Annotated[Span, Tag("object")],
    Discriminator(_shape),
]
MinerChoice = Annotated[
    Annotated[str, Tag("plain")] | Annotated[MinerSpec, Tag("object")], Discriminator(_shape)
]


class MeasuringRequest(Strict):
    """What every request that measures miners has."""

    miners: list[MinerChoice] | None = Field(None, max_length=limits.MAX_MINERS)
    metrics: list[str] | None = None
    limits: Limits = Limits()


class _GeneratingRequest(MeasuringRequest):
    tolerance: dict[str, Annotated[_Number, Field(ge=0)]] = Field(
        {}, description="Per feature. By default half the smallest gap between its values."
    )
    max_players: int | None = Field(None, ge=1, le=limits.MAX_PLAYERS)
    replicates: int = Field(3, ge=1, le=limits.MAX_REPLICATES)
    seed: int = Field(0, ge=0, lt=2**53)
    baseline: Baseline = "prior"
    generator: GeneratorSpec = GeneratorSpec()
    base_sample: int | None = Field(None, ge=1, le=limits.MAX_BASE_SAMPLE)
    max_draws: int | None = Field(None, ge=1, le=limits.MAX_DRAWS, description="The base sample included.")
    search_draws: int | None = Field(None, ge=0, le=limits.MAX_DRAWS)


class StudyRequest(_GeneratingRequest):
    """A study of a grid of feature values. Only `features`, or a `preset`, is required."""

    kind: Literal["grid"] = "grid"
    preset: str | None = None
    features: dict[str, Targets] | None = Field(None, max_length=limits.MAX_FEATURES)

    @model_validator(mode="before")
    @classmethod
    def _from_a_stored_spec(cls, given: Any) -> Any:
        """A grid's stored spec can be asked for again. It has the keys of the other kinds too, but empty."""
        unused: dict[str, Any] = {"log_id": None, "undefined": [], "masking": None}
        return (
            dict(item for item in given.items() if item not in unused.items())
            if isinstance(given, dict)
            else given
        )


class FeaturesRequest(_GeneratingRequest):
    """Explain a log by its own feature values. The generator's space is sized to it, unless it is given."""

    kind: Literal["features"]
    log_id: Id
    features: list[str] | None = Field(
        None, min_length=1, max_length=limits.MAX_FEATURES, description="By default the paper's eight."
    )


class MasksRequest(MeasuringRequest):
    """Explain a log by taking characteristics out of it."""

    kind: Literal["masks"]
    log_id: Id
    thresholds: Thresholds = Thresholds()
    score_on: ScoreOn = Field("original", description="The log that a masked log's model is scored on.")


def _kind(request: Any) -> Any:
    return request.get("kind", "grid") if isinstance(request, Mapping) else getattr(request, "kind", None)


AnyStudyRequest = Annotated[
    Annotated[StudyRequest, Tag("grid")]
    | Annotated[FeaturesRequest, Tag("features")]
    | Annotated[MasksRequest, Tag("masks")],
    Discriminator(
        _kind,
        custom_error_type="kind",
        custom_error_message="Give an object whose 'kind' is 'grid' (the default), 'features' or 'masks'",
    ),
]


def parse(shape: type[Request], given: Mapping[str, Any]) -> Request:
    """A request from plain data. Raises `InputError`."""
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        raise InputError(describe(error)) from None


def describe(error: ValidationError) -> str:
    """One sentence per mistake, each with the path to it."""
    paths = (
        (".".join(str(part) for part in item["loc"] if part not in ("plain", "object")), item["msg"])
        for item in error.errors()[:10]
    )
    return " ".join(f"{path[:200] or 'spec'}: {message.rstrip('.')}." for path, message in paths)


def resolve(request: StudyRequest | Mapping[str, Any] | str) -> StudySpec:
    """The spec for a request or a preset's name. Raises `InputError`, which says what to change."""
    request = _with_preset({"preset": request} if isinstance(request, str) else request)
    if not request.features:
        raise InputError(f"Name at least one feature under 'features', or a preset: {', '.join(PRESETS)}.")
    features = [find_feature(name) for name in request.features]
    refuse_repeats("feature", [feature.name for feature in features])
    grid = {f.name: _values(f.name, t) for f, t in zip(features, request.features.values(), strict=True)}
    max_players = request.max_players or min(3, len(grid))
    wanted = check_size(grid, max_players, request.replicates) * request.replicates

    # A feature outside the kernel costs about a hundred times as much per draw.
    effort = 1 if all(feature.fast for feature in features) else 0.05
    base_sample = request.base_sample or int(np.clip(wanted // 50, 100, 1000))
    if request.max_draws and request.max_draws < base_sample:
        raise InputError(
            f"max_draws includes the base sample. Set it to at least base_sample, {base_sample}."
        )
    return StudySpec(
        features=grid,
        tolerance=_tolerances(features, grid, request.tolerance),
        max_players=max_players,
        miners=resolve_miners(request.miners),
        metrics=resolve_metrics(request.metrics),
        replicates=request.replicates,
        seed=request.seed,
        baseline=request.baseline,
        generator=_generator(request.generator),
        base_sample=base_sample,
        max_draws=request.max_draws or base_sample + int(effort * max(20_000, 8 * wanted)),
        search_draws=int(effort * max(20_000, 15 * wanted))
        if request.search_draws is None
        else request.search_draws,
        # Among thousands of logs, a hopeless search should end in about a second.
        limits=Limits(**{"states": GRID_STATES} | request.limits.model_dump(exclude_unset=True)),
    )


def resolve_miners(choices: Sequence[str | MinerSpec] | None) -> list[MinerSpec]:
    """Each with its label and all its parameters. None stands for the default three."""
    miners = []
    for choice in DEFAULT_MINERS if choices is None else choices:
        miner = MinerSpec(name=MINERS[choice].name) if isinstance(choice, str) else choice
        params = miner.params if miner.external else MINERS[miner.name].complete(miner.params)
        miners.append(miner.model_copy(update={"params": params, "label": miner.label or miner.name}))
    if not miners:
        raise InputError("Name at least one miner, or leave 'miners' out for the default three.")
    refuse_repeats("miner", [miner.label for miner in miners], "Give each its own 'label'.")
    return miners


def resolve_metrics(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return list(DEFAULT_METRICS)
    if not names:
        raise InputError("Name at least one metric, or leave 'metrics' out for all of them.")
    refuse_repeats("metric", names)
    return [METRICS[name].name for name in names]


def check_size(grid: Mapping[str, Sequence[float]], max_players: int, replicates: int = 1) -> int:
    """The number of coalitions, if it is within the limits."""
    if max_players > len(grid):
        raise InputError(
            f"max_players is {max_players}, but a coalition holds each of the {len(grid)} features at most "
            f"once. Set max_players to {len(grid)} or less, or add features."
        )
    sizes = [len(values) for values in grid.values()]
    n = count_coalitions(sizes, max_players)
    n_games = n - count_coalitions(sizes, max_players - 1)
    for what, size, limit in (
        ("coalitions", n, limits.MAX_COALITIONS),
        ("coalitions times replicates", n * replicates, limits.MAX_ASSIGNMENTS),
        ("games times sub-coalitions", n_games << max_players, limits.MAX_GAME_CELLS),
    ):
        if size > limit:
            raise LimitError(
                f"The study has {size:,} {what}, and the limit is {limit:,}. "
                "Use fewer features, values, players or replicates."
            )
    return n


def _with_preset(request: StudyRequest | Mapping[str, Any]) -> StudyRequest:
    given = request.model_dump(exclude_unset=True) if isinstance(request, StudyRequest) else request
    preset = parse(StudyRequest, given).preset
    if preset is not None and preset not in PRESETS:
        raise unknown_name("preset", preset, PRESETS)
    stated = {key: value for key, value in given.items() if value is not None}
    return parse(StudyRequest, PRESETS.get(preset or "", {}) | stated)


def _generator(asked: GeneratorSpec) -> GeneratorSpec:
    name = GENERATORS[asked.name].name
    if name == "masks":
        raise InputError("The generator 'masks' works on one log. Ask for 'kind': 'masks' with a 'log_id'.")
    for option, owner in (("n_trials", "gedi"), ("config_space", "gedi"), ("log_ids", "stored")):
        if getattr(asked, option) and name != owner:
            raise InputError(
                f"'{option}' belongs to the generator {owner!r}. Remove it, or use that generator."
            )
    if name == "stored":
        if not asked.log_ids:
            raise InputError("The generator 'stored' needs logs. List them under 'log_ids'.")
        return asked.model_copy(update={"log_ids": sorted(set(asked.log_ids))})
    if name == "gedi":
        space = {key: sorted(set(span)) for key, span in {**_GEDI_SPACE, **asked.config_space}.items()}
        if not any(max(space[operator]) for operator in ("sequence", "choice", "parallel", "loop", "or")):
            raise InputError("'config_space' gives every operator the weight 0. Raise at least one.")
        return asked.model_copy(update={"n_trials": asked.n_trials or GEDI_TRIALS, "config_space": space})
    return asked


def _values(name: str, targets: list[float] | Span) -> list[float]:
    if isinstance(targets, Span):
        if targets.min > targets.max or (targets.steps == 1 and targets.min != targets.max):
            raise InputError(f"The range of {name} needs 'min' below 'max' and at least 2 'steps'.")
        # Twelve digits keep a value as users would type it: 0.3, not 0.30000000000000004.
        targets = [float(f"{value:.12g}") for value in np.linspace(targets.min, targets.max, targets.steps)]
    if not targets:
        raise InputError(f"The list of values of {name} is empty. Give it at least one value.")
    refuse_repeats(f"{name} value", targets)
    return sorted(value + 0.0 for value in targets)


def _tolerances(
    features: Sequence[Feature], grid: Mapping[str, list[float]], given: Mapping[str, float]
) -> dict[str, float]:
    tolerances = {}
    for feature in features:
        values = grid[feature.name]
        tolerance = float(np.diff(values).min()) / 2 if len(values) > 1 else abs(values[0]) / 10
        tolerances[feature.name] = max(tolerance, 0.5) if feature.is_count else tolerance
    for name, tolerance in given.items():
        if find_feature(name).name not in grid:
            raise InputError(
                f"'tolerance' names {name!r}, which is not among the study's features. Remove it."
            )
        tolerances[find_feature(name).name] = tolerance
    return tolerances


def refuse_repeats(kind: str, items: Iterable[object], mend: str = "Give each once.") -> None:
    for item, n in Counter(items).items():
        if n > 1:
            raise InputError(f"The {kind} {item!r} is repeated. {mend}")
