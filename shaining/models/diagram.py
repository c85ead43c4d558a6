"""The control flow of a BPMN model."""

from collections import Counter
from typing import Literal, NamedTuple

Kind = Literal["start", "end", "task", "xor", "and", "or"]


class Node(NamedTuple):
    kind: Kind
    label: str | None = None  # of a task; a task without one is a silent step


class Complexity(NamedTuple):
    size: int  # the nodes
    cfc: int  # Cardoso's control-flow complexity: the number of states that each split can lead to, summed


class Diagram(NamedTuple):
    nodes: tuple[Node, ...]
    flows: tuple[tuple[int, int], ...]  # from node, to node

    def complexity(self) -> Complexity:
        splits = [(self.nodes[at].kind, n) for at, n in Counter(at for at, _ in self.flows).items() if n > 1]
        cfc = sum({"xor": n, "or": 2**n - 1, "and": 1}.get(kind, 0) for kind, n in splits)
        return Complexity(len(self.nodes), cfc)


class StoredDiagram(NamedTuple):
    nodes: tuple[Node, ...]
    flows: tuple[tuple[int, int], ...]
    # Set only in the first stored format: an inclusive gateway is parallel, and a task takes one way on.
    flagged: bool = False


def from_stored(stored: StoredDiagram) -> Diagram:
    nodes, flows, flagged = stored
    if not flagged:
        return Diagram(nodes, flows)
    n_out = Counter(source for source, _ in flows)
    choosing = [at for at, node in enumerate(nodes) if node.kind in ("start", "task") and n_out[at] > 1]
    gateways = {node: at for at, node in enumerate(choosing, len(nodes))}
    return Diagram(
        (*(Node("and") if node.kind == "or" else node for node in nodes), *[Node("xor")] * len(gateways)),
        (*((gateways.get(source, source), target) for source, target in flows), *gateways.items()),
    )
