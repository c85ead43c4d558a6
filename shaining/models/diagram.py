"""The control flow of a BPMN model."""

from typing import Literal, NamedTuple


class Node(NamedTuple):
    kind: Literal["start", "end", "task", "xor", "and", "or"]
    label: str | None = None  # of a task; a task without one is a silent step


class Diagram(NamedTuple):
    nodes: tuple[Node, ...]
    flows: tuple[tuple[int, int], ...]  # from node, to node
