"""The types of the fields that requests share. Each looks up what it names in the validation context.

Without a context only the shape is checked, so a stored request opens without its logs and plug-ins.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from shaining.errors import InputError
from shaining.execution import Limits
from shaining.logs.masks import Threshold, resolve_masks
from shaining.specs.parts import MinerSpec
from shaining.specs.spec import StudySpec
from shaining.specs.validation import MAX_MISTAKES, Id, Mistakes, invalid, refuse_repeats, shape_of

# It returns what a name or an id stands for, or raises `InputError`.
Finder = Callable[[str], Any]
# It is given a value of the right shape and the `Context`, and raises `InputError` if the value is wrong.
Check = Callable[[Any, Any], object]


class Context:
    """What one request is checked against, and what its fields have named so far.

    pydantic validates a model's fields in their order, so a check can depend on an earlier field.
    """

    # The study that the request is about, if it has one, and the ids of its logs.
    study: StudySpec | None = None
    logs_of_study: Container[str] = ()

    def __init__(self, finders: Mapping[str, Finder]) -> None:
        self.finders = finders
        # The earlier fields of the model, without those that are wrong.
        self.fields: Mapping[str, Any] = {}
        # Per kind, what the items of a list have named. A wrong name leaves a None.
        self.chosen: dict[str, list[Any]] = defaultdict(list)
        # The feature or factor whose values are being checked.
        self.player: Any = None
        self._seen: set[tuple[str, str]] = set()
        self._n_mistakes = 0

    def find(self, kind: str, name: str) -> Any:
        """Returns None for a kind that cannot be looked up here, as the ids of logs without a server."""
        return self.finders[kind](name) if kind in self.finders else None

    def choose(self, kind: str, name: str, find: Finder | None = None) -> Any:
        """Looks up an item of a list that names each part once, and records it for later checks."""
        self.chosen[kind].append(None)
        part = (find or self.finders[kind])(name)
        self.refuse_repeat(kind, part.name)
        self.chosen[kind][-1] = part
        return part

    def choose_player(self, kind: str, name: str, find: Finder | None = None) -> None:
        self.player = None
        self.player = self.choose(kind, name, find)

    def refuse_repeat(self, kind: str, name: str) -> None:
        if (kind, name) in self._seen:
            refuse_repeats(kind, [name, name])
        self._seen.add((kind, name))

    def check_limits(self, limits: Limits) -> None:
        """A server refuses limits above its own. The library has none."""

    def run(self, check: Check, value: Any, info: ValidationInfo) -> None:
        """Suggesting a name takes time, so checking stops once an answer would list no more mistakes."""
        if self._n_mistakes < MAX_MISTAKES:
            self.fields = info.data or {}
            try:
                check(value, self)
            except InputError:
                self._n_mistakes += 1
                raise


def checked(check: Check) -> AfterValidator:
    """Annotates a type with a check that runs if there is a context."""

    def validate(value: Any, info: ValidationInfo) -> Any:
        if info.context:
            info.context.run(check, value, info)
        return value

    return AfterValidator(validate)


def checked_in_part(check: Check) -> WrapValidator:
    """A field's check that also runs on an object with misshapen keys, and then leaves those keys out."""

    def validate(given: Any, read: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if not info.context:
            return read(given)
        with Mistakes() as mistakes:
            try:
                read(given)
            except ValidationError as error:
                mistakes.add(invalid(error, given))
            if isinstance(given, Mapping):
                wrong = {mistake.path[:1] for mistake in mistakes.found}
                given = {key: value for key, value in given.items() if (key,) not in wrong}
            with mistakes.at(), suppress(ValidationError):
                info.context.run(check, value := read(given), info)
        return value

    return WrapValidator(validate)


def _check_miner(choice: str | MinerSpec, context: Context) -> None:
    if isinstance(choice, str):
        context.find("miner", choice).complete({})
    elif not choice.external:
        with Mistakes() as mistakes, mistakes.at("name"):
            miner = context.find("miner", choice.name)
            for name, value in choice.params.items():
                with mistakes.at("params", name):
                    miner.check(name, value)
        miner.complete(choice.params)


def _check_weighted(name: str, context: Context) -> None:
    metric, measured = context.find("metric", name), context.chosen["metric"]
    # An evaluation measures the quality unasked, whenever it ranks by it.
    if measured and metric not in measured and name != "model_quality":
        raise InputError(f"'weights' names {name!r}, which is not measured. Add it to 'metrics'.")


def _check_any_weight(weights: Mapping[str, float], _: Context) -> None:
    if not any(weights.values()):
        raise InputError("Give at least one metric a weight above 0, or leave 'weights' out.")


def _check_thresholds(masks: list[str] | dict[str, Threshold], _: Context) -> None:
    with Mistakes() as mistakes:
        for name, threshold in masks.items() if isinstance(masks, dict) else ():
            with mistakes.at(name):
                resolve_masks({name: threshold})


LogId = Annotated[Id, checked(lambda id, context: context.find("log", id))]
# Without a server, a model goes by the name of its file, which has at most 255 characters.
ModelId = Annotated[
    str,
    Field(min_length=1, max_length=255),
    checked(lambda id, context: context.refuse_repeat("model", id)),
    checked(lambda id, context: context.find("model", id)),
]
AllowedLimits = Annotated[Limits, checked_in_part(lambda limits, context: context.check_limits(limits))]
MinerChoice = Annotated[
    Annotated[str, Tag("plain")] | Annotated[MinerSpec, Tag("object")],
    Discriminator(shape_of),
    checked_in_part(_check_miner),
]
KnownMetric = Annotated[str, checked(lambda name, context: context.find("metric", name))]
# These two are for a list or an object that names each metric or feature once.
MetricName = Annotated[str, checked(lambda name, context: context.choose("metric", name))]
FeatureName = Annotated[str, checked(lambda name, context: context.choose_player("feature", name))]
# One value of the feature or factor that was named last.
Target = Annotated[
    float,
    Field(strict=True, ge=-1e15, le=1e15),
    checked(lambda value, context: context.player and context.player.refuse_impossible([value])),
]
Weights = Annotated[
    dict[Annotated[str, checked(_check_weighted)], Annotated[float, Field(ge=0, le=1e15)]],
    checked(_check_any_weight),
]
# The names of masks, or each with its threshold.
ChosenMasks = Annotated[
    list[Annotated[str, checked(lambda name, _: resolve_masks([name]))]] | dict[str, Threshold],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    checked_in_part(_check_thresholds),
]
