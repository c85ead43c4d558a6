"""What a model holds beside its net or diagram, as an extension in the files that we write."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from shaining.models.diagram import Complexity
from shaining.models.model import Model

_NAMESPACE = "urn:shaining"


def remarks_on(model: Model) -> list[Element]:
    remarks = [Element("routing", xmlns=_NAMESPACE, label=label) for label in model.routing]
    if model.drawn:
        counts = {name: str(n) for name, n in model.drawn._asdict().items()}
        remarks.append(Element("drawn", counts, xmlns=_NAMESPACE, diagram=Model(model.source).id))
    return remarks


def with_remarks(model: Model, root: Element) -> Model:
    """Add a file's remarks to its model. The stored counts apply only if nobody has edited the diagram."""
    ours = f"[@xmlns='{_NAMESPACE}']"
    routing = {remark.get("label", "") for remark in root.iterfind(f".//routing{ours}")}
    model = replace(model, routing=tuple(sorted(routing.union(model.routing))))
    drawn = root.find(f".//drawn{ours}")
    if drawn is not None and drawn.get("diagram") == Model(model.source).id:
        counts = [drawn.get(name, "") for name in Complexity._fields]
        if all(n.isdecimal() and len(n) < 100 for n in counts):
            return replace(model, drawn=Complexity(*map(int, counts)))
    return model
