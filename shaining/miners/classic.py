"""The miners that are pm4py's as they stand."""

import warnings

import pm4py
from pm4py.algo.discovery.ilp.variants import classic as ilp_miner
from pm4py.objects.petri_net.obj import Marking, PetriNet

from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py

Result = tuple[PetriNet, Marking, Marking]


def heuristics(log: Log, **thresholds: float) -> Result:
    return pm4py.discover_petri_net_heuristics(to_pm4py(log), **thresholds)


def alpha(log: Log) -> Result:
    return pm4py.discover_petri_net_alpha(to_pm4py(log))


def ilp(log: Log, alpha: float) -> Result:
    # pm4py takes an activity with the name of its artificial start or end for that one.
    start, end = (f"{mark}\0" if mark in log.activities else mark for mark in "▶■")
    names = ilp_miner.Parameters
    parameters = {
        names.ALPHA: alpha,
        names.PARAM_ARTIFICIAL_START_ACTIVITY: start,
        names.PARAM_ARTIFICIAL_END_ACTIVITY: end,
    }
    # It warns of its choice of solver for every program, and a user can change nothing about that.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"pm4py\.")
        return ilp_miner.apply(to_pm4py(log), parameters)
