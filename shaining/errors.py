"""The errors that SHAining raises on purpose. Each message names the cause and the mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple, Self

# The keys and positions that lead to a field of a request. Without any, it is the whole request.
FieldPath = tuple[str | int, ...]


class Mistake(NamedTuple):
    path: FieldPath
    detail: str

    def __str__(self) -> str:
        field = ".".join(map(str, self.path))[:200]
        return f"{field}: {self.detail}" if field else self.detail


class InputError(ValueError):
    """A file, spec or argument that cannot be used as it is. `mistakes` are the wrong fields, if known."""

    mistakes: tuple[Mistake, ...] = ()

    def at(self, *path: str | int) -> Self:
        """Mark the field at this path of the request as the wrong one."""
        return self.of([Mistake(path, str(self))])

    def about(self, *keys: str) -> Self:
        """Mark these keys of the request as wrong, unless the error names its fields already."""
        return self.of(self.mistakes or [Mistake((key,), str(self)) for key in keys])

    def of(self, mistakes: Iterable[Mistake]) -> Self:
        self.mistakes = tuple(mistakes)
        return self


class LimitError(InputError):
    """An input past a stated limit of size or nesting."""


class UnknownId(InputError):
    """An id of a log, a model or a job that the store does not have."""


def unknown_name(kind: str, name: str, known: Iterable[str], n_near: int = 1) -> InputError:
    """The error for a name that is not in a catalogue, with the `n_near` nearest ones that are."""
    names = sorted(known)
    spelt = {known[:100].lower(): known[:100] for known in reversed(names)}
    near = partial(get_close_matches, name[:100].lower(), spelt)
    nearest = near(n=n_near) or near(n=1, cutoff=0)
    hint = f" Did you mean {' or '.join(repr(spelt[one]) for one in nearest)}?" if nearest else ""
    choices = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 13 else ""
    return InputError(f"Unknown {kind} {name[:100]!r}.{hint}{choices}")
