"""The parts of a diagram that have one entry and one exit: its refined process structure tree.

Each flow starts as a fragment. Fragments in series become a polygon, those between the same two nodes a
bond, and any other smallest part that two nodes cut off a rigid, until one fragment is left.
"""

from dataclasses import dataclass
from typing import Literal

from shaining.miners.split.dominators import Dominators
from shaining.miners.split.draft import END, START

Shape = Literal["flow", "polygon", "bond", "rigid"]


@dataclass(slots=True, eq=False)
class Fragment:
    shape: Shape
    entry: int
    exit: int
    parts: list["Fragment"]
    depth: int = 0

    def arrivals(self) -> list[int]:
        """The sources of its flows into its exit."""
        sources, stack = [], [self]
        while stack:
            fragment = stack.pop()
            if fragment.shape == "flow":
                sources.append(fragment.entry)
            stack += [part for part in fragment.parts if part.exit == self.exit]
        return sources


def bonds_and_rigids(successors: list[list[int]]) -> list[Fragment]:
    """The bonds and rigids of a graph from START to END, in which no node both joins and splits."""
    graph = _Reduction(successors)
    if len(graph.between) > 2:
        graph.reduce_rigids()
    found, stack = [], [graph.between[START][END]]
    while stack:
        fragment = stack.pop()
        for part in fragment.parts:
            # Polygons and bonds are built two parts at a time, so a part of the same shape is the same one.
            nested = part.shape != fragment.shape or part.shape == "rigid"
            part.depth = fragment.depth + nested
            if part.parts:
                stack.append(part)
            if nested and part.shape in ("bond", "rigid"):
                found.append(part)
    return found


class _Reduction:
    """An undirected graph whose edges are fragments."""

    def __init__(self, successors: list[list[int]]) -> None:
        self.successors = successors
        self.between: dict[int, dict[int, Fragment]] = {node: {} for node in range(len(successors))}
        for source, targets in enumerate(successors):
            for target in targets:
                self._add(Fragment("flow", source, target, []))
        self._reduce_series(list(self.between))

    def _add(self, fragment: Fragment) -> None:
        entry, exit = fragment.entry, fragment.exit
        if (other := self.between[entry].get(exit)) is not None:
            if other.entry != entry and len(self.successors[entry]) > 1:
                entry, exit = exit, entry  # a loop is entered at its join
            fragment = Fragment("bond", entry, exit, [other, fragment])
        self.between[entry][exit] = self.between[exit][entry] = fragment

    def _remove(self, node: int) -> list[Fragment]:
        return [self.between[neighbour].pop(node) for neighbour in self.between.pop(node)]

    def _reduce_series(self, stack: list[int]) -> None:
        while stack:
            node = stack.pop()
            if node != END and len(self.between.get(node, ())) == 2:
                first, second = self._remove(node)
                if first.entry == node:
                    first, second = second, first
                self._add(Fragment("polygon", first.entry, second.exit, [first, second]))
                stack += (first.entry, second.exit)

    def reduce_rigids(self) -> None:
        forward, backward = (
            Dominators(
                {
                    node: [other for other, fragment in edges.items() if (fragment.entry == node) == onward]
                    for node, edges in self.between.items()
                },
                root,
            )
            for root, onward in ((START, True), (END, False))
        )
        for entry in forward.postorder:
            while entry in self.between:
                firsts = [
                    node
                    for node, fragment in self.between[entry].items()
                    if fragment.entry == entry and node != END
                ]
                regions = [
                    region for node in firsts if (region := self._region(entry, node, forward, backward))
                ]
                if not regions:
                    break
                inside, exit = min(regions, key=lambda region: len(region[0]))
                self._add(
                    Fragment("rigid", entry, exit, [part for node in inside for part in self._remove(node)])
                )
                self._reduce_series([entry, exit])

    def _region(
        self, entry: int, first: int, forward: Dominators, backward: Dominators
    ) -> tuple[list[int], int] | None:
        """The fewest nodes with `first` that touch the rest only at `entry` and at one exit, and that exit.

        The entry dominates them all, and the exit dominates them all backwards.
        """
        inside: list[int] = []
        stack, seen, exit = [first], {entry}, first
        while stack:
            node = stack.pop()
            if node in seen or (node == exit and inside):
                continue
            later = backward.common(exit, node) if inside else backward.parent[node]
            while later == entry or later not in self.between:
                later = backward.parent[later]
            if later != exit:
                stack.append(exit)
                exit = later
            if node != exit:
                if forward.common(entry, node) != entry:
                    return None
                seen.add(node)
                inside.append(node)
                stack += self.between[node]
        return inside, exit
