"""Catalogues of named parts that installed packages can extend through entry points."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Generic, Protocol, TypeVar

from shaining.errors import unknown_name

# A function, or its "module:name" where importing it is slow and should wait until it runs.
Function = Callable[..., Any] | str


def load(function: Function) -> Callable[..., Any]:
    return resolve_name(function) if isinstance(function, str) else function


def call(function: Function, /, *arguments: Any) -> Any:
    """Import a function if it is given by name, and call it. A task uses this to leave imports to workers."""
    return load(function)(*arguments)


class Named(Protocol):
    @property
    def name(self) -> str: ...


Part = TypeVar("Part", bound=Named)


class Registry(Generic[Part]):
    """The built-in parts of one kind, and those in the entry point group `shaining.<kind>s`.

    An entry point names a part, or a plain function that `wrap(name, function)` turns into one.
    The `yielding` built-in parts give their name up to a part that a user passes to a call.
    """

    def __init__(
        self,
        kind: str,
        built_in: Iterable[Part],
        wrap: Callable[[str, Callable[..., Any]], Part],
        yielding: Iterable[Part] = (),
    ) -> None:
        self.kind = kind
        self._built_in = tuple(built_in)
        self._wrap = wrap
        self._yielding = tuple(yielding)

    @cached_property
    def _parts(self) -> dict[str, Part]:
        parts = list(self._built_in)
        for entry in entry_points(group=f"shaining.{self.kind}s"):
            loaded = entry.load()
            parts.append(self._wrap(entry.name, loaded) if callable(loaded) else loaded)
        return {part.name: part for part in parts}

    def register(self, part: Part | Callable[..., Any]) -> Part:
        """Add a part, or a plain function under its own name."""
        named = self._wrap(part.__name__, part) if callable(part) else part
        self._parts[named.name] = named
        return named

    def unregister(self, name: str) -> None:
        """Remove a part. A built-in one that had given its name up gets it back."""
        del self._parts[name]
        self._parts |= {part.name: part for part in self._yielding if part.name == name}

    def is_taken(self, name: str) -> bool:
        """Return whether a part has this name, and does not give it up."""
        return name in self and self[name] not in self._yielding

    def is_built_in(self, name: str) -> bool:
        return self[name] in self._built_in

    def __getitem__(self, name: str) -> Part:
        if name not in self._parts:
            raise unknown_name(self.kind, name, self._parts)
        return self._parts[name]

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts.values())
