"""Figures of what features contribute: waterfall, importance bars, beeswarm and effect curves."""

from itertools import product

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from shaining.analyses.games.combinations import effects_alone
from shaining.analyses.names import player_name, player_names
from shaining.games.lattice import parse_coalition
from shaining.numerics.arrays import Floats, Ints
from shaining.plots.chart import Chart, inches
from shaining.plots.drawing import GREY, INK
from shaining.plots.steps import Bar, draw_steps, unclear_entry
from shaining.specs.kinds import MasksSpec
from shaining.studies.kinds import kind_of
from shaining.studies.kinds.words import value_name

_DOTS_PER_ROW = 250

_ALONE = " (alone {:+z.3g})"


def label_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")


def value_axis(chart: Chart, axes: Axes, feature: str, ticks: Ints | None = None) -> None:
    """Label an axis with a feature's values. With `ticks`, they are evenly spaced, and these are named."""
    axes.set_xlabel(chart.feature_labels([feature])[0], color=INK)
    names = player_names(feature, chart.spec)
    if ticks is not None:
        slant: dict = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if feature in chart.spec.edges else {}
        )
        axes.set_xticks(ticks, np.array(list(names.values()))[ticks], **slant)
    elif len(names) <= 3:
        axes.set_xticks(list(names), list(names.values()))
    else:
        axes.xaxis.set_major_formatter(lambda value, _: value_name(feature, value))


def name_panel(axes: Axes, title: str, quantity: str, starts_row: bool) -> None:
    """Give the first panel of a row its title and scale, which the other panels share."""
    if starts_row:
        axes.set_title(title, weight="bold")
        axes.set_ylabel(quantity)
    else:
        axes.tick_params(labelleft=False)


def waterfall(chart: Chart) -> None:
    """Draw the bars of a whole game one after another. Other bars all start at the baseline."""
    column = "mean_shapley" if "mean_shapley" in chart.frame else "shapley_value"
    spec, arrays = chart.spec, chart.attribution.arrays
    entangled = chart.frame[column].isna()
    one_game = (column == "shapley_value" or spec.n_games == 1) and not (
        chart.selection.feature or entangled.any()
    )
    if not one_game:
        chart.notes.append(
            "These bars are not the whole of one game and don't add up, so all start at the baseline."
        )
    first = kind_of(spec).words.fill("{Start}")
    players = _players(chart)
    chart.notes += [
        "A bar is a mask's share of the change with all of them, not what it does alone."
    ] * arrays.exact
    beside = _ALONE.format(0.0123) * arrays.exact
    width = inches([first, "Without all of them", *(name + beside for name in players.values())])
    size = 3.4 + width, 0.7 + 0.27 * (chart.frame["feature"].nunique() + 2)
    unclear = chart.frame.get("unclear", pd.Series(False, chart.frame.index))
    for (miner, metric), axes in chart.cells(size, 2.2 + width):
        at = spec.labels.index(miner), spec.metrics.index(metric)
        rows = chart.rows(miner=miner, metric=metric).sort_values(
            column, key=abs, ascending=False, kind="stable"
        )
        steps, base = rows[column], chart.attribution.utility[at][0]
        names = ["Zero" if chart.attribution.baseline == "zero" else first, *rows["feature"].map(players)]
        if isinstance(spec, MasksSpec):
            alone = effects_alone(arrays.study, spec, *at)
            names[1:] = [players[mask] + _ALONE.format(alone[mask] or 0) for mask in rows["feature"]]
        ends = [(f"{'Without' if arrays.exact else 'With'} all of them", base + steps.sum())] * one_game
        marks = {0: base} | {row: value for row, (_, value) in enumerate(ends, len(names))}
        levels = base + one_game * np.cumsum([0, *steps.fillna(0)])
        colours = [chart.tone(metric, step) for step in steps.fillna(0)]
        bars = map(Bar, range(1, len(levels)), levels, steps, colours, unclear[rows.index])
        for row in np.flatnonzero(steps.isna()).tolist():
            chart.write_entangled(axes, base, row + 1)
        inexact = arrays.exact and arrays.estimated[:, *at].any()
        draw_steps(
            axes,
            [bar for bar in bars if not np.isnan(bar.size)],
            marks,
            joined=one_game,
            estimated=range(len(names) + 1) if inexact else (),
        )
        label_rows(axes, names + [name for name, _ in ends])
    chart.legend(
        [*chart.tone_entries(), *[unclear_entry("Within two standard errors of 0")] * bool(unclear.any())]
    )


