"""What a caller asks of a table, and the same in a study's own numbering."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from pydantic import BaseModel, Field

from shaining.errors import InputError, unknown_name
from shaining.features import FEATURES
from shaining.games.lattice import parse_coalition
from shaining.studies.spec import Baseline, StudySpec


class Filters(TypedDict, total=False):
    """The keyword arguments of every table and figure. None is no filter."""

    baseline: Baseline | None
    miner: str | None
    metric: str | None
    feature: str | None
    coalition: str | Mapping[str, float] | None
    game: str | Mapping[str, float] | None
    log_id: str | None


class Query(BaseModel):
    """`Filters` as text, for a query string."""

    baseline: Baseline | None = Field(None, description="By default, the study's.")
    miner: str | None = Field(None, description="A miner's label.")
    metric: str | None = None
    feature: str | None = Field(None, description="A name or short name.")
    coalition: str | None = Field(None, description="`name=value;...`. Empty text is the empty coalition.")
    game: str | None = Field(None, description="`name=value;...`: a game and its sub-coalitions.")
    log_id: str | None = None


@dataclass(frozen=True)
class Selection:
    """Filters as positions in the spec and the lattice. A game is given by its coalition."""

    spec: StudySpec
    miner: int | None
    metric: int | None
    feature: int | None
    coalition: int | None
    game: int | None
    log_id: str | None

    @property
    def miners(self) -> Sequence[int]:
        return range(len(self.spec.miners)) if self.miner is None else [self.miner]

    @property
    def metrics(self) -> Sequence[int]:
        return range(len(self.spec.metrics)) if self.metric is None else [self.metric]


def short_name(feature: str) -> str:
    return (FEATURES[feature].short if feature in FEATURES else None) or feature


def feature_names(spec: StudySpec) -> dict[str, str]:
    """Each name or short name that stands for a feature of the study. A table's own names come first."""
    return {short_name(name): name for name in spec.features} | {name: name for name in spec.features}


def select(spec: StudySpec, filters: Filters) -> Selection:
    """Raises `InputError` for a name or value that the study doesn't have."""
    names = feature_names(spec)

    def position(kind: str, name: str | None, known: list[str]) -> int | None:
        if name is not None and name not in known:
            raise unknown_name(kind, name, known)
        return None if name is None else known.index(name)

    def number(given: str | Mapping[str, float] | None) -> int | None:
        if given is None:
            return None
        players = parse_coalition(given) if isinstance(given, str) else given
        named = {names.get(name, name): value for name, value in players.items()}
        if len(named) < len(players):
            raise InputError("The coalition names a feature twice. Give one value per feature.")
        return spec.lattice.number(named)

    feature = filters.get("feature")
    if feature is not None and feature not in names:
        raise unknown_name("feature", feature, spec.features)
    game = number(filters.get("game"))
    if game is not None and game < spec.lattice.games[0, -1]:
        raise InputError(f"A game of this study has {spec.max_players} players. Give a value for each.")
    return Selection(
        spec,
        position("miner", filters.get("miner"), spec.labels),
        position("metric", filters.get("metric"), spec.metrics),
        None if feature is None else spec.lattice.features.index(names[feature]),
        number(filters.get("coalition")),
        game,
        filters.get("log_id"),
    )
