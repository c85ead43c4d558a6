"""One suite over all miners, then each against pm4py."""

import pytest
from hypothesis import given

from shaining.errors import InputError
from shaining.logs import Log
from shaining.miners import MINERS
from shaining.models import as_model
from tests import definitions
from tests.definitions import logs
from tests.metrics.test_conformance import mined, outcome

NAMES = [miner.name for miner in MINERS if MINERS.is_built_in(miner.name)]
TRACES = ["abcd"] * 5 + ["acbd"] * 5 + ["aed"] * 3


def scores(miner, log):
    model = mined(miner, log)
    return {metric: outcome(metric, log, model) for metric in ("fitness", "precision", "size", "cfc")}


@pytest.mark.parametrize("miner", [name for name in NAMES if name not in ("top-variant", "flower")])
def test_a_simple_process_is_rediscovered(miner):
    log = Log.from_traces(["abd"] * 5 + ["acd"] * 4)
    model = mined(miner, log)
    assert [outcome(metric, log, model) for metric in ("fitness", "precision", "soundness")] == [1, 1, 1]


@pytest.mark.parametrize("miner", NAMES)
def test_the_order_of_the_variants_does_not_matter(miner):
    # A log sorts its variants by their names, so only other names put them in another order.
    traces = [*TRACES, "abcdfaed", "aedfacbd"]
    there, back = str.maketrans("abcdef", "fedcba"), str.maketrans("fedcba", "abcdef")
    log, renamed = Log.from_traces(traces), Log.from_traces(trace.translate(there) for trace in traces)
    first, second = (["".join(trace) for trace, _ in each.variants()] for each in (log, renamed))
    assert first != [trace.translate(back) for trace in second]
    assert scores(miner, renamed) == scores(miner, log)


@pytest.mark.parametrize("miner", NAMES)
@pytest.mark.parametrize(
    "names",
    [
        ["__start__", "__end__", "xor_1", "and_2", ""],
        ["▶", "■", "a,b", "it's", "tau"],
        ["start", "end", "source", "sink", "hid_1"],
    ],
)
def test_any_name_is_just_a_name(miner, names):
    plain = Log.from_traces(TRACES)
    renamed = Log.from_traces([[names["abcde".index(a)] for a in trace] for trace in TRACES])
    assert scores(miner, renamed) == scores(miner, plain)


@pytest.mark.parametrize("miner", ["inductive", "ilp", "flower", "prefix-tree"])
@given(log=logs)
def test_these_miners_replay_any_log(miner, log):
    assert definitions.fitness(as_model(mined(miner, log)).net, log) == 1


@pytest.mark.parametrize(("params", "mend"), [({"epsilom": 0.2}, "'epsilon'"), ({"eta": 2}, "from 0 to 1")])
def test_a_wrong_parameter_says_what_to_change(params, mend):
    with pytest.raises(InputError, match=mend):
        MINERS["split"].complete(params)
