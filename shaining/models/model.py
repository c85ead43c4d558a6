"""What a miner returns and the metrics rate."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from pydantic import TypeAdapter

from shaining.models.conversion import net_to_diagram
from shaining.models.diagram import Diagram
from shaining.models.diagram_net import diagram_to_net
from shaining.models.net import Net

_STORED = TypeAdapter(tuple[Net | None, Diagram | None, bool])


@dataclass(frozen=True)
class Model:
    """A process model, given as a net or as a diagram, and converted to the other on demand.

    `from_tree` marks the net of a process tree, which is sound and block-structured by construction.
    `lean` is a net with the same language that is quicker to search, if one is known. It is not stored.
    """

    source: Net | Diagram
    from_tree: bool = False
    lean: Net | None = field(default=None, compare=False, repr=False)

    @cached_property
    def net(self) -> Net:
        return self.source if isinstance(self.source, Net) else diagram_to_net(self.source)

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
        source = net or diagram
        assert source is not None
        return cls(source, from_tree)
