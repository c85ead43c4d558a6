"""The miners that are pm4py's as they stand."""

import pm4py
from pm4py.objects.petri_net.obj import Marking, PetriNet

from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py

Result = tuple[PetriNet, Marking, Marking]


def heuristics(log: Log, **thresholds: float) -> Result:
    return pm4py.discover_petri_net_heuristics(to_pm4py(log), **thresholds)


def alpha(log: Log) -> Result:
    return pm4py.discover_petri_net_alpha(to_pm4py(log))


def ilp(log: Log, alpha: float) -> Result:
    return pm4py.discover_petri_net_ilp(to_pm4py(log), alpha=alpha)
