"""The rows of each table and of a lookup. A missing number is null, and `cause` or `note` says why."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, computed_field, create_model

from shaining.specs.expected import LeftOut, NoExpectation
from shaining.specs.sample import Origin
from shaining.specs.valuation import AttributionMethod, Baseline

Coalition = Annotated[dict[str, float], Field(description="Feature name to target value.")]
Note = Annotated[str | None, Field(description="Why a number is null, or how to read it.")]
Games = Annotated[int, Field(description="The complete games behind the row.")]
PValue = Annotated[
    float | None, Field(description="From resampling the logs, corrected for all tests of the table.")
]
Bound = Annotated[
    float | None, Field(description="Where the value rests on an estimate: a proven bound, if it has one.")
]
Naive = Annotated[
    float | None, Field(description="The textbook result, which ignores that games share logs.")
]


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Gaps(Row):
    """How many of the logs behind a row are absent or estimated."""

    n_logs: int = Field(description="The logs behind the row, once for each miner and metric that it covers.")
    n_absent: int = Field(description="Those without a value, which the row leaves out.")
    n_miner_failed: int = Field(
        description="Those absent ones on which the miner failed, and not the scoring."
    )
    n_estimated: int = Field(description="Those whose value is an estimate.")


class _Attributed(Row):
    attribution: AttributionMethod


_Row = TypeVar("_Row", bound=Row)


def _ending_in(*parts: type[Row]) -> Callable[[type[_Row]], type[_Row]]:
    """Give a row the columns of these parts as its last ones. As base classes, they would come first."""

    def extended(row: type[_Row]) -> type[_Row]:
        bases = cast(tuple[type[_Row], ...], (*reversed(parts), row))
        return create_model(row.__name__, __base__=bases, __doc__=row.__doc__, __module__=__name__)

    return extended


class UtilityRow(Row):
    coalition: Coalition
    miner: str
    metric: str
    value: float | None = Field(description="The mean over the coalition's measured logs.")
    n_logs: int = Field(description="The logs in that mean.")
    n_searched: int = Field(description="Those of them that came from the search.")
    n_failed: int = Field(description="Further logs, which have no value.")
    cause: str | None = Field(description="Without a value: unreached, pending, or the commonest cause.")
    baseline: Baseline = Field(description="It changes no utility, and keeps an export whole.")
    n_estimated: int = Field(description="The logs in the mean whose value is an estimate.")
    n_miner_failed: int = Field(
        description="Those of `n_failed` on which the miner failed, and not the scoring."
    )
    low: Bound
    high: Bound
    attribution: AttributionMethod
    adjusted_value: float | None = Field(
        description="Under the attribution `marginal`: `value` with the other features held equal. The "
        "Shapley values follow from it."
    )


class LogRow(Row):
    log_id: str
    origin: Origin
    n_coalitions: int = Field(description="The coalitions that the log counts for.")


class MeasurementRow(Row):
    log_id: str
    origin: Origin
    miner: str
    metric: str
    value: float | None
    cause: str | None = Field(description="Without a value: pending, or why it is absent.")
    miner_failed: bool = Field(description="The value is absent through the miner, and not the scoring.")
    estimated: bool = Field(description="The value is an estimate, since the exact one was too hard.")
    low: Bound
    high: Bound


class ShapleyRow(Row):
    game: Coalition
    miner: str
    metric: str
    feature: str
    feature_value: float
    shapley_value: float | None
    std_error: float | None = Field(description="The error of this one game's value. 0 where it is exact.")
    baseline: Baseline
    unclear: bool = Field(description="The value has a sampling error, and lies within two of them of 0.")
    attribution: AttributionMethod
    note: Note


class _FeatureRow(Row):
    miner: str
    metric: str
    feature: str


class _PlayerRow(_FeatureRow):
    feature_value: float


class _Means(Row):
    n_games: Games
    mean_shapley: float | None
    mean_abs_shapley: float | None
    share: float | None = Field(description="Of the sum of `mean_abs_shapley` for this miner and metric.")
    ci_low: float | None = Field(description="The 95 % interval of `mean_shapley`.")
    ci_high: float | None
    noise_floor: float | None = Field(description="The `mean_abs_shapley` that noise alone would give.")
    baseline: Baseline
    note: Note


Effect = Literal["clear", "unclear", "none", "entangled"]


class _OwnEffect(Row):
    own_share: float | None = Field(description="Under `conditional`: the `share` under `marginal`.")
    own_effect: Effect | None = Field(description="Under `conditional`: `effect` in the marginal `findings`.")
    own_lead: bool | None = Field(description="Under `conditional`: `leads` in the marginal `findings`.")


class _HeldEqual(Row):
    held_equal: Literal["holds", "vanishes", "reverses", "entangled"] | None = Field(
        description="What becomes of a significant trend with the other features held equal. Null without "
        "such a trend, and in a study that cannot hold them equal or does not need to."
    )


class _Pearson(Row):
    pearson: float | None = Field(
        description="Like `rho`, but of the Shapley values and not their ranks. Marginal trends go by this."
    )


class _Noted(Row):
    note: Note


@_ending_in(Gaps, _Attributed, _OwnEffect)
class ImportanceRow(_Means, _FeatureRow):
    pass


@_ending_in(Gaps, _Attributed)
class EffectRow(_Means, _PlayerRow):
    pass


@_ending_in(Gaps, _Attributed)
class RankingRow(Row):
    """One feature in one ranking. The columns from `n_blocks` on describe the whole ranking."""

    miner: str | None = Field(description="Null in a ranking across miners.")
    metric: str | None = Field(description="Null in a ranking across metrics.")
    feature: str
    mean_rank: float = Field(description="1 is the most important.")
    noise_rank: float | None = Field(description="The mean rank that noise alone would give.")
    tied_with: list[str] = Field(description="The features within the critical difference of this one.")
    n_blocks: int
    p_value: PValue
    significant: bool = Field(description="Against no feature having an effect. It compares no two features.")
    test: str | None = Field(description="The textbook test: friedman, or wilcoxon for two features.")
    p_naive: Naive
    critical_difference: Naive
    baseline: Baseline
    note: Note


@_ending_in(Gaps, _Attributed, _HeldEqual, _Pearson)
class CorrelationRow(_FeatureRow):
    n_games: Games
    rho: float | None = Field(description="Spearman's, of feature value and signed Shapley value.")
    p_value: PValue
    significant: bool
    band: Literal["none", "weak", "moderate", "strong"] = Field(
        description="|rho| above 0.1, 0.3 and 0.5. Under `marginal`, `pearson` takes the place of rho."
    )
    p_naive: Naive
    baseline: Baseline
    note: Note
    reversed_by: str | None = Field(
        description="Where `held_equal` is `reverses`: the other feature that the trend mostly comes from."
    )


@_ending_in(Gaps, _Attributed, _HeldEqual)
class FindingRow(_FeatureRow):
    """The verdicts on one feature. A miner's features come in the order of their shares."""

    share: float | None = Field(description="As in the table `importance`.")
    effect: Effect = Field(
        description="`clear`: it stands out from noise, also with the other features held equal. `none`: it "
        "changes nothing at all. `entangled`: it cannot be told from the other features' effects."
    )
    leads: bool = Field(description="Its effect is clear, and its share is clearly the largest.")
    trend: Literal["rises", "falls"] | None = Field(
        description="What the metric does as the feature rises. Null without a clear direction."
    )
    rho: float | None = Field(description="As in the table `correlations`.")
    reversed_by: str | None = Field(description="As in the table `correlations`.")
    baseline: Baseline
    note: Note


