"""Advice, as the library returns it and the service stores it."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field

from shaining.advice.trials import Setting
from shaining.errors import InputError
from shaining.metrics import Cause
from shaining.specs.estimates import MARK, EstimatedMetrics, MetricBounds
from shaining.specs.parts import Value
from shaining.specs.precision import WHOLE_CASES, PrecisionChoice

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = [
    "reason",
    "description",
    "share",
    "alone",
    "last",
    "score",
    "fitness",
    "fitting",
    "precision",
    "size",
]


class Unseen(BaseModel):
    """How a setting does on cases that its miner did not see.

    Each third of the cases is scored on the model of the other two, and these are the means.
    """

    score: float | None
    metrics: dict[str, float | None]
    estimated: EstimatedMetrics = []


class Candidate(Setting):
    """A candidate is a setting, with how its model does on the whole log."""

    description: str = Field(examples=["Split Miner with eta 0.8 on the 20 most frequent variants"])
    score: float | None = Field(description="As in an evaluation. By default it is `model_quality`.")
    metrics: dict[str, float | None]
    causes: dict[str, Cause] = Field(description="Why each null metric is absent.")
    estimated: EstimatedMetrics = Field([])
    bounds: MetricBounds = Field({})
    unseen: Unseen | None = Field(
        None, description="For `best` and `alternatives`, once the search has ended."
    )
    model_id: str | None
    log_id: str = Field(description="The masked log, which the miner got.")
    share_fitting: float | None = Field(description="The share of cases that the model replays exactly.")
    share_activities: float | None = Field(description="The share of activities that the model has.")
    missing_activities: list[str] = Field(description="The activities it lacks, the most frequent first.")
    share_cases_mined: float = Field(description="The share of cases that the masks keep.")
    share_events_mined: float
    leaves_out: str = Field(description="These shares in words.")


class Alternative(Candidate):
    """A candidate that differs clearly from the advised one."""

    reason: str = Field(description="Why one may prefer it.", examples=["smaller", "more cases fit"])


class Change(BaseModel):
    """A change is one way in which the advised setting differs from its miner's defaults."""

    kind: Literal["parameter", "mask"]
    name: str
    value: Value
    description: str = Field(examples=["eta 0.8, from 0.4"])
    share: float | None = Field(
        description="Its Shapley value of the score. The shares add up from `default` to `best`. Null if "
        "some combination of the changes has no score."
    )
    alone: float | None = Field(description="What it does to the score as the only change.")
    last: float | None = Field(description="What it does as the last: what undoing it would cost.")
    metrics: dict[str, float | None] = Field(description="Its Shapley value of each metric.")


class Advice(BaseModel):
    """The answer of a search. While that runs, it has the best so far, without `default` and `gain`."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    sentence: str | None = Field(
        None,
        examples=[
            "81 % of the cases fit the model of Split Miner with eta 0.8 on the 20 most frequent variants: "
            "F-score 0.95; 31 nodes; quality 0.89, from 0.41 at the miner's defaults."
        ],
    )
    sought: str = Field("", description="The objective and the conditions, in words.")
    precision: PrecisionChoice = WHOLE_CASES
    best: Candidate | None = Field(None, description="Null if no model meets the conditions.")
    alternatives: list[Alternative] = Field(
        [],
        description="Up to five good models that differ clearly. Without a `best`, the one that comes "
        "closest to the conditions.",
    )
    front: list[Candidate] = Field(
        [],
        description="The Pareto front of fitness, precision and size, the highest score first. It is among "
        "the models that meet the conditions, or if there are none, among all sound ones that were scored.",
    )
    default: Candidate | None = Field(None, description="The miner of `best` at its defaults, with no mask.")
    gain: list[Change] = []
    floor: float | None = Field(None, description="The score of the most frequent variant alone, as a model.")
    floor_metrics: dict[str, float | None] = {}
    n_trials: int = Field(0, description="The trials of the search. `gain` may take some more.")
    unscored: dict[str, int] = Field({}, description="How many trials have no score, by the reason.")
    notes: list[str] = []

    @property
    def candidates(self) -> list[Candidate]:
        return [one for one in (self.best, *self.alternatives, *self.front, self.default) if one]

    def chosen(self, candidate: Candidate | None = None) -> Candidate:
        """Return the candidate that is given, or else `best`. Raises `InputError` if it has no model."""
        if not (one := candidate or self.best) or not one.model_id:
            raise InputError(f"There is no such model. {self}")
        return one

    def front_frame(self) -> "pd.DataFrame":
        """Return the Pareto front as a frame, with a row per candidate and a column per metric."""
        return _frame(self.front)

    def alternatives_frame(self) -> "pd.DataFrame":
        """Return the alternatives as a frame like that of the front, with each one's `reason`."""
        return _frame(self.alternatives)

    def gain_frame(self) -> "pd.DataFrame":
        """Return a frame with a row per change, and its share of each metric."""
        import pandas as pd

        return pd.DataFrame([one.model_dump(exclude={"metrics"}) | one.metrics for one in self.gain])

    def _repr_html_(self) -> str:
        sentences = [*([self.best.leaves_out] if self.best else []), self.sought, *self.notes]
        # Advice that an earlier release stored has only a front.
        offered = self.alternatives or self.front
        models = _frame(offered).filter(_SHOWN).round(3).astype(object)
        for at, one in enumerate(offered):
            for name in models.columns.intersection(["score", *one.estimated] if one.estimated else []):
                models.loc[at, name] = f"{MARK}{models.loc[at, name]}"
        tables = (self.gain_frame().filter(_SHOWN).round(3), models)
        return "".join(
            [
                f"<p><b>{escape(str(self))}</b></p>",
                *(f"<p>{escape(sentence)}</p>" for sentence in sentences),
                *(table.to_html(max_rows=20) for table in tables if len(table)),
            ]
        )

    def __str__(self) -> str:
        return self.sentence or "No model has been scored yet."


def _frame(candidates: Sequence[Candidate]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        [{"description": None, **one.metrics, **one.model_dump(exclude={"metrics"})} for one in candidates]
    )
