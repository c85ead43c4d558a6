"""What a caller asks of a table, and the same in a study's own numbering."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict, get_args

from pydantic import BaseModel, Field

from shaining.errors import InputError, unknown_name
from shaining.features import FEATURES, find_feature
from shaining.games.lattice import parse_coalition
from shaining.specs.spec import StudySpec
from shaining.specs.valuation import AttributionMethod, Baseline, Valuation
from shaining.studies.arguments import as_list

Names = str | Sequence[str] | None
Players = str | Mapping[str, float]


class Filters(TypedDict, total=False):
    """The keyword arguments of every table and figure. None is no filter, and a list takes several."""

    baseline: Baseline | None
    attribution: AttributionMethod | None
    miner: Names
    versus: str | None
    metric: Names
    feature: Names
    coalition: Players | Sequence[Players] | None
    game: Players | Sequence[Players] | None
    log_id: Names


class Query(BaseModel):
    """`Filters` as text, for a query string. Those that are lists can be repeated."""

    baseline: Baseline | None = Field(None, description="By default, the study's.")
    attribution: AttributionMethod | None = Field(
        None,
        description="`marginal` is a feature's own effect, with the other features held equal. `conditional` "
        "is the paper's method. By default, the study's.",
    )
    miner: list[str] = Field([], description="A miner's label.")
    versus: str | None = Field(
        None,
        description="Another miner's label. The answer is then about `miner` minus this one, on the logs "
        "that both scored. Without `miner`, it is about each of the others.",
    )
    metric: list[str] = []
    feature: list[str] = Field([], description="A name or short name.")
    coalition: list[str] = Field([], description="`name=value;...`. Empty text is the empty coalition.")
    game: list[str] = Field([], description="`name=value;...`: a game and its sub-coalitions.")
    log_id: list[str] = []


class RowFilter(NamedTuple):
    """Filters as ascending positions in the spec and the lattice. An empty one is no filter."""

    miner: tuple[int, ...]
    versus: int | None
    metric: tuple[int, ...]
    feature: tuple[int, ...]
    coalition: tuple[int, ...]
    game: tuple[int, ...]  # each by its coalition
    log_id: tuple[str, ...]
    # The positions of all that are shown, whether or not they are filtered.
    miners: tuple[int, ...]
    metrics: tuple[int, ...]


def short_name(feature: str) -> str:
    return (FEATURES[feature].short if feature in FEATURES else None) or feature


def feature_names(spec: StudySpec) -> dict[str, str]:
    """Map each name or short name to its feature in the study. An imported table's names come first."""
    return {short_name(name): name for name in spec.features} | {name: name for name in spec.features}


def full_name(spec: StudySpec, name: str) -> str:
    """The full name of one of the study's features, or else of any feature that is known here."""
    if name in (names := feature_names(spec) | {name: name for name in spec.predictors}):
        return names[name]
    try:
        return find_feature(name).name
    except InputError:
        raise unknown_name("feature", name, spec.features) from None


def check_filters(filters: Filters, known: tuple[str, ...], subject: str) -> None:
    for key, value in filters.items():
        if key not in (Filters.__optional_keys__ if value is None else known):
            raise InputError(f"{subject} has no filter {key!r}. Use: {', '.join(known)}.")


def asked_valuation(spec: StudySpec, filters: Filters) -> Valuation:
    """Return the filters' baseline and attribution, or else the study's. A study may not allow them."""
    for key, known in (("baseline", get_args(Baseline)), ("attribution", get_args(AttributionMethod))):
        if filters.get(key) not in (None, *known):
            raise unknown_name(key, str(filters.get(key)), known)
    return Valuation(filters.get("baseline") or spec.baseline, filters.get("attribution") or spec.attribution)


def select(spec: StudySpec, filters: Filters) -> RowFilter:
    """Turn filters into positions. Raises `InputError` for a name or value that the study doesn't have."""
    names = feature_names(spec)

    def given(key: str) -> list[Any]:
        return [] if (value := filters.get(key)) is None else as_list(value)

    def positions(kind: str, asked: list[str], known: list[str]) -> tuple[int, ...]:
        for name in asked:
            if name not in known:
                raise unknown_name(kind, name, known)
        return tuple(sorted({known.index(name) for name in asked}))

    def number(coalition: Players) -> int:
        players = parse_coalition(coalition) if isinstance(coalition, str) else coalition
        named = {names.get(name, name): value for name, value in players.items()}
        if len(named) < len(players):
            raise InputError("The coalition names a feature twice. Give one value per feature.")
        return spec.lattice.number(named)

    features = positions(
        "feature", [names.get(name, name) for name in given("feature")], sorted(spec.features)
    )
    coalitions, games = (tuple(sorted(set(map(number, given(key))))) for key in ("coalition", "game"))
    if games and games[0] <= spec.n_coalitions - spec.n_games:
        raise InputError(f"A game of this study has {spec.max_players} players. Give a value for each.")
    miners = positions("miner", given("miner"), spec.labels)
    metrics = positions("metric", given("metric"), spec.metrics)
    versus = _versus(spec, positions("miner", given("versus"), spec.labels), miners)
    return RowFilter(
        miner=miners,
        versus=versus,
        metric=metrics,
        feature=features,
        coalition=coalitions,
        game=games,
        log_id=tuple(given("log_id")),
        miners=miners or tuple(at for at in range(len(spec.miners)) if at != versus),
        metrics=metrics or tuple(range(len(spec.metrics))),
    )


def _versus(spec: StudySpec, given: tuple[int, ...], miners: tuple[int, ...]) -> int | None:
    if len(given) > 1:
        raise InputError("'versus' takes one miner. Give the others as 'miner'.").at("versus")
    if given and len(spec.miners) == 1:
        raise InputError("'versus' needs two miners, and the study has one. Add another to it.").at("versus")
    if given and given[0] in miners:
        raise InputError(
            f"{spec.labels[given[0]]!r} is both 'miner' and 'versus'. Compare two different ones."
        ).at("versus")
    return given[0] if given else None