@_ending_in(Gaps, _Attributed)
class RobustnessRow(Row):
    miner: str
    metric: str
    n_games: Games
    mean: float | None = Field(
        description="Of the Shapley values, min-max normalised over the metric's miners. Null for a constant."
    )
    variance: float
    raw_mean: float = Field(description="In the metric's own unit.")
    raw_variance: float
    baseline: Baseline
    note: Note


class FeasibilityRow(Row):
    """`share` and the causes after it are shares of the non-empty coalitions, and add up to 1."""

    miner: str | None = Field(description="Null for all miners together.")
    metric: str | None = Field(description="Null for all metrics together.")
    n_coalitions: int
    n_scored: int
    n_games: int
    n_complete: int = Field(description="The games whose sub-coalitions are all scored.")
    share: float = Field(description="Scored.")
    unreached: float
    pending: float
    timeout: float
    memory: float
    budget: float
    no_final_marking: float
    miner_error: float
    metric_error: float
    not_measured: float
    baseline: Baseline
    miner_failed: float = Field(
        description="The part of the causes that is the miner's, and not the scoring's."
    )
    estimated: float = Field(description="The part of `share` whose utility rests on an estimate.")
    timeout_in_scoring: float = Field(description="The part of `timeout` that came after the discovery.")
    memory_in_scoring: float
    attribution: AttributionMethod


