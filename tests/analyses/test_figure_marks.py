"""Each figure is read back, by its labels and legend, and compared with its table."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.artist import getp
from matplotlib.colors import to_hex
from matplotlib.text import Text
from pytest import approx

from benchmarks.synthetic import synthetic_study
from shaining.analyses.names import COLOURS, FEATURE_NAMES, metric_name, miner_name
from shaining.plots import FIGURES
from shaining.results import Results

CELL = {"miner": "split", "metric": "precision"}
TITLE = "Precision · Split"
AQ1 = "Rare activity frequency"


def plain(feature):
    return FEATURE_NAMES.get(feature, feature)


def tone(metric, change):
    return COLOURS["better" if (change > 0) == (metric == "precision") else "worse"][0]


def panel(figure, title):
    (axes,) = (axes for axes in figure.axes if axes.get_title("left").split("\n")[0] in (title, f"{title} ‡"))
    return axes


def names(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def legend(figure):
    (shown,) = figure.legends
    return {text.get_text(): handle for text, handle in zip(shown.texts, shown.legend_handles, strict=True)}


def colour(figure, name):
    return to_hex(legend(figure)[miner_name(name)].get_facecolor())


def by_feature(rows, column):
    assert len(rows)
    return dict(zip(map(plain, rows["feature"]), rows[column], strict=True))


def bars(axes, fill=None):
    """The length of each row's bar of this colour."""
    chosen = (bar for bar in axes.patches if fill in (None, to_hex(bar.get_facecolor())))
    return {names(axes.yaxis)[round(bar.get_center()[1])]: bar.get_width() for bar in chosen}


def cells(axes):
    """The RGBA colour of each cell, by row and column."""
    return np.asarray(axes.collections[0].get_array())


def test_the_waterfall_has_a_bar_per_mean_shapley_value(results, drawn):
    expected = by_feature(results.importance(**CELL), "mean_shapley")
    assert bars(panel(drawn("waterfall")[0], TITLE)) == approx(expected)


def test_importance_has_each_miners_sizes_and_the_trends_of_correlations(results, drawn):
    figure, _ = drawn("importance")
    absolute = panel(figure, "Precision")
    signed = figure.axes[figure.axes.index(absolute) + 1]
    for miner in ("inductive", "split"):
        rows = results.importance(miner=miner, metric="precision")
        assert bars(absolute, colour(figure, miner)) == approx(by_feature(rows, "mean_abs_shapley"))
        trends = results.correlations(miner=miner, metric="precision")
        for significant, part in ((True, "facecolor"), (False, "edgecolor")):
            own = [bar for bar in signed.patches if to_hex(getp(bar, part)) == colour(figure, miner)]
            shown = {names(absolute.yaxis)[round(bar.get_center()[1])]: bar.get_width() for bar in own}
            rows = trends[trends["significant"] == significant]
            assert shown == approx(dict(zip(rows["feature"].map(plain), rows["rho"], strict=True)))


def test_the_beeswarm_has_a_dot_per_game_in_its_features_row(results, drawn):
    axes = panel(drawn("beeswarm")[0], TITLE)
    x, y = np.asarray(axes.collections[0].get_offsets()).T
    for feature, rows in results.shapley(**CELL).groupby("feature"):
        own = y.round() == names(axes.yaxis).index(plain(feature))
        assert sorted(x[own]) == approx(sorted(rows["shapley_value"]))


def test_an_effect_curve_runs_through_the_means(results, drawn):
    figure, _ = drawn("effects")
    axes = figure.axes[0]
    assert (axes.get_title("left"), axes.get_xlabel(), axes.get_ylabel()) == (
        "Precision ‡",
        AQ1,
        "Shapley value",
    )
    for miner in ("inductive", "split"):
        rows = results.effects(miner=miner, metric="precision", feature="aq1")
        (curve,) = (line for line in axes.lines if to_hex(line.get_color()) == colour(figure, miner))
        points = curve.get_xydata()
        assert points[~np.isnan(points[:, 1])] == approx(
            rows[["feature_value", "mean_shapley"]].dropna().values
        )


