"""One spec class per kind of study."""

from collections.abc import Container, Mapping
from functools import cached_property
from math import comb
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from shaining import limits
from shaining.games.lattice import Lattice, count_coalitions
from shaining.games.sampling import SampledLattice, least_by_size
from shaining.logs import Log
from shaining.logs.masks import Threshold, Thresholds, describe_mask
from shaining.specs.expected import Forecast
from shaining.specs.parts import GeneratorSpec, MinerSpec, Value
from shaining.specs.precision import UNKNOWN, HeldPrecision
from shaining.specs.spec import StudySpec
from shaining.specs.upgrading import upgraded
from shaining.specs.validation import Strict

ScoreOn = Literal["original", "masked"]


class GeneratedSpec(StudySpec):
    """A study whose logs come from a generator, within these budgets."""

    generator: GeneratorSpec = GeneratorSpec()
    base_sample: int = 0
    max_draws: int = 0
    search_draws: int = 0

    @property
    def input_logs(self) -> list[str]:
        return self.generator.log_ids

    def _sizes(self) -> list[tuple[str, int, int, str]]:
        given, wanted = len(self.generator.log_ids), self.n_coalitions * self.replicates
        most_logs = given or min(self.base_sample + wanted, self.max_draws + self.search_draws)
        met_by_one = 1 + count_coalitions(
            [self._most_met(f) for f in (*self.tolerance, *self.edges)], self.max_players
        )
        return [
            *super()._sizes(),
            ("coalitions times replicates", wanted, limits.MAX_ASSIGNMENTS, "coalitions or replicates"),
            (
                "possible pairs of a base log and a coalition that it meets",
                (given or self.base_sample) * met_by_one,
                limits.MAX_MEMBERSHIPS,
                "logs in base_sample, features or players, or a narrower tolerance",
            ),
            (
                "possible logs times miners times metrics",
                most_logs * len(self.miners) * len(self.metrics),
                limits.MAX_UTILITIES,
                "miners, metrics, coalitions or replicates",
            ),
        ]

    def _most_met(self, feature: str) -> int:
        """Count how many of the feature's targets one log can meet."""
        lows, highs = self.intervals(feature)
        return int((np.searchsorted(lows, highs, side="right") - np.arange(len(lows))).max())


class GridSpec(GeneratedSpec):
    """A grid of feature values."""

    is_survey: ClassVar[bool] = True
    drifts: ClassVar[bool] = True

    kind: Literal["grid"] = "grid"


class FactorsSpec(GeneratedSpec):
    """Settings of the generator, and parameters of miners, that the study sets. They are its `features`.

    Its sample has a log for each replicate and coalition, in that order.
    """

    causal: ClassVar[bool] = True

    kind: Literal["factors"] = "factors"

    def params_of(self, miner: MinerSpec, coalition: int) -> dict[str, Value]:
        """Return the miner's parameters in this coalition. A factor of whole numbers gives ints."""
        params = dict(miner.params)
        for name, value in self.lattice.coalition(coalition).items():
            label, _, key = name.rpartition(".")
            if label == miner.label:
                params[key] = int(value) if all(map(float.is_integer, self.features[name])) else value
        return params

    def _sizes(self) -> list[tuple[str, int, int, str]]:
        n_logs, parts = (self.n_coalitions + 1) * self.replicates, "factors, values or replicates"
        return [
            ("logs, one per coalition and replicate", n_logs, limits.MAX_VARIED_LOGS, parts),
            (
                "games times sub-coalitions times replicates",
                (self.n_games << self.max_players) * self.replicates,
                limits.MAX_GAME_CELLS,
                parts,
            ),
            (
                "logs times miners times metrics",
                n_logs * len(self.miners) * len(self.metrics),
                limits.MAX_UTILITIES,
                f"miners, metrics, {parts}",
            ),
        ]


class _OfOneLog(GeneratedSpec):
    log_id: str = Field(description="The log that the study explains.")

    @property
    def explained_log(self) -> str:
        return self.log_id

    @property
    def input_logs(self) -> list[str]:
        return [self.log_id, *super().input_logs]


class MaskEffect(Strict):
    """What one mask does to the log when it acts alone."""

    mask: str
    description: str
    traces_removed: float = Field(description="As a share of the log's traces.")
    events_removed: float = Field(description="As a share of the log's events.")
    dropped: str | None = Field(None, description="Why it is not measured, if it is not.")

    @classmethod
    def of(cls, mask: str, threshold: Threshold, log: Log, left: Log) -> Self:
        return cls(
            mask=mask,
            description=describe_mask(mask, threshold),
            traces_removed=(log.n_cases - left.n_cases) / log.n_cases,
            events_removed=(log.n_events - left.n_events) / log.n_events,
            dropped=None if left.n_events else "It would leave no events.",
        )


class TriedMask(Strict):
    """A mask that is there to change some of a log's features, and the log that it leaves."""

    effect: MaskEffect
    threshold: Threshold
    features: list[str]
    log_id: str = Field(description="The masked log.")
    values: dict[str, float | None] = Field({}, description="Its values of the features and the predictors.")


