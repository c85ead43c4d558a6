"""A study as it is stored: every default filled in. It opens without the plug-ins that it names."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from shaining import limits
from shaining.execution import Limits
from shaining.games.lattice import Lattice
from shaining.miners.base import Value

Baseline = Literal["prior", "zero"]
Kind = Literal["grid", "features", "masks", "table"]


class Strict(BaseModel):
    """A misspelt key is an error, and so is NaN."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _ascending(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError(f"Write the range as [low, high]: {list(span)} descends.")
    return span


_Traces = Annotated[int, Field(ge=1, le=limits.MAX_GENERATED_TRACES)]
_Activities = Annotated[int, Field(ge=1, le=limits.MAX_GENERATED_ACTIVITIES)]


class GeneratorSpec(Strict):
    """Which generator makes the logs, and the space that it draws them from."""

    name: str = "native"
    traces: Annotated[tuple[_Traces, _Traces], AfterValidator(_ascending)] = (10, 300)
    activities: Annotated[tuple[_Activities, _Activities], AfterValidator(_ascending)] = (5, 30)


class MinerSpec(Strict):
    name: str = Field(min_length=1, max_length=100)
    params: dict[str, Value] = {}
    label: str = Field("", max_length=100, description="What results call it. By default, its name.")
    external: bool = Field(False, description="It runs elsewhere, and its results are posted to the study.")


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

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.features, self.max_players)

    @property
    def labels(self) -> list[str]:
        return [miner.label for miner in self.miners]

    @property
    def input_logs(self) -> list[str]:
        """The ids of the stored logs that the study needs."""
        return [self.log_id] if self.log_id else []
