"""Process trees. They are flat lists of nodes, so that no depth is too great to compare or pickle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self, TypeVar

Nested = TypeVar("Nested")


class Operator(StrEnum):
    SEQUENCE = "->"
    CHOICE = "X"
    PARALLEL = "+"
    LOOP = "*"  # the first child, then any number of times one of the others and the first again


class TreeNode(NamedTuple):
    operator: Operator | None  # None is a leaf
    children: tuple[int, ...] = ()  # positions among the tree's nodes
    label: str | None = None  # of a leaf; None is silent


@dataclass(frozen=True, repr=False)
class Tree:
    """The nodes level by level, from left to right: the root is the first, and children follow parents."""

    nodes: tuple[TreeNode, ...]

    @classmethod
    def from_nested(
        cls, root: Nested, describe: Callable[[Nested], tuple[Operator | None, Sequence[Nested], str | None]]
    ) -> Self:
        """Build a tree from nested objects. `describe` gives the operator, children and label of each."""
        nodes, queue = [], [root]
        for nested in queue:
            operator, children, label = describe(nested)
            nodes.append(TreeNode(operator, tuple(range(len(queue), len(queue) + len(children))), label))
            queue.extend(children)
        return cls(tuple(nodes))

    def __repr__(self) -> str:
        """The tree in the usual notation, such as `->( 'a', X( tau, 'b' ) )`."""
        words: list[str] = []
        pending: list[int | str] = [0]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                words.append(item)
                continue
            operator, children, label = self.nodes[item]
            if operator is None:
                words.append("tau" if label is None else f"'{label}'")
                continue
            words.append(f"{operator}( ")
            pending.append(" )")
            for child in children[:0:-1]:
                pending += [child, ", "]
            pending.append(children[0])
        return "".join(words)