def test_a_line_leads_from_each_mean_rank_to_its_name(results, drawn):
    axes = panel(drawn("ranking")[0], "Precision · all miners")
    starts = {tuple(line.get_xydata()[-1]): line.get_xdata()[0] for line in axes.lines}
    shown = {text.get_text().strip(): starts.get(text.get_position()) for text in axes.texts}
    for name, rank in by_feature(results.ranking(metric="precision"), "mean_rank").items():
        assert shown.get(f"{name} {rank:.2f}", shown.get(f"{rank:.2f} {name}")) == approx(rank)


def test_each_correlation_stands_in_its_cell_and_gives_it_its_colour(results, drawn):
    axes = panel(drawn("correlations")[0], "Inductive")
    written = {text.get_position(): text.get_text() for text in axes.texts}
    rows = results.correlations(miner="inductive").dropna(subset="rho")
    assert len(written) == len(rows) > 0
    for row in rows.itertuples():
        x, y = names(axes.xaxis).index(metric_name(row.metric)), names(axes.yaxis).index(plain(row.feature))
        assert float(written[x, y].rstrip("*")) == approx(row.rho, abs=0.0051)
        assert (to_hex(cells(axes)[y, x]) == tone(row.metric, row.rho)) == row.significant


def test_robustness_has_a_mark_per_miner_and_metric(results, drawn):
    figure, _ = drawn("robustness")
    marks = {
        (to_hex(line.get_color()), line.get_marker()): line.get_xydata() for line in figure.axes[0].lines
    }
    assert len(marks) == 4
    for row in results.robustness().itertuples():
        name = metric_name(row.metric) + " ‡" * (row.metric == "precision")
        (point,) = marks[colour(figure, row.miner), legend(figure)[name].get_marker()]
        assert point == approx([row.mean, row.variance])


def test_robustness_names_a_constant_metric_and_gives_it_no_mark():
    study = synthetic_study({"a": [1, 2], "b": [1, 2]}, miners=["ilp", "split"], metrics=["size"])
    study.values[:, 0] = 1
    results = Results(study)
    figure = results.figure("robustness")
    (mark,) = figure.axes[0].lines
    assert mark.get_xdata() == approx(results.robustness(miner="split")["mean"].to_numpy())
    assert "model size of ILP" in " ".join(figure.texts[-1].get_text().split())
    assert not results.figure("robustness", miner="ilp").axes
    assert "ILP & -- & $0$" in results.latex("robustness")


@pytest.mark.parametrize(("name", "column"), [("Scored", "share"), ("Search too large", "budget")])
def test_feasibility_has_a_bar_per_share(results, drawn, name, column):
    figure, _ = drawn("feasibility")
    rows = results.feasibility(**CELL)
    assert bars(panel(figure, "Precision"), colour(figure, name))["Split"] == approx(
        100 * rows[column].item()
    )


def test_the_feasibility_map_is_darker_where_more_games_lie(results, drawn):
    axes = drawn("feasibility_map")[0].axes[0]
    assert (axes.get_title("left"), axes.get_xlabel()) == ("Inductive", AQ1)
    rows = results.feasibility_map(miner="inductive", feature="aq1")
    counts = np.array([np.sum(own["histogram"].tolist(), axis=0) for _, own in rows.groupby("feature_value")])
    darkness = cells(axes)[..., 3].T ** 2
    assert darkness / darkness.max() == approx(counts / counts.max())


def test_each_interaction_stands_in_its_cell_and_gives_it_its_colour(results, drawn):
    axes = panel(drawn("interactions")[0], TITLE)
    written = {text.get_position(): text.get_text() for text in axes.texts}
    assert len(written) == 6
    for row in results.interactions(**CELL).itertuples():
        x = names(axes.xaxis).index(plain(row.feature))
        y = names(axes.yaxis).index(plain(row.other_feature))
        digits = len(written[x, y].partition(".")[2])
        assert float(written[x, y]) == round(row.mean_interaction, digits)
        assert to_hex(cells(axes)[y, x]) == tone(row.metric, row.mean_interaction)


