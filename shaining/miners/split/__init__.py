"""Split Miner (Augusto et al.), with the settings under which the paper calls its Java program."""

from shaining.logs import Log
from shaining.miners.split.draft import GatewayDraft
from shaining.miners.split.follows import filtered_graph
from shaining.miners.split.inclusive import settle_inclusive_gateways
from shaining.miners.split.joins import add_joins
from shaining.miners.split.splits import add_splits
from shaining.models import Diagram


def discover(log: Log, epsilon: float, eta: float) -> Diagram:
    """Mine a diagram. The activities' names break the ties that the Java program breaks by chance."""
    graph = filtered_graph(log, epsilon, eta)
    draft = GatewayDraft(log.activities)
    add_splits(draft, graph)
    add_joins(draft)
    settle_inclusive_gateways(draft)
    for task in graph.self_loops:
        draft.make_repeatable(task)
    draft.merge_gateways()
    return draft.diagram()
