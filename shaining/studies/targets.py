"""The ways in which a request gives the values of a player: a list, a span, or bins."""

from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from shaining import limits
from shaining.errors import InputError
from shaining.specs.fields import (
    Context,
    Target,
    checked,
)
from shaining.specs.validation import Strict, refuse_repeats, shape_of


class Span(Strict):
    """`steps` equidistant values from `min` to `max`."""

    min: Target
    max: Target
    steps: int = Field(ge=1, le=limits.MAX_VALUES)


def values_of(name: str, targets: list[float] | Span) -> list[float]:
    """Return the values of a list or a span in ascending order, or raise `InputError`."""
    if isinstance(targets, Span):
        if targets.min > targets.max or (targets.steps == 1 and targets.min != targets.max):
            raise InputError(f"The range of {name} needs 'min' below 'max' and at least 2 'steps'.")
        # Twelve digits keep a value as users would type it: 0.3, not 0.30000000000000004.
        targets = [float(f"{value:.12g}") for value in np.linspace(targets.min, targets.max, targets.steps)]
    if not targets:
        raise InputError(f"The list of values of {name} is empty. Give it at least one value.")
    refuse_repeats(f"{name} value", targets)
    return sorted(value + 0.0 for value in targets)


class Bins(Strict):
    """Intervals that each hold about the same share of the generator's logs."""

    bins: int = Field(ge=1, le=limits.MAX_BINS)


class Edges(Strict):
    """The intervals between these edges. The first and the last edge may be null, for no bound."""

    edges: list[Target | None] = Field(min_length=2, max_length=limits.MAX_BINS + 1)
    values: list[Target] | None = Field(
        None,
        description="What results call each interval. By default the median of the generator's logs in it.",
    )

    @model_validator(mode="after")
    def _ascend(self) -> Self:
        if None in self.edges[1:-1]:
            raise ValueError("Only the first and the last edge can be null.")
        edges = [edge for edge in self.edges if edge is not None]
        if edges != sorted(set(edges)):
            raise ValueError("Give the edges in ascending order, each once.")
        if self.values is not None and not (
            len(self.values) == len(self.edges) - 1
            and self.values == sorted(set(self.values))
            and all(
                (low is None or low <= value) and (high is None or value <= high)
                for (low, high), value in zip(pairwise(self.edges), self.values, strict=True)
            )
        ):
            raise ValueError("Give one value inside each interval, or leave 'values' out.")
        return self


def _form(targets: Any) -> str:
    keys = dict(targets) if shape_of(targets) == "object" else {}
    return "binned" if "bins" in keys else "edged" if "edges" in keys else shape_of(targets)


def _check_targets(targets: list[float] | Span | Bins | Edges, context: Context) -> None:
    if (player := context.player) is None:
        return
    if isinstance(targets, list | Span):
        player.refuse_impossible(values_of(player.name, targets))
        return
    context.chosen["binned"].append(player)
    if isinstance(targets, Edges) and player.low is not None and targets.edges[:2] == [None, player.low]:
        raise InputError(f"No log has {player.name} below {player.low:g}. Remove the first bin.").at(
            "edges", 0
        )


_Values = Annotated[list[Target], Field(max_length=limits.MAX_VALUES)]
_Listed = Annotated[_Values, Tag("plain")]
_Spanned = Annotated[Span, Tag("object")]
ListedTargets = Annotated[_Values, checked(_check_targets)]
Targets = Annotated[
    _Listed | _Spanned | Annotated[Bins, Tag("binned")] | Annotated[Edges, Tag("edged")],
    Discriminator(_form),
    checked(_check_targets),
]
FactorValues = Annotated[_Listed | _Spanned, Discriminator(shape_of), checked(_check_targets)]
