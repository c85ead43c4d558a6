"""What a miner returned, as a model."""

from typing import Any

from shaining.models.diagram import Diagram
from shaining.models.model import Model
from shaining.models.net import Net
from shaining.models.tree import Tree


def as_model(output: Any) -> Model:
    """pm4py takes seconds to import, so it is imported only for an output that is none of ours."""
    match output:
        case Model():
            return output
        case Net() | Diagram():
            return Model(output)
        case Tree():
            return Model.of_tree(output)
    from shaining.models.pm4py import model_from_pm4py

    return model_from_pm4py(output)
