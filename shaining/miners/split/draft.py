"""A diagram while gateways are added to it."""

from collections.abc import Sequence

from shaining.models.diagram import Diagram, Kind, Node

# The activities follow, in the order of their names. Ties between edges go by these numbers.
END, START, FIRST_TASK = 0, 1, 2


class GatewayDraft:
    """A diagram whose nodes from `first_gateway` on are gateways. At first it has none, and no flows."""

    def __init__(self, activities: Sequence[str]) -> None:
        self.activities = activities
        self.first_gateway = FIRST_TASK + len(activities)
        self.kinds: list[Kind] = ["end", "start"]
        self.kinds += ["task"] * len(activities)
        self.successors: list[list[int]] = [[] for _ in self.kinds]
        self.predecessors: list[list[int]] = [[] for _ in self.kinds]

    @property
    def gateways(self) -> range:
        return range(self.first_gateway, len(self.kinds))

    def add_gateway(self, kind: Kind) -> int:
        self.kinds.append(kind)
        self.successors.append([])
        self.predecessors.append([])
        return len(self.kinds) - 1

    def connect(self, source: int, target: int) -> None:
        self.successors[source].append(target)
        self.predecessors[target].append(source)

    def add_before(self, node: int, kind: Kind, sources: Sequence[int] | None = None) -> int:
        """A new gateway that takes over the flows into a node: all, or those from `sources`."""
        gateway = self.add_gateway(kind)
        _hand_over(node, gateway, self.predecessors, self.successors, sources)
        self.connect(gateway, node)
        return gateway

    def add_after(self, node: int, kind: Kind) -> int:
        """A new gateway that takes over the flows out of a node."""
        gateway = self.add_gateway(kind)
        _hand_over(node, gateway, self.successors, self.predecessors)
        self.connect(node, gateway)
        return gateway

    def make_repeatable(self, task: int) -> None:
        join, split = self.add_before(task, "xor"), self.add_after(task, "xor")
        self.connect(split, join)

    def merge_gateways(self) -> None:
        """A gateway merges into one of its kind that is its only predecessor, or else its only successor."""
        for behind, ahead in ((self.predecessors, self.successors), (self.successors, self.predecessors)):
            for gateway in self.gateways:
                if (
                    len(behind[gateway]) == 1
                    and self.kinds[other := behind[gateway][0]] == self.kinds[gateway]
                ):
                    behind[gateway].clear()
                    ahead[other].remove(gateway)
                    _hand_over(gateway, other, ahead, behind)

    def diagram(self) -> Diagram:
        nodes = [Node("end"), Node("start"), *(Node("task", name) for name in self.activities)]
        gateways = [gateway for gateway in self.gateways if self.successors[gateway]]
        nodes += [Node(self.kinds[gateway]) for gateway in gateways]
        number = {node: at for at, node in enumerate([*range(self.first_gateway), *gateways])}
        flows = [(at, number[target]) for source, at in number.items() for target in self.successors[source]]
        return Diagram(tuple(nodes), tuple(flows))


def _hand_over(
    old: int, new: int, side: list[list[int]], opposite: list[list[int]], only: Sequence[int] | None = None
) -> None:
    """Move the flows on one side of `old` to that side of `new`."""
    for neighbour in list(side[old] if only is None else only):
        side[old].remove(neighbour)
        side[new].append(neighbour)
        opposite[neighbour][opposite[neighbour].index(old)] = new
