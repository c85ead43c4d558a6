from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from math import factorial

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from benchmarks.synthetic import synthetic_study
from shaining.analyses import ANALYSES
from shaining.errors import InputError
from shaining.games.lattice import format_coalition
from shaining.results import Results
from shaining.specs.study import Utilities
from shaining.specs.valuation import Valuation

GAME = "activities_q1=5.0;b=0.1;c=2.0"


def test_a_utility_is_the_mean_over_the_coalitions_measured_logs(results):
    for row in results.page("utilities", None, miner="split", metric="precision").items[::7]:
        logs = results.measurements(coalition=row["coalition"], miner="split", metric="precision")
        assert (row["n_logs"], row["n_failed"]) == (logs["value"].count(), logs["cause"].count())
        assert logs["log_id"].tolist() == results.logs(coalition=row["coalition"])["log_id"].tolist()
        if row["n_logs"]:
            assert (row["value"], row["cause"]) == (pytest.approx(logs["value"].mean()), None)
        else:
            assert row["value"] is None
            assert row["cause"] in (set(logs["cause"]) or {"unreached"})


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_shapley_rows_follow_from_the_utilities_of_complete_games_alone(results, baseline):
    cell = {"miner": "split", "metric": "precision", "baseline": baseline}
    rows = results.page("utilities", None, **cell).items
    utility = {frozenset(row["coalition"].items()): row["value"] for row in rows}
    if baseline == "zero":
        utility[frozenset()] = 0
    expected = {}
    for game in (game for game in utility if len(game) == 3):
        parts = [frozenset(part) for size in range(4) for part in combinations(game, size)]
        for player in game if all(utility[part] is not None for part in parts) else ():
            expected[format_coalition(dict(game)), *player] = sum(
                factorial(len(part))
                * factorial(2 - len(part))
                / 6
                * (utility[part | {player}] - utility[part])
                for part in parts
                if player not in part
            )
    found = results.shapley(**cell).set_index(["game", "feature", "feature_value"])["shapley_value"]
    assert 0 < len(expected) < 108 * 3
    assert found.to_dict() == pytest.approx(expected)


@given(
    st.sampled_from(["utilities", "shapley", "measurements", "logs", "effects"]),
    st.sampled_from([{}, {"miner": "split"}, {"metric": "size", "feature": "c"}]),
    st.integers(0, 400),
    st.integers(0, 900),
)
def test_a_page_is_a_slice_of_the_whole_table(results, name, filters, limit, offset):
    whole, page = results.table(name, **filters), results.page(name, limit, offset, **filters)
    assert page.total == len(whole)
    assert_frame_equal(page.frame, whole[offset : offset + limit].reset_index(drop=True))


@pytest.mark.parametrize("name", ["shapley", "importance", "effects", "correlations", "feasibility_map"])
def test_filters_pick_rows_and_change_no_number(results, name):
    whole = results.table(name).query("miner == 'split' and metric == 'size' and feature == 'activities_q1'")
    assert len(whole)
    assert_frame_equal(
        results.table(name, miner="split", metric="size", feature="aq1"), whole.reset_index(drop=True)
    )


def test_a_game_leads_to_its_coalitions_and_their_logs(results):
    coalitions = results.utilities(game=GAME, miner="split", metric="size")["coalition"]
    assert len(coalitions) == 8
    assert all(set(text.split(";")) <= {"", *GAME.split(";")} for text in coalitions)
    logs = {log for text in coalitions for log in results.logs(coalition=text)["log_id"]}
    assert set(results.logs(game={"aq1": 5, "b": 0.1, "c": 2})["log_id"]) == logs
    assert set(results.shapley(game=GAME)["game"]) == {GAME}
    assert len(results.measurements(log_id=min(logs))) == 4


def test_empty_text_is_the_empty_coalition_whose_logs_are_the_base_sample(results):
    assert results.logs(coalition="")["origin"].tolist() == ["base"] * 60


def test_a_stream_holds_the_whole_table_in_bounded_frames(results, monkeypatch):
    monkeypatch.setattr("shaining.analyses.tables.pages._FRAME_ROWS", 100)
    frames = list(results.frames("shapley"))
    assert max(map(len, frames)) == 100
    assert_frame_equal(pd.concat(frames, ignore_index=True), results.shapley())


def test_a_stream_writes_lists_as_text_and_keeps_the_header_without_rows(results):
    assert next(results.frames("feasibility_map"))["histogram"].str.fullmatch(r"\d+(;\d+){9}").all()
    (empty,) = results.frames("logs", log_id="none")
    assert empty.columns.tolist() == ANALYSES["logs"].columns


@pytest.mark.parametrize(
    ("name", "filters", "message"),
    [
        ("importance", {"miner": "splitt"}, "Did you mean 'split'"),
        ("shapley", {"metric": "cfc"}, "Unknown metric"),
        ("utilities", {"feature": "tlv"}, "Unknown feature"),
        ("shapley", {"game": "b=0.1"}, "has 3 players"),
        ("logs", {"coalition": "aq1=5;activities_q1=25"}, "twice"),
        ("importance", {"game": GAME}, "no filter 'game'"),
        ("importance", {"minr": None}, "no filter 'minr'"),
        ("importance", {"baseline": "mean"}, "Unknown baseline"),
        ("importanse", {}, "Did you mean 'importance'"),
    ],
)
def test_a_bad_filter_is_refused_before_a_stream_begins(results, name, filters, message):
    with pytest.raises(InputError, match=message):
        results.frames(name, **filters)


def test_changing_a_frame_does_not_change_later_answers(results):
    frame = results.importance()
    frame.loc[:, "share"] = -1.0
    assert (results.importance()["share"] >= 0).all()


def test_threads_share_one_computation(results):
    fresh = Results(results.study)
    with ThreadPoolExecutor(4) as pool:
        assert len({id(found) for found in pool.map(fresh.attribution, [Valuation("zero")] * 8)}) == 1
        for frame in pool.map(fresh.table, ["importance"] * 4):
            assert_frame_equal(frame, results.importance())


def test_an_imported_tables_own_counts_are_reported():
    study = synthetic_study({"a": [1, 2]})
    own = study.utilities()
    study.reported = Utilities(
        own.value, own.n_logs * 0 + 7, own.n_logs * 0 + 2, own.n_logs * 0 + 1, *own[4:]
    )
    counts = Results(study).utilities()[["n_logs", "n_searched", "n_failed"]]
    assert counts.drop_duplicates().to_numpy().tolist() == [[7, 2, 1]]
