"""What a miner returns and the metrics rate."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import TypeAdapter

from shaining.models.compact import compact_net
from shaining.models.conversion import net_to_diagram
from shaining.models.diagram import Complexity, Diagram, Node, StoredDiagram, from_stored
from shaining.models.diagram_net import diagram_to_net, unmatched_joins
from shaining.models.inclusive import InclusiveNet
from shaining.models.net import Net, Transition
from shaining.models.tree import Tree, TreeNode
from shaining.models.tree_net import tree_to_net

Labelled = TypeVar("Labelled", Transition, Node, TreeNode)


class _Stored(NamedTuple):
    net: Net | None
    diagram: StoredDiagram | None
    from_tree: bool
    # Left out if all are empty, so that such a model has the id that it had before these were stored.
    tree: tuple[TreeNode, ...] | None = None
    drawn: Complexity | None = None
    routing: tuple[str, ...] = ()


_STORED = TypeAdapter(_Stored)


@dataclass(frozen=True)
class Model:
    """A process model, given as a net or as a diagram, and converted to the other on demand.

    `from_tree` marks the net of a process tree, which is sound and block-structured by construction.
    `tree` is that tree, if it is known.
    `drawn` counts the diagram in the user's file, if `source` is a rewriting of it.
    `routing` are names that a tool gave to steps that only route tokens: silent, unless a log has them.
    """

    source: Net | Diagram
    from_tree: bool = False
    tree: Tree | None = field(default=None, repr=False)
    drawn: Complexity | None = None
    routing: tuple[str, ...] = ()

    @classmethod
    def of_tree(cls, tree: Tree) -> Self:
        return cls(tree_to_net(tree), True, tree)

    @cached_property
    def net(self) -> Net:
        return self.source if isinstance(self.source, Net) else diagram_to_net(self.source)

    @cached_property
    def compact_net(self) -> Net:
        """A net with the same language as `net`, and for a known tree far fewer markings to search."""
        return self.net if self.tree is None else compact_net(self.tree)

    @cached_property
    def inclusive(self) -> InclusiveNet | None:
        """The token game of a diagram whose inclusive joins a net could follow only with counters."""
        return None if isinstance(self.source, Net) else unmatched_joins(self.source)

    @cached_property
    def diagram(self) -> Diagram:
        return self.source if isinstance(self.source, Diagram) else net_to_diagram(self.source)

    @cached_property
    def complexity(self) -> Complexity:
        return self.drawn or self.diagram.complexity()

    @property
    def labels(self) -> list[str]:
        steps = self.source.transitions if isinstance(self.source, Net) else self.source.nodes
        return sorted({step.label for step in steps if step.label is not None})

    def relabelled(self, labels: Mapping[str, str | None]) -> Self:
        """The model with other labels. None makes a step silent, and a label that is not given stays."""

        def changed(steps: tuple[Labelled, ...]) -> tuple[Labelled, ...]:
            return tuple(
                s if s.label is None else s._replace(label=labels.get(s.label, s.label)) for s in steps
            )

        if self.tree:
            return self.of_tree(Tree(changed(self.tree.nodes)))
        if isinstance(self.source, Net):
            return replace(self, source=self.source._replace(transitions=changed(self.source.transitions)))
        return replace(self, source=self.source._replace(nodes=changed(self.source.nodes)))

    @cached_property
    def id(self) -> str:
        """A digest of the content."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:24]

    def to_bytes(self) -> bytes:
        """The JSON of a `_Stored`."""
        forms = (self.source, None) if isinstance(self.source, Net) else (None, self.source)
        more = (self.tree and self.tree.nodes, self.drawn, self.routing)
        return json.dumps(
            [*forms, self.from_tree, *(more if any(more) else ())], separators=(",", ":")
        ).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        net, diagram, from_tree, nodes, drawn, routing = _STORED.validate_json(stored)
        source = net if diagram is None else from_stored(diagram)
        assert source is not None
        return cls(source, from_tree, Tree(nodes) if nodes else None, drawn, routing)


def as_model(output: Any) -> Model:
    """Return a miner's output as a model. pm4py, which takes seconds, is imported only for its objects."""
    match output:
        case Model():
            return output
        case Net() | Diagram():
            return Model(output)
        case Tree():
            return Model.of_tree(output)
    from shaining.models.pm4py import model_from_pm4py

    return model_from_pm4py(output)
