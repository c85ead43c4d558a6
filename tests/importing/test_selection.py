import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.features.selection import propose_grid, read_feature_table, select_features
from shaining.studies.kinds import resolve


def test_the_real_logs_give_the_published_order_and_the_authors_nine_features(shared):
    selection = select_features(read_feature_table(shared / "paper" / "real_log_features.csv"))
    expected = pd.read_csv(shared / "paper" / "greedy_expected.csv")
    assert selection.items["feature"][:15].tolist() == expected["feature"].tolist()
    np.testing.assert_allclose(selection.items["criterion"][:15], expected["criterion_value"], atol=1e-12)
    assert (len(selection.items), selection.elbow) == (90, 9)


def test_the_real_logs_give_the_authors_grid(shared):
    expected = pd.read_csv(shared / "paper" / "authors_grid.csv", index_col=0)
    grid = propose_grid(read_feature_table(shared / "paper" / "real_log_features.csv"), list(expected.index))
    assert grid == {name.removesuffix("_hist"): row.tolist() for name, row in expected.iterrows()}
    assert resolve({"features": grid}).features == grid


def test_a_copy_of_the_kurtosis_under_the_histograms_name_is_proposed_as_what_it_is():
    for copy, name in (([1, 2], "trace_len_kurtosis"), ([1, 3], "trace_len_kurtosis_hist")):
        frame = pd.DataFrame({"trace_len_kurtosis": [1, 2], "trace_len_kurtosis_hist": copy})
        assert list(propose_grid(frame, ["trace_len_kurtosis_hist"])) == [name]


@given(st.integers(0, 1000))
def test_the_order_is_that_of_the_plain_definition(seed):
    values = np.random.default_rng(seed).normal(size=(8, 5))
    r = np.abs(np.corrcoef(values.T))
    order = [int(r.mean(axis=0).argmin())]
    while len(order) < 5:
        order.append(min(set(range(5)) - set(order), key=lambda f: max(r[f, chosen] for chosen in order)))
    assert select_features(pd.DataFrame(values)).items["feature"].tolist() == order


def test_the_elbow_keeps_one_feature_of_each_group_of_near_copies():
    random = np.random.default_rng(0)
    sources = random.normal(size=(200, 3))
    frame = pd.DataFrame(
        {f"{g}-{n}": sources[:, g] + random.normal(0, 0.1, 200) for g in range(3) for n in range(4)}
    )
    assert sorted(name[0] for name in select_features(frame).features) == ["0", "1", "2"]
    assert select_features(pd.DataFrame(sources)).elbow == 3


def test_features_without_a_correlation_are_left_out_and_named():
    frame = pd.DataFrame({"a": [1, 2, 4], "same": [1, 1, 1], "gaps": [1, None, 2], "log": list("xyz")})
    selection = select_features(frame)
    assert (selection.features, list(selection.left_out)) == (["a"], ["same", "gaps", "log"])
    for rest, message in ((frame[:2], "at least 3 logs"), (frame[["same", "log"]], "differ")):
        with pytest.raises(InputError, match=message):
            select_features(rest)


def test_a_table_with_a_title_ids_and_decimal_commas_is_read(tmp_path):
    (tmp_path / "f.csv").write_text("My logs\n;log;x;y\n0;2012;1,5;3\n1;2013;NA;4,25\n")
    expected = pd.DataFrame({"x": [1.5, np.nan], "y": [3, 4.25]})
    pd.testing.assert_frame_equal(read_feature_table(tmp_path / "f.csv"), expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("1,2,3\n4,5\n7,8,9\n", "Row 3 has fewer cells"), ("1,2,3 kg\n4,5,6 kg\n", "row 2.*'3 kg'")],
)
def test_a_table_that_would_lose_numbers_is_refused(tmp_path, rows, message):
    (tmp_path / "f.csv").write_text("x,y,n_traces\n" + rows)
    with pytest.raises(InputError, match=message):
        read_feature_table(tmp_path / "f.csv")


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=6), st.sampled_from([1, 1e-6]))
def test_a_proposed_grid_can_be_posted_as_a_spec(values, scale):
    grid = propose_grid(
        pd.DataFrame({"entropy_knn_3": [*np.multiply(values, scale), None]}), ["entropy_knn_3"]
    )
    assert resolve({"features": grid}).features == {"eventropy_knn_3": grid["eventropy_knn_3"]}


def test_an_arrow_table_is_taken_as_a_frame_is():
    frame = pd.DataFrame({"n_traces": [5, 9, 20, 11], "trace_len_max": [3, 8, 4, 30]})
    assert select_features(pa.table(frame)).items.equals(select_features(frame).items)
    assert propose_grid(pa.table(frame), ["n_traces"]) == propose_grid(frame, ["n_traces"])


def test_small_values_get_the_decimals_that_keep_them_apart():
    grid = propose_grid(pd.DataFrame({"rt5v": np.linspace(0, 0.001, 11)}), ["rt5v"], steps=8)
    assert grid == {"ratio_top_5_variants": [n / 10_000 for n in range(8)]}
