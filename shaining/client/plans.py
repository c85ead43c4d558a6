"""What a server says of a study before there is one."""

from typing import Any

from pydantic import BaseModel

from shaining.specs.kinds import AnySpec
from shaining.studies.planning import Plan


class DryRun(Plan):
    spec: AnySpec
    notes: list[str]


class Choice(BaseModel):
    feature: str
    criterion: float


class FeatureSelection(BaseModel):
    """Features in their order, how many are worth keeping, and a study of those."""

    items: list[Choice]
    elbow: int
    left_out: dict[str, str]
    spec: dict[str, Any] | None
