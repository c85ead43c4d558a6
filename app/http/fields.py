"""The wrong fields of a request that was refused: all of them, each with a JSON pointer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from app.actions.review import Target
from app.actions.reviewing import review_body
from app.actions.reviewing_urls import review_path, review_query
from app.errors import NotFound
from shaining.errors import FieldPath, Mistake
from shaining.specs.validation import MAX_MISTAKES, mistakes_of, sentence
from shaining.studies.request import REQUESTS

# With the part of the request that its path starts from.
Located = tuple[str, Mistake]
_SENTENCES = 10
_MOST_TEXTS = 10_000
_UNKNOWN_KEY = "Unknown key. Remove it, or see /docs for those that this request takes."


class SentBody(NamedTuple):
    """A request's JSON or form. None if its route takes neither."""

    content: Any
    # What it is checked against. Where it does not say which it is, there are several.
    models: Sequence[type[BaseModel]]
    # For a body that was translated: where its sender wrote a field.
    written_at: Callable[[FieldPath], FieldPath] = tuple


class WrongField(BaseModel):
    pointer: str = Field(
        description="A JSON pointer into the body or the form. It is empty for the request as a whole.",
        examples=["/features/activities_q1/max"],
    )
    detail: str
    place: Literal["path", "query", "header"] | None = Field(
        None,
        alias="in",
        description="Only for a field outside the body: what the pointer points into.",
        exclude_if=lambda place: place is None,
    )

    @classmethod
    def of(cls, place: str, mistake: Mistake) -> Self:
        parts = (str(part)[:1000].replace("~", "~0").replace("/", "~1") for part in mistake.path)
        texts = {"pointer": "".join(f"/{part}" for part in parts), "detail": mistake.detail}
        plain = {key: text.encode(errors="replace").decode() for key, text in texts.items()}
        return cls.model_validate(plain | {"in": None if place == "body" else place})


class WrongFields(Exception):
    def __init__(self, detail: str, cause: Exception, fields: list[WrongField]) -> None:
        super().__init__(detail)
        self.cause = cause
        self.fields = fields


def with_wrong_fields(
    error: Exception, errors: Sequence[Any], request: Request, body: SentBody
) -> WrongFields:
    """A route stops at its first mistake, so the others are looked for here. `errors` are pydantic's."""
    query = {key: request.query_params.getlist(key) for key in request.query_params}
    sent = {
        "path": request.path_params,
        "query": query,
        "header": dict(request.headers),
        "body": body.content,
    }
    target = Target(request.app.state.service, request.scope["route"].path, request.path_params)

    def as_written(found: list[Located]) -> list[Located]:
        return [
            (at, own._replace(path=body.written_at(own.path)) if at == "body" else own) for at, own in found
        ]

    shape = _of_shape(errors, sent, body.models)
    refused_keys = {own.path[0] for place, own in shape if place == "query"}
    meaning = [("path", own) for own in review_path(target)]
    meaning += [("query", own) for own in review_query(target, query) if own.path[0] not in refused_keys]
    meaning += [("body", own) for own in _of_body(target, body, [own for at, own in shape if at == "body"])]
    shape, meaning = as_written(shape), as_written(meaning)

    said = [] if isinstance(error, RequestValidationError) else [str(error)]
    # Where the review has found the route's own mistake, it knows best where that is.
    is_found = not said or any(own.detail in said[0] for _, own in meaning)
    raised = [] if is_found else as_written(_located(error, sent))
    named = {(place, own.path) for place, own in raised if place == "body"}
    meaning = [(place, own) for place, own in meaning if (place, own.path) not in named]
    said += [sentence(own, place) for place, own in shape]
    said += [own.detail for _, own in meaning if not (said and own.detail in said[0])]
    fields = [WrongField.of(*each) for each in dict.fromkeys((raised + shape + meaning)[:MAX_MISTAKES])]
    return WrongFields(" ".join(list(dict.fromkeys(said))[:_SENTENCES]), error, fields)


def _of_shape(errors: Sequence[Any], sent: Mapping[str, Any], models: Sequence[type]) -> list[Located]:
    by_place = defaultdict(list)
    for error in errors[:MAX_MISTAKES]:
        place, *path = error["loc"]
        if place == "body" and any(model in REQUESTS.values() for model in models):
            del path[:1]  # the study's kind
        message = error["msg"]
        if error["type"] == "extra_forbidden" and place == "body" and path in (["dry_run"], ["name"]):
            message = f"This goes in the URL's query, as ?{path[0]}=..., and not in the body."
        elif error["type"] == "extra_forbidden":
            message = _UNKNOWN_KEY
        by_place[place].append(error | {"loc": ["kind"] if error["type"] == "kind" else path, "msg": message})
    return [(place, own) for place, held in by_place.items() for own in mistakes_of(held, sent[place])]


def _of_body(target: Target, body: SentBody, shape: list[Mistake]) -> list[Mistake]:
    """Those beside the mistakes of its `shape`. In a study of no known kind, what is wrong in every kind."""
    if not (body.models and isinstance(body.content, dict)):
        return []
    if len(body.models) == 1:
        return review_body(target, body.models[0], body.content, [own.path for own in shape])
    by_kind = [_as_kind(target, kind, body.content) for kind in REQUESTS]
    wrong = [{own.path for own in found} for found in by_kind]
    common: dict[FieldPath, Mistake] = {}
    # A kind that has the key says best what is wrong with it.
    for own in sorted(
        (own for found in by_kind for own in found), key=lambda own: own.detail == _UNKNOWN_KEY
    ):
        if all(any(own.path[: n + 1] in paths for n in range(len(own.path))) for paths in wrong):
            common.setdefault(own.path, own)
    return list(common.values())


def _as_kind(target: Target, kind: str, content: Mapping[str, Any]) -> list[Mistake]:
    model, body, errors = REQUESTS[kind], {**content, "kind": kind}, []
    try:
        model.model_validate(body)
    except ValidationError as error:
        errors = [own | {"loc": ("body", kind, *own["loc"])} for own in error.errors()]
    shape = [own for _, own in _of_shape(errors, {"body": body}, [model])]
    return shape + _of_body(target, SentBody(body, [model]), shape)


def _located(error: Exception, sent: Mapping[str, Any]) -> list[Located]:
    """The fields that the error names, or else quotes. Otherwise it is about the file, or the whole body."""
    text, body = str(error), sent["body"]
    files = tuple(key for key in ("file", "files") if isinstance(body, dict) and key in body)[:1]
    if named := getattr(error, "mistakes", ()):
        # No pointer leads into a file, so the path there becomes part of the detail.
        in_file = [own for own in named if files and not (own.path and own.path[0] in body)]
        return [("body", Mistake(files, sentence(own, "file")) if own in in_file else own) for own in named]
    quoted = [
        (place, Mistake(path if place == "body" else path[:1], text))
        for place in ("path", "query", "body")
        for path, own in islice(_texts(sent[place]), _MOST_TEXTS)
        if repr(own[:100]) in text and path[0] != "name"
    ]
    if quoted or isinstance(error, NotFound) or body is None:
        return quoted
    return [("body", Mistake(files, text))]


def _texts(held: Any, *path: str | int) -> Iterator[tuple[FieldPath, str]]:
    """Each text that the sender chose: values, and keys below the top."""
    if path and isinstance(held, str):
        yield path, held
    items = held if isinstance(held, list) else ()
    for at, inner in held.items() if isinstance(held, dict) else enumerate(items):
        if path and isinstance(at, str):
            yield (*path, at), at
        yield from _texts(inner, *path, at)
