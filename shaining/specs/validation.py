"""Checking plain data against a model, with errors that say what to change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from shaining.errors import FieldPath, InputError, Mistake

Parsed = TypeVar("Parsed", bound=BaseModel)
Id = Annotated[str, Field(min_length=1, max_length=100)]
# Of one request. Further ones are not looked for.
MAX_MISTAKES = 500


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
        raise invalid(error, given, *within) from None


def invalid(error: ValidationError, given: Any, *within: str | int) -> InputError:
    mistakes = [Mistake((*within, *path), detail) for path, detail in mistakes_of(error.errors(), given)]
    return InputError(" ".join(sentence(mistake, "spec") for mistake in mistakes[:10])).of(mistakes)


def sentence(mistake: Mistake, whole: str) -> str:
    return f"{'.'.join(map(str, mistake.path))[:200] or whole}: {mistake.detail}"


def mistakes_of(errors: Sequence[Mapping[str, Any]], given: Any) -> list[Mistake]:
    """One for each wrong field of `given`, from pydantic's errors, which has one for each form of a union."""
    located = [(_path(error, given), error) for error in errors[:MAX_MISTAKES]]
    outer = {path[:n] for path, _ in located for n in range(len(path))}
    messages: dict[FieldPath, dict[str, None]] = {}
    for path, error in located:
        # Where another form of the union fits and has a mistake inside, this form was not meant.
        if not (path in outer and error["type"].endswith("_type")):
            messages.setdefault(path, {})[error["msg"].removeprefix("Value error, ").rstrip(".")] = None
    return [
        Mistake(path, " or ".join([first, *(other.removeprefix("Input should be ") for other in rest)]) + ".")
        for path, (first, *rest) in messages.items()
    ]


def _path(error: Mapping[str, Any], given: Any) -> FieldPath:
    """pydantic's also names the form of each union on the way, which the sender never wrote."""
    path = []
    for part in error["loc"]:
        in_list = isinstance(given, list | tuple) and isinstance(part, int) and part < len(given)
        if in_list or (isinstance(given, Mapping) and part in given):
            path.append(part)
            given = given[part]
    return (*path, *error["loc"][-1:]) if error["type"] == "missing" else tuple(path)


def refuse_repeats(kind: str, items: Iterable[object], mend: str = "Give each once.") -> None:
    for item, n in Counter(items).items():
        if n > 1:
            raise InputError(f"The {kind} {item!r} is repeated. {mend}")
