"""The figures of a study, as files or as matplotlib's own. matplotlib is loaded only when one is drawn."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from shaining.analyses import StudyTables
from shaining.analyses.notebook import MEDIA_TYPES, Picture
from shaining.errors import unknown_name
from shaining.plots.layout import FigureOptions, Layout
from shaining.registry import load
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.spec import StudySpec
from shaining.specs.validation import parse
from shaining.studies.kinds import kind_of

if TYPE_CHECKING:
    from shaining.plots.drawing import Drawing

Format = Literal["svg", "png", "pdf"]


@dataclass(frozen=True)
class Figure:
    """A figure's texts name the `Words` of a kind of study, which `figure_of` fills in."""

    title: str
    description: str  # how to read it
    table: str  # the analysis that it shows
    draw: str  # "module:function" in this package
    by_game: bool = False  # whether the filter `game` shows that game in place of the means


_SIZES = "First the mean absolute Shapley value, with a tick at what {chance} alone would give."

FIGURES = {
    "waterfall": Figure(
        "What each player adds",
        "From the utility of the empty coalition, each bar adds one player's mean Shapley value.",
        "importance",
        "contributions:waterfall",
        by_game=True,
    ),
    "importance": Figure(
        "{Player} importance",
        f"{_SIZES} Then the trend: to the right of zero, the metric rises with the {{player}}.",
        "importance",
        "contributions:importance",
    ),
    "beeswarm": Figure(
        "Shapley values, game by game",
        "A dot is one {player} in one game, coloured by where its value lies in the {player}'s range. "
        "Rows of many games show a random sample of them.",
        "shapley",
        "contributions:beeswarm",
    ),
    "effects": Figure(
        "Effect curves",
        "The mean Shapley value at each value of a {player}, with its 95 % interval. "
        "A gap is a value without a complete game.",
        "effects",
        "contributions:effects",
    ),
    "ranking": Figure(
        "Critical-difference diagram",
        "Rank 1 matters most. A bar joins {plural} within autorank's critical difference (CD), which is "
        "naive: it ignores that games share logs. The verdict comes from {shuffling}.",
        "ranking",
        "comparisons:ranking",
    ),
    "correlations": Figure(
        "Correlation of {player} value and Shapley value",
        "Spearman's rho. Coloured and starred cells are at least moderate, and significant under {shuffled}.",
        "correlations",
        "maps:correlations",
    ),
    "robustness": Figure(
        "Robustness",
        "Mean and variance of the Shapley values, min-max normalised per metric. "
        "The lower a miner lies, the less its results swing with the log.",
        "robustness",
        "comparisons:robustness",
    ),
    "feasibility": Figure(
        "Feasibility",
        "The share of coalitions that were scored, and the causes for the rest.",
        "feasibility",
        "comparisons:feasibility",
    ),
    "feasibility_map": Figure(
        "Feasibility map",
        "Where each value's games lie by normalised Shapley value. Fainter columns have fewer complete "
        "games, and a hatched one is a hole: it has none.",
        "feasibility_map",
        "maps:feasibility_map",
    ),
    "interactions": Figure(
        "Interactions",
        "The mean Shapley interaction index: what two {plural} add together beyond what they add apart.",
        "interactions",
        "maps:interactions",
    ),
    "portfolio": Figure(
        "The best miner per {player} value",
        "By the measured mean, under either attribution, over the coalitions that hold the value and that "
        "all miners scored. A miner's failure counts as the worst value. Where the colour is faint, the "
        "lead is unclear.",
        "portfolio",
        "maps:portfolio",
    ),
    "differences": Figure(
        "Miner against miner",
        "The mean difference on the logs that both scored, with its paired 95 % interval. A filled dot is "
        "significant in a permutation test, and is coloured if absent and estimated logs cannot reverse it. "
        "The bars count all logs of the random sample.",
        "differences",
        "differences:differences",
    ),
    "activities": Figure(
        "What each activity does",
        "A bar is an activity's Shapley value, with its 95 % interval. The most blamed are in bold.",
        "activities",
        "activities:shares",
    ),
}


_EXPECTATION = Figure(
    "From an average log to this one",
    "Each bar adds one feature's Shapley value, up to what logs like this one lead us to expect. The line "
    "through that mark is its 90 % prediction interval. The last bar is the rest, up to the measured value.",
    "feasibility",
    "expectation:waterfall",
)


def figure_of(spec: StudySpec, name: str, of_game: bool = False) -> Figure:
    if name not in FIGURES:
        raise unknown_name("figure", name, FIGURES)
    figure, words = FIGURES[name], kind_of(spec).words
    text = figure.description
    if name == "importance" and spec.explained_log:
        text = f"{_SIZES} Then the signed mean, with its 95 % interval."
    elif name == "waterfall" and of_game:
        text = (
            "From the utility of the empty coalition, each bar adds one player's Shapley value in this game."
        )
    elif name == "waterfall" and spec.explained_log and spec.sampled:
        return _EXPECTATION
    return replace(figure, title=words.fill(figure.title), description=words.fill(text))


def figures_for(spec: StudySpec) -> list[str]:
    """Return the figures that suit this kind of study. The others can be drawn too, but say little."""
    if isinstance(spec, ActivitiesSpec):
        return ["activities", "feasibility"]
    if spec.explained_log:
        names = ["waterfall", *["importance"] * spec.sampled, "interactions", "feasibility", "differences"]
    else:
        names = [name for name in FIGURES if name not in ("waterfall", "activities")]
    needs_two = {"interactions": spec.max_players, "differences": len(spec.miners)}
    return [name for name in names if needs_two.get(name, 2) > 1]


def draw(results: StudyTables, name: str, **options: Unpack[FigureOptions]) -> "Drawing":
    """Draw one of the `FIGURES` as a matplotlib figure. Where there is nothing to draw, it says why.

    It takes the filters of its table, and the keys of `Layout`. `waterfall` also takes `game`.
    """
    from shaining.plots.chart import Chart

    filters: Any = {key: value for key, value in options.items() if key not in Layout.model_fields}
    layout = {key: value for key, value in options.items() if key not in filters and value is not None}
    figure = figure_of(results.study.spec, name, bool(filters.get("game")))
    return Chart(results, filters, figure, parse(Layout, layout)).build(load(f"shaining.plots.{figure.draw}"))


def render(results: StudyTables, name: str, format: str = "svg", **options: Unpack[FigureOptions]) -> Picture:
    """Draw a figure and return the bytes of its file, which are the same each time."""
    if format not in MEDIA_TYPES:
        raise unknown_name("format", format, MEDIA_TYPES)
    return Picture(draw(results, name, **options).encoded(format))


__all__ = ["FIGURES", "MEDIA_TYPES", "Figure", "Format", "draw", "figure_of", "figures_for", "render"]
