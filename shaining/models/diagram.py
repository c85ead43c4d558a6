"""The control flow of a BPMN model."""

from typing import Literal, NamedTuple


class Node(NamedTuple):
    kind: Literal["start", "end", "task", "xor", "and", "or"]
    label: str | None = None  # of a task; a task without one is a silent step


class Diagram(NamedTuple):
    nodes: tuple[Node, ...]
    flows: tuple[tuple[int, int], ...]  # from node, to node
    # Split Miner now and then leaves an inclusive join without a split, or a task with two ways on. Its
    # models are read as pm4py reads them: such a join waits for all its flows, and the task takes one.
    as_pm4py_reads: bool = False
