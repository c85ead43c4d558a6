"""A study as it is stored: every default filled in. It opens without the plug-ins that it names."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from shaining import limits
from shaining.execution import Limits
from shaining.games.lattice import Lattice
from shaining.logs.masks import Thresholds
from shaining.miners.base import Value

Baseline = Literal["prior", "zero"]
Kind = Literal["grid", "features", "masks", "table"]
ScoreOn = Literal["original", "masked"]
Id = Annotated[str, Field(min_length=1, max_length=100)]


class Strict(BaseModel):
    """A misspelt key is an error, and so is NaN."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _ascending(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError(f"Write the range as [low, high]: {list(span)} descends.")
    return span


_Traces = Annotated[int, Field(ge=1, le=limits.MAX_GENERATED_TRACES)]
_Activities = Annotated[int, Field(ge=1, le=limits.MAX_GENERATED_ACTIVITIES)]
_GediWeight = Literal["sequence", "choice", "parallel", "loop", "or", "silent", "duplicate", "lt_dependency"]
_GediRange = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=1, max_length=2)]


class GeneratorSpec(Strict):
    """Which generator makes the logs, and the space that it draws them from."""

    name: str = "native"
    traces: Annotated[tuple[_Traces, _Traces], AfterValidator(_ascending)] = (10, 300)
    activities: Annotated[tuple[_Activities, _Activities], AfterValidator(_ascending)] = (5, 30)
    n_trials: int | None = Field(None, ge=1, le=100_000, description="For `gedi`: per log, by default 200.")
    config_space: dict[_GediWeight, _GediRange] = Field(
        {}, description="For `gedi`: the weights of its tree generator, each as [low, high] or [fixed]."
    )
    log_ids: list[Id] = Field([], max_length=limits.MAX_BASE_SAMPLE, description="For `stored`: the logs.")


class MinerSpec(Strict):
    name: str = Field(min_length=1, max_length=100)
    params: dict[str, Value] = {}
    label: str = Field("", max_length=100, description="What results call it. By default, its name.")
    external: bool = Field(False, description="It runs elsewhere, and its results are posted to the study.")


class MaskEffect(Strict):
    """What one mask does to the log when it acts alone."""

    mask: str
    description: str
    traces_removed: float = Field(description="As a share of the log's traces.")
    events_removed: float = Field(description="As a share of the log's events.")
    dropped: str | None = Field(None, description="Why it is no player, if it is not.")


class Masking(Strict):
    thresholds: Thresholds
    score_on: ScoreOn
    effects: list[MaskEffect]


class StudySpec(Strict):
    kind: Kind = "grid"
    features: dict[str, list[float]] = Field(description="The target values of each feature.")
    tolerance: dict[str, float] = Field({}, description="How far from a target a log may be, per feature.")
    max_players: int
    miners: list[MinerSpec]
    metrics: list[str]
    replicates: int = 1
    seed: int = 0
    baseline: Baseline = "prior"
    generator: GeneratorSpec = GeneratorSpec()
    base_sample: int = 0
    max_draws: int = 0
    search_draws: int = 0
    limits: Limits = Limits()
    log_id: str | None = Field(None, description="The log that a `features` or `masks` study explains.")
    undefined: list[str] = Field(
        [], description="In a `features` study: those that the log has no value for."
    )
    masking: Masking | None = Field(None, description="In a `masks` study, whose players have the value 1.")

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.features, self.max_players)

    @property
    def labels(self) -> list[str]:
        return [miner.label for miner in self.miners]

    @property
    def input_logs(self) -> list[str]:
        """The ids of the stored logs that the study needs."""
        return [*([self.log_id] if self.log_id else []), *self.generator.log_ids]
