"""Checking plain data against a model, with errors that say what to change."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from shaining.errors import InputError

Parsed = TypeVar("Parsed", bound=BaseModel)
Id = Annotated[str, Field(min_length=1, max_length=100)]
# The tags of a union whose forms `shape_of` tells apart. They stand in an error's path, but in no request.
SHAPES = ("plain", "object", "binned", "edged")


class Strict(BaseModel):
    """A misspelt key is an error, and so is NaN."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def shape_of(value: Any) -> str:
    """Telling the forms of a union apart by shape gives one error for a mistake, not one per form."""
    return "object" if isinstance(value, Mapping | BaseModel) else "plain"


def parse(model: type[Parsed], given: Mapping[str, Any], *within: str) -> Parsed:
    """Raises `InputError`. `within` is the path of `given` in the request."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(describe(error, *within)) from None


def describe(error: ValidationError, *within: str) -> str:
    """One sentence per mistake, each with the path to it."""
    paths = (
        (".".join(str(part) for part in (*within, *item["loc"]) if part not in SHAPES), item["msg"])
        for item in error.errors()[:10]
    )
    return " ".join(f"{path[:200] or 'spec'}: {message.rstrip('.')}." for path, message in paths)


def refuse_repeats(kind: str, items: Iterable[object], mend: str = "Give each once.") -> None:
    for item, n in Counter(items).items():
        if n > 1:
            raise InputError(f"The {kind} {item!r} is repeated. {mend}")
