"""Figures that are grids of colour: correlations, the feasibility map, interactions and the portfolio."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from shaining.analyses.names import player_names
from shaining.plots.chart import Chart, inches, metric_label, miner_label
from shaining.plots.contributions import name_panel, value_axis
from shaining.plots.drawing import BAD, GREY, INK, PALE
from shaining.studies.kinds.words import percent

_TIE = "#aab3bc"
_STRONGEST = 0.75  # the opacity under which dark text stays legible
_MOST_NAMED = 12  # values in a row of the portfolio


def _mesh(axes: Axes, colours: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> None:
    """Draw a grid of `colours`, which is [row, column, RGBA]. Cell (i, j) has its centre at x = j, y = i."""
    x, y = (np.arange(n + 1) - 0.5 for n in colours.shape[1::-1])
    axes.pcolormesh(x, y, colours, edgecolors="white", lw=1)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), columns, rotation=35, ha="right", rotation_mode="anchor", color=INK)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _size(rows: Sequence[str], columns: Sequence[str], cell: float) -> tuple[float, float]:
    width = 0.3 + max(inches(rows), 0.82 * inches(columns)) + cell * len(columns)
    return max(width, 2.5), 0.7 + 0.6 * inches(columns) + 0.3 * len(rows)


def _panels_per_row(size: tuple[float, float], most: int = 3) -> int:
    return int(np.clip(18 // size[0], 1, most))


def correlations(chart: Chart) -> None:
    verdicts = chart.results.table("findings", **chart.filters)
    frame = chart.frame = chart.frame.merge(verdicts[["miner", "metric", "feature", "trend", "effect"]])
    frame["withheld"] = chart.withheld(frame)
    features = [name for name in chart.spec.features if name in set(frame["feature"])]
    metrics = [metric for metric in chart.spec.metrics if metric in set(frame["metric"])]
    names = chart.feature_labels(features), list(map(metric_label, metrics))
    size = _size(*names, 0.6)
    for miner, axes in chart.panels(
        frame["miner"].unique(), _panels_per_row(size), size, _size(*names, 0.45)[0]
    ):
        colours = np.tile(to_rgba("#f3f5f7"), (len(features), len(metrics), 1))
        for row in chart.rows(miner=miner).itertuples():
            y, x = features.index(row.feature), metrics.index(row.metric)
            if np.isnan(row.rho):
                if row.effect == "entangled":
                    chart.write_entangled(axes, x, y, ha="center", size="x-small")
                continue
            if row.trend:
                tone = chart.tone(row.metric, 1 if row.trend == "rises" else -1)
                colours[y, x] = to_rgba(tone, _STRONGEST * abs(row.rho))
            ink = INK if row.trend else GREY
            mark = "*" if row.trend else "†" * row.withheld
            axes.text(x, y, f"{row.rho:z.2f}{mark}", ha="center", va="center", color=ink)
        _mesh(
            axes, colours, names[0], [metric_label(metric) + chart.flag(miner, metric) for metric in metrics]
        )
        axes.set_title(miner_label(miner), weight="bold")
    chart.legend(chart.tone_entries(" with more of it"))
    empty = frame["note"][frame["rho"].isna() & (frame["effect"] != "entangled")]
    chart.notes += [f"An empty cell: {note[0].lower()}{note[1:]}" for note in empty.dropna().unique()]


def feasibility_map(chart: Chart) -> None:
    miners = chart.frame["miner"].unique()
    features = [name for name in chart.spec.features if name in set(chart.frame["feature"])]
    columns = len(features) if len(miners) > 1 and 1 < len(features) <= 8 else 4
    panels = chart.panels(
        list(product(miners, features)),
        columns,
        (2.4 if columns > 4 else 2.9, 2.4 + 0.5 * bool(chart.spec.edges)),
        2.2,
    )
    for at, ((miner, feature), axes) in enumerate(panels):
        rows = chart.rows(miner=miner, feature=feature)
        grid = np.unique(rows["feature_value"])
        counts = np.array(rows["histogram"].tolist()).reshape(-1, len(grid), len(rows["histogram"].iloc[0]))
        shares = counts.sum(axis=0).T / (rows["n_games"].iloc[0] * len(counts))
        colours = np.tile(to_rgba(chart.colour(miner)), (*shares.shape, 1))
        colours[..., 3] = np.sqrt(shares)
        axes.pcolormesh(np.arange(len(grid) + 1) - 0.5, np.linspace(0, 1, len(shares) + 1), colours)
        holes = np.flatnonzero(shares.sum(axis=0) == 0)
        axes.bar(holes, 1, 1, fill=False, hatch="////", edgecolor=BAD, lw=0)
        ticks = np.unique(np.linspace(0, len(grid) - 1, 4).round().astype(int))
        value_axis(chart, axes, feature, np.arange(len(grid)) if len(grid) <= 6 else ticks)
        axes.set(yticks=[0, 0.5, 1], xlim=(-0.5, len(grid) - 0.5), ylim=(0, 1))
        starts_row = at % chart.columns == 0 or (len(miners) > 1 and chart.columns != len(features))
        flag = max([chart.flag(miner, metric) for metric in rows["metric"].unique()])
        name_panel(axes, miner_label(miner) + flag, "Shapley value,\nnormalised", starts_row)
    if chart.frame["metric"].nunique() > 1:
        chart.notes.append("The games of all metrics are counted together.")


def interactions(chart: Chart) -> None:
    frame = chart.frame
    columns, rows = sorted(set(frame["feature"])), sorted(set(frame["other_feature"]))
    names = chart.feature_labels(rows), chart.feature_labels(columns)
    for (miner, metric), axes in chart.cells(_size(*names, 0.62), _size(*names, 0.5)[0]):
        largest = chart.rows(metric=metric)["mean_interaction"].abs().fillna(0).max() or 1
        # The digits that the largest value needs, so that a panel's numbers line up and stay short.
        digits = int(np.clip(1 - np.floor(np.log10(largest)), 0, 5))
        colours = np.zeros((len(rows), len(columns), 4))
        for row in chart.rows(miner=miner, metric=metric).itertuples():
            y, x, value = rows.index(row.other_feature), columns.index(row.feature), row.mean_interaction
            if np.isnan(value):
                chart.write_entangled(axes, x, y, ha="center", size="x-small")
                continue
            strength = _STRONGEST * abs(value) / largest * (largest > 1e-12)
            colours[y, x] = to_rgba(chart.tone(metric, value), strength)
            text = f"{value:z.{digits}f}" if abs(value) < 1e5 else f"{value:.0e}"
            axes.text(x, y, text, ha="center", va="center", size="small")
        _mesh(axes, colours, *names)
    chart.legend(chart.tone_entries(" together"))


def _remark(row: Any) -> str:
    if row.least_margin < 0:
        return "no winner"
    share = (row.n_absent + row.n_estimated) / max(row.n_logs, 1)
    return f"‡ {percent(share, brief=True)}" if share else ""


def portfolio(chart: Chart) -> None:
    best = chart.rows(kind="best_miner")
    if best.empty:
        return
    grids = {
        name: player_names(name, chart.spec) for name in chart.spec.features if name in set(best["feature"])
    }
    features, width = list(grids), max(map(len, grids.values()))
    names, widest = chart.feature_labels(features), max(inches(grid.values()) for grid in grids.values())
    size, (least, _) = (
        _size(names, [""] * min(width, _MOST_NAMED), 0.85 * widest + gap) for gap in (0.2, 0.04)
    )
    for metric, axes in chart.panels(best["metric"].unique(), _panels_per_row(size), size, least):
        colours = np.zeros((len(features), width, 4))
        remarks = {
            (row.feature, row.feature_value): _remark(row)
            for row in best[best["metric"] == metric].itertuples()
        }
        for y, (feature, grid) in enumerate(grids.items()):
            colours[y, : len(grid)] = to_rgba(PALE, 0.5)
            for x, (value, text) in enumerate(grid.items() if width <= _MOST_NAMED else []):
                remark = remarks.get((feature, value))
                axes.text(x, y - 0.15 * bool(remark), text, ha="center", va="center", size="small")
                if remark:
                    axes.text(x, y + 0.25, remark, ha="center", va="center", size="x-small")
        for row in best[best["metric"] == metric].itertuples():
            colour = chart.colour(row.miners[0]) if len(row.miners) == 1 else _TIE
            at = features.index(row.feature), list(grids[row.feature]).index(row.feature_value)
            colours[at] = to_rgba(colour, 0.2 if row.unclear else 0.6)
        _mesh(axes, colours, names, [])
        axes.set_title(chart.flagged_metric(metric), weight="bold")
    miners = dict.fromkeys(miners[0] for miners in best["miners"] if len(miners) == 1)
    key = [(miner_label(miner), Patch(color=chart.colour(miner), alpha=0.6, lw=0)) for miner in miners]
    for miner in dict.fromkeys(miners[0] for miners in best["miners"][best["unclear"]] if len(miners) == 1):
        key.append((f"{miner_label(miner)}, unclear", Patch(color=chart.colour(miner), alpha=0.2, lw=0)))
    if (best["n_absent"] + best["n_estimated"]).any():
        chart.notes.append("‡ in a cell is the share of its best miner's logs that are absent or estimated.")
    chart.legend(
        [*key, ("A tie", Patch(color=_TIE, alpha=0.6, lw=0)), ("Not scored", Patch(color=PALE, alpha=0.5))]
    )