class FeaturesSpec(_OfOneLog):
    """Logs with the feature values of one log."""

    drifts: ClassVar[bool] = True

    kind: Literal["features"] = "features"
    undefined: list[str] = Field([], description="The features that the log has no value for.")
    predictor_values: dict[str, float | None] = Field({}, description="The log's values of the predictors.")
    forecast: Forecast | None = Field(None, description="What a shipped study expects of the log.")
    tried_masks: list[TriedMask] = Field([], description="What acting on the features is measured with.")

    @property
    def values_of_log(self) -> dict[str, float | None]:
        return {name: value for name, (value,) in self.features.items()} | self.predictor_values

    @property
    def measured_masks(self) -> list[TriedMask]:
        return [tried for tried in self.tried_masks if not tried.effect.dropped]


class Masking(Strict):
    thresholds: Thresholds
    score_on: ScoreOn
    effects: list[MaskEffect]
    narrows_scoring: bool = Field(
        False,
        description="Under `keep_activities` and `drop_activities`, models are scored on the original log "
        "less the activities that those remove, as in an evaluation.",
        exclude_if=lambda narrows: not narrows,
    )

    @property
    def notes(self) -> list[str]:
        """What a reader must know beside `score_on`."""
        note = "Activities that a mask removes by name are left out of the scoring too, as in an evaluation."
        return [note] * self.narrows_scoring


class MasksSpec(_OfOneLog):
    """One log under each set of masks. Each mask is a player, with the value 1."""

    sampled: ClassVar[bool] = False

    kind: Literal["masks"] = "masks"
    generator: GeneratorSpec = GeneratorSpec(name="masks")
    masking: Masking

    def masks_of(self, coalition: int) -> dict[str, Threshold]:
        return self.masking.thresholds.of(self.lattice.coalition(coalition))


class ActivityOfLog(Strict):
    """One player of a study of activities."""

    activity: str
    n_events: int = Field(ge=1)
    n_cases: int = Field(description="The cases that have it.")
    n_sole_cases: int = Field(description="Those that have no other activity, and go when it is dropped.")
    members: list[str] = Field([], description="If it stands for the rarest activities together: those.")


class Sampling(Strict):
    """How many of a game's coalitions are measured."""

    n_coalitions: int
    exact: bool = Field(description="These are all, so the values have no sampling error.")
    seed: int


class ActivitiesSpec(_OfOneLog):
    """One log with only the events of each drawn set of activities. Each is a player, with the value 1."""

    sampled: ClassVar[bool] = False

    kind: Literal["activities"] = "activities"
    generator: GeneratorSpec = GeneratorSpec(name="masks")
    activities: list[ActivityOfLog] = Field(max_length=limits.MAX_ACTIVITY_PLAYERS)
    coalitions_by_size: list[int] = Field(description="How many of each size are drawn, from 1 up.")
    n_variant_events: int = Field(ge=1, description="The events of the log, with each variant counted once.")

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        n, counts = len(self.activities), self.coalitions_by_size
        sizes = enumerate(zip(least_by_size(n), counts, strict=True), 1)
        if not (
            self.features == {one.activity: [1.0] for one in self.activities}
            and self.max_players == len(self.features) == n
            and all(least <= count <= comb(n, size) for size, (least, count) in sizes)
            and sum(counts) <= limits.MAX_DRAWN_COALITIONS
        ):
            raise ValueError("Its players and its coalitions don't fit together.")
        return self

    @cached_property
    def lattice(self) -> Lattice:
        return SampledLattice(self.features, self.coalitions_by_size, self.seed)

    @property
    def sampling(self) -> Sampling:
        exact = self.n_coalitions == 2**self.max_players - 1
        return Sampling(n_coalitions=self.n_coalitions, exact=exact, seed=self.seed)

    @property
    def emptying(self) -> list[str]:
        """The players without which some cases are empty, but not all."""
        return [one.activity for one in self.activities if one.n_sole_cases and len(self.activities) > 1]

    def activities_of(self, players: Container[str]) -> list[str]:
        chosen = (one for one in self.activities if one.activity in players)
        return [name for one in chosen for name in one.members or [one.activity]]

    def best_end(self, metric: str) -> float | None:
        """Return the better end of a metric's range, if it has one. That is the empty coalition's utility."""
        scale = self.scales.get(metric)
        return None if scale is None else scale.high if scale.higher_is_better else scale.low

    def _sizes(self) -> list[tuple[str, int, int, str]]:
        n_values, parts = (
            self.n_coalitions * len(self.miners) * len(self.metrics),
            "miners, metrics or coalitions",
        )
        return [("coalitions times miners times metrics", n_values, limits.MAX_UTILITIES, parts)]

    def _coalitions_up_to(self, size: int) -> int:
        return sum(self.coalitions_by_size[:size])


class TableSpec(StudySpec):
    """An imported table of utilities, each of whose rows stands for a log."""

    has_logs: ClassVar[bool] = False

    kind: Literal["table"] = "table"
    precision: HeldPrecision = UNKNOWN


AnySpec = Annotated[
    GridSpec | FactorsSpec | FeaturesSpec | MasksSpec | ActivitiesSpec | TableSpec,
    Field(discriminator="kind"),
    BeforeValidator(upgraded),
]
_ANY_SPEC = TypeAdapter[StudySpec](AnySpec)


def read_spec(stored: Mapping[str, Any]) -> StudySpec:
    return _ANY_SPEC.validate_python(stored)
