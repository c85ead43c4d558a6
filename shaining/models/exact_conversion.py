"""A model in the other notation, for files: with the same traces and soundness, or not at all."""

from collections import Counter

from shaining import limits
from shaining.errors import InputError
from shaining.models.counters import bounded_net
from shaining.models.diagram import Diagram
from shaining.models.diagram_net import block_net, inclusive_net
from shaining.models.model import Model
from shaining.models.net import Net
from shaining.models.token_game import bounds, is_sound
from shaining.models.workflow import is_workflow_net

# What a check may explore, in seconds: markings, or the tokens of all markings together.
_MAX_MARKINGS, _MAX_TOKENS = 100_000, 1_000_000


def exact_net(model: Model) -> Net:
    if isinstance(model.source, Net) or model.inclusive is None:
        return model.net
    if net := block_net(model.source):
        return net
    if found := bounds(model.inclusive, _MAX_MARKINGS, limits.MAX_MODEL_TOKENS):
        return bounded_net(model.inclusive, found)
    raise InputError(
        "No Petri net is known to have this model's behaviour: it has inclusive joins, and tokens that "
        "pile up or too many markings to check. Download the BPMN instead."
    )


def exact_diagram(model: Model) -> Diagram:
    """Return the model's diagram, or raise `InputError` if it would behave differently from the net.

    A gateway sends a token on before it is known whether the other inputs of a transition are marked.
    That adds no traces. It can add deadlocks, unless such transitions have no rivals.
    """
    net = model.source
    if isinstance(net, Diagram) or model.from_tree:
        return model.diagram
    takers = Counter(place for step in net.transitions for place, _ in step.consumes)
    synchronised = [place for step in net.transitions if len(step.consumes) > 1 for place, _ in step.consumes]
    if not is_workflow_net(net):
        reason = "it is no workflow net"
    elif any(n > 1 for step in net.transitions for _, n in step.consumes + step.produces):
        reason = "it has arc weights"
    elif all(takers[p] == 1 for p in synchronised) or is_sound(inclusive_net(model.diagram), _MAX_TOKENS):
        return model.diagram
    else:
        reason = "its choices depend on tokens in other places"
    raise InputError(
        f"BPMN would not have this net's behaviour, because {reason}. Download the PNML instead."
    )
