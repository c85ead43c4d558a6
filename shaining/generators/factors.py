"""The settings of the `realistic` generator that a study of factors can set, and what setting them does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from shaining.errors import InputError
from shaining.generators.settings import Settings
from shaining.limits import MAX_GENERATED_ACTIVITIES, MAX_GENERATED_TRACES

BLOCKS = "choice", "concurrency", "loops"
DEVIATIONS = "dropped", "inserted", "swapped", "redone"
# Each process is mined under every coalition, so by default they are smaller than the generator's own.
SPACE = {"traces": [100, 1000], "activities": [5, 20], "max_events": 40_000}
_MOST_SKEW = 20


@dataclass(frozen=True)
class Factor:
    """A number from `low` to `high` that a study can set. `suggested` are values to start with."""

    name: str
    description: str
    suggested: tuple[float, ...]
    low: float = 0
    high: float = 1
    is_count: bool = False
    is_share: bool = False

    def refuse_impossible(self, values: Iterable[float]) -> None:
        for value in values:
            if not self.low <= value <= self.high or (self.is_count and not value.is_integer()):
                share = " Write 5 % as 0.05." if self.is_share else ""
                raise InputError(
                    f"The factor {self.name} cannot be {value:g}. Give {'whole ' * self.is_count}numbers "
                    f"from {self.low:g} to {self.high:,g}.{share}"
                )


def _share(name: str, description: str, *suggested: float) -> Factor:
    return Factor(name, description, suggested, is_share=True)


def _count(name: str, description: str, most: int, *suggested: float) -> Factor:
    return Factor(name, description, suggested, 1, most, is_count=True)


def _deviation(name: str, what: str) -> Factor:
    return _share(name, f"Of the deviations that noise makes, the share in which {what}.", 0, 0.5, 1)


SETTINGS = {
    factor.name: factor
    for factor in (
        _share("noise", "The share of cases that are recorded with a deviation.", 0, 0.05, 0.2),
        _deviation("dropped", "an event is missing"),
        _deviation("inserted", "an event of any activity is added"),
        _deviation("swapped", "two neighbouring events change places"),
        _deviation("redone", "up to three events are done again"),
        _share("cut_off", "Of the cases without a deviation, the share that stop early.", 0, 0.1, 0.3),
        _count("traces", "The number of cases in the log.", MAX_GENERATED_TRACES, 100, 300, 1000),
        _count(
            "activities",
            "The number of activities in the process. The rarest may not occur in the log.",
            MAX_GENERATED_ACTIVITIES,
            *(5, 10, 20),
        ),
        _share("choice", "The chance that a block of the process is a choice.", 0, 0.15, 0.35),
        _share("concurrency", "The chance that a block of the process has parallel branches.", 0, 0.2, 0.5),
        _share("loops", "The chance that a block of the process is a loop with a way back.", 0, 0.05, 0.15),
        _share("optional", "The chance that a block or an activity can be skipped.", 0, 0.2, 0.5),
        _share("rework", "The chance that a block of several activities can be done again.", 0, 0.1, 0.2),
        _share("repeats", "The chance that an activity can repeat at once.", 0, 0.2, 0.5),
        _share("jumps", "The chance that an activity has each of two jumps to another place.", 0, 0.2, 0.5),
        _share("reuse", "The chance that an activity is followed by a second place of another.", 0, 0.2, 0.5),
        Factor(
            "skew",
            "How one-sided decisions are: the rarer outcome has the chance u^skew / 2, for a uniform u. "
            "0 makes every decision fair.",
            (0, 2, 6),
            high=_MOST_SKEW,
        ),
    )
}


def with_factors(drawn: Settings, fixed: Mapping[str, float]) -> Settings:
    """The drawn settings, with these fixed. Others change only where shares of one whole must make room."""
    settings = {**drawn._asdict(), **fixed}
    if not fixed.keys().isdisjoint(BLOCKS) and sum(settings[name] for name in BLOCKS) > 1:
        settings |= _filling_a_whole(BLOCKS, settings, fixed)
    if not fixed.keys().isdisjoint(DEVIATIONS):
        settings |= _filling_a_whole(DEVIATIONS, settings, fixed)
        if not any(settings[name] for name in DEVIATIONS):
            settings["noise"] = 0
    return Settings(**settings)


def _filling_a_whole(
    names: tuple[str, ...], settings: Mapping[str, float], fixed: Mapping[str, float]
) -> dict[str, float]:
    """The free shares divide what the fixed ones leave. Fixed ones that pass 1 together are scaled to it."""
    taken = sum(fixed.get(name, 0) for name in names)
    free = {name: settings[name] for name in names if name not in fixed}
    weights = free if any(free.values()) else dict.fromkeys(free, 1.0)
    left = {name: max(1 - taken, 0) * weight / sum(weights.values()) for name, weight in weights.items()}
    return left | {name: fixed[name] / max(taken, 1) for name in names if name in fixed}
