"""Petri nets as PNML, with the final markings and invisible transitions of ProM and pm4py."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NoReturn
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.models.exact_conversion import exact_net
from shaining.models.layout import lay_out, net_graph
from shaining.models.markup import by_id, check_labels, check_size, named, serialise
from shaining.models.model import Model
from shaining.models.net import Net, Tokens, Transition
from shaining.models.remarks import remarks_on

_INVISIBLE = "$invisible$"
_LOG_EVENT = "toolspecific/logevent"  # ProM 5 gives one to each visible transition
_OPERATOR = "toolspecific/operator"  # of WoPeD
_TOOL = "SHAining"
_NODES = ("place", "transition", "referencePlace", "referenceTransition")
# The name that WoPeD gives a new transition, also in a subprocess, or one that only says how it routes.
_ROUTING = re.compile(
    r"(sub\d+_)*t\d+(_op_\d+)?|((and|x?or|split|join|fork|merge|sync|parallel|exclusive|choice)[ _/-]*)+\d*",
    re.IGNORECASE,
)


def read_pnml(root: Element) -> Model:
    nets = root.findall("net")
    if len(nets) != 1:
        raise InputError(f"The file holds {len(nets)} nets. Give exactly one per file.")
    operators = nets[0].iterfind(f".//transition/{_OPERATOR}/../..")
    names = {name for each in operators if (name := _label(each, True)) and _ROUTING.fullmatch(name.strip())}
    if nets[0].find(f".//{_LOG_EVENT}") is not None:
        steps = (step for step in nets[0].iter("transition") if step.find(_LOG_EVENT) is None)
        names |= {name for step in steps if (name := _label(step, True))}
    return Model(_net(nets[0]), routing=tuple(sorted(names)))


def _net(net: Element) -> Net:
    elements = list(_on_pages(net))
    nodes, arcs = ([element for element in elements if element.tag in tags] for tags in (_NODES, ["arc"]))
    check_size(nodes, arcs)
    for element in (*nodes, *arcs):
        _check_plain(element)
    known = _follow_references(by_id(nodes))
    places = {node: at for at, node in enumerate(node for node in nodes if node.tag == "place")}
    consumes, produces = ({n: Counter[int]() for n in nodes if n.tag == "transition"} for _ in range(2))
    if not (places and consumes):
        raise InputError("The net has no places or no transitions. Export the model again.")
    for arc in arcs:
        source, target = known.get(arc.get("source", "")), known.get(arc.get("target", ""))
        if source in places and target in consumes:
            consumes[target][places[source]] += _count(arc, "inscription", 1)
        elif source in produces and target in places:
            produces[source][places[target]] += _count(arc, "inscription", 1)
        else:
            raise InputError(f"The {named(arc)} does not join a place and a transition of the net. Mend it.")
    any_named = any(node.find("name") is not None for node in consumes)
    # WoPeD writes a task that joins and splits as transitions of its name before and after a place.
    inner = {at for place, at in places.items() if place.find(_OPERATOR) is not None}
    transitions = [
        Transition(
            _label(t, any_named) if inner.isdisjoint(taken) else None, *map(_tokens, (taken, produces[t]))
        )
        for t, taken in consumes.items()
    ]
    initial = _tokens(Counter({at: _count(place, "initialMarking") for place, at in places.items()}))
    finals = _final_markings(net, known, places)
    # Other tools write an empty marking where they know none. In our files, it is meant.
    if net.find(f"toolspecific[@tool='{_TOOL}']") is None:
        initial = initial or _only_place_outside([t.produces for t in transitions], len(places))
        if not initial:
            raise InputError(
                "The net has no initial marking and no single source place. Mark where it starts."
            )
        sink = _only_place_outside([t.consumes for t in transitions], len(places))
        finals = [sink] if sink and not any(finals) else finals
    if not finals:
        raise InputError("The net has no final marking and no single sink place. Add <finalmarkings> to it.")
    if len(finals) == 1:
        return Net(len(places), tuple(transitions), initial, finals[0])
    end = ((len(places), 1),)
    return Net(len(places) + 1, (*transitions, *(Transition(None, f, end) for f in finals)), initial, end)


def _on_pages(page: Element) -> Iterator[Element]:
    """Yield the elements of a page and its subpages. WoPeD's subprocesses replace their transitions."""
    refined = {sub.get("id") for sub in page.findall("page") if sub.find("net/transition") is not None}
    places = {place.get("id") for place in page.findall("place")}
    for child in page:
        if child.tag != "page":
            if refined.isdisjoint(
                child.attrib[key] for key in ("id", "source", "target") if key in child.attrib
            ):
                yield child
        elif (inner := child.find("net")) is None:
            yield from _on_pages(child)
        elif child.get("id") in refined:
            yield from (e for e in _on_pages(inner) if e.tag != "place" or e.get("id") not in places)


def _follow_references(known: dict[str, Element]) -> dict[str, Element]:
    for name, node in known.items():
        passed = {name}
        while node.tag.startswith("reference"):
            if (target := node.get("ref", "")) not in known or target in passed:
                raise InputError(f"The {named(node)} refers to no node of the net. Mend its 'ref'.")
            passed.add(target)
            node = known[target]
        known |= dict.fromkeys(passed, node)
    return known


