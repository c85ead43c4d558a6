"""The Petri net of a BPMN diagram."""

from shaining.models.blocks import Block, choose_some, matching_blocks, one_at_a_time
from shaining.models.counters import check_transitions, counting_net
from shaining.models.diagram import Diagram, Node
from shaining.models.inclusive import InclusiveNet, Join, chosen, one_each
from shaining.models.net import Net, Transition

_SOURCE, _SINK = 0, 1


def diagram_to_net(diagram: Diagram) -> Net:
    """A net with the diagram's prefixes and complete runs. Without `unmatched_joins`, it is as sound, too."""
    translated = translate(diagram)
    return counting_net(translated) if translated.joins else translated.net


def unmatched_joins(diagram: Diagram) -> InclusiveNet | None:
    """The diagram's net and inclusive joins, unless it has none or its `block_net` stands for them."""
    translated = translate(diagram) if Node("or") in diagram.nodes else None
    return translated if translated and translated.joins else None


def translate(diagram: Diagram) -> InclusiveNet:
    graph = _Graph(diagram)
    net = block_net(diagram) if graph.inclusive_splits else None
    return graph.with_joins() if net is None else InclusiveNet(net, [])


def inclusive_net(diagram: Diagram) -> InclusiveNet:
    return _Graph(diagram).with_joins()


def placed_net(diagram: Diagram) -> tuple[InclusiveNet, list[list[int]], dict[int, int]]:
    """Return the `inclusive_net`, the places that each node takes from, and the place of each flow."""
    graph = _Graph(diagram)
    return graph.with_joins(), graph.inputs, graph.place_of


def block_net(diagram: Diagram) -> Net | None:
    """A net without counters, if each inclusive join matches a split and gets one round at a time."""
    blocks = matching_blocks(diagram)
    return None if blocks is None else _Graph(diagram).with_blocks(blocks)


class _Graph:
    """A diagram on its way to a net. A synchronising node gets a place per incoming flow, any other one."""

    def __init__(self, diagram: Diagram) -> None:
        self.nodes, self.flows = diagram
        self.incoming: list[list[int]] = [[] for _ in self.nodes]
        self.outgoing: list[list[int]] = [[] for _ in self.nodes]
        for flow, (source, target) in enumerate(self.flows):
            self.outgoing[source].append(flow)
            self.incoming[target].append(flow)
        self.n_places = _SINK + 1
        self.place_of: dict[int, int] = {}  # per flow
        self.inputs: list[list[int]] = []  # per node, its places
        inclusive = [at for at, node in enumerate(self.nodes) if node.kind == "or"]
        self.inclusive_joins = {at for at in inclusive if len(self.incoming[at]) > 1}
        self.inclusive_splits = {at for at in inclusive if len(self.outgoing[at]) > 1}

    def with_joins(self) -> InclusiveNet:
        """Return the net with its inclusive joins apart. An inclusive split marks its branches at once."""
        transitions, joins = self._number_places(self.inclusive_joins), []
        for at in sorted(self.inclusive_joins | self.inclusive_splits):
            branches = self._places(self.outgoing[at])
            check_transitions(len(transitions) + 2 ** len(branches))
            ways = [one_each(chosen(branches, taken)) for taken in range(1, 2 ** len(branches))] or [()]
            if at in self.inclusive_joins:
                joins.append(Join(self.inputs[at], ways))
            else:
                transitions += [Transition(None, one_each(self.inputs[at]), way) for way in ways]
        return InclusiveNet(self._net(transitions), joins)

    def with_blocks(self, blocks: dict[int, Block]) -> Net | None:
        waiting = {join for join, block in blocks.items() if self.nodes[block.split].kind != "xor"}
        transitions, arrivals = self._number_places(waiting), dict(blocks.values())
        for at in sorted(self.inclusive_joins | self.inclusive_splits):
            merged, self.n_places = self.n_places, self.n_places + 1
            inputs = self._places(list(blocks[at].arrivals.values())) if at in waiting else self.inputs[at]
            transitions.append(Transition(None, one_each(inputs), one_each([merged])))
            branches = [
                (self.place_of[flow], self._places([arrivals[at][flow]] if at in arrivals else []))
                for flow in self.outgoing[at]
            ]
            choosing, self.n_places = choose_some(merged, branches, self.n_places)
            transitions += choosing or [Transition(None, one_each([merged]), ())]
        net = self._net(transitions)
        arriving = {self.place_of[flow] for block in blocks.values() for flow in block.arrivals.values()}
        return net if one_at_a_time(net, arriving) else None

    def _number_places(self, waiting: set[int]) -> list[Transition]:
        """Give each flow a place, and return the transitions of all nodes but inclusive joins and splits."""
        for at, (node, flows) in enumerate(zip(self.nodes, self.incoming, strict=True)):
            synchronises = node.kind == "and" or at in waiting
            n = 0 if node.kind == "start" else len(flows) if synchronises else 1
            inputs = [_SOURCE] if node.kind == "start" else list(range(self.n_places, self.n_places + n))
            self.place_of |= zip(flows, inputs if synchronises else inputs * len(flows), strict=True)
            self.inputs.append(inputs)
            self.n_places += n
        transitions = []
        for at, node in enumerate(self.nodes):
            if at not in self.inclusive_joins and at not in self.inclusive_splits:
                outputs = self._places(self.outgoing[at]) + [_SINK] * (node.kind == "end")
                ways = [[place] for place in outputs] if node.kind == "xor" else [outputs]
                consumes = one_each(self.inputs[at])
                transitions += [Transition(node.label, consumes, one_each(way)) for way in ways]
        return transitions

    def _places(self, flows: list[int]) -> list[int]:
        return [self.place_of[flow] for flow in flows]

    def _net(self, transitions: list[Transition]) -> Net:
        if self._has_open_branch():
            # Such branches each run to an end event, and the case is over when all have.
            transitions.append(Transition(None, ((_SINK, 2),), ((_SINK, 1),)))
        return Net(self.n_places, tuple(transitions), ((_SOURCE, 1),), ((_SINK, 1),))

    def _has_open_branch(self) -> bool:
        """Whether a way leads from an inclusive split to an end event, past no inclusive join."""
        agenda, seen = list(self.inclusive_splits), set(self.inclusive_joins)
        for at in agenda:
            targets = {self.flows[flow][1] for flow in self.outgoing[at]} - seen
            seen |= targets
            agenda += targets
        return any(self.nodes[at].kind == "end" for at in agenda)
