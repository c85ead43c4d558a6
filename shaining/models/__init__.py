"""Process models: Petri nets and BPMN diagrams, as plain data."""

from shaining.models.diagram import Diagram, Node
from shaining.models.model import Model
from shaining.models.net import Net, Transition

__all__ = ["Diagram", "Model", "Net", "Node", "Transition"]
