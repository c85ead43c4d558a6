"""The figure of a study of activities: each one's share, and what dropping it alone measures."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from shaining.analyses.explanation.sentences import amount
from shaining.plots.chart import Chart, inches
from shaining.plots.contributions import label_rows
from shaining.plots.drawing import GREY, INK
from shaining.plots.steps import UNCLEAR_STYLE, unclear_entry
from shaining.specs.estimates import MARK

_MOST_ROWS = 16
_DROPPED: dict[str, Any] = {"marker": "o", "ms": 4.5, "mfc": "white", "color": INK, "ls": "none"}


def shares(chart: Chart) -> None:
    shown = chart.frame.groupby(["miner", "metric"]).head(_MOST_ROWS)
    if (n_players := chart.frame["feature"].nunique()) > _MOST_ROWS:
        chart.notes.append(f"Of the {n_players} activities, the {_MOST_ROWS} with the most harm are shown.")
    width = 1.1 * inches(chart.feature_labels(shown["feature"]))  # in bold
    size = 3.6 + width, 0.9 + 0.25 * min(n_players, _MOST_ROWS)
    for (miner, metric), axes in chart.cells(size, 2.6 + width):
        _panel(chart, axes, chart.rows(miner=miner, metric=metric).head(_MOST_ROWS))
    dropped = "Measured change when it is dropped alone", Line2D([], [], **_DROPPED)
    chart.legend([*chart.tone_entries(), *[unclear_entry()] * bool(shown["unclear"].any()), dropped])


def _panel(chart: Chart, axes: Axes, rows: pd.DataFrame) -> None:
    for at, row in enumerate(rows.to_dict("records")):
        share = row["shapley_value"]
        style = UNCLEAR_STYLE if row["unclear"] else {"color": chart.tone(row["metric"], share)}
        axes.barh(at, share, 0.66, **style)
        text = MARK * row["estimated"] + amount(share, signed=True) + " ?" * row["unclear"]
        axes.text(0.99, at, text, ha="right", va="center", color=GREY, transform=axes.get_yaxis_transform())
    axes.hlines(range(len(rows)), rows["ci_low"], rows["ci_high"], color=INK, lw=1)
    axes.plot(rows["alone"].astype(float), range(len(rows)), **_DROPPED)
    axes.axvline(0, color=GREY, lw=0.7)
    axes.use_sticky_edges = False
    low, high = axes.get_xlim()
    axes.set_xlim(low, high + 0.3 * (high - low))
    label_rows(axes, chart.feature_labels(rows["feature"]))
    for label, blamed in zip(axes.get_yticklabels(), rows["most_blamed"], strict=True):
        label.set_fontweight("bold" if blamed else "normal")
