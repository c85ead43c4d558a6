"""Figures that compare features or miners: critical differences, robustness and feasibility."""

from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from shaining.analyses.games.gaps import gaps_text
from shaining.analyses.tables.feasibility import ABSENCE_NAMES, share_of
from shaining.plots.chart import Chart, inches, metric_label, miner_label
from shaining.plots.drawing import GOOD, GREY, INK, PALETTE

_CAUSES = {"share": ("Scored", GOOD)} | {
    cause: (words.name, PALETTE[words.colour]) for cause, words in ABSENCE_NAMES.items()
}
_ESTIMATED: dict[str, Any] = {"facecolor": GOOD, "edgecolor": "white", "hatch": "....", "linewidth": 0}


def ranking(chart: Chart) -> None:
    # Ranks are relative, so the filter `feature` sets that feature in bold and keeps the others.
    frame = chart.results.table("ranking", **{**chart.filters, "feature": None})  # type: ignore[arg-type]
    chosen = set(chart.frame["feature"]) if chart.selection.feature else set()
    rankings = [rows for _, rows in frame.groupby(["miner", "metric"], dropna=False, sort=False)]
    margin = 0.5 + chart.label_width * (1.15 if chosen else 1)
    size = 3.4 + 2 * margin, 1.7 + 0.26 * ceil(frame["feature"].nunique() / 2)
    panels = chart.panels(rankings, 2 if len(rankings) < 5 or margin > 1.5 else 3, size, 1.1 + 2 * margin)
    room = chart.figure.get_figwidth() / chart.columns / chart.scale - 2 * margin - 0.2
    for rows, axes in panels:
        _critical_differences(chart, axes, rows, margin / room, chosen)
    for note, rows in frame.drop_duplicates(["miner", "metric"]).groupby("note", sort=False):
        scopes = "; ".join(_scope(chart, row) for _, row in rows.iterrows())
        chart.notes.append(f"{scopes}: " * (len(rows) < len(rankings)) + str(note))


def _scope(chart: Chart, row: "pd.Series[Any]") -> str:
    """Name the metrics and miners that a row of a ranking is about."""
    everyone = miner_label(chart.spec.labels[0]) if len(chart.spec.labels) == 1 else "all miners"
    return f"{metric_label(row['metric'] or 'All metrics')} · {miner_label(row['miner'] or everyone)}"


def _critical_differences(
    chart: Chart, axes: Axes, rows: pd.DataFrame, margin: float, chosen: set[str]
) -> None:
    """Draw one ranking, whose `rows` ascend. `margin` is the room for names, relative to the scale."""
    first, ranks, n = rows.iloc[0], rows["mean_rank"].to_numpy(), len(rows)
    span, distance = max(n - 1, 1), first["critical_difference"]
    places = {name: at for at, name in enumerate(rows["feature"])}
    ends = [max([at, *(places[name] for name in tied)]) for at, tied in enumerate(rows["tied_with"])]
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
        axes.text(1 - 0.03 * span, -1.7, f"CD {distance:.2f}", ha="right", va="center", color=GREY)
    for at, (name, text) in enumerate(
        zip(rows["feature"], chart.feature_labels(rows["feature"]), strict=True)
    ):
        left = at < ceil(n / 2)
        y, edge = top + (at if left else n - 1 - at), 1 - 0.03 * span if left else n + 0.03 * span
        axes.plot([ranks[at], ranks[at], edge], [0, y, y], color=GREY, lw=0.9)
        text = f"{text} {ranks[at]:.2f} " if left else f" {ranks[at]:.2f} {text}"
        weight = "bold" if name in chosen else "normal"
        axes.text(edge, y, text, ha="right" if left else "left", va="center", weight=weight)
    for at, (a, b) in enumerate(cliques):
        axes.hlines(0.4 + 0.35 * at, ranks[a] - 0.01 * span, ranks[b] + 0.01 * span, color="#0072b2", lw=2.5)
    verdict = f"{'significant' if first['significant'] else 'not significant'}, p = {first['p_value']:.3g}"
    scope = _scope(chart, first)
    blocks = f"{first['n_blocks']} {'blocks' if first['n_blocks'] > 1 else 'block'}"
    gaps = f"\n{text}" if (text := gaps_text(first.to_dict(), with_total=False)) else ""
    axes.set_title(f"{scope}\n{'not tested' if pd.isna(first['p_value']) else verdict} ({blocks}){gaps}")


