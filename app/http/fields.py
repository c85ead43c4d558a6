"""The wrong fields of a request that was refused: all of them, each with a JSON pointer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, Self

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.datastructures import FormData

from app.actions.reviewing import review_body, review_query
from app.errors import NotFound
from shaining.errors import FieldPath, Mistake
from shaining.specs.validation import MAX_MISTAKES, mistakes_of, sentence
from shaining.studies.request import REQUESTS

# With the part of the request that its path starts from.
Located = tuple[str, Mistake]
_SENTENCES = 10
_MOST_TEXTS = 10_000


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


async def with_wrong_fields(error: Exception, request: Request, model: type[BaseModel] | None) -> WrongFields:
    """A route stops at its first mistake, so the others are looked for here."""
    sent = _sent(request)
    shape = _of_shape(error.errors(), sent, model) if isinstance(error, RequestValidationError) else []
    of_study = "/v1/studies/" in request.scope["route"].path
    about = request.app.state.service, request.path_params["id"] if of_study and request.path_params else None
    meaning = [("query", own) for own in await run_in_threadpool(review_query, *about, request.query_params)]
    if model and isinstance(body := getattr(request.state, "sent", None), dict):
        faults = [own.path for place, own in shape if place == "body"]
        meaning += [
            ("body", own) for own in await run_in_threadpool(review_body, *about, model, body, faults)
        ]
    said = [sentence(own, place) for place, own in shape] or [str(error)]
    first = shape if shape or any(own.detail in said[0] for _, own in meaning) else _located(error, sent)
    if not shape:
        meaning = [(place, own) for place, own in meaning if (place, (own.path, said[0])) not in first]
    found, others = first + meaning, [own.detail for _, own in meaning if own.detail not in said[0]]
    if getattr(request.state, "notes", None):
        # The authors' config was translated, and has none of these fields.
        found = [(place, Mistake((), own.detail) if place == "body" else own) for place, own in found]
    fields = [WrongField.of(*each) for each in dict.fromkeys(found[:MAX_MISTAKES])]
    return WrongFields(" ".join(list(dict.fromkeys(said + others))[:_SENTENCES]), error, fields)


def _sent(request: Request) -> dict[str, Any]:
    form = request._form or FormData()  # as it was parsed: the stream cannot be read again
    return {
        "path": request.path_params,
        "query": {key: request.query_params.getlist(key) for key in request.query_params},
        "header": dict(request.headers),
        "body": getattr(request.state, "sent", dict(form) if request.method == "POST" else None),
    }


def _of_shape(errors: Sequence[Any], sent: Mapping[str, Any], model: type[BaseModel] | None) -> list[Located]:
    by_place = defaultdict(list)
    for error in errors[:MAX_MISTAKES]:
        place, *path = error["loc"]
        if place == "body" and model in REQUESTS.values():
            del path[:1]  # the study's kind
        message = error["msg"]
        if error["type"] == "extra_forbidden" and place == "body" and path in (["dry_run"], ["name"]):
            message = f"This goes in the URL's query, as ?{path[0]}=..., and not in the body."
        elif error["type"] == "extra_forbidden":
            message = "Unknown key. Remove it, or see /docs for those that this request takes."
        by_place[place].append(error | {"loc": ["kind"] if error["type"] == "kind" else path, "msg": message})
    return [(place, own) for place, held in by_place.items() for own in mistakes_of(held, sent[place])]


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
