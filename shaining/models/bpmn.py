"""The control flow of BPMN 2.0 files. Data, lanes and the conditions of gateways play no part in it."""

from collections import Counter, defaultdict
from functools import reduce
from operator import and_, or_
from typing import NoReturn
from xml.etree.ElementTree import Element, SubElement

from shaining.errors import InputError
from shaining.models.diagram import Diagram, Node
from shaining.models.exact import exact_diagram
from shaining.models.layout import Layout, diagram_graph, lay_out
from shaining.models.markup import by_id, check_labels, check_size, named, serialise
from shaining.models.model import Model

_TAGS = {
    "start": "startEvent",
    "end": "endEvent",
    "task": "task",
    "xor": "exclusiveGateway",
    "and": "parallelGateway",
    "or": "inclusiveGateway",
}
_ACTIVITIES = {
    *(f"{kind}Task" for kind in ("businessRule", "manual", "receive", "script", "send", "service", "user")),
    *("task", "callActivity", "subProcess", "adHocSubProcess", "transaction"),
}
_NODES = {
    "startEvent": Node("start"),
    "endEvent": Node("end"),
    "exclusiveGateway": Node("xor"),
    "eventBasedGateway": Node("xor"),
    "parallelGateway": Node("and"),
    "inclusiveGateway": Node("or"),
    "intermediateCatchEvent": Node("task"),
    "intermediateThrowEvent": Node("task"),
}
_FLOW_NODES = {*_ACTIVITIES, *_NODES, "boundaryEvent", "complexGateway"}
_NAMESPACES = {
    "xmlns": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "xmlns:bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "xmlns:dc": "http://www.omg.org/spec/DD/20100524/DC",
    "xmlns:di": "http://www.omg.org/spec/DD/20100524/DI",
}


def read_bpmn(root: Element) -> Diagram:
    processes = [process for process in root.findall("process") if _flow_nodes(process)]
    if len(processes) != 1:
        raise InputError(f"The file holds {len(processes)} processes with nodes. Give one pool per file.")
    elements, arcs = _flow_nodes(processes[0]), processes[0].findall("sequenceFlow")
    check_size(elements, arcs)
    number = {name: at for at, name in enumerate(by_id(elements))}
    nodes = [_node(element) for element in elements]
    flows = []
    for arc in arcs:
        source, target = number.get(arc.get("sourceRef", "")), number.get(arc.get("targetRef", ""))
        if source is None or target is None or nodes[source].kind == "end" or nodes[target].kind == "start":
            raise InputError(f"The {named(arc)} lacks a source or a target that it may have. Connect it.")
        if nodes[source].kind in ("start", "task") and arc.find("conditionExpression") is not None:
            _refuse(arc, "has a condition but leaves no gateway", "Put a gateway before it.")
        flows.append((source, target))
    diagram = Diagram(tuple(nodes), (*flows, *_links(elements)))
    _check_flow(diagram, elements)
    _check_joined(diagram, elements)
    return diagram


def _flow_nodes(container: Element) -> list[Element]:
    return [child for child in container if child.tag in _FLOW_NODES]


def _refuse(element: Element, what: str, mend: str) -> NoReturn:
    raise InputError(f"The {named(element)} {what}, which has no exact meaning here. {mend}")


def _node(element: Element) -> Node:
    parts = {child.tag for child in element}
    if element.tag == "boundaryEvent":
        _refuse(element, "interrupts or accompanies an activity", "Model it with a gateway.")
    if element.tag == "complexGateway" or element.get("eventGatewayType") == "Parallel":
        _refuse(element, "follows a rule of its own", "Use exclusive, parallel or inclusive gateways.")
    if element.tag == "inclusiveGateway" and element.get("default"):
        _refuse(
            element, "has a default flow", "Make it an ordinary flow, or choose it at an exclusive gateway."
        )
    if _flow_nodes(element):
        _refuse(element, "has steps of its own", "Move them into the main process.")
    if parts & {"standardLoopCharacteristics", "multiInstanceLoopCharacteristics"}:
        _refuse(element, "is marked as repeated", "Draw the loop with gateways.")
    if "compensateEventDefinition" in parts or element.get("isForCompensation") == "true":
        _refuse(element, "takes part in compensation", "Draw those steps as ordinary flow.")
    if {element.get("startQuantity", "1"), element.get("completionQuantity", "1")} != {"1"}:
        _refuse(element, "takes or gives several tokens", "Set its quantities to 1.")
    return Node("task", element.get("name") or None) if element.tag in _ACTIVITIES else _NODES[element.tag]


