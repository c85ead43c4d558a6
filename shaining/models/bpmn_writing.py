"""Diagrams as BPMN 2.0 files."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from shaining.models.exact_conversion import exact_diagram
from shaining.models.layout import Layout, diagram_graph, lay_out
from shaining.models.markup import check_labels, serialise
from shaining.models.model import Model
from shaining.models.remarks import remarks_on

_TAGS = {
    "start": "startEvent",
    "end": "endEvent",
    "task": "task",
    "xor": "exclusiveGateway",
    "and": "parallelGateway",
    "or": "inclusiveGateway",
}
_NAMESPACES = {
    "xmlns": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "xmlns:bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "xmlns:dc": "http://www.omg.org/spec/DD/20100524/DC",
    "xmlns:di": "http://www.omg.org/spec/DD/20100524/DI",
}


def write_bpmn(model: Model) -> bytes:
    """The model as a BPMN file with a layout. Raises `InputError` if the diagram would behave differently."""
    diagram = exact_diagram(model)
    check_labels(node.label for node in diagram.nodes)
    incoming, outgoing = defaultdict(list), defaultdict(list)
    for at, (source, target) in enumerate(diagram.flows):
        outgoing[source].append(f"flow{at}")
        incoming[target].append(f"flow{at}")
    root = Element("definitions", _NAMESPACES, id="definitions", targetNamespace="urn:shaining")
    process = SubElement(root, "process", id="process", isExecutable="false")
    if remarks := remarks_on(model):
        SubElement(process, "extensionElements").extend(remarks)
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
