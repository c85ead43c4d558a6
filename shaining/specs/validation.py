"""Reading plain data into a model, with one error that names every wrong field."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from shaining.errors import FieldPath, InputError, LimitError, Mistake, UnknownId

Parsed = TypeVar("Parsed")
Id = Annotated[str, Field(min_length=1, max_length=100)]
# A request's further mistakes are not looked for.
MAX_MISTAKES = 500
_MISTAKES_IN_A_MESSAGE = 10


class Strict(BaseModel):
    """A model in which a misspelt key is an error, and so is NaN."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Mistakes:
    """Collects the errors of several fields. Its `with` block ends by raising them as one `InputError`."""

    def __init__(self) -> None:
        self.found: list[Mistake] = []
        self._classes: set[type] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if self.found and raised is None:
            raise self.error()

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """An `InputError` in this block ends only the block. Its own paths continue from `path`."""
        try:
            yield
        except InputError as error:
            self.add(error, *path)
        if len(self.found) >= MAX_MISTAKES:
            raise self.error()

    def add(self, error: InputError, *path: str | int) -> None:
        inner = error.mistakes or [Mistake((), str(error))]
        self.found += [Mistake((*path, *mistake.path), mistake.detail) for mistake in inner]
        self._classes.add(type(error))

    def error(self) -> InputError:
        """The error is a `LimitError` or an `UnknownId` only if all the collected errors are."""
        mistakes = list(dict.fromkeys(self.found))[:MAX_MISTAKES]
        for shared in (LimitError, UnknownId, InputError):
            if all(issubclass(each, shared) for each in self._classes):
                break
        return shared(message_of(mistakes)).of(mistakes)


@contextmanager
def within(*path: str | int) -> Iterator[None]:
    """An `InputError` in this block is about the field at `path`."""
    with Mistakes() as mistakes, mistakes.at(*path):
        yield


def message_of(mistakes: Sequence[Mistake]) -> str:
    shown = " ".join(map(str, mistakes[:_MISTAKES_IN_A_MESSAGE]))
    further = len(mistakes) - _MISTAKES_IN_A_MESSAGE
    return f"{shown} Further mistakes: {further}." if further > 0 else shown


def parse(model: type[Parsed] | TypeAdapter[Parsed], given: Any, context: object = None) -> Parsed:
    """Read data as a model, or raise `InputError`. Names and ids are looked up only with a `Context`."""
    adapter = model if isinstance(model, TypeAdapter) else TypeAdapter(model)
    try:
        return adapter.validate_python(given, context=context)
    except ValidationError as error:
        raise invalid(error, given) from None


def invalid(error: ValidationError, given: Any) -> InputError:
    """Turn pydantic's errors, one for each form of a union, into one mistake for each wrong field."""
    located = [(_path(each, given), each) for each in error.errors()[:MAX_MISTAKES]]
    outer = {path[:n] for path, _ in located for n in range(len(path))}
    mistakes, alternatives = Mistakes(), dict[FieldPath, list[str]]()
    for path, each in located:
        if each["type"] == "value_error":
            mistakes.add(cause_of(each), *path)
        # Where another form of the union fits and has a mistake inside, this form was not meant.
        elif not (path in outer and each["type"].endswith("_type")):
            alternatives.setdefault(path, []).append(str(cause_of(each)).rstrip("."))
    for path, texts in alternatives.items():
        first, *others = dict.fromkeys(texts)
        text = " or ".join([first, *(other.removeprefix("Input should be ") for other in others)])
        mistakes.add(InputError(f"{text}."), *path)
    return mistakes.error()


def cause_of(error: Mapping[str, Any]) -> InputError:
    """What one of pydantic's errors says. An `InputError` that a validator raised is returned itself."""
    if isinstance(raised := error.get("ctx", {}).get("error"), InputError):
        return raised
    if error["type"] == "extra_forbidden":
        return InputError("Unknown key. Remove it, or correct its spelling.")
    return InputError(error["msg"].removeprefix("Value error, ").rstrip(".") + ".")


def _path(error: Mapping[str, Any], given: Any) -> FieldPath:
    """Return an error's path without the forms of unions that pydantic adds, which the sender never wrote."""
    if error["type"] == "value_error" and len(error["loc"]) == 1:
        return tuple(error["loc"])  # a key that was left out can be wrong too
    path = []
    for part in error["loc"]:
        in_list = isinstance(given, list | tuple) and isinstance(part, int) and part < len(given)
        if in_list or (isinstance(given, Mapping) and part in given):
            path.append(part)
            given = given[part]
    return (*path, *error["loc"][-1:]) if error["type"] == "missing" else tuple(path)


def shape_of(value: Any) -> str:
    """Name a value's shape. A union that is told apart by shape gives one error, not one per form."""
    return "object" if isinstance(value, Mapping | BaseModel) else "plain"


def refuse_repeats(kind: str, items: Iterable[object], mend: str = "Give each once.") -> None:
    for item, n in Counter(items).items():
        if n > 1:
            raise InputError(f"The {kind} {item!r} is repeated. {mend}")
