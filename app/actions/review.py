"""Every mistake of meaning in a request that was refused, each with the path to its field.

The checks are those of the library, which stops at the first. Here each is given one field at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from app.actions import jobs
from app.errors import NotFound
from app.service import Service
from app.storage.studies import spec_of
from shaining.errors import FieldPath, InputError, Mistake
from shaining.specs.spec import StudySpec
from shaining.specs.validation import MAX_MISTAKES, refuse_repeats


class _Enough(Exception):
    """As many mistakes are known as an answer lists."""


class Target(NamedTuple):
    """What a request's URL leads to."""

    service: Service
    route: str  # such as /v1/studies/{id}/logs
    parameters: Mapping[str, str]

    def id_in(self, collection: str) -> str | None:
        return self.parameters.get("id") if self.route.startswith(f"{collection}/") else None


class Review:
    """`faults` are the fields whose shape is wrong. They are reported already, and are passed over."""

    def __init__(
        self,
        target: Target,
        model: type[BaseModel],
        sent: Mapping[str, Any],
        faults: Iterable[FieldPath] = (),
    ) -> None:
        self.target, self.service, self.model, self.sent = target, target.service, model, sent
        self.mistakes: list[Mistake] = []
        self.study_id, self._faults = target.id_in("/v1/studies"), set(faults)

    @cached_property
    def study(self) -> StudySpec | None:
        """The one in the URL."""
        with suppress(NotFound):
            return spec_of(jobs.find(self.service, "study", self.study_id)) if self.study_id else None
        return None

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """A refusal in the block is a mistake in this field, and ends only the block."""
        try:
            yield
        except ValidationError:
            pass
        except (InputError, NotFound) as error:
            if path not in self._faults:
                named = getattr(error, "mistakes", ()) or [Mistake(path, str(error))]
                self.mistakes += [own for own in named if own.path[: len(path)] == path]
        if len(self.mistakes) >= MAX_MISTAKES:
            raise _Enough

    def value(self, key: str) -> Any:
        """The field as its model reads it. None if it is absent, or has a fault."""
        field = self.model.model_fields.get(key)
        if field is None or self.sent.get(key) is None or any(path[:1] == (key,) for path in self._faults):
            return None
        with suppress(ValidationError):
            return TypeAdapter(field.rebuild_annotation()).validate_python(self.sent[key])
        return None

    def entries(self, *path: str | int) -> list[tuple[Any, Any]]:
        """Of the list or object there: each position or key, with its value as it was sent."""
        held: Any = self.sent if path[0] in self.model.model_fields else {}
        for part in path:
            held = (
                held.get(part) if isinstance(held, Mapping) else held[part] if isinstance(part, int) else None
            )
        if path in self._faults or not isinstance(held, dict | list):
            return []
        return list(held.items() if isinstance(held, dict) else enumerate(held))

    def names(self, *path: str | int) -> list[tuple[Any, str]]:
        """Those in a list, or the keys of an object, each with its position or key."""
        named = ((at, at if isinstance(at, str) else value) for at, value in self.entries(*path))
        return [(at, name) for at, name in named if isinstance(name, str)]

    def once(self, kind: str, name: object, seen: set[object]) -> None:
        refuse_repeats(kind, [name] * (1 + (name in seen)))
        seen.add(name)

    def run(self, checks: Sequence[Callable[["Review"], None]]) -> list[Mistake]:
        with suppress(_Enough):
            for check in checks:
                check(self)
        return self.mistakes
