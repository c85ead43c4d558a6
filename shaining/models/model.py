"""What a miner returns and the metrics rate."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from pydantic import TypeAdapter

from shaining.models.compact import compact_net
from shaining.models.conversion import net_to_diagram
from shaining.models.diagram import Diagram, StoredDiagram, from_stored
from shaining.models.diagram_net import diagram_to_net, unmatched_joins
from shaining.models.inclusive import InclusiveNet
from shaining.models.net import Net
from shaining.models.tree import Tree
from shaining.models.tree_net import tree_to_net

_STORED = TypeAdapter(tuple[Net | None, StoredDiagram | None, bool])


@dataclass(frozen=True)
class Model:
    """A process model, given as a net or as a diagram, and converted to the other on demand.

    `from_tree` marks the net of a process tree, which is sound and block-structured by construction.
    `tree` is that tree, if it is known. It is not stored.
    """

    source: Net | Diagram
    from_tree: bool = False
    tree: Tree | None = field(default=None, compare=False, repr=False)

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
    def id(self) -> str:
        """A digest of the content."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:24]

    def to_bytes(self) -> bytes:
        """The stored form: JSON of the net or null, the diagram or null, and `from_tree`."""
        forms = (self.source, None) if isinstance(self.source, Net) else (None, self.source)
        return json.dumps([*forms, self.from_tree], separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        net, diagram, from_tree = _STORED.validate_json(stored)
        source = net if diagram is None else from_stored(diagram)
        assert source is not None
        return cls(source, from_tree)
