"""The figures of a study, as SVG or PNG. matplotlib is loaded only when one is drawn."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Unpack, get_args

from shaining.analyses import Filters, Results
from shaining.errors import unknown_name
from shaining.registry import load
from shaining.specs.spec import StudySpec

Format = Literal["svg", "png"]
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


@dataclass(frozen=True)
class Figure:
    title: str
    description: str  # how to read it
    table: str  # the analysis that it shows
    draw: str  # "module:function" in this package
    by_game: bool = False  # whether the filter `game` shows that game in place of the means


FIGURES = {
    "waterfall": Figure(
        "What each player adds",
        "From the utility of the empty coalition, each bar adds one player's mean Shapley value.",
        "importance",
        "contributions:waterfall",
        by_game=True,
    ),
    "importance": Figure(
        "Feature importance",
        "Bars: the mean absolute Shapley value, with a tick at what noise alone would give. "
        "Dots: the signed mean, with its 95 % interval.",
        "importance",
        "contributions:importance",
    ),
    "beeswarm": Figure(
        "Shapley values, game by game",
        "A dot is one feature in one game, coloured by where its value lies in the feature's range. "
        "Rows of many games show a random sample of them.",
        "shapley",
        "contributions:beeswarm",
    ),
    "effects": Figure(
        "Effect curves",
        "The mean Shapley value at each value of a feature, with its 95 % interval. A gap is a hole.",
        "effects",
        "contributions:effects",
    ),
    "ranking": Figure(
        "Critical-difference diagram",
        "Rank 1 matters most. A bar joins features within autorank's critical difference (CD), which is "
        "naive: it ignores that games share logs. The verdict comes from permuting logs.",
        "ranking",
        "comparisons:ranking",
    ),
    "correlations": Figure(
        "Correlation of feature value and Shapley value",
        "Spearman's rho. Coloured and starred cells are significant under permuted logs; pale ones are not.",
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
        "The mean Shapley interaction index. Red: two features add more together than apart. Blue: less.",
        "interactions",
        "maps:interactions",
    ),
    "portfolio": Figure(
        "The best miner per feature value",
        "By mean utility over the coalitions that hold the value and that all miners scored.",
        "portfolio",
        "maps:portfolio",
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
    return _EXPECTATION if name == "waterfall" and spec.kind == "features" and not of_game else FIGURES[name]


def figures_for(spec: StudySpec) -> list[str]:
    """The figures that suit this kind of study. The others can be drawn too, but say little."""
    if spec.explained_log:
        names = ["waterfall", *["importance"] * spec.sampled, "interactions", "feasibility"]
    else:
        names = [name for name in FIGURES if name != "waterfall"]
    return [name for name in names if name != "interactions" or spec.max_players > 1]


def render(results: Results, name: str, format: str = "svg", **filters: Unpack[Filters]) -> bytes:
    """One of the `FIGURES`. Where there is nothing to draw, the picture says why.

    It takes the filters of its table. `waterfall` also takes `game`.
    """
    return render_formats(results, name, [format], **filters)[format]


def render_formats(
    results: Results, name: str, formats: Collection[str], **filters: Unpack[Filters]
) -> dict[str, bytes]:
    """As `render`, in several formats for little more than the time of one."""
    from shaining.plots.chart import Chart

    figure = figure_of(results.study.spec, name, bool(filters.get("game")))
    for format in formats:
        if format not in get_args(Format):
            raise unknown_name("format", format, get_args(Format))
    chart = Chart(results, filters, figure)
    return chart.render(load(f"shaining.plots.{figure.draw}"), formats)


__all__ = [
    "FIGURES",
    "MEDIA_TYPES",
    "Figure",
    "Format",
    "figure_of",
    "figures_for",
    "render",
    "render_formats",
]