def _check_plain(element: Element) -> None:
    def refuse(what: str) -> NoReturn:
        raise InputError(
            f"The {named(element)} {what}, which a place/transition net cannot express. Model it without."
        )

    if element.find("hlinscription") is not None or element.find("hlinitialMarking") is not None:
        refuse("has coloured tokens")
    if _text(element, "capacity") not in ("", "0"):
        refuse("has a capacity")
    if element.tag == "arc":
        typed = [tag.get("value", "") for tag in element.findall("type")]
        for kind in (_text(element, "arctype"), _text(element, "type"), element.get("type", ""), *typed):
            if kind.lower() not in ("", "normal", "regular"):
                refuse(f"is of the type {kind[:50]!r}")


def _text(element: Element, tag: str) -> str:
    """Return the text of an annotation, which the standard puts in <text> and PIPE in <value>."""
    return (element.findtext(f"{tag}/text") or element.findtext(f"{tag}/value") or "").strip()


def _count(element: Element, tag: str, default: int = 0) -> int:
    text = _text(element, tag).removeprefix("Default,")
    if text and not (text.isascii() and text.isdigit()):
        raise InputError(f"The {named(element)} has {text[:50]!r} tokens. Give a whole number, 0 or more.")
    return int(text.lstrip("0")[:18] or 0) if text else default


def _tokens(counts: Counter[int]) -> Tokens:
    if max(counts.values(), default=0) > limits.MAX_MODEL_TOKENS:
        raise LimitError(
            f"A marking or an arc is past the limit of {limits.MAX_MODEL_TOKENS} tokens per place."
        )
    return tuple(sorted((+counts).items()))


def _label(transition: Element, any_named: bool) -> str | None:
    flags = [transition.get("invisible", "")]
    flags += [flag.text or "" for flag in transition.findall("toolspecific/property[@key='invisible']")]
    if any(flag.strip().lower() == "true" for flag in flags) or any(
        _INVISIBLE in tool.get("activity", "") for tool in transition.findall("toolspecific")
    ):
        return None
    if event := transition.findtext(f"{_LOG_EVENT}/name"):
        step = transition.findtext(f"{_LOG_EVENT}/type", "").strip().lower()
        return event if step in ("", "complete", "normal") or "unknown" in step else f"{event}+{step}"
    if not any_named:
        return transition.get("id")
    return transition.findtext("name/text") or transition.findtext("name/value") or None


def _only_place_outside(sides: list[Tokens], n_places: int) -> Tokens:
    left = set(range(n_places)) - {place for side in sides for place, _ in side}
    return ((left.pop(), 1),) if len(left) == 1 else ()


def _final_markings(net: Element, known: dict[str, Element], places: dict[Element, int]) -> list[Tokens]:
    markings = net.findall(".//finalmarkings/marking")
    check_size(markings, [])
    finals = []
    for marking in markings:
        counts = Counter[int]()
        for entry in marking.findall("place"):
            if (place := known.get(entry.get("idref", ""))) not in places:
                raise InputError(
                    f"The final marking names {entry.get('idref', '')[:100]!r}, which is no place."
                )
            counts[places[place]] += _count(entry, ".", 1)
        finals.append(_tokens(counts))
    inline = _tokens(Counter({at: _count(place, "finalMarking") for place, at in places.items()}))
    return [inline] if inline and not any(finals) else sorted(set(finals))


def write_pnml(model: Model) -> bytes:
    """The model as a PNML file with a layout. Raises `InputError` for a diagram that no net expresses."""
    net = exact_net(model)
    check_labels(transition.label for transition in net.transitions)
    graph = net_graph(net)
    centres = lay_out(graph).centres
    root = Element("pnml")
    body = SubElement(root, "net", id="net", type="http://www.pnml.org/version-2009/grammar/pnmlcoremodel")
    page = SubElement(body, "page", id="page")
    ids = [f"p{at}" for at in range(net.n_places)] + [f"t{at}" for at in range(len(net.transitions))]
    labels = [None] * net.n_places + [transition.label for transition in net.transitions]
    initial = dict(net.initial)
    for at, (label, (x, y), shape) in enumerate(zip(labels, centres, graph.shapes, strict=True)):
        node = SubElement(page, "place" if at < net.n_places else "transition", id=ids[at])
        _annotate(node, "name", ids[at] if label is None else label)
        graphics = SubElement(node, "graphics")
        SubElement(graphics, "position", x=f"{x:.0f}", y=f"{y:.0f}")
        SubElement(graphics, "dimension", x=f"{shape.width:.0f}", y=f"{shape.height:.0f}")
        if at in initial:
            _annotate(node, "initialMarking", initial[at])
        if at >= net.n_places and label is None:
            local = str(UUID(int=at))
            SubElement(
                node, "toolspecific", tool="ProM", version="6.4", activity=_INVISIBLE, localNodeID=local
            )
    for at, (source, target, weight) in enumerate(graph.edges):
        arc = SubElement(page, "arc", id=f"a{at}", source=ids[source], target=ids[target])
        if weight > 1:
            _annotate(arc, "inscription", weight)
    marking = SubElement(SubElement(body, "finalmarkings"), "marking")
    for place, n in net.final:
        SubElement(SubElement(marking, "place", idref=ids[place]), "text").text = str(n)
    remarks = remarks_on(Model(net, routing=model.routing))
    if remarks or not (net.initial and net.final):
        SubElement(body, "toolspecific", tool=_TOOL, version="1").extend(remarks)
    return serialise(root)


def _annotate(element: Element, tag: str, value: str | int) -> None:
    SubElement(SubElement(element, tag), "text").text = str(value)
