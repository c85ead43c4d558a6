"""A node dominates another if every path from the root to the other passes it."""

from collections.abc import Iterable, Mapping


class Dominators:
    """The dominator tree of a graph whose root reaches all nodes, by Cooper, Harvey and Kennedy's method.

    networkx finds the same tree, but makes Split Miner a sixth to two fifths slower.
    """

    def __init__(self, successors: Mapping[int, Iterable[int]], root: int) -> None:
        self.postorder: list[int] = []  # each node comes before its dominators
        predecessors: dict[int, list[int]] = {root: []}
        stack = [(root, iter(successors[root]))]
        while stack:
            node, targets = stack[-1]
            for target in targets:
                if target not in predecessors:
                    predecessors[target] = [node]
                    stack.append((target, iter(successors[target])))
                    break
                predecessors[target].append(node)
            else:
                self.postorder.append(stack.pop()[0])
        self._rank = {node: at for at, node in enumerate(self.postorder)}
        self.parent = {node: sources[0] if sources else root for node, sources in predecessors.items()}
        joins = [node for node in reversed(self.postorder) if len(predecessors[node]) > 1]
        changed = True
        while changed:
            changed = False
            for join in joins:
                parent = self.parent[join]
                for source in predecessors[join]:
                    parent = self.common(parent, source)
                if parent != self.parent[join]:
                    self.parent[join], changed = parent, True

    def common(self, first: int, second: int) -> int:
        """The nearest node that dominates both. A node dominates itself."""
        rank, parent = self._rank, self.parent
        while first != second:
            if rank[first] < rank[second]:
                first = parent[first]
            else:
                second = parent[second]
        return first
