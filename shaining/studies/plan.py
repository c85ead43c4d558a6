"""A dry run: how large a study is, about how long it takes, and what it will not be able to show."""

from pydantic import BaseModel, Field

from shaining.metrics import METRICS
from shaining.specs.kinds import GeneratedSpec
from shaining.studies.kinds import kind_of

# CPU seconds in the default space. Work grows about as traces times activities do.
_MEASUREMENT_SECONDS = {
    "inductive": 0.005,
    "inductive-infrequent": 0.005,
    "ilp": 0.013,
    "split": 0.04,
    "ilp-pm4py": 20.0,
}
_USUAL_MEASUREMENT_SECONDS = 0.06
_WITH_GENERALIZATION = 3  # times as long
_WITH_THE_PROCESS = 2
_START_SECONDS = 4


class Plan(BaseModel):
    coalitions: int = Field(description="Without the empty one.")
    games: int
    logs: int = Field(description="An estimate: one log serves many coalitions.")
    workers: int
    seconds: float = Field(description="A rough estimate of the wall-clock time, with kernels compiled.")
    warnings: list[str]


def plan(spec: GeneratedSpec, workers: int) -> Plan:
    logs, generating, scale, warnings = kind_of(spec).effort()
    per_log = (
        scale
        * (_WITH_GENERALIZATION if "generalization" in spec.metrics else 1)
        * (_WITH_THE_PROCESS if any(METRICS[name].needs_process for name in spec.metrics) else 1)
        * sum(
            _MEASUREMENT_SECONDS.get(miner.name, _USUAL_MEASUREMENT_SECONDS)
            for miner in spec.miners
            if not miner.external
        )
    )
    return Plan(
        coalitions=spec.n_coalitions,
        games=spec.n_games,
        logs=logs,
        workers=workers,
        seconds=round(_START_SECONDS + (generating + logs * per_log) / max(workers, 1)),
        warnings=list(warnings),
    )
