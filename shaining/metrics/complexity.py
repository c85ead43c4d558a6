"""How large and how branched a BPMN model is."""

from collections import Counter

from shaining.metrics.base import Run


def size(run: Run) -> int:
    return len(run.model.diagram.nodes)


def cfc(run: Run) -> int:
    """Cardoso's control-flow complexity: the number of states that each split can lead to, summed."""
    diagram, total = run.model.diagram, 0
    for node, n in Counter(source for source, _ in diagram.flows).items():
        if n > 1:
            total += {"xor": n, "or": 2**n - 1, "and": 1}.get(diagram.nodes[node].kind, 0)
    return total
