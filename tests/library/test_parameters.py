"""One's own function with parameters, as one entry among the miners."""

import numpy as np
import pytest

from shaining import (
    InputError,
    Log,
    Miner,
    evaluate,
    explain,
    extend_study,
    load_study,
    run_study,
    save_study,
)
from tests.library.test_own_parts import output

LOG = Log.from_traces(["ab", "ba"])


def weighed(log, weights=(1,), *, rule=None):
    return sum(weights) + (rule["plus"][0] if rule else 0)


def needy(log, k):
    return k


def test_settings_of_any_json_type_reach_the_function_and_can_be_compared(quiet):
    miners = [
        weighed,
        {"name": weighed, "params": {"weights": (2, np.int64(3))}},
        {"name": weighed, "params": {"rule": {"plus": [10, None]}}, "label": "ruled"},
        {"name": Miner("any", lambda log, **given: len(given)), "params": {"a": None, "b": "text"}},
    ]
    found = evaluate(LOG, miners, metrics=[output], **quiet)["output"].to_dict()
    assert found == {"weighed": 1, "weighed:weights=[2, 3]": 5, "ruled": 11, "any": 2}


def test_a_study_takes_the_entry_and_keeps_its_settings(quiet, tmp_path):
    def entry(*weights):
        return {"name": weighed, "params": {"weights": weights}}

    first = run_study(features={"nusa": [2]}, logs=[LOG], miners=entry(4), metrics=[output], **quiet)
    save_study(extend_study(first, [entry(7)], **quiet).study, tmp_path / "a.zip", summaries=False)
    again = extend_study(load_study(tmp_path / "a.zip"), entry(7), **quiet).study
    assert (again.spec.labels, again.values.ravel().tolist()) == (["weighed", "weighed:weights=[7]"], [4, 7])
    log = Log.from_traces(["ab"] * 200 + ["axb"])
    assert set(explain(log, miners=[entry(9)], metrics=[output], **quiet).utilities()["value"]) == {9}


def closure(n):
    def made(log):
        return n

    return made


@pytest.mark.parametrize(
    ("miners", "mend"),
    [
        ([{"name": weighed, "params": {"wieghts": [1]}}], "Did you mean 'weights'"),
        ([{"name": weighed, "params": {"log": 1}}], "Unknown weighed parameter 'log'"),
        ([{"name": weighed, "params": {"weights": len}}], "params.weights"),
        ([{"name": weighed, "params": {"weights": [float("nan")]}}], "params.weights"),
        ([{"name": weighed, "parms": {}}], "parms"),
        ([{"name": "split", "params": {"eta": [0.1]}}], "a number from 0 to 1"),
        ([needy], "needs a value for 'k'"),
        ([closure(1), {"name": closure(2), "label": "other"}], "Two different miners are named 'made'"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(miners, mend):
    with pytest.raises(InputError, match=mend):
        evaluate(LOG, miners)
