"""The checks of a `Review` for the keys that only studies, joins and features have."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from app.actions.review import Review
from shaining.errors import FieldPath, InputError, unknown_name
from shaining.features import Feature, choose_features, find_feature
from shaining.generators import GENERATORS
from shaining.measuring.choices import resolve_miners
from shaining.metrics import METRICS
from shaining.miners import MINERS
from shaining.specs.parts import GeneratorSpec, MinerSpec
from shaining.specs.spec import check_players
from shaining.studies.arguments import split_names
from shaining.studies.factors import checked_values, factors_generator, find_factor, with_their_miners
from shaining.studies.joining import JoinRequest, feature_of
from shaining.studies.presets import PRESETS
from shaining.studies.removing import positions_of
from shaining.studies.request import (
    FactorsRequest,
    FeaturesRequest,
    MasksRequest,
    Span,
    StudyRequest,
    Targets,
    values_of,
)
from shaining.studies.resolving import (
    check_draws,
    check_tolerance,
    refuse_without_process,
    resolve_generator,
    resolve_predictors,
)

_TARGETS = TypeAdapter[Any](Targets)


def _preset(review: Review) -> None:
    if (name := review.value("preset")) is not None and name not in PRESETS:
        with review.at("preset"):
            raise unknown_name("preset", name, PRESETS)


def _features(review: Review) -> None:
    seen: set[object] = set()
    for at, name in review.names("features"):
        with review.at("features", at):
            if review.model in (StudyRequest, FeaturesRequest):
                feature = find_feature(name)
                review.once("feature", feature.name, seen)
                if isinstance(at, str):
                    _targets(review, ("features", at), feature.name, feature.refuse_impossible)
            elif review.model is JoinRequest and review.study:
                review.once("feature", feature_of(review.study, name), seen)
            elif not (review.study and name in review.study.features):
                choose_features(split_names([name]))


def _targets(review: Review, path: FieldPath, name: str, check: Callable[[list[float]], object]) -> None:
    before = len(review.mistakes)
    for inner, number in _numbers(review, path):
        with review.at(*inner):
            check([number])
    targets = _TARGETS.validate_python(review.sent[str(path[0])][path[1]])
    if isinstance(targets, list | Span):
        values = values_of(name, targets)
        if len(review.mistakes) == before:
            check(values)


def _numbers(review: Review, path: FieldPath) -> Iterator[tuple[FieldPath, float]]:
    """The targets that were written out: those of a list, the ends of a span, and edges."""
    for key, value in review.entries(*path):
        if key in ("edges", "values"):
            yield from _numbers(review, (*path, key))
        elif key not in ("steps", "bins") and type(value) in (int, float) and abs(value) < 1e300:
            yield (*path, key), float(value)


def _factors(review: Review) -> None:
    names = [name for at, name in review.names("factors") if isinstance(at, str)]
    given = [one for _, one in review.entries("miners")] or with_their_miners(names)
    miners = []
    for one in given if names else ():
        with suppress(ValueError):
            spec = MinerSpec(name=one) if isinstance(one, str) else MinerSpec.model_validate(one)
            if spec.external or spec.name in MINERS:
                miners.append(spec.model_copy(update={"label": spec.label or spec.name}))
    with suppress(InputError):
        miners = resolve_miners(review.value("miners") or []) if names else miners
    for name in names:
        with review.at("factors", name):
            factor = find_factor(name, miners)
            _targets(review, ("factors", name), factor.name, partial(checked_values, factor))


def _generator(review: Review) -> None:
    """With what depends on it."""
    if review.model is MasksRequest:
        _without_process(review, "masks")
    if review.model not in (StudyRequest, FeaturesRequest, FactorsRequest):
        return
    preset = PRESETS.get(review.value("preset"), {}).get("generator", {})
    default = review.model.model_fields["generator"].default
    asked = review.value("generator") or GeneratorSpec(name=preset.get("name", default.name))
    resolve = factors_generator if review.model is FactorsRequest else resolve_generator
    # The service fills in the logs of `stored`.
    plain = {"name": asked.name} | ({"log_ids": ["any"]} if asked.name == "stored" else {})
    with review.at("generator", "name"):
        resolve(GeneratorSpec(**plain))
        for key, value in asked.options.items():
            with review.at("generator", key):
                resolve(GeneratorSpec(**plain | {key: value}))
        for at, log_id in review.names("generator", "log_ids"):
            with review.at("generator", "log_ids", at):
                review.service.log(log_id)
        _without_process(review, asked.name)
    seen: set[object] = set()
    for at, name in review.names("predictors") if asked.name in GENERATORS else ():
        with review.at("predictors", at):
            review.once("predictor", resolve_predictors([name], [], asked)[0], seen)


def _without_process(review: Review, generator: str) -> None:
    for at, name in review.names("metrics"):
        if name in METRICS:
            with review.at("metrics", at):
                refuse_without_process([name], generator)


def _sizes(review: Review) -> None:
    if base_sample := review.value("base_sample"):
        with review.at("max_draws"):
            check_draws(review.value("max_draws"), base_sample)
    players = review.names("factors") or review.names("features")
    if players and (max_players := review.value("max_players")) and review.model is not JoinRequest:
        with review.at("max_players"):
            check_players(max_players, len(players))


def _tolerance(review: Review) -> None:
    features: dict[Feature, Any] = {}
    for at, name in review.names("features") if review.entries("tolerance") else ():
        with suppress(InputError):
            features[find_feature(name)] = review.sent["features"][at]
    binned = {
        own for own, given in features.items() if isinstance(given, dict) and given.keys() & {"bins", "edges"}
    }
    for _, name in review.names("tolerance"):
        with review.at("tolerance", name):
            find_feature(name)
            if features:
                check_tolerance(
                    name, [own.name for own in features], [own.name for own in features.keys() - binned]
                )


def _against(review: Review) -> None:
    for at, label in review.names("against"):
        if review.study:
            with review.at("against", at):
                positions_of(review.study, [label])


STUDY_CHECKS = _preset, _features, _factors, _generator, _sizes, _tolerance, _against
