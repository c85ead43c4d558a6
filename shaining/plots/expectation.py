"""The waterfall of a `features` study: from the baseline to the expectation, and on to the measured value."""

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from shaining.analyses.explanation import MetricExplanation, explanation
from shaining.analyses.rows import OTHER_FEATURES
from shaining.plots.chart import BAD, GOOD, GREY, INK, Chart, feature_labels
from shaining.plots.contributions import feature_axis
from shaining.plots.steps import Step, draw_steps, tones


def waterfall(chart: Chart) -> None:
    found = explanation(chart.results, chart.attribution.baseline)
    chart.notes = found.notes.copy()
    results = {(result.miner, result.metric): result for result in found.results}
    if all(result.expected is None for result in found.results):
        return
    if chart.selection.feature:
        chart.notes.append("All features are shown, since the bars add up.")
    names = feature_labels(chart.spec.features)
    size = 3.4 + 0.07 * max(map(len, names)), 0.7 + 0.27 * (len(names) + 5)
    first = "zero" if found.baseline == "zero" else "average log"
    for key, axes in chart.cells(size, every=True):
        _panel(axes, results[key], first, chart.spec.direction(key[1]))
    chart.legend(
        [
            ("better", Patch(color=GOOD)),
            ("worse", Patch(color=BAD)),
            ("unclear", Patch(facecolor="white", edgecolor=GREY, hatch="////")),
            ("unexplained", Patch(color=GREY)),
        ]
    )


def _panel(axes: Axes, result: MetricExplanation, first: str, better: int) -> None:
    if result.expected is None or result.empty is None:
        axes.text(0.5, 0.5, "Too few logs like this one\nhave this metric.", ha="center", color=GREY)
        axes.set_axis_off()
        return
    shares = {name: value for name, value in result.contributions.items() if value is not None}
    order = sorted(shares, key=lambda name: (name == OTHER_FEATURES, -abs(shares[name])))
    steps, level = list[Step](), result.empty
    for name, colour in zip(order, tones(map(shares.__getitem__, order), better), strict=True):
        steps.append(Step(len(steps) + 1, level, shares[name], colour, name in result.unclear))
        level += shares[name]
    names = [
        first,
        *(name.replace(OTHER_FEATURES, "other features") for name in feature_labels(order)),
        "expected",
    ]
    marks, row = {0: result.empty, len(names) - 1: result.expected}, len(names) - 1
    interval = [] if result.low is None or result.high is None else [result.low, result.high]
    axes.plot(interval, [row] * len(interval), color=INK, lw=1, marker="|")
    if result.rest is not None and result.measured is not None:
        steps.append(Step(row + 1, result.expected, result.rest, GREY))
        marks[row + 2] = result.measured
        names += ["the rest", "this log"]
    draw_steps(axes, steps, marks, joined=True, also_shown=interval)
    feature_axis(axes, names)
