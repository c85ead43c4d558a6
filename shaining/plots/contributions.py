"""Figures of what features contribute: waterfall, importance bars, beeswarm and effect curves."""

from itertools import product

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from shaining.numerics.arrays import Floats
from shaining.plots.chart import BAD, GOOD, GREY, INK, Chart, feature_labels, label
from shaining.plots.steps import Step, draw_steps, tones

_DOTS_PER_ROW = 250


def feature_axis(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")


def _label_width(chart: Chart) -> float:
    return 0.07 * max(map(len, feature_labels(chart.spec.features)))


def waterfall(chart: Chart) -> None:
    """The bars of one whole game follow each other up to its utility. Other bars start at the baseline."""
    column = "mean_shapley" if "mean_shapley" in chart.frame else "shapley_value"
    spec, arrays = chart.spec, chart.attribution.arrays
    one_game = (column == "shapley_value" or spec.n_games == 1) and not chart.selection.feature
    if not one_game:
        chart.notes.append(
            "These bars are not the whole of one game and don't add up, so all start at the baseline."
        )
    first = "unmasked" if arrays.exact else "average log"
    size = 3.4 + _label_width(chart), 0.7 + 0.27 * (chart.frame["feature"].nunique() + 2)
    for (miner, metric), axes in chart.cells(size):
        at = spec.labels.index(miner), spec.metrics.index(metric)
        steps = chart.rows(miner=miner, metric=metric).set_index("feature")[column]
        steps = steps.sort_values(key=abs, ascending=False, kind="stable")
        base = chart.attribution.utility[at][0]
        names = ["zero" if chart.attribution.baseline == "zero" else first, *feature_labels(steps.index)]
        ends = [("all masks" if arrays.exact else "all players", base + steps.sum())] * one_game
        marks = {0: base} | {row: value for row, (_, value) in enumerate(ends, len(names))}
        levels = base + one_game * np.cumsum([0, *steps])
        bars = map(Step, range(1, len(levels)), levels, steps, tones(steps, spec.direction(metric)))
        draw_steps(axes, list(bars), marks, joined=one_game)
        feature_axis(axes, names + [name for name, _ in ends])
    chart.legend([("better", Patch(color=GOOD)), ("worse", Patch(color=BAD))])


def importance(chart: Chart) -> None:
    frame = chart.frame
    miners = [miner for miner in chart.spec.labels if miner in set(frame["miner"])]
    metrics = [metric for metric in chart.spec.metrics if metric in set(frame["metric"])]
    keys = list(product(metrics, (False, True)))
    height = 0.9 + frame["feature"].nunique() * min(0.16 + 0.08 * len(miners), 0.8)
    size = 3 + _label_width(chart) / 2, height
    for (metric, signed), axes in chart.panels(keys, 2 if len(metrics) < 3 else 4, size):
        rows = chart.rows(metric=metric)
        order = rows.groupby("feature")["share"].mean().sort_values(ascending=False, kind="stable").index
        thickness = 0.78 / len(miners)
        for at, miner in enumerate(miners):
            own, colour = rows[rows["miner"] == miner], chart.colour(miner)
            y = order.get_indexer(own["feature"]) + (at - (len(miners) - 1) / 2) * thickness
            if signed:
                axes.hlines(y, own["ci_low"], own["ci_high"], color=colour, lw=1.3)
                axes.plot(own["mean_shapley"], y, "o", color=colour, ms=3.5)
            else:
                axes.barh(y, own["mean_abs_shapley"], thickness, color=colour)
                axes.vlines(own["noise_floor"], y - thickness / 2, y + thickness / 2, color=INK, lw=1.3)
        feature_axis(axes, [""] * len(order) if signed else feature_labels(order))
        axes.set_xlabel("mean Shapley value" if signed else "mean absolute Shapley value")
        if signed:
            axes.axvline(0, color=GREY, lw=0.8)
            axes.spines["left"].set_visible(False)
        else:
            axes.set_title(label(metric), weight="bold")
            axes.set_xlim(left=0)
    floor = [("noise floor", Line2D([], [], color=INK, marker="|", ls="", ms=9, mew=1.5))]
    chart.legend([*chart.miner_entries(miners), *(floor if frame["noise_floor"].notna().any() else [])])


def beeswarm(chart: Chart) -> None:
    arrays, chosen, shades = chart.attribution.arrays, chart.selection, mpl.colormaps["coolwarm"]
    n_rows = len(chosen.feature or arrays.features)
    for (miner, metric), axes in chart.cells((3.4 + _label_width(chart), 0.8 + 0.3 * max(n_rows, 3))):
        cell = chart.attribution.cell(chart.spec.labels.index(miner), chart.spec.metrics.index(metric))
        wanted = np.isin(cell.subsets[:, -1:], chosen.game) | (not chosen.game)
        entries = {f: wanted & (cell.features == f) for f in range(len(arrays.features))}
        entries = {f: at for f, at in entries.items() if at.any() and f in (chosen.feature or [f])}
        order = sorted(entries, key=lambda f: -np.abs(cell.shapley[entries[f]]).mean())
        dots = []
        for row, feature in enumerate(order):
            values, grid = cell.shapley[entries[feature]], arrays.lattice.values[feature]
            sample = np.random.default_rng(0).permutation(len(values))[:_DOTS_PER_ROW]
            held = arrays.value_of[cell.players[entries[feature]][sample]]
            shade = (held - grid[0]) / np.ptp(grid) if len(grid) > 1 else np.full(len(held), 0.5)
            dots.append([values[sample], row + _swarm(values[sample]), shade])
        if dots:
            x, y, shade = np.concatenate(dots, axis=1)
            many = len(x) > 40 * len(dots)
            axes.scatter(x, y, 7 if many else 18, shades(shade), lw=0.2, edgecolors=GREY, rasterized=many)
            feature_axis(axes, feature_labels(arrays.features[order]))
        axes.axvline(0, color=GREY, lw=0.8, zorder=0.9)
        axes.set_xlabel("Shapley value")
    ends = ("low value", 0.0), ("middle", 0.5), ("high value", 1.0)
    chart.legend([(name, Line2D([], [], color=shades(at), marker="o", ls="")) for name, at in ends])


def _swarm(values: Floats) -> Floats:
    """Offsets that stack dots of similar value to either side of their row."""
    bins = np.digitize(values, np.linspace(values.min(), values.max(), 30))
    in_bin = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    layers = (in_bin + 1) // 2 * np.where(in_bin % 2, 1, -1)
    return np.asarray(layers * 0.38 / max(np.abs(layers).max(), 3))


def effects(chart: Chart) -> None:
    frame = chart.frame
    features = [name for name in chart.spec.features if name in set(frame["feature"])]
    metrics = [metric for metric in chart.spec.metrics if metric in set(frame["metric"])]
    as_table = len(metrics) > 1 and 1 < len(features) <= 8
    columns = len(features) if as_table else 4
    size = (2.0, 1.7) if columns > 4 else (2.9, 2.3)
    for at, ((metric, feature), axes) in enumerate(
        chart.panels(list(product(metrics, features)), columns, size)
    ):
        grid = sorted(chart.spec.features[feature])
        for miner, own in chart.rows(metric=metric, feature=feature).groupby("miner", sort=False):
            curve, colour = own.set_index("feature_value").reindex(grid), chart.colour(miner)
            if len(grid) > 3:
                axes.fill_between(grid, curve["ci_low"], curve["ci_high"], color=colour, alpha=0.15, lw=0)
            else:
                axes.vlines(grid, curve["ci_low"], curve["ci_high"], color=colour, alpha=0.3, lw=4)
            axes.plot(grid, curve["mean_shapley"], "o-", color=colour, ms=3, lw=1.3)
        axes.axhline(0, color=GREY, lw=0.8, zorder=0.9)
        # One scale per metric, so that a flat curve looks flat.
        axes.update_datalim(
            [(x, y) for x in (grid[0], grid[-1]) for y in _interval_range(chart.rows(metric=metric))]
        )
        axes.autoscale_view()
        axes.locator_params(nbins=4)
        if len(grid) <= 3:
            axes.set_xticks(grid, [f"{value:.3g}" for value in grid])
        axes.set_xlabel(feature_labels([feature])[0], color=INK)
        if at % columns == 0 or (len(metrics) > 1 and not as_table):
            axes.set_ylabel(label(metric, 20), color=INK, weight="bold")
        else:
            axes.tick_params(labelleft=False)
    chart.legend(chart.miner_entries(frame["miner"].unique()))


def _interval_range(rows: pd.DataFrame) -> tuple[float, float]:
    return rows["ci_low"].min(), rows["ci_high"].max()
