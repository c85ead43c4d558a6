"""Process trees as PTML, the format of ProM and pm4py."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.models.markup import by_id, check_labels, check_size, named, refuse, serialise
from shaining.models.model import Model
from shaining.models.tree import Operator, Tree

_TAGS = {
    Operator.SEQUENCE: "sequence",
    Operator.CHOICE: "xor",
    Operator.PARALLEL: "and",
    Operator.LOOP: "xorLoop",
}
# A deferred choice is made by the environment, which traces do not show.
_OPERATORS = {tag: operator for operator, tag in _TAGS.items()} | {"def": Operator.CHOICE}


class _Block(NamedTuple):
    operator: Operator | None = None
    children: Sequence["_Block"] = ()
    label: str | None = None


_SILENT = _Block()


def read_ptml(root: Element) -> Model:
    trees = root.findall("processTree")
    if len(trees) != 1:
        raise InputError(f"The file holds {len(trees)} process trees. Give exactly one per file.")
    edges = trees[0].findall("parentsNode")
    nodes = [child for child in trees[0] if child.tag != "parentsNode"]
    check_size(nodes, edges)
    known = by_id(list({(node.get("id"), node.tag, node.get("name")): node for node in nodes}.values()))
    if (top := known.get(trees[0].get("root", ""))) is None:
        raise InputError("The tree's 'root' is none of its nodes. Export the model again.")
    children = _children(edges, known, Counter(known[node.attrib["id"]] for node in nodes), top)
    order, blocks = [top], dict[Element, _Block]()
    for node in order:
        order += children[node]
    for node in reversed(order):
        blocks[node] = _block(node, [blocks[child] for child in children[node]])
    for node in known.values():
        if node not in blocks and node.tag.endswith("Task"):
            raise InputError(f"The {named(node)} is not below the tree's root. Connect it.")
    n_nodes = count()

    def describe(block: _Block) -> _Block:
        if next(n_nodes) > limits.MAX_MODEL_ARCS:
            raise LimitError(
                f"Written out, its 'or' blocks pass the limit of {limits.MAX_MODEL_ARCS:,} nodes."
            )
        return block

    return Model.of_tree(Tree.from_nested(blocks[top], describe))


def _children(
    edges: list[Element], known: dict[str, Element], copies: Counter[Element], top: Element
) -> dict[Element, list[Element]]:
    """List each node's children. pm4py gave equal subtrees one id, and listed their edges once per copy."""
    children, n_parents = defaultdict(list), Counter([top])
    inner = {known.get(edge.get("sourceId", "")) for edge in edges}
    for edge in edges:
        parent, child = known.get(edge.get("sourceId", "")), known.get(edge.get("targetId", ""))
        if parent is None or child is None or (child in inner and n_parents[child] == copies[child]):
            raise InputError(f"The {named(edge)} does not give a node its one parent. Mend it.")
        n_parents[child] += 1
        children[parent].append(child)
    for parent, listed in children.items():
        children[parent] = listed[: len(listed) // copies[parent]]
        if children[parent] * copies[parent] != listed:
            raise InputError(f"The {named(parent)} has no id of its own. Give each node a different one.")
    return children


def _block(node: Element, parts: list[_Block]) -> _Block:
    if node.tag in ("manualTask", "automaticTask") and not parts:
        return _Block(label=node.get("name") or None) if node.tag == "manualTask" else _SILENT
    if node.tag in ("xorLoop", "defLoop") and len(parts) > 1:
        if len(parts) != 3:
            return _Block(Operator.LOOP, parts)
        # ProM's loop has a body, a way back and a way out.
        loop = _Block(Operator.LOOP, parts[:2])
        return loop if parts[2] is _SILENT else _Block(Operator.SEQUENCE, [loop, parts[2]])
    if node.tag == "or" and parts:
        # Some child is the first that is taken, and each later one is optional.
        optional = [_Block(Operator.CHOICE, [part, _SILENT]) for part in parts]
        ways = [_Block(Operator.PARALLEL, [part, *optional[at:]]) for at, part in enumerate(parts[:-1], 1)]
        return _Block(Operator.CHOICE, [*ways, parts[-1]])
    if node.tag in ("timeOut", "message") and len(parts) == 1:
        return parts[0]
    if node.tag not in _OPERATORS or node.tag == "xorLoop" or not parts:
        refuse(
            node,
            f"has {len(parts)} children",
            "Use sequence, xor, and, or and xorLoop, with tasks as leaves.",
        )
    return _Block(_OPERATORS[node.tag], parts)


def write_ptml(model: Model) -> bytes:
    """The model's tree as a PTML file. Raises `InputError` for a model that was not made as a tree."""
    if model.tree is None:
        raise InputError("This model is not stored as a process tree. Download the PNML or the BPMN instead.")
    check_labels(model.labels)
    blocks = [_SILENT] * len(model.tree.nodes)
    for at, (operator, children, label) in reversed(list(enumerate(model.tree.nodes))):
        parts = [blocks[child] for child in children]
        if operator == Operator.LOOP:
            parts = [parts[0], parts[1] if len(parts) == 2 else _Block(Operator.CHOICE, parts[1:]), _SILENT]
        blocks[at] = _Block(operator, parts, label)
    nodes = Tree.from_nested(blocks[0], lambda block: block).nodes
    # ProM takes only UUIDs as ids.
    ids = [str(UUID(int=at)) for at in range(2 * len(nodes))]
    root = Element("ptml")
    body = SubElement(root, "processTree", id=ids[len(nodes)], name="tree", root=ids[0])
    for at, (operator, _, label) in enumerate(nodes):
        leaf = "automaticTask" if label is None else "manualTask"
        SubElement(body, _TAGS[operator] if operator else leaf, id=ids[at], name=label or "")
    for at, node in enumerate(nodes):
        for child in node.children:
            SubElement(body, "parentsNode", id=ids[len(nodes) + child], sourceId=ids[at], targetId=ids[child])
    return serialise(root)
