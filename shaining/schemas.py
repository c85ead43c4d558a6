"""The answers of the API, which the service sends and the client reads."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from shaining.advice import answer
from shaining.advice.request import AdviceRequest
from shaining.deviations.answer import DeviationSummary
from shaining.execution import Limits
from shaining.files.options import Reading
from shaining.measuring.evaluation import EvaluationRequest, EvaluationResult, ScoredModel
from shaining.specs.fields import AllowedLimits, checked
from shaining.specs.kinds import AnySpec
from shaining.specs.validation import Strict
from shaining.specs.valuation import AttributionMethod, Baseline
from shaining.studies.plan import Plan

Item = TypeVar("Item")
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Answer(BaseModel):
    """An answer of the API, in which every field is always sent."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Items(Answer, Generic[Item]):
    items: list[Item]
    total: int = Field(description="How many there are over all pages.")


class Table(Items[Item], Generic[Item]):
    baseline: Baseline
    attribution: AttributionMethod
    partial: bool = Field(description="Logs or measurements are still to come.")
    notes: list[str] = Field(description="What is missing or degenerate.")


class LogInfo(Answer):
    id: str = Field(description="Each upload has its own.", examples=["9c1f0e6b2a7d4c35e8b1a0f4"])
    digest: str = Field(description="A hash that is equal for the same traces. It also serves as an id.")
    name: str | None = Field(None, description="Null for a log of a study.", examples=["sepsis.xes.gz"])
    created_at: datetime | None = None
    cases: int = Field(examples=[1050])
    events: int = Field(examples=[15214])
    activities: int = Field(examples=[16])
    variants: int = Field(examples=[846])
    reading: Reading | None = None


class Variant(Answer):
    activities: list[str] = Field(examples=[["register", "check", "pay"]])
    count: int = Field(examples=[35])


class Activity(Answer):
    activity: str = Field(examples=["check"])
    events: int = Field(examples=[1183])
    cases: int = Field(description="Those that have it.", examples=[800])


class Deviations(DeviationSummary, Items[Item], Generic[Item]):
    """A page of a table of deviations, with what holds for the whole log."""


class ModelInfo(Answer):
    id: str = Field(description="Each upload has its own.", examples=["51d7be02c9a84f6e0b3d7a19"])
    name: str | None = Field(description="Null for a discovered model.", examples=["orders.pnml"])
    created_at: datetime


class Progress(Answer):
    stage: str = Field(examples=["measuring"])
    done: int = Field(description="The steps of this stage that are done.", examples=[120])
    total: int = Field(examples=[480])
    seconds_left: float | None = Field(
        None,
        description="The time left in this stage, at its recent pace. Null while it has made no recent "
        "step, once the job has failed or was cancelled, and while an evaluation runs, since its quickest "
        "miners go first.",
        examples=[14.5],
    )


class Job(Answer):
    id: str = Field(examples=["4be0c3a9d17f4e52"])
    url: str = Field(
        description="Its path from the host, with any prefix.", examples=["/v1/studies/4be0c3a9d17f4e52"]
    )
    name: str | None
    status: Status
    progress: Progress
    waiting: str | None = Field(description="What keeps an unfinished job from going on, if anything.")
    error: str | None = Field(description="Why the job failed.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Study(Job):
    spec: AnySpec
    notes: list[str] = Field(description="What was mapped or ignored, and targets that cannot be reached.")
    n_coalitions: int = Field(examples=[63])
    n_logs: int | None = Field(description="Distinct logs. Null until they are generated.", examples=[160])
    awaiting: dict[str, int] = Field(description="How many logs each external miner owed when it last ran.")
    read_only: bool
    provenance: dict[str, Any] = Field(
        description="The `versions` that made it, and any `later_versions` that measured a part of it. "
        "`shipped_times` lists the miners whose run times came with the package."
    )


class Evaluation(Job):
    request: EvaluationRequest
    results: list[EvaluationResult] | None = Field(description="Null until the job has succeeded.")
    references: list[ScoredModel] = Field(
        [],
        description="What no mining achieves on the whole log: the trivial miners, unranked and without "
        "their models. Empty until the job has succeeded, and if none of the metrics suits them.",
    )
    finished: list[ScoredModel] = Field(description="The unranked scores so far, while the job runs.")


class Advice(answer.Advice, Job):
    request: AdviceRequest


class ExtractionRequest(Strict):
    features: list[Annotated[str, checked(lambda name, context: context.find("feature", name))]] = Field(
        min_length=1, max_length=1000, examples=[["average_edit_distance", "tlv"]]
    )
    limits: AllowedLimits = Field(Limits(), description="For each feature.")


class Extraction(Job):
    log_id: str
    features: dict[str, float | None] = Field(description="Those computed so far. Null if undefined.")
    causes: dict[str, str] = Field(description="Why a feature is absent: timeout, memory or crash.")


class Failure(Answer):
    log_id: str
    miner: str
    error: str = Field(examples=["It took more than the limit of 300 s."])


class Receipt(Answer):
    accepted: int = Field(description="The logs for which this request brought a result.", examples=[50])
    study: Study


class DryRun(Plan):
    spec: AnySpec
    notes: list[str] = Field(description="What was mapped or ignored in the authors' config.")


class Choice(Answer):
    feature: str = Field(examples=["ratio_top_5_variants"])
    criterion: float = Field(
        description="The largest absolute correlation with those before it; for the first, the mean with all."
    )


class FeatureSelection(Items[Choice]):
    elbow: int = Field(description="How many of the items are worth keeping.", examples=[8])
    left_out: dict[str, str] = Field(description="The features that were no candidates, with the reason.")
    spec: dict[str, Any] | None = Field(
        description="A study of the features up to the elbow, each from its minimum to its 70th percentile, "
        "ready to be posted. Null if a table's column is no feature that this server knows."
    )
