"""The ILP Miner against pm4py's programs."""

import numpy as np
from pm4py.objects.petri_net.utils.murata import apply_reduction

from shaining.generators import build_log
from shaining.generators.recipes import TreeRecipe
from shaining.logs import Log
from shaining.miners.ilp import Regions
from shaining.models.pm4py import net_to_pm4py
from tests.definitions import drawn_logs, pm4py_optima
from tests.metrics.test_conformance import mined, outcome


def test_ilp_nets_replay_generated_logs():
    for log in drawn_logs(40, (5, 30), max_events=10_000):
        assert outcome("fitness", log, mined("ilp", log)) == 1


def test_ilp_solves_a_program_that_the_quick_settings_cannot():
    tree = [-5, 0, -4, 2, -4, -5, -4, -5, -4, 5, -5, 7, -5, 6, -1, -5, 11, 3, -2, 4, 12]
    tree += [-5, 10, -4, 13, -4, 1, -1, -4, 8, -5, 14, 9]
    log = build_log(TreeRecipe(np.array(tree, "<i2").tobytes(), 82, 494320346699956294).stored(version=1))
    assert outcome("fitness", log, mined("ilp", log)) == 1


def test_ilp_reaches_pm4pys_optimum_for_each_causal_pair():
    for log in [*drawn_logs(30, (5, 16), (10, 30), max_events=400), Log.from_traces(["", "ab", "abab"])]:
        regions, names = Regions(log), [*log.activities, "▶", "■"]
        ours = {
            (names[a], names[b]): regions.objective @ regions.best_place(a, b)
            for a, b in regions.causal_pairs()
        }
        assert ours == pm4py_optima(log)


def test_ilp_takes_the_fewest_arcs_among_equal_optima():
    regions = Regions(Log.from_traces(["abcd", "acbd"]))
    # A loop on c would cost no token in the place from a to b, only two arcs.
    assert np.flatnonzero(regions.best_place(0, 1)).tolist() == [0, regions.n + 1]


def test_ilp_leaves_no_place_that_pm4py_finds_implicit():
    for log in drawn_logs(12):
        net = mined("ilp", log)
        assert len(apply_reduction(*net_to_pm4py(net))[0].places) == net.n_places