def test_each_value_in_the_portfolio_has_the_colour_of_its_best_miner(results, drawn):
    figure, _ = drawn("portfolio")
    axes = panel(figure, "Precision")
    shown, remarks = {}, {}
    for text in axes.texts:
        x, y = map(round, text.get_position())
        if text.get_position()[1] <= y:
            place = names(axes.yaxis)[y], float(text.get_text())
            shown[place] = to_hex(cells(axes)[y, x])
        else:
            remarks[place] = text.get_text()
    rows = results.portfolio(metric="precision").query("kind == 'best_miner'")
    assert len(rows)
    for row in rows.itertuples():
        place = plain(row.feature), row.feature_value
        if len(row.miners) > 1:
            assert remarks[place] == "no winner"
        else:
            assert shown[place] == colour(figure, row.miners[0])
            assert remarks.get(place, "‡ 0 %") == f"‡ {round(100 * row.n_absent / row.n_logs)} %"
    assert set(rows["miners"].map(len)) == {1, 2}


def test_differences_has_the_interval_and_a_bar_for_each_outcome(results):
    chosen = CELL | {"versus": "inductive"}
    (row,), figure = results.differences(**chosen).itertuples(), results.figure("differences", **chosen)
    whisker, dot = figure.axes[0].collections
    assert whisker.get_segments()[0][:, 0] == approx([row.ci_low, row.ci_high])
    assert dot.get_offsets()[0, 0] == approx(row.mean_difference)
    counts = {
        "Split better": row.n_wins,
        "Not scored, which is no failure": row.n_unscored,
        "Inductive better": row.n_losses,
    }
    widths = [bar.get_width() * row.n_logs / 100 for bar in figure.axes[1].patches]
    assert dict(zip(legend(figure), widths, strict=True)) == approx({k: n for k, n in counts.items() if n})


def test_a_miner_has_the_dashboards_colour_also_as_the_first_of_a_difference(results, drawn):
    assert colour(drawn("effects")[0], "split") == COLOURS["series-1"][0]
    figure = results.figure("robustness", versus="inductive")
    assert colour(figure, "split minus inductive") == COLOURS["series-1"][0]


@pytest.mark.parametrize("name", ["effects", "feasibility_map", "portfolio", "differences"])
def test_bins_are_named_by_their_intervals(name):
    study = synthetic_study({"n_unique_activities": [4, 9, 17], "rework_share": [0.02, 0.3]}, draws=200)
    study.spec.edges = {"n_unique_activities": [None, 6, 13, None], "rework_share": [0, 0.085, 1]}
    figure = Results(study).figure(name, metric="size", feature=list(study.spec.features))
    shown = {text.get_text() for text in figure.findobj(Text)}
    assert {"under 6", "6 to 12", "13 or more", "0 to 8.5 %", "8.5 to 100 %"} <= shown


@pytest.mark.parametrize("name", FIGURES)
def test_texts_stay_on_the_page_and_clear_of_each_other(results, drawn, name):
    check_texts(drawn(name)[0])
    check_texts(results.figure(name, metric="precision", versus="inductive", width=3.4, font_size=6))


def check_texts(figure):
    figure.draw_without_rendering()
    hidden = {
        text
        for axes in figure.axes
        if not axes.axison
        for a in (axes.xaxis, axes.yaxis)
        for text in a.findobj(Text)
    }
    texts = [
        text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in hidden
    ]
    boxes = {text: text.get_window_extent() for text in texts}
    assert [text for text, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4] == []
    # The box around a slanted text is mostly empty.
    level = [text for text in texts if text.get_rotation() % 90 == 0]
    assert [(a, b) for a, b in combinations(level, 2) if boxes[a].fully_overlaps(boxes[b])] == []