def _links(elements: list[Element]) -> list[tuple[int, int]]:
    """A pair of link events is a flow that is not drawn."""
    links = [
        (at, element.tag, link.get("name") or element.get("name"))
        for at, element in enumerate(elements)
        if (link := element.find("linkEventDefinition")) is not None
    ]
    caught = {name: at for at, tag, name in links if tag == "intermediateCatchEvent"}
    return [
        (at, caught[name]) for at, tag, name in links if tag == "intermediateThrowEvent" and name in caught
    ]


def _check_flow(diagram: Diagram, elements: list[Element]) -> None:
    for kind in ("start", "end"):
        if all(node.kind != kind for node in diagram.nodes):
            raise InputError(f"The process has no {kind} event. Add one, and connect it.")
    n_out, n_in = (Counter(flow[side] for flow in diagram.flows) for side in (0, 1))
    forks = any(node.kind != "xor" and n_out[at] > 1 for at, node in enumerate(diagram.nodes))
    for at, (node, element) in enumerate(zip(diagram.nodes, elements, strict=True)):
        if node.kind == "task" and not (n_in[at] and n_out[at]):
            raise InputError(f"The {named(element)} lacks an incoming or an outgoing flow. Connect it.")
        stops = any(element.find(f"{kind}EventDefinition") is not None for kind in ("terminate", "error"))
        if node.kind == "end" and stops and forks:
            _refuse(element, "may stop parallel branches", "Use a plain end event.")


def _check_joined(diagram: Diagram, elements: list[Element]) -> None:
    """A case ends with one token, so branches that each run to an end event could never finish."""
    import networkx as nx

    if sum(diagram.nodes[target].kind == "end" for _, target in diagram.flows) < 2:
        return
    graph = nx.DiGraph(list(diagram.flows))
    parts = nx.condensation(graph)
    part_of = parts.graph["mapping"]
    ahead: dict[int, int] = {}  # per part, one bit for each gateway that it leads to and that can synchronise
    for part in reversed(list(nx.topological_sort(parts))):
        own = sum(1 << at for at in parts.nodes[part]["members"] if diagram.nodes[at].kind in ("and", "or"))
        ahead[part] = reduce(or_, (ahead[later] for later in parts[part]), own)
    for at, branches in graph.adjacency():
        parallel = diagram.nodes[at].kind not in ("xor", "or") and len(branches) > 1
        if parallel and not reduce(and_, (ahead[part_of[branch]] for branch in branches)):
            _refuse(elements[at], "starts branches that end apart", "Join them before the end event.")


def write_bpmn(model: Model) -> bytes:
    """With a layout. Raises `InputError` for a net whose diagram would behave differently."""
    diagram = exact_diagram(model)
    check_labels(node.label for node in diagram.nodes)
    incoming, outgoing = defaultdict(list), defaultdict(list)
    for at, (source, target) in enumerate(diagram.flows):
        outgoing[source].append(f"flow{at}")
        incoming[target].append(f"flow{at}")
    root = Element("definitions", _NAMESPACES, id="definitions", targetNamespace="urn:shaining")
    process = SubElement(root, "process", id="process", isExecutable="false")
    for at, node in enumerate(diagram.nodes):
        element = SubElement(process, _TAGS[node.kind], id=f"node{at}", name=node.label or "")
        for tag, flows in (("incoming", incoming[at]), ("outgoing", outgoing[at])):
            for flow in flows:
                SubElement(element, tag).text = flow
    for at, (source, target) in enumerate(diagram.flows):
        SubElement(
            process, "sequenceFlow", id=f"flow{at}", sourceRef=f"node{source}", targetRef=f"node{target}"
        )
    _add_layout(root, lay_out(diagram_graph(diagram)))
    return serialise(root)


def _add_layout(root: Element, layout: Layout) -> None:
    drawing = SubElement(root, "bpmndi:BPMNDiagram", id="diagram")
    plane = SubElement(drawing, "bpmndi:BPMNPlane", id="plane", bpmnElement="process")
    for at, (shape, (x, y)) in enumerate(zip(layout.graph.shapes, layout.centres, strict=True)):
        element = SubElement(plane, "bpmndi:BPMNShape", id=f"shape{at}", bpmnElement=f"node{at}")
        if shape.kind == "xor":
            element.set("isMarkerVisible", "true")
        box = {
            "x": x - shape.width / 2,
            "y": y - shape.height / 2,
            "width": shape.width,
            "height": shape.height,
        }
        SubElement(element, "dc:Bounds", {key: f"{value:.0f}" for key, value in box.items()})
    for at, route in enumerate(layout.routes):
        edge = SubElement(plane, "bpmndi:BPMNEdge", id=f"edge{at}", bpmnElement=f"flow{at}")
        for x, y in route.corners():
            SubElement(edge, "di:waypoint", x=f"{x:.0f}", y=f"{y:.0f}")
