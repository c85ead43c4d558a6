"""Inclusive gateways become exclusive where they close a loop, or where no parallel split feeds them."""

from collections import deque
from functools import reduce
from itertools import accumulate
from operator import and_, or_
from typing import NamedTuple

from shaining.miners.split.dominators import Dominators
from shaining.miners.split.draft import END, START, GatewayDraft


class _Path(NamedTuple):
    """A way from one gateway or event to the next, which passes only tasks."""

    source: int
    last: int  # the node before the target
    target: int


Paths = dict[int, list[_Path]]  # per gateway or event


def settle_inclusive_gateways(draft: GatewayDraft) -> None:
    leaving = _paths(draft)
    loop_joins = _separate_loop_joins(draft, leaving)
    inclusive = [gateway for gateway in draft.gateways if draft.kinds[gateway] == "or"]
    if inclusive and "and" in draft.kinds:
        staying = _fed_in_parallel(draft, inclusive, loop_joins)
        inclusive = [gateway for gateway in inclusive if gateway not in staying]
    for gateway in inclusive:
        draft.kinds[gateway] = "xor"


def _paths(draft: GatewayDraft) -> Paths:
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


def _separate_loop_joins(draft: GatewayDraft, leaving: Paths) -> set[int]:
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


def _fed_in_parallel(draft: GatewayDraft, joins: list[int], loop_joins: set[int]) -> set[int]:
    """The joins in whose region two branches of a parallel split lead to different paths into them.

    A join's region lies between its dominator and itself, and has no gateway deeper than the join. Each path
    into a join has a bit, so that all regions are searched at once.
    """
    leaving = _paths(draft)
    arriving = _arriving(leaving)
    targets = {node: [path.target for path in paths] for node, paths in leaving.items()}
    dominators, depths = Dominators(targets, START), _depths(targets, loop_joins)
    bit_of = {path: 1 << at for at, path in enumerate(path for join in joins for path in arriving[join])}
    bits_of = {join: sum(bit_of[path] for path in arriving[join]) for join in joins}
    at_depth = [0] * (max(depths.values()) + 1)
    for join, bits in bits_of.items():
        at_depth[depths[join]] |= bits
    from_depth = list(accumulate(reversed(at_depth), or_))[::-1]
    admitted = {node: from_depth[depth] for node, depth in depths.items()}
    for join, bits in bits_of.items():
        admitted[dominators.parent[join]] &= ~bits

    leads_to, news = dict.fromkeys(leaving, 0), dict.fromkeys(leaving, 0)
    for path, bit in bit_of.items():
        news[path.source] |= bit
    while any(news.values()):
        for node in dominators.postorder:
            if news[node]:
                bits, news[node] = news[node] & admitted[node] & ~leads_to[node], 0
                leads_to[node] |= bits
                for path in arriving[node] if bits else ():
                    news[path.source] |= bits

    undecided = dict(bits_of)
    for split, paths in leaving.items():
        if draft.kinds[split] == "and" and len(paths) > 1:
            branches = [bit_of.get(path, 0) | leads_to[path.target] for path in paths]
            differing = leads_to[split] & ~reduce(and_, branches)
            for join, bits in list(undecided.items()):
                if differing & bits and len({branch & bits for branch in branches} - {0}) > 1:
                    del undecided[join]
    return bits_of.keys() - undecided.keys()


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
