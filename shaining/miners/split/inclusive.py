"""Inclusive gateways become exclusive where they close a loop, or where no parallel split feeds them."""

from collections import deque
from typing import NamedTuple

from shaining.miners.split.dominators import Dominators
from shaining.miners.split.draft import END, START, Draft


class _Path(NamedTuple):
    """From one gateway or event to the next, past tasks only."""

    source: int
    last: int  # the node before the target
    target: int


Paths = dict[int, list[_Path]]  # per gateway or event


def settle_inclusive_gateways(draft: Draft) -> None:
    leaving = _paths(draft)
    loop_joins = _separate_loop_joins(draft, leaving)
    inclusive = [gateway for gateway in draft.gateways if draft.kinds[gateway] == "or"]
    if inclusive and "and" in draft.kinds:
        regions = _Regions(draft, loop_joins)
        inclusive = [gateway for gateway in inclusive if not regions.may_get_several_tokens(gateway)]
    for gateway in inclusive:
        draft.kinds[gateway] = "xor"


def _paths(draft: Draft) -> Paths:
    leaving: Paths = {source: [] for source in (END, START, *draft.gateways)}
    for source, paths in leaving.items():
        for target in draft.successors[source]:
            last = source
            while target not in leaving:
                last, target = target, draft.successors[target][0]
            paths.append(_Path(source, last, target))
    return leaving


def _arriving(leaving: Paths) -> Paths:
    arriving: Paths = {node: [] for node in leaving}
    for paths in leaving.values():
        for path in paths:
            arriving[path.target].append(path)
    return arriving


def _forward_paths(leaving: Paths, arriving: Paths) -> set[_Path]:
    """The paths on which a depth-first search gets on toward END without meeting its own trail.

    A join is searched again for each path into it, and a split only once.
    """
    forward: set[_Path] = set()
    unseen = {node: set(paths) for node, paths in arriving.items()}
    leads_on = {END: True}  # of the nodes that are done, and False for those on the trail
    stack = [(START, list(reversed(leaving[START])), False)]
    while stack:
        node, ahead, found = stack.pop()
        if ahead:
            path = ahead[-1]
            unseen[path.target].discard(path)
            if path.target in leads_on:
                if leads_on[ahead.pop().target]:
                    forward.add(path)
                    found = True
                stack.append((node, ahead, found))
            else:
                leads_on[path.target] = False
                stack += [(node, ahead, found), (path.target, list(reversed(leaving[path.target])), False)]
        elif stack:
            if unseen[node]:
                del leads_on[node]
            else:
                leads_on[node] = found
            path = stack[-1][1].pop()
            if found:
                forward.add(path)
                stack[-1] = (*stack[-1][:2], True)
    return forward


def _separate_loop_joins(draft: Draft, leaving: Paths) -> set[int]:
    """Give the backward paths into a join an exclusive join of their own, and return all such joins."""
    arriving, loop_joins = _arriving(leaving), set()
    forward = _forward_paths(leaving, arriving)
    for join, paths in arriving.items():
        sources = [path.last for path in paths if path in forward]
        if len(paths) > max(len(sources), 1):
            loop_joins.add(join)
            if len(sources) > 1:
                draft.add_before(join, draft.kinds[join], sources)
            if len(sources) > 1 or draft.kinds[join] == "or":
                draft.kinds[join] = "xor"
    return loop_joins


class _Regions:
    """The region of a join lies between its dominator and itself, and has no gateway deeper than the join."""

    def __init__(self, draft: Draft, loop_joins: set[int]) -> None:
        self.leaving = _paths(draft)
        self.arriving = _arriving(self.leaving)
        targets = {node: [path.target for path in paths] for node, paths in self.leaving.items()}
        self.dominators = Dominators(targets, START)
        self.depths = _depths(targets, loop_joins)
        self.parallel_splits = {
            node for node, paths in self.leaving.items() if draft.kinds[node] == "and" and len(paths) > 1
        }

    def may_get_several_tokens(self, join: int) -> bool:
        """Whether two branches of a parallel split in its region lead to different paths into it."""
        dominator, depth = self.dominators.parent[join], self.depths[join]
        # Per path, one bit for each path into the join that it leads to. Per gateway, those of all its paths.
        own = {path: 1 << at for at, path in enumerate(self.arriving[join])}
        leads_to: dict[int, int] = {}
        queue = deque((path.source, bits) for path, bits in own.items())
        while queue:
            node, bits = queue.popleft()
            known = leads_to.get(node, 0)
            if bits & ~known and node != dominator and self.depths[node] <= depth:
                leads_to[node] = bits = bits | known
                queue += [(path.source, bits) for path in self.arriving[node]]
        return any(
            len({own.get(path, 0) | leads_to.get(path.target, 0) for path in self.leaving[split]} - {0}) > 1
            for split in self.parallel_splits & leads_to.keys()
        )


def _depths(targets: dict[int, list[int]], loop_joins: set[int]) -> dict[int, int]:
    """The longest way from START to each node, but a loop's join keeps the first depth found."""
    depths, queue = {START: 0}, deque([START])
    while queue:
        node = queue.popleft()
        for target in targets[node]:
            if target not in depths or (depths[target] <= depths[node] and target not in loop_joins):
                depths[target] = depths[node] + 1
                queue.append(target)
    return depths