def _players(chart: Chart) -> dict[str, str]:
    """Return each feature's label. In a game it includes the value, to say which game is shown."""
    names = dict(zip(chart.spec.features, chart.feature_labels(chart.spec.features), strict=True))
    if "game" not in chart.frame or chart.attribution.arrays.exact:
        return names
    game = parse_coalition(chart.frame["game"].iloc[0])
    players = {name: f"{names[name]}: {player_name(name, value, chart.spec)}" for name, value in game.items()}
    if chart.selection.feature:
        chart.notes.append(f"The game is of {'; '.join(players.values())}.")
    return players


def importance(chart: Chart) -> None:
    frame = chart.frame
    miners = [miner for miner in chart.spec.labels if miner in set(frame["miner"])]
    metrics = [metric for metric in chart.spec.metrics if metric in set(frame["metric"])]
    keys = list(product(metrics, (False, True)))
    height = 1 + frame["feature"].nunique() * min(0.16 + 0.08 * len(miners), 0.8)
    # A mean over several values of a feature has no direction: its low and high values cancel.
    trends = None if chart.spec.explained_log else chart.results.table("findings", **chart.filters)
    if trends is not None:
        frame = chart.frame = frame.merge(
            trends[["miner", "metric", "feature", "rho", "trend", "held_equal"]]
        )
        frame["withheld"] = chart.withheld(frame)
    size, least = (3 + chart.label_width / 2, height), 1.3 + chart.label_width
    if chart.layout.width and chart.layout.width >= chart.scale * (least + 1.3):
        least -= chart.label_width / 2  # side by side, the two share their labels
    for (metric, signed), axes in chart.panels(keys, 2 if len(metrics) < 3 else 4, size, least, in_twos=True):
        rows = chart.rows(metric=metric)
        order = rows.groupby("feature")["share"].mean().sort_values(ascending=False, kind="stable").index
        thickness = 0.78 / len(miners)
        for at, miner in enumerate(miners):
            part, colour = rows[rows["miner"] == miner], chart.colour(miner)
            y = order.get_indexer(part["feature"]) + (at - (len(miners) - 1) / 2) * thickness
            if signed and trends is not None:
                clear = part["trend"].notna().to_numpy()
                axes.barh(y[clear], part["rho"][clear], thickness, color=colour)
                hatched = {"color": "white", "edgecolor": colour, "hatch": "////", "lw": 0.5}
                axes.barh(y[~clear], part["rho"][~clear].fillna(0), thickness, **hatched)
                for row in np.flatnonzero(part["withheld"]).tolist():
                    side = "right" if part["rho"].iloc[row] > 0 else "left"
                    axes.text(0, y[row], " † ", ha=side, va="center", color=colour, size="x-small")
                axes.set_xlim(-1, 1)
            elif signed:
                axes.hlines(y, part["ci_low"], part["ci_high"], color=colour, lw=1.3)
                axes.plot(part["mean_shapley"], y, "o", color=colour, ms=3.5)
            else:
                axes.barh(y, part["mean_abs_shapley"], thickness, color=colour)
                axes.vlines(part["noise_floor"], y - thickness / 2, y + thickness / 2, color=INK, lw=1.3)
        for row in np.flatnonzero(order.isin(rows["feature"][rows["share"].isna()])).tolist():
            chart.write_entangled(axes, 0, row)
        label_rows(axes, [""] * len(order) if signed and chart.columns > 1 else chart.feature_labels(order))
        direction = "Mean Shapley value" if trends is None else "Trend (Spearman's rho)"
        axes.set_xlabel(direction if signed else "Mean absolute Shapley value")
        if signed:
            axes.axvline(0, color=GREY, lw=0.8)
            axes.spines["left"].set_visible(False)
        else:
            axes.set_title(chart.flagged_metric(metric), weight="bold")
            axes.set_xlim(left=0)
    entries = chart.miner_entries(miners)
    if frame["noise_floor"].notna().any():
        alone = kind_of(chart.spec).words.fill("{Chance} alone")
        entries.append((alone, Line2D([], [], color=INK, marker="|", ls="", ms=9, mew=1.5)))
    chart.legend([*entries, *[unclear_entry("No clear trend")] * (trends is not None)])


