"""The checks of a `Review` of a body or a form. A key means the same in every request that has it."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from app.actions import external, models
from app.actions.files import without_folders
from app.actions.review import Review, Target
from app.actions.reviewing_studies import STUDY_CHECKS
from shaining.advice.request import AdviceRequest
from shaining.errors import FieldPath, Mistake
from shaining.logs.masks import resolve_masks
from shaining.measuring.choices import resolve_metrics, resolve_miners
from shaining.measuring.evaluation import EvaluationRequest
from shaining.measuring.scoring import check_weighted, check_weights
from shaining.metrics import DEFAULT_METRICS, METRICS
from shaining.miners import MINERS
from shaining.specs.parts import MinerSpec
from shaining.studies.arguments import split_names
from shaining.studies.external import check_external, check_log, check_number


def review_body(
    target: Target, model: type[BaseModel], body: Mapping[str, Any], faults: Iterable[FieldPath]
) -> list[Mistake]:
    checks = [_stored, *STUDY_CHECKS, _miners, _metrics, _weights, _masks, _limits, _external]
    return Review(target, model, body, faults).run(checks)


def _stored(review: Review) -> None:
    service = review.service
    if log_id := review.value("log_id"):
        with review.at("log_id"):
            service.log(log_id)
    for at, log_id in review.names("log_ids"):
        with review.at("log_ids", at):
            service.logs(split_names([log_id]))
    seen: set[object] = set()
    for at, model_id in review.names("model_ids"):
        with review.at("model_ids", at):
            review.once("model", model_id, seen)
            models.find(service, model_id)


def _miners(review: Review) -> None:
    before = len(review.mistakes)
    for at, given in review.entries("miners"):
        name = given.get("name") if isinstance(given, dict) else given
        if isinstance(given, dict) and given.get("external"):
            with review.at("miners", at, "external"):
                _together(review, [MinerSpec.model_validate(given)])
        elif isinstance(name, str):
            with review.at("miners", at, *["name"] * isinstance(given, dict)):
                miner = MINERS[name]
                for key, value in review.entries("miners", at, "params"):
                    with review.at("miners", at, "params", key):
                        miner.check(key, value)
    if len(review.mistakes) == before and (miners := review.value("miners")) is not None:
        with review.at("miners"):
            _together(review, miners)


def _together(review: Review, miners: list[Any]) -> None:
    if review.model in (AdviceRequest, EvaluationRequest):
        model: Any = review.model
        model.model_construct(miners=miners, model_ids=review.sent.get("model_ids")).miner_specs()
    else:
        resolve_miners(miners)


def _metrics(review: Review) -> None:
    seen: set[object] = set()
    for at, name in review.names("metrics"):
        with review.at("metrics", at):
            review.once("metric", METRICS[name].name, seen)
    if review.value("metrics") == []:
        with review.at("metrics"):
            resolve_metrics([])


def _weights(review: Review) -> None:
    measured = [name for _, name in review.names("metrics")] or list(DEFAULT_METRICS)
    if "metrics" not in review.model.model_fields:
        measured = [metric.name for metric in METRICS]
    for _, name in review.names("weights"):
        with review.at("weights", name):
            check_weighted(name, measured)
    if (weights := review.value("weights")) is not None and not any(weights.values()):
        with review.at("weights"):
            check_weights({}, measured)


def _masks(review: Review) -> None:
    for at, name in review.names("masks"):
        with review.at("masks", at):
            resolve_masks({name: review.sent["masks"][at]} if isinstance(at, str) else [name])


def _limits(review: Review) -> None:
    for name, asked in review.entries("limits"):
        if name in ("seconds", "memory_mb") and isinstance(asked, int | float):
            with review.at("limits", name):
                review.service.check_limit(name, min(asked, 1e300))


def _external(review: Review) -> None:
    """The results or the models of an external miner."""
    if not ("miner" in review.model.model_fields and (spec := review.study)):
        return
    if miner := review.value("miner"):
        with review.at("miner"):
            check_external(spec, miner)
    known, seen = external.log_positions(review.service, str(review.study_id)), set[object]()
    for at, file in review.entries("files"):
        if name := getattr(file, "filename", None):
            with review.at("files", at):
                review.once("log", named := external.log_id_of(without_folders(name)), seen)
                check_log(known, named)
    for at, result in review.entries("results"):
        if isinstance(result, dict) and isinstance(log_id := result.get("log_id"), str):
            with review.at("results", at, "log_id"):
                review.once("log", log_id, seen)
                check_log(known, log_id)
            for name, value in review.entries("results", at, "metrics"):
                with review.at("results", at, "metrics", name):
                    check_number(spec, log_id, name, value if isinstance(value, int | float) else None)
