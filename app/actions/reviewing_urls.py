"""The checks of a `Review` of a request's path and query."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import cast

from pydantic import BaseModel

from app.actions import jobs, logs, models
from app.actions.review import Review, Target
from app.storage.jobs import COLLECTIONS, JobType
from shaining.analyses import ANALYSES, Filters, Query
from shaining.analyses.query import check_filters, select
from shaining.errors import Mistake, unknown_name
from shaining.features import find_feature
from shaining.metrics import METRICS
from shaining.miners import MINERS
from shaining.plots import FIGURES
from shaining.studies.arguments import split_names
from shaining.texts.latex import check_printable

_CATALOGUES: dict[str, tuple[str, Callable[[str], object]]] = {
    "/v1/features": ("feature", find_feature),
    "/v1/miners": ("miner", MINERS.__getitem__),
    "/v1/metrics": ("metric", METRICS.__getitem__),
}


def review_path(target: Target) -> list[Mistake]:
    return Review(target, BaseModel, target.parameters).run([_id, _name])


def review_query(target: Target, query: Mapping[str, list[str]]) -> list[Mistake]:
    return Review(target, Query, query).run([_filters, _table, _features_of_log, _catalogue])


def _id(review: Review) -> None:
    service = review.service
    finders: dict[str, Callable[[str], object]] = {
        "/v1/logs": service.log,
        "/v1/models": partial(models.find, service),
        **{path: partial(jobs.find, service, cast(JobType, kind)) for kind, path in COLLECTIONS.items()},
    }
    for collection, find in finders.items():
        if (id := review.target.id_in(collection)) is not None:
            with review.at("id"):
                find(id)


def _name(review: Review) -> None:
    kind, known = (
        ("table", list(ANALYSES)) if "/tables/" in review.target.route else ("figure", list(FIGURES))
    )
    if (name := review.sent.get("name")) is not None and name not in known:
        with review.at("name"):
            raise unknown_name(kind, name, known)


def _filters(review: Review) -> None:
    """Those of a study's tables."""
    for key in ("miner", "versus", "metric", "feature", "coalition", "game"):
        for value in review.sent.get(key, []):
            if review.study:
                with review.at(key):
                    select(review.study, cast(Filters, {key: [value]}))


def _table(review: Review) -> None:
    """One route has all tables as files, and not each takes every filter and format."""
    name = review.target.parameters.get("name")
    if "/tables/" in review.target.route and name in ANALYSES:
        for key in filter(Query.model_fields.__contains__, review.sent):
            with review.at(key):
                check_filters(
                    cast(Filters, {key: review.sent[key]}), ANALYSES[name].filters, f"The table {name}"
                )
        if review.sent.get("format") == ["latex"]:
            with review.at("format"):
                check_printable(name)


def _features_of_log(review: Review) -> None:
    names = split_names(review.sent.get("feature", []))
    if review.target.id_in("/v1/logs") and names != ["all"]:
        for name in names:
            with review.at("feature"):
                logs.refuse_slow(find_feature(name))


def _catalogue(review: Review) -> None:
    if review.target.route in _CATALOGUES:
        key, find = _CATALOGUES[review.target.route]
        for name in review.sent.get(key, []):
            with review.at(key):
                find(name)
