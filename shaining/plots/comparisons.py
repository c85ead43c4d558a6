"""Figures that compare features or miners: critical differences, robustness and feasibility."""

from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from shaining.plots.chart import GOOD, GREY, INK, Chart, feature_labels, label

_CAUSES = {
    "share": ("scored", GOOD),
    "unreached": ("unreached", "#c3cad1"),
    "pending": ("pending", "#e9edf0"),
    "timeout": ("timeout", "#e69f00"),
    "memory": ("memory", "#6b5b95"),
    "budget": ("budget", "#f0d442"),
    "no_final_marking": ("no final marking", "#56b4e9"),
    "miner_error": ("miner error", "#d55e00"),
    "metric_error": ("metric error", "#cc79a7"),
    "not_measured": ("not measured", "#8a7a66"),
}


def ranking(chart: Chart) -> None:
    # Ranks are relative, so the filter `feature` sets that feature in bold and keeps the others.
    frame = chart.results.ranking(**{**chart.filters, "feature": None})  # type: ignore[arg-type]
    chosen = set(chart.frame["feature"]) if chart.selection.feature else set()
    rankings = [rows for _, rows in frame.groupby(["miner", "metric"], dropna=False, sort=False)]
    names = feature_labels(frame["feature"].unique())
    margin = 0.7 + 0.075 * max(map(len, names))
    size = 3.4 + 2 * margin, 1.5 + 0.22 * ceil(len(names) / 2)
    for rows, axes in chart.panels(rankings, 2 if len(rankings) < 5 or margin > 1.5 else 3, size):
        _critical_differences(axes, rows, margin / 3.4, chosen)


def _critical_differences(axes: Axes, rows: pd.DataFrame, margin: float, chosen: set[str]) -> None:
    """`rows` ascend by rank. `margin` is the room for names, as a share of the scale's width."""
    first, ranks, n = rows.iloc[0], rows["mean_rank"].to_numpy(), len(rows)
    span, distance = max(n - 1, 1), first["critical_difference"]
    ends = np.searchsorted(ranks, ranks + distance, "right") - 1 if distance > 0 else np.arange(n)
    cliques = [(a, b) for a, b in enumerate(ends) if b > a and (a == 0 or b > ends[a - 1])]
    top = 0.9 + 0.35 * len(cliques)
    axes.set_axis_off()
    axes.set(xlim=(1 - margin * span, 1 + span + margin * span), ylim=(top + ceil(n / 2) - 0.3, -2.3))
    axes.hlines(0, 1, n, color=INK, lw=1)
    for tick in range(1, n + 1, ceil(n / 12)):
        axes.annotate(str(tick), (tick, 0), (0, 5), textcoords="offset points", ha="center", color=GREY)
    axes.plot(range(1, n + 1), [0] * n, ls="", marker=2, color=INK, ms=3)
    if distance > 0:
        axes.plot([1, 1 + distance], [-1.7, -1.7], "|-", color=GREY, lw=1)
        axes.text(1 - 0.03 * span, -1.7, f"CD {distance:.2f}", ha="right", va="center", color=GREY, size=8)
    for at, (name, text) in enumerate(zip(rows["feature"], feature_labels(rows["feature"]), strict=True)):
        left = at < ceil(n / 2)
        y, edge = top + (at if left else n - 1 - at), 1 - 0.03 * span if left else n + 0.03 * span
        axes.plot([ranks[at], ranks[at], edge], [0, y, y], color=GREY, lw=0.9)
        text = f"{text} {ranks[at]:.2f} " if left else f" {ranks[at]:.2f} {text}"
        weight = "bold" if name in chosen else "normal"
        axes.text(edge, y, text, ha="right" if left else "left", va="center", weight=weight)
    for at, (a, b) in enumerate(cliques):
        axes.hlines(0.4 + 0.35 * at, ranks[a] - 0.01 * span, ranks[b] + 0.01 * span, color="#0072b2", lw=2.5)
    verdict = f"{'significant' if first['significant'] else 'not significant'}, p = {first['p_value']:.3g}"
    scope = f"{label(first['metric'] or 'all metrics')} · {label(first['miner'] or 'all miners')}"
    blocks = f"{first['n_blocks']} {'blocks' if first['n_blocks'] > 1 else 'block'}"
    axes.set_title(f"{scope}\n{'not tested' if pd.isna(first['p_value']) else verdict} ({blocks})")


def robustness(chart: Chart) -> None:
    ((_, axes),) = chart.panels([None], 1, (8, 4.6))
    markers = dict(zip(chart.spec.metrics, cycle("os^DvPX*<>ph"), strict=False))
    for miner, metric, mean, variance in chart.frame[["miner", "metric", "mean", "variance"]].to_numpy():
        style = {"color": chart.colour(miner), "ms": 9, "mec": "white", "mew": 0.6, "alpha": 0.9}
        axes.plot(mean, variance, markers[metric], clip_on=False, **style)
    axes.margins(x=0.15)
    axes.set(xlabel="mean normalised Shapley value", ylabel="variance")
    axes.set_ylim(0, 1.1 * chart.frame["variance"].max() or 0.1)
    axes.grid()
    metrics = chart.frame["metric"].unique()
    shapes = [(metric, Line2D([], [], color=GREY, marker=markers[metric], ls="")) for metric in metrics]
    chart.legend([*chart.miner_entries(chart.frame["miner"].unique()), *shapes])


def feasibility(chart: Chart) -> None:
    groups = [rows for _, rows in chart.frame.groupby("metric", dropna=False, sort=False)]
    causes = {column: style for column, style in _CAUSES.items() if chart.frame[column].any()}
    names = [label(miner or "all together") for miner in groups[0]["miner"]]
    size = 3 + 0.07 * max(map(len, names)), 0.75 + 0.3 * len(names)
    for rows, axes in chart.panels(groups, 2 if len(groups) in (2, 4) else 3, size):
        left = np.zeros(len(rows))
        for column, (_, colour) in causes.items():
            axes.barh(range(len(rows)), 100 * rows[column], 0.7, left, color=colour)
            left += 100 * rows[column].to_numpy()
        for y, share in enumerate(rows["share"]):
            # Rounded down, so that 100 % means all.
            axes.text(102, y, f"{int(100 * share + 1e-9)} %", va="center")
        axes.set_yticks(range(len(rows)), names)
        # The percentages stand right of the scale's end.
        axes.set(xticks=range(0, 101, 20), xlim=(0, 122), ylim=(len(rows) - 0.5, -0.5))
        axes.spines["bottom"].set_bounds(0, 100)
        axes.set_title(label(rows["metric"].iloc[0] or "all metrics together"))
        axes.tick_params(axis="y", length=0)
    chart.legend([(name, Patch(color=colour)) for name, colour in causes.values()])
