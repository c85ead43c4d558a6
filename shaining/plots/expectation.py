"""The waterfall of a `features` study: from the baseline to the expectation, and on to the measured value."""

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from shaining.analyses.explanation import MetricExplanation, explanation
from shaining.analyses.explanation.answer import DOES_NOT_HOLD
from shaining.analyses.explanation.sentences import amount, mask_phrase
from shaining.analyses.games.gaps import basis_text
from shaining.analyses.rows import OTHER_FEATURES
from shaining.plots.chart import Chart, inches
from shaining.plots.contributions import label_rows
from shaining.plots.drawing import BAD, GREY, INK, PALETTE
from shaining.plots.steps import Bar, draw_steps, unclear_entry
from shaining.specs.estimates import MARK

_ABOUT_CHECKS = (
    "In brackets is the measured change under the mask that acts on a feature, with the model mined from the "
    "masked log and scored on that log. A ! marks one that contradicts the contribution: do not act on that."
)


def waterfall(chart: Chart) -> None:
    found = explanation(chart.results, **chart.filters)
    chart.notes = found.notes.copy()
    results = {(result.miner, result.metric): result for result in found.results}
    if any(result.checks for result in results.values()):
        chart.notes.append(_ABOUT_CHECKS)
    if all(result.expected is None for result in found.results):
        return
    if chart.selection.feature:
        chart.notes.append("All features are shown, since the bars add up.")
    labels = {key: _labels(chart, result) for key, result in results.items()}
    lines = [line for names in labels.values() for name in names.values() for line in name.splitlines()]
    width, height = inches(lines), 0.36 if any(result.checks for result in results.values()) else 0.27
    size = 3.4 + width, 0.7 + height * (len(chart.spec.features) + 5)
    first = "Zero" if found.baseline == "zero" else "An average log"
    for key, axes in chart.cells(size, 2.4 + width, every=True):
        basis = basis_text(results[key].share_measured, results[key].share_estimated)
        title, fails = axes.get_title("left").splitlines()[0], results[key].holds is False
        title += f"\n{DOES_NOT_HOLD}" * fails + f"\nsimilar logs: {basis}" * bool(basis)
        heading = axes.set_title(title)
        if fails:
            heading.set_color(BAD)
        _panel(chart, axes, results[key], first, labels[key])
    chart.legend([*chart.tone_entries(), unclear_entry(), ("Not explained", Patch(color=PALETTE["neutral"]))])


def _labels(chart: Chart, result: MetricExplanation) -> dict[str, str]:
    """Name each feature, with the measured change under the mask that acts on it."""
    labels = dict(zip(result.contributions, chart.feature_labels(result.contributions), strict=True))
    for name, check in result.checks.items():
        if check.change is not None:
            change = MARK * check.estimated + amount(check.change, signed=True)
            labels[name] += f"\n({mask_phrase(check.mask)}: {change}{' !' * check.contradicts})"
    return labels


def _panel(chart: Chart, axes: Axes, result: MetricExplanation, first: str, labels: dict[str, str]) -> None:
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
    names = [first, *(labels[name] for name in order), "Expected"]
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
