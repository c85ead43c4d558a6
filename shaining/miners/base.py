"""The contract of a miner."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from shaining.defaults import none_as_default
from shaining.errors import InputError, unknown_name
from shaining.registry import Function
from shaining.specs.parts import Value


@none_as_default
@dataclass(frozen=True)
class Parameter:
    """A number between `low` and `high`."""

    default: float
    description: str = ""
    low: float = 0.0
    high: float = 1.0


class Keywords(NamedTuple):
    """The parameters of a function after its log. They take any JSON value, and keep their own defaults."""

    names: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    takes_any: bool = False

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Self:
        try:
            _, *others = inspect.signature(function).parameters.values()
        except ValueError:  # as for a compiled function
            return cls(takes_any=True)
        named = [one for one in others if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
        return cls(
            tuple(one.name for one in named),
            tuple(one.name for one in named if one.default is one.empty),
            any(one.kind is one.VAR_KEYWORD for one in others),
        )


@none_as_default
@dataclass(frozen=True)
class Miner:
    """An algorithm under study.

    `discover(log, **params)` takes a `Log`. For the built-in metrics it returns a `Model`, `Net`, `Diagram`
    or `Tree`, or pm4py's process tree, BPMN model or (net, initial marking, final marking). With your own
    metrics it may return anything.
    A request can set only the `parameters` that the miner declares, and its `keywords`. The library fills
    those in for a miner that is passed to it.
    Kept work is used again while `version` stays the same, so change it whenever the results may change.
    """

    name: str
    discover: Function
    description: str = ""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    keywords: Keywords | None = None
    version: str | int | None = None

    def complete(self, params: Mapping[str, Value]) -> dict[str, Value]:
        """Check the given parameters, and add the defaults of the other declared ones."""
        keywords = self.keywords or Keywords()
        for name, value in params.items():
            self.check(name, value)
        completed = {**{name: parameter.default for name, parameter in self.parameters.items()}, **params}
        if lacking := [name for name in keywords.required if name not in completed]:
            raise InputError(f"The miner {self.name!r} needs a value for {lacking[0]!r}. Set it in 'params'.")
        return completed

    def check(self, name: str, value: Value) -> None:
        """Check that a request may give this parameter this value. Raises `InputError`."""
        keywords = self.keywords or Keywords()
        known = {*self.parameters, *keywords.names}
        if name in self.parameters:
            low, high = self.parameters[name].low, self.parameters[name].high
            if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
                raise InputError(f"Set {name} of {self.name!r} to a number from {low:g} to {high:g}.")
        elif name not in known and not keywords.takes_any:
            if not known:
                raise InputError(f"The miner {self.name!r} has no parameters. Remove {name[:100]!r}.")
            raise unknown_name(f"{self.name} parameter", name, known)
