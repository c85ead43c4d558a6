"""Figures that are grids of colour: correlations, the feasibility map, interactions and the portfolio."""

from collections.abc import Sequence
from itertools import product

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from shaining.plots.chart import BAD, GREY, INK, PALE, Chart, feature_labels, label

_DIVERGING = mpl.colormaps["RdBu_r"]
_TIE = "#aab3bc"


def _mesh(axes: Axes, colours: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> None:
    """`colours` is [row, column, RGBA]. Cell (i, j) has its centre at x = j, y = i."""
    x, y = (np.arange(n + 1) - 0.5 for n in colours.shape[1::-1])
    axes.pcolormesh(x, y, colours, edgecolors="white", lw=1)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), columns, rotation=35, ha="right", rotation_mode="anchor", color=INK)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _size(rows: Sequence[str], columns: Sequence[str], cell: float) -> tuple[float, float]:
    width = 0.5 + 0.07 * max(map(len, rows)) + cell * len(columns)
    return max(width, 3), 0.7 + 0.042 * max(map(len, columns), default=0) + 0.3 * len(rows)


def _panels_per_row(size: tuple[float, float], most: int = 3) -> int:
    return int(np.clip(18 // size[0], 1, most))


def correlations(chart: Chart) -> None:
    frame = chart.frame
    features = [name for name in chart.spec.features if name in set(frame["feature"])]
    metrics = [metric for metric in chart.spec.metrics if metric in set(frame["metric"])]
    names = feature_labels(features), [label(metric) for metric in metrics]
    size = _size(*names, 0.6)
    for miner, axes in chart.panels(frame["miner"].unique(), _panels_per_row(size), size):
        colours = np.tile(to_rgba("#f3f5f7"), (len(features), len(metrics), 1))
        for row in chart.rows(miner=miner).dropna(subset="rho").itertuples():
            y, x = features.index(row.feature), metrics.index(row.metric)
            colours[y, x] = _DIVERGING(0.5 + 0.42 * row.rho, alpha=1 if row.significant else 0.2)
            ink = GREY if not row.significant else "white" if abs(row.rho) > 0.65 else INK
            axes.text(x, y, f"{row.rho:z.2f}{'*' * row.significant}", ha="center", va="center", color=ink)
        _mesh(axes, colours, *names)
        axes.set_title(label(miner), weight="bold")
    chart.notes += [f"An empty cell: {note[0].lower()}{note[1:]}" for note in frame["note"].dropna().unique()]


def feasibility_map(chart: Chart) -> None:
    miners = chart.frame["miner"].unique()
    features = [name for name in chart.spec.features if name in set(chart.frame["feature"])]
    columns = len(features) if len(miners) > 1 and 1 < len(features) <= 8 else 4
    panels = chart.panels(list(product(miners, features)), columns, (2.0, 1.9) if columns > 4 else (2.9, 2.3))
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
        axes.set_xticks(ticks, [f"{value:.3g}" for value in grid[ticks]])
        axes.set(yticks=[0, 0.5, 1], xlim=(-0.5, len(grid) - 0.5), ylim=(0, 1))
        axes.set_xlabel(feature_labels([feature])[0], color=INK)
        if at % columns == 0 or (len(miners) > 1 and columns != len(features)):
            axes.set_ylabel(label(miner, 20), color=INK, weight="bold")
        else:
            axes.tick_params(labelleft=False)
    if chart.frame["metric"].nunique() > 1:
        chart.notes.append("The games of all metrics are counted together.")


def interactions(chart: Chart) -> None:
    frame = chart.frame
    columns, rows = sorted(set(frame["feature"])), sorted(set(frame["other_feature"]))
    names = feature_labels(rows), feature_labels(columns)
    for (miner, metric), axes in chart.cells(_size(*names, 0.62)):
        largest = chart.rows(metric=metric)["mean_interaction"].abs().max() or 1
        # The digits that the largest value needs, so that a panel's numbers line up and stay short.
        digits = int(np.clip(1 - np.floor(np.log10(largest)), 0, 5))
        colours = np.zeros((len(rows), len(columns), 4))
        for row in chart.rows(miner=miner, metric=metric).itertuples():
            y, x, value = rows.index(row.other_feature), columns.index(row.feature), row.mean_interaction
            colours[y, x] = _DIVERGING(0.5 + 0.42 * value / largest * (largest > 1e-12))
            text = f"{value:z.{digits}f}" if abs(value) < 1e5 else f"{value:.0e}"
            ink = "white" if abs(value) > max(0.65 * largest, 1e-12) else INK
            axes.text(x, y, text, ha="center", va="center", color=ink, size=8)
        _mesh(axes, colours, *names)


def portfolio(chart: Chart) -> None:
    best = chart.rows(kind="best_miner")
    if best.empty:
        return
    grids = {name: sorted(v) for name, v in chart.spec.features.items() if name in set(best["feature"])}
    features, width = list(grids), max(map(len, grids.values()))
    names = feature_labels(features)
    size = _size(names, [""] * min(width, 12), 0.46)
    for metric, axes in chart.panels(best["metric"].unique(), _panels_per_row(size), size):
        colours = np.zeros((len(features), width, 4))
        for y, grid in enumerate(grids.values()):
            colours[y, : len(grid)] = to_rgba(PALE, 0.5)
            for x, value in enumerate(grid if width <= 12 else []):
                axes.text(x, y, f"{value:.3g}", ha="center", va="center", size=8)
        for row in best[best["metric"] == metric].itertuples():
            colour = chart.colour(row.miners[0]) if len(row.miners) == 1 else _TIE
            colours[features.index(row.feature), grids[row.feature].index(row.feature_value)] = to_rgba(
                colour, 0.6
            )
        _mesh(axes, colours, names, [])
        axes.set_title(label(metric), weight="bold")
    miners = [miner for miner in chart.spec.labels if [miner] in best["miners"].tolist()]
    key = [(miner, Patch(color=chart.colour(miner), alpha=0.6, lw=0)) for miner in miners]
    chart.legend(
        [*key, ("a tie", Patch(color=_TIE, alpha=0.6, lw=0)), ("not scored", Patch(color=PALE, alpha=0.5))]
    )
