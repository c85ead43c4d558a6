"""How large and how branched a BPMN model is."""

from shaining.metrics.base import Run


def size(run: Run) -> int:
    return run.model.complexity.size


def cfc(run: Run) -> int:
    return run.model.complexity.cfc
