"""The contract of a miner."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shaining.errors import InputError, unknown_name
from shaining.registry import Function
from shaining.specs.parts import Value


@dataclass(frozen=True)
class Parameter:
    """A number between `low` and `high`."""

    default: float
    description: str = ""
    low: float = 0.0
    high: float = 1.0


@dataclass(frozen=True)
class Miner:
    """An algorithm under study.

    `discover(log, **params)` takes a `Log`. For the built-in metrics it returns a `Model`, `Net`, `Diagram`
    or `Tree`, or pm4py's process tree, BPMN model or (net, initial marking, final marking). With your own
    metrics it may return anything.
    A request can set only the `parameters` that the miner declares.
    """

    name: str
    discover: Function
    description: str = ""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)

    def complete(self, params: Mapping[str, Value]) -> dict[str, Value]:
        """Check the given parameters, and add the defaults of the others."""
        for name, value in params.items():
            if not self.parameters:
                raise InputError(f"The miner {self.name!r} has no parameters. Remove {name[:100]!r}.")
            if name not in self.parameters:
                raise unknown_name(f"{self.name} parameter", name, self.parameters)
            low, high = self.parameters[name].low, self.parameters[name].high
            if isinstance(value, bool | str) or not low <= value <= high:
                raise InputError(f"Set {name} of {self.name!r} to a number from {low:g} to {high:g}.")
        return {name: params.get(name, parameter.default) for name, parameter in self.parameters.items()}
