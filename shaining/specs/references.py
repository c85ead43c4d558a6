"""What the trivial miners scored on the logs of a joined study."""

from math import isfinite
from typing import Self

from pydantic import BaseModel, model_validator

from shaining.specs.causes import Cause
from shaining.specs.estimates import StoredOutcome


class ReferenceScores(BaseModel):
    """They stand beside the study's measurements, so no analysis takes a reference for one of its miners."""

    miners: list[str]
    metrics: list[str]
    by_log: dict[str, list[list[StoredOutcome]]]  # by the log's id: [miner][metric]

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        for rows in self.by_log.values():
            if [len(row) for row in rows] != [len(self.metrics)] * len(self.miners):
                raise ValueError("A log needs an outcome for each miner and metric.")
            if not all(isinstance(cell, Cause) or isfinite(cell) for row in rows for cell in row):
                raise ValueError("A score must be finite.")
        return self
