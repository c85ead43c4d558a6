"""The split gateways between a node and its successors."""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from itertools import combinations
from operator import attrgetter, or_
from typing import NamedTuple

from shaining.miners.split.draft import GatewayDraft
from shaining.miners.split.follows import FollowsGraph
from shaining.models.diagram import Kind


class _Branch(NamedTuple):
    """A successor, or a gateway over several branches. Sets of successors have one bit for each."""

    cover: int  # the successors that it leads to
    future: int  # the other successors that are concurrent with those
    kind: Kind = "task"
    parts: tuple["_Branch", ...] = ()

    @property
    def scope(self) -> int:
        return self.cover | self.future


def add_splits(draft: GatewayDraft, graph: FollowsGraph) -> None:
    """Add the split gateways. Nodes that need equal ones share one, through an inclusive join before it."""
    gateways: dict[tuple[int, int], int] = {}
    for node, targets in enumerate(graph.successors):
        if len(targets) == 1:
            draft.connect(node, *targets)
        elif targets:
            every = sum(1 << target for target in targets)
            stack = [
                (node, _nest([_Branch(1 << target, graph.concurrent[target] & every) for target in targets]))
            ]
            while stack:
                source, (cover, future, kind, parts) = stack.pop()
                if parts and (cover, future) not in gateways:
                    gateways[cover, future] = gateway = draft.add_gateway(kind)
                    stack += [(gateway, part) for part in reversed(parts)]
                draft.connect(source, gateways[cover, future] if parts else cover.bit_length() - 1)
    for gateway in gateways.values():
        if len(draft.predecessors[gateway]) > 1:
            draft.add_before(gateway, "or")


def _nest(branches: list[_Branch]) -> _Branch:
    """Nest branches under gateways: exclusive ones for the same future, parallel ones for the same scope."""
    while True:
        branches = [_gateway("xor", group) for group in _groups(branches, attrgetter("future"))]
        if len(branches) == 1:
            return branches[0]
        parallel = next((group for group in _groups(branches, attrgetter("scope")) if len(group) > 1), None)
        # Where none are, the log is taken to lack a concurrency between the two with the closest scopes.
        parallel = parallel or [*min(combinations(branches, 2), key=_distance)]
        merged = _gateway("and", parallel)
        branches = [*(branch for branch in branches if not branch.cover & merged.cover), merged]


def _distance(pair: tuple[_Branch, _Branch]) -> int:
    return (pair[0].scope ^ pair[1].scope).bit_count()


def _groups(branches: list[_Branch], key: Callable[[_Branch], int]) -> list[list[_Branch]]:
    groups = defaultdict(list)
    for branch in branches:
        groups[key(branch)].append(branch)
    return list(groups.values())


def _gateway(kind: Kind, parts: list[_Branch]) -> _Branch:
    if len(parts) == 1:
        return parts[0]
    cover = reduce(or_, [part.cover for part in parts])
    return _Branch(cover, reduce(or_, [part.future for part in parts]) & ~cover, kind, tuple(parts))
