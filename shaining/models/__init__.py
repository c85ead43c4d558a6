"""Process models: Petri nets, BPMN diagrams and process trees, as plain data."""

from shaining.models.diagram import Diagram, Node
from shaining.models.model import Model, as_model
from shaining.models.net import Net, Transition
from shaining.models.tree import Operator, Tree, TreeNode

__all__ = ["Diagram", "Model", "Net", "Node", "Operator", "Transition", "Tree", "TreeNode", "as_model"]
