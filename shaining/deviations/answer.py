"""What is asked and answered about deviations, by the library and the service alike."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from shaining.logs.masks import NAMING_MASKS, Threshold, resolve_masks
from shaining.specs.estimates import EstimatedMetrics, MetricBounds
from shaining.specs.validation import parse
from shaining.studies.arguments import as_list

_ESTIMATED = "Whether it rests on the best alignments that were found, since optimal ones were too hard."


class Scope(BaseModel):
    """The activities of the log that are compared with the model: by default all."""

    keep_activities: list[str] = Field([], description="Only these count. Repeat the key for each.")
    drop_activities: list[str] = Field([], description="These do not count. Repeat the key for each.")

    @classmethod
    def of(cls, keep: Any, drop: Any) -> Self:
        """Read the arguments of a call, where a single name stands for a list of one."""
        return parse(cls, {"keep_activities": as_list(keep), "drop_activities": as_list(drop)})

    @property
    def masks(self) -> dict[str, Threshold]:
        return resolve_masks({mask: names for mask in NAMING_MASKS if (names := getattr(self, mask))})


class DeviationSummary(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    sentence: str = Field(examples=["350 of 1,050 cases deviate from the model."])
    n_cases: int
    n_deviating: int = Field(description="The cases whose alignment has a deviation.")
    metrics: dict[str, float | None] = Field(
        description="`fitness` and `fitting`, as an evaluation has them."
    )
    estimated: EstimatedMetrics
    bounds: MetricBounds
    unmatched_labels: list[str] = Field(description="The labels of the model that the log lacks.")
    unmatched_activities: list[str] = Field(description="The activities of the log that the model lacks.")
    notes: list[str]

    def __str__(self) -> str:
        return " ".join([self.sentence, *self.notes])


class ActivityDeviations(BaseModel):
    activity: str
    skipped: int = Field(description="How often the model needs it where a case lacks it.")
    inserted: int = Field(description="Its events that the model does not allow where they are.")
    skipped_cases: int = Field(description="The cases that skip it at least once.")
    inserted_cases: int = Field(description="The cases that insert it at least once.")
    events: int = Field(description="Its events in the log.")
    cases: int = Field(description="The cases of the log that have it.")
    in_model: bool
    estimated: bool = Field(description=_ESTIMATED)


class Move(BaseModel):
    kind: Literal["matched", "skipped", "inserted"]
    activity: str


class VariantDeviations(BaseModel):
    variant: int = Field(description="Its place among the log's variants, from 1 for the most frequent.")
    deviations: int = Field(description="The skipped activities and inserted events of one case.")
    skipped: list[str]
    inserted: list[str]
    estimated: bool = Field(description=_ESTIMATED)


class Alignment(VariantDeviations):
    cases: int
    moves: list[Move] = Field(
        description="Without the skipped ones they are the variant, and without the inserted ones a run of "
        "the model."
    )


class DeviatingCase(VariantDeviations):
    case: str
    position: int = Field(description="The trace's number in XES, or the case's first row in a table.")


class VariantChoice(BaseModel):
    """The variants whose alignments are listed: by default all."""

    deviating: bool = Field(False, description="Only the variants that deviate.")
    activity: str | None = Field(None, description="Only the variants that skip or insert this activity.")


# The columns of each table, in their order.
ALIGNMENT_COLUMNS = ["variant", "cases", "deviations", "skipped", "inserted", "estimated", "moves"]
CASE_COLUMNS = ["case", "position", *VariantDeviations.model_fields]
