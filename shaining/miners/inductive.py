"""pm4py's Inductive Miner, fed with variants and spared the cuts that cannot hold.

Most of its time goes into one fall-through, which drops each activity in turn and looks for a cut in what is
left. A few matrix operations show that there is none for nearly all of them. pm4py decides all the rest.
"""

from collections import Counter
from typing import Any

import numpy as np
from pm4py.algo.discovery.inductive.cuts.abc import Cut
from pm4py.algo.discovery.inductive.cuts.concurrency import ConcurrencyCutUVCL
from pm4py.algo.discovery.inductive.cuts.loop import LoopCutUVCL
from pm4py.algo.discovery.inductive.cuts.sequence import StrictSequenceCutUVCL
from pm4py.algo.discovery.inductive.cuts.xor import ExclusiveChoiceCutUVCL
from pm4py.algo.discovery.inductive.dtypes.im_ds import IMDataStructureUVCL as Sublog
from pm4py.algo.discovery.inductive.fall_through.activity_concurrent import ActivityConcurrentUVCL
from pm4py.algo.discovery.inductive.fall_through.factory import FallThroughFactory
from pm4py.algo.discovery.inductive.variants.im import IMUVCL
from pm4py.algo.discovery.inductive.variants.imf import IMFUVCL
from pm4py.objects.dfg.obj import DFG
from pm4py.objects.process_tree.obj import Operator, ProcessTree
from pm4py.objects.process_tree.utils.generic import fold, tree_sort

from shaining.logs import Log
from shaining.numerics.arrays import Bools, Ints

Split = tuple[ProcessTree, list[Sublog]]


def _closure(edges: Bools) -> Bools:
    """[a, b]: whether b can be reached from a."""
    reach = (edges | np.eye(len(edges), dtype=bool)).astype(np.float32)
    for _ in range(len(edges).bit_length()):
        reach = np.minimum(reach @ reach, 1)
    return reach > 0


def _possible_cuts(follows: Bools) -> list[type[Cut]]:
    """The cuts that pass a necessary condition, in pm4py's order.

    `follows` is the directly-follows relation. Its last row holds the start activities, and its last column
    the end activities.
    """
    edges, starts, ends = follows[:-1, :-1], follows[-1, :-1], follows[:-1, -1]
    if not _closure(edges | edges.T).all():
        return [ExclusiveChoiceCutUVCL]
    cuts: list[type[Cut]] = [] if _closure(edges).all() else [StrictSequenceCutUVCL]
    groups = _closure(~(edges & edges.T))
    if (~groups & (groups @ starts & groups @ ends)[:, None]).any():
        cuts.append(ConcurrencyCutUVCL)
    inner = ~(starts | ends)
    # The redo part is entered only from end activities, and left only to start activities.
    tied = inner & (edges[starts & ~ends].any(axis=0) | edges[:, ends & ~starts].any(axis=1))
    if (inner & ~(_closure((edges | edges.T) & inner & inner[:, None]) @ tied)).any():
        cuts.append(LoopCutUVCL)
    return cuts


class _Coded:
    """A sublog as one array of activity codes, with the code after the last between the variants."""

    def __init__(self, variants: Counter[tuple[str, ...]]) -> None:
        self.names = sorted(set().union(*variants))
        codes: dict[str | None, int] = {name: code for code, name in enumerate([*self.names, None])}
        self.events = np.array([codes[a] for trace in variants for a in (None, *trace)] + [codes[None]])
        self._counts = np.array(list(variants.values()))

    def graph(self, kept: Bools) -> Ints:
        """How often each kept activity follows another, once the others are gone."""
        size, border = len(self.names) + 1, len(self.names)
        events = self.events[np.append(kept, True)[self.events]]
        weights = self._counts[np.cumsum(events[:-1] == border) - 1]
        graph = np.bincount(events[:-1] * size + events[1:], weights, size * size).reshape(size, size)
        rows = np.append(np.flatnonzero(kept), border)
        return graph[np.ix_(rows, rows)].astype(np.int64)

    def dfg(self, kept: Bools, graph: Ints) -> DFG:
        names, dfg = [name for name, keep in zip(self.names, kept, strict=True) if keep], DFG()
        for a, b, n in zip(
            *(axis.tolist() for axis in graph.nonzero()), graph[graph > 0].tolist(), strict=True
        ):
            if max(a, b) < len(names):
                dfg.graph[names[a], names[b]] = n
            elif a < len(names):
                dfg.end_activities[names[a]] = n
            elif b < len(names):
                dfg.start_activities[names[b]] = n
        return dfg


def _concurrent_activity(sublog: Sublog) -> Split | None:
    """The first activity without which the rest has a cut, in parallel with the rest."""
    coded = _Coded(sublog.data_structure)
    for code, activity in enumerate(coded.names if len(coded.names) > 1 else []):
        kept = np.arange(len(coded.names)) != code
        graph = coded.graph(kept)
        cuts = _possible_cuts(graph > 0)
        rest = Sublog(Counter(), coded.dfg(kept, graph)) if cuts else None
        if any(cut.holds(rest) is not None for cut in cuts):
            parts = [_project(sublog, {activity}), _project(sublog, set(coded.names) - {activity})]
            return ProcessTree(operator=Operator.PARALLEL), parts
    return None


def _project(sublog: Sublog, activities: set[str]) -> Sublog:
    variants: Counter[tuple[str, ...]] = Counter()
    for trace, n in sublog.data_structure.items():
        variants[tuple(filter(activities.__contains__, trace))] += n
    return _sublog(variants)


def _sublog(variants: Counter[tuple[str, ...]]) -> Sublog:
    coded = _Coded(variants)
    kept = np.ones(len(coded.names), bool)
    return Sublog(variants, coded.dfg(kept, coded.graph(kept)))


class _Screened:
    def find_cut(self, sublog: Sublog, parameters: Any = None) -> Split | None:
        dfg = sublog.dfg
        names = sorted({*dfg.start_activities, *dfg.end_activities}.union(*dfg.graph))
        codes = {name: code for code, name in enumerate(names)}
        follows = np.zeros((len(names) + 1, len(names) + 1), bool)
        follows[[codes[a] for a, _ in dfg.graph], [codes[b] for _, b in dfg.graph]] = True
        follows[-1, [codes[a] for a in dfg.start_activities]] = True
        follows[[codes[a] for a in dfg.end_activities], -1] = True
        return next(filter(None, (cut.apply(sublog, parameters) for cut in _possible_cuts(follows))), None)

    def fall_through(self, sublog: Sublog, parameters: Any = None) -> Split | None:
        ways = FallThroughFactory.get_fall_throughs(sublog, self.instance())  # type: ignore[attr-defined]
        splits = (
            _concurrent_activity(sublog) if way is ActivityConcurrentUVCL else way.apply(sublog)
            for way in ways
        )
        return next(filter(None, splits), None)


class _Plain(_Screened, IMUVCL):
    pass


class _Infrequent(_Screened, IMFUVCL):
    pass


def discover(log: Log, noise: float = 0.0) -> ProcessTree:
    parameters = {"noise_threshold": noise, "multiprocessing": False}
    miner = (_Infrequent if noise else _Plain)(parameters)
    tree = fold(miner.apply(_sublog(Counter(dict(log.variants()))), parameters))
    tree_sort(tree)
    return tree
