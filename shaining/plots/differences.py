"""One miner against another: the mean difference, and what happened on each log."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from shaining.analyses.games.gaps import gaps_text
from shaining.analyses.names import MINUS, player_names
from shaining.plots.chart import Chart, inches, metric_label, miner_label
from shaining.plots.contributions import label_rows
from shaining.plots.drawing import BAD, GOOD, GREY, INK, PALETTE

_MAX_ROWS = 60
# From what speaks most for the first miner to what speaks most for the second. Failures are hatched.
_OUTCOMES = {
    "n_wins": ("{miner} better", GOOD),
    "n_only_versus_failed": ("Only {versus} failed", GOOD),
    "n_ties": ("Tie", PALETTE["pale"]),
    "n_undecided": ("Too close for the estimates", PALETTE["neutral"]),
    "n_unscored": ("Not scored, which is no failure", PALETTE["series-1"]),
    "n_both_failed": ("Both failed", GREY),
    "n_only_miner_failed": ("Only {miner} failed", BAD),
    "n_losses": ("{versus} better", BAD),
}


def differences(chart: Chart) -> None:
    frame = chart.frame
    pairs = frame["miner"] + MINUS + frame["versus"]
    by_value = bool(chart.selection.feature)
    frame = frame.assign(pair=pairs.map(miner_label), name=pairs.map(miner_label))
    if by_value:
        names = {feature: player_names(feature, chart.spec) for feature in frame["feature"].unique()}
        frame["name"] = [names[row.feature][row.feature_value] for row in frame.itertuples()]
    groups = [rows for _, rows in frame.groupby(["metric", *["pair", "feature"] * by_value], sort=False)]
    n_rows = max(map(len, groups))
    if n_rows > _MAX_ROWS:
        chart.notes.append(f"A panel shows its first {_MAX_ROWS} of {n_rows} rows. The table has all.")
    width = inches(frame["name"])
    size = 3.4 + width / 2, 0.95 + 0.27 * min(n_rows, _MAX_ROWS)
    keys = list(product(groups, (True, False)))
    for (rows, is_mean), axes in chart.panels(keys, 2, size, 1.5 + width, in_twos=True):
        rows, first = rows[:_MAX_ROWS], rows.iloc[0]
        (_means if is_mean else _outcomes)(chart, axes, rows)
        label_rows(axes, list(rows["name"]) if is_mean or chart.columns == 1 else [""] * len(rows))
        if is_mean:
            within = [first["pair"], *chart.feature_labels([first["feature"]])] if by_value else []
            axes.set_title(" · ".join([metric_label(first["metric"]), *within]), weight="bold")
        else:
            axes.set_xticks([0, 50, 100], ["0", "50", "100 %"])
    sides = {
        side: miner_label(frame[side].iloc[0]) if frame[side].nunique() == 1 else word
        for side, word in (("miner", "First"), ("versus", "Second"))
    }
    shown = {column: text for column, (text, _) in _OUTCOMES.items() if frame[column].any()}
    chart.legend([(text.format(**sides), Patch(**_fill(column))) for column, text in shown.items()])
    chart.notes += frame["note"].dropna().unique().tolist()


def _fill(column: str) -> dict:
    colour = _OUTCOMES[column][1]
    hatched = {"facecolor": "white", "edgecolor": colour, "hatch": "//////"}
    return (hatched if column.endswith("failed") else {"facecolor": colour}) | {"linewidth": 0}


def _means(chart: Chart, axes: Axes, rows: pd.DataFrame) -> None:
    colours = [
        chart.tone(row.metric, row.mean_difference) if row.better else GREY for row in rows.itertuples()
    ]
    y, fills = np.arange(len(rows)), np.where(rows["significant"], colours, "white")
    axes.axvline(0, color=INK, lw=0.8)
    axes.hlines(y, rows["ci_low"], rows["ci_high"], colors=colours, lw=1.5)
    axes.scatter(rows["mean_difference"], y, 24 * chart.scale**2, fills, edgecolors=colours, zorder=3)
    for at, row in enumerate(rows.to_dict("records")):
        if gaps := gaps_text(row, with_total=False):
            place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points", "ha": "right"}
            axes.annotate(gaps, (1, at), (0, 4), color=GREY, size="x-small", **place)  # type: ignore[arg-type]
    axes.margins(x=0.1)
    metric = rows["metric"].iloc[0]
    direction = f" ({'higher' if chart.spec.direction(metric) > 0 else 'lower'} is better)"
    axes.set_xlabel("Mean difference" + direction * (metric in chart.spec.scales))


def _outcomes(chart: Chart, axes: Axes, rows: pd.DataFrame) -> None:
    left, n_logs = np.zeros(len(rows)), rows["n_logs"].to_numpy()
    for column in _OUTCOMES:
        shares = 100 * rows[column].to_numpy() / np.maximum(n_logs, 1)
        if shares.any():
            axes.barh(range(len(rows)), shares, 0.7, left, **_fill(column))
        left += shares
    counts = " to ".join(f"{n:,}" for n in dict.fromkeys([n_logs.min(), n_logs.max()]))
    axes.set(xlim=(0, 100), xlabel=f"Share of {counts} {'log' if n_logs.max() == 1 else 'logs'}")
