"""The waterfall of a `features` study: from the baseline to the expectation, and on to the measured value."""

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from shaining.analyses.explanation import MetricExplanation, explanation
from shaining.analyses.games.gaps import basis_text
from shaining.analyses.rows import OTHER_FEATURES
from shaining.plots.chart import Chart
from shaining.plots.contributions import label_rows
from shaining.plots.drawing import GREY, INK, PALETTE
from shaining.plots.steps import Bar, draw_steps, unclear_entry


def waterfall(chart: Chart) -> None:
    found = explanation(chart.results, chart.attribution.valuation)
    chart.notes = found.notes.copy()
    results = {(result.miner, result.metric): result for result in found.results}
    if all(result.expected is None for result in found.results):
        return
    if chart.selection.feature:
        chart.notes.append("All features are shown, since the bars add up.")
    size = 3.4 + chart.label_width, 0.7 + 0.27 * (len(chart.spec.features) + 5)
    first = "Zero" if found.baseline == "zero" else "An average log"
    for key, axes in chart.cells(size, 2.4 + chart.label_width, every=True):
        basis = basis_text(results[key].share_measured, results[key].share_estimated)
        axes.set_title(axes.get_title("left").splitlines()[0] + f"\nsimilar logs: {basis}" * bool(basis))
        _panel(chart, axes, results[key], first)
    chart.legend([*chart.tone_entries(), unclear_entry(), ("Not explained", Patch(color=PALETTE["neutral"]))])


def _panel(chart: Chart, axes: Axes, result: MetricExplanation, first: str) -> None:
    if result.expected is None or result.empty is None:
        axes.text(0.5, 0.5, "Too few logs like this one\nhave this metric.", ha="center", color=GREY)
        axes.set_axis_off()
        return
    shares = {name: value for name, value in result.contributions.items() if value is not None}
    order = sorted(shares, key=lambda name: (name == OTHER_FEATURES, -abs(shares[name])))
    steps, level = list[Bar](), result.empty
    for name in order:
        colour = chart.tone(result.metric, shares[name])
        steps.append(Bar(len(steps) + 1, level, shares[name], colour, name in result.unclear))
        level += shares[name]
    names = [first, *chart.feature_labels(order), "Expected"]
    marks, row = {0: result.empty, len(names) - 1: result.expected}, len(names) - 1
    interval = [] if result.low is None or result.high is None else [result.low, result.high]
    axes.plot(interval, [row] * len(interval), color=INK, lw=1, marker="|")
    if result.rest is not None and result.measured is not None:
        steps.append(Bar(row + 1, result.expected, result.rest, PALETTE["neutral"]))
        marks[row + 2] = result.measured
        names += ["The rest", "This log"]
    estimated = [row] * bool(result.share_estimated) + [row + 1, row + 2] * result.estimated
    draw_steps(axes, steps, marks, joined=True, also_shown=interval, estimated=estimated)
    label_rows(axes, names)