def beeswarm(chart: Chart) -> None:
    arrays, chosen, shades = chart.attribution.arrays, chart.selection, mpl.colormaps["viridis"]
    n_rows = len(chosen.feature or arrays.features)
    size = 3.4 + chart.label_width, 0.9 + 0.3 * max(n_rows, 3)
    for (miner, metric), axes in chart.cells(size, 1.5 + chart.label_width):
        cell = chart.attribution.cell(chart.spec.labels.index(miner), chart.spec.metrics.index(metric))
        wanted = np.isin(cell.subsets[:, -1:], chosen.game) | (not chosen.game)
        entries = {f: wanted & (cell.features == f) for f in range(len(arrays.features))}
        entries = {f: at for f, at in entries.items() if at.any() and f in (chosen.feature or [f])}
        entangled = chart.attribution.entangled
        order = sorted(entries, key=lambda f: (entangled[f], -np.abs(cell.shapley[entries[f]]).mean()))
        dots = []
        for row, feature in enumerate(order):
            if entangled[feature]:
                chart.write_entangled(axes, 0, row)
                continue
            values, grid = cell.shapley[entries[feature]], arrays.lattice.values[feature]
            sample = np.random.default_rng(0).permutation(len(values))[:_DOTS_PER_ROW]
            held = arrays.value_of[cell.players[entries[feature]][sample]]
            shade = (
                np.searchsorted(grid, held) / (len(grid) - 1) if len(grid) > 1 else np.full(len(held), 0.5)
            )
            dots.append([values[sample], row + _swarm(values[sample]), shade])
        if dots:
            x, y, shade = np.concatenate(dots, axis=1)
            many = len(x) > 40 * len(dots)
            axes.scatter(x, y, 7 if many else 18, shades(shade), lw=0.2, edgecolors=GREY, rasterized=many)
        if order:
            label_rows(axes, chart.feature_labels(arrays.features[order]))
        axes.axvline(0, color=GREY, lw=0.8, zorder=0.9)
        axes.set_xlabel("Shapley value")
    ends = ("Low value", 0.0), ("Middle", 0.5), ("High value", 1.0)
    chart.legend([(name, Line2D([], [], color=shades(at), marker="o", ls="")) for name, at in ends])


def _swarm(values: Floats) -> Floats:
    """Return offsets that stack dots of similar value to either side of their row."""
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
    size = 2.4 if columns > 4 else 2.9, 2.3 + 0.4 * bool(chart.spec.edges)
    withheld = set()
    if chart.spec.is_survey:
        trends = chart.results.table("correlations", **chart.filters)
        trends = trends[chart.withheld(trends)]
        withheld = set(zip(trends["miner"], trends["metric"], trends["feature"], strict=True))
    for at, ((metric, feature), axes) in enumerate(
        chart.panels(list(product(metrics, features)), columns, size, 2)
    ):
        grid = sorted(chart.spec.features[feature])
        # A bin is an interval, and has no one place on the feature's scale.
        x = np.arange(len(grid)) if feature in chart.spec.edges else np.array(grid)
        for miner, part in chart.rows(metric=metric, feature=feature).groupby("miner", sort=False):
            curve, colour = part.set_index("feature_value").reindex(grid), chart.colour(miner)
            if len(grid) > 3:
                axes.fill_between(x, curve["ci_low"], curve["ci_high"], color=colour, alpha=0.15, lw=0)
            else:
                axes.vlines(x, curve["ci_low"], curve["ci_high"], color=colour, alpha=0.3, lw=4)
            axes.plot(x, curve["mean_shapley"], "o-", color=colour, ms=3, lw=1.3)
            if (miner, metric, feature) in withheld:
                last = np.flatnonzero(curve["mean_shapley"].notna())[-1]
                axes.text(x[last], curve["mean_shapley"].iloc[last], " †", va="center", color=colour)
        own = chart.rows(metric=metric, feature=feature)["mean_shapley"]
        if len(own) and own.isna().all():
            chart.write_entangled(axes, 0.5, 0.75, ha="center", transform=axes.transAxes)
        axes.axhline(0, color=GREY, lw=0.8, zorder=0.9)
        # One scale per metric, so that a flat curve looks flat.
        axes.update_datalim(list(product(x[[0, -1]], _interval_range(chart.rows(metric=metric)))))
        axes.autoscale_view()
        axes.locator_params(nbins=4)
        value_axis(chart, axes, feature, x[:: -(-len(x) // 6)] if feature in chart.spec.edges else None)
        starts_row = at % chart.columns == 0 or (len(metrics) > 1 and chart.columns != len(features))
        name_panel(axes, chart.flagged_metric(metric), "Shapley value", starts_row)
    chart.legend(chart.miner_entries(frame["miner"].unique()))


def _interval_range(rows: pd.DataFrame) -> tuple[float, float]:
    return rows["ci_low"].fillna(0).min(), rows["ci_high"].fillna(0).max()