def robustness(chart: Chart) -> None:
    frame = chart.frame.dropna(subset="mean")
    if len(frame) < len(chart.frame):
        chart.notes.append("A metric that is the same on every log does not swing at all, and has no mark.")
    if frame.empty:
        return
    ((_, axes),) = chart.panels([None], 1, (8, 4.6), 2.5)
    markers = dict(zip(chart.spec.metrics, cycle("os^DvPX*<>ph"), strict=False))
    for miner, metric, mean, variance in frame[["miner", "metric", "mean", "variance"]].to_numpy():
        style = {"color": chart.colour(miner), "ms": 9, "mec": "white", "mew": 0.6, "alpha": 0.9}
        axes.plot(mean, variance, markers[metric], clip_on=False, **style)
    axes.margins(x=0.15)
    axes.set(xlabel="Mean normalised Shapley value", ylabel="Variance")
    axes.set_ylim(0, 1.1 * frame["variance"].max() or 0.1)
    axes.grid()
    metrics = frame["metric"].unique()
    shapes = [
        (chart.flagged_metric(metric), Line2D([], [], color=GREY, marker=markers[metric], ls=""))
        for metric in metrics
    ]
    chart.legend([*chart.miner_entries(frame["miner"].unique()), *shapes])


def feasibility(chart: Chart) -> None:
    groups = [rows for _, rows in chart.frame.groupby("metric", dropna=False, sort=False)]
    causes = {column: style for column, style in _CAUSES.items() if share_of(chart.frame, column).any()}
    names = [miner_label(miner or "All together") for miner in groups[0]["miner"]]
    size = 3 + inches(names), 0.9 + 0.3 * len(names)
    for rows, axes in chart.panels(groups, 2 if len(groups) in (2, 4) else 3, size, 2.4 + inches(names)):
        left = np.zeros(len(rows))
        for column, (_, colour) in causes.items():
            axes.barh(range(len(rows)), 100 * share_of(rows, column), 0.7, left, **_fill(column, colour))
            left += 100 * share_of(rows, column).to_numpy()
        if rows["estimated"].any():
            estimated = 100 * rows["estimated"]
            axes.barh(range(len(rows)), estimated, 0.7, 100 * rows["share"] - estimated, **_ESTIMATED)
        for y, share in enumerate(rows["share"]):
            # Rounded down, so that 100 % means all.
            axes.text(102, y, f"{int(100 * share + 1e-9)} %", va="center")
        axes.set_yticks(range(len(rows)), names)
        # The percentages stand right of the scale's end.
        axes.set(xticks=range(0, 101, 20), xlim=(0, 128), ylim=(len(rows) - 0.5, -0.5))
        axes.set_xlabel("Per cent of the coalitions")
        axes.spines["bottom"].set_bounds(0, 100)
        axes.set_title(metric_label(rows["metric"].iloc[0] or "All metrics together"))
        axes.tick_params(axis="y", length=0)
    key = [(name, Patch(**_fill(column, colour))) for column, (name, colour) in causes.items()]
    key[1:1] = [("Scored with estimates", Patch(**_ESTIMATED))] * bool(chart.frame["estimated"].any())
    chart.legend(key)


def _fill(column: str, colour: str) -> dict[str, Any]:
    """Hatch a limit that the scoring passed, to tell it from the same limit passed by a miner."""
    hatched = {"facecolor": "white", "edgecolor": colour, "hatch": "//////", "linewidth": 0}
    return hatched if column.endswith("_in_scoring") else {"color": colour}