class FeasibilityMapRow(_PlayerRow):
    n_games: int = Field(description="The games that hold this value.")
    n_complete: int = Field(description="0 is a hole.")
    histogram: list[int] = Field(description="Complete games per tenth of the normalised Shapley value.")
    baseline: Baseline
    attribution: AttributionMethod


@_ending_in(Gaps, _Attributed, _Noted)
class InteractionRow(_FeatureRow):
    other_feature: str
    n_games: Games
    mean_interaction: float | None = Field(description="Positive: together they add more than one by one.")
    mean_abs_interaction: float | None
    baseline: Baseline


class PortfolioRow(Row):
    metric: str
    kind: Literal["weak_spot", "smallest_set", "best_miner"]
    miners: list[str] = Field(
        description="The weak miner, the set, or the best miner and any that tie or may be as good."
    )
    feature: str | None
    feature_value: float | None
    rho: float | None = Field(description="Of a weak spot.")
    worse_when: Literal["high", "low"] | None = Field(description="Where the weak miner does worse.")
    value: float | None = Field(
        description="The best miner's mean utility over coalitions with the value. A log on which a miner "
        "failed counts as the metric's worst value."
    )
    margin: float | None = Field(description="Its lead over the next miner.")
    runner_up: str | None = Field(description="That miner.")
    ci_low: float | None = Field(description="The 95 % interval of `margin`.")
    ci_high: float | None
    n_coalitions: int | None = Field(description="The coalitions in that mean, which all miners scored.")
    baseline: Baseline
    note: Note
    unclear: bool = Field(
        description="The lead has no interval, or one that holds 0 once it is moved to `least_margin`."
    )
    least_margin: float | None = Field(
        description="The lead over all others if each estimate, and each log that could not be scored, turns "
        "out against the best miner. Below 0 there is no winner."
    )
    n_logs: int | None = Field(description="The first miner's logs with the value.")
    n_absent: int | None = Field(description="Those without a value.")
    n_miner_failed: int | None = Field(description="Those absent ones on which the miner failed.")
    n_estimated: int | None = Field(description="Those whose value is an estimate.")
    n_absent_runner_up: int | None
    n_miner_failed_runner_up: int | None
    n_estimated_runner_up: int | None
    attribution: AttributionMethod


class DifferenceRow(Row):
    """`miner` against `versus` on a random sample: the base sample, or the logs drawn with one value."""

    miner: str
    versus: str
    metric: str
    feature: str | None = Field(description="Null for the whole base sample.")
    feature_value: float | None
    n_logs: int = Field(
        description="The logs that both were tried on: `n_scored`, the failures and `n_unscored`."
    )
    n_scored: int = Field(description="Those that both scored. The means and shares are over these.")
    mean_miner: float | None
    mean_versus: float | None
    mean_difference: float | None = Field(description="`miner` minus `versus`.")
    ci_low: float | None = Field(description="Its paired 95 % interval.")
    ci_high: float | None
    p_value: float | None = Field(
        description="From swapping the two miners on random logs. It is corrected by max-T for all metrics "
        "of the pair, and all values of the feature."
    )
    significant: bool
    better: str | None = Field(
        description="The miner with the better mean, if it is significant and `all_low` and `all_high` agree."
    )
    p_naive: float | None = Field(description="Of the paired t-test, without correction.")
    n_wins: int = Field(description="The logs on which `miner` is better, in the metric's direction.")
    n_ties: int
    n_losses: int
    share_wins: float | None
    share_ties: float | None
    share_losses: float | None
    n_only_miner_failed: int = Field(description="Only failures of the miner count, and none of the scoring.")
    n_only_versus_failed: int
    n_both_failed: int
    miner_causes: dict[str, int] = Field(description="The failures of `miner`, alone or with the other.")
    versus_causes: dict[str, int]
    note: Note
    n_undecided: int = Field(
        description="Scored logs without a winner, since the spans of estimates overlap."
    )
    n_estimated: int = Field(description="Scored logs on which one of the two values is an estimate.")
    n_unscored: int = Field(
        description="Logs on which neither miner failed, but a model could not be scored."
    )
    miner_unscored: dict[str, int] = Field(description="Why models of `miner` could not be scored.")
    versus_unscored: dict[str, int]
    all_low: float | None = Field(
        description="The least that the mean difference may be over all `n_logs`: a failure counts as the "
        "metric's worst value, a log that could not be scored as any, and an estimate as its span."
    )
    all_high: float | None


class ActivityRow(Row):
    """What one activity of a log does to one miner's metric."""

    miner: str
    metric: str
    feature: str = Field(description="The activity.")
    n_events: int
    n_cases: int
    shapley_value: float = Field(description="Its share of how far the metric lies from its best end.")
    ci_low: float = Field(description="The 95 % interval of that share.")
    ci_high: float
    unclear: bool = Field(description="The interval holds zero.")
    most_blamed: bool = Field(description="It is among the few that clearly do more harm than all others.")
    alone: float | None = Field(description="What `drop_activities` changes, if it drops only this one.")
    harms_with: list[str] = Field(description="The activities with which it does harm only together.")
    estimated: bool = Field(description="Some of the measurements behind the row are estimates.")
    note: Note


class ReferenceRow(Row):
    """What a trivial miner scores on a join's base sample, alone or against one of its miners."""

    miner: str | None = Field(description="Null in the rows that have a reference's own means.")
    reference: str
    metric: str
    n_logs: int = Field(description="The logs that both were tried on.")
    n_scored: int = Field(description="Those that both scored. The means are over these.")
    n_estimated: int = Field(description="Those of them on which a value is an estimate.")
    mean_miner: float | None
    mean_reference: float | None
    mean_difference: float | None = Field(description="`miner` minus `reference`.")
    ci_low: float | None = Field(description="Its paired 95 % interval.")
    ci_high: float | None
    n_wins: int | None = Field(description="The logs on which `miner` is better, in the metric's direction.")
    beats: bool | None = Field(
        description="Whether `miner` is better on average. Null if that is unclear, or without a `verdict`."
    )
    verdict: str | None = Field(
        description="That in words, for the deciding metric: `size` against the prefix tree, else `fscore`."
    )


class ValidationRow(Row):
    """What the study expects of a public log, beside what the miner scores on it."""

    log: str
    held_back: bool = Field(description="It was kept out of shaping the generator and choosing features.")
    n_activities: int
    miner: str
    metric: str
    measured: float | None
    expected: float | None
    low: float | None = Field(description="The 90 % prediction interval.")
    high: float | None
    cause: str | None = Field(description="Why `expected` is null, or else `measured`.")
    estimated: bool = Field(False, description="`measured` is an estimate.")


class Match(Row):
    feature: str
    value: float
    feature_value: float = Field(
        description="The nearest value of the grid, or the median of the nearest bin."
    )


NearGames = Annotated[int, Field(description="The study's complete games at the matched values.")]
# In place of a feature's name: all the features that are no players.
OTHER_FEATURES = "other_features"


class Measurability(BaseModel):
    share_measured: float | None = Field(
        None, description="The share of similar logs that have this metric. Only those inform the prediction."
    )
    share_estimated: float | None = Field(
        None, description="The share of similar logs, or of masked logs, whose value is an estimate."
    )

    @computed_field(description="That share is under 90 %, so the prediction may be too hopeful.")
    def often_unmeasured(self) -> bool:
        return self.share_measured is not None and self.share_measured < 0.9


class Expectation(Row, Measurability):
    miner: str
    metric: str
    value: float | None = Field(None, description="Predicted from all of the log's features at once.")
    low: float | None = Field(None, description="The 90 % prediction interval.")
    high: float | None = None
    cause: NoExpectation | None = Field(description="Why there is no value.")
    spread: float | None = Field(None, description="The standard deviation among logs like this one.")
    n_games: NearGames
    baseline_value: float | None = Field(description="The utility of the empty coalition.")


class Contribution(_FeatureRow):
    """What one feature adds. The contributions to an expectation lead from `baseline_value` to `value`."""

    feature_value: float | None = Field(description=f"Null for `{OTHER_FEATURES}`.")
    shapley_value: float | None
    ci_low: float | None = Field(None, description="The 95 % interval. If it holds 0, the sign is unclear.")
    ci_high: float | None = None
    spread: float | None = Field(
        description="The standard error; without an interval, the spread over games."
    )
    n_games: NearGames
    note: Note = None


class Lookup(Row):
    """What a study expects of a log with given feature values."""

    matched: list[Match]
    left_out: list[LeftOut]
    expected: list[Expectation] = []
    contributions: list[Contribution] = []
    baseline: Baseline
    attribution: AttributionMethod
    partial: bool
    notes: list[str] = []
