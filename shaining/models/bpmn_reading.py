"""The control flow of one pool of a BPMN 2.0 file. Data, lanes and messages play no part in it."""

from collections import Counter, defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from shaining.errors import InputError
from shaining.files.safe_xml import MAX_DEPTH, local_name
from shaining.models.bpmn_elements import (
    ACTIVITIES,
    catches,
    chosen_process,
    flow_nodes,
    has_activities,
    links,
    normalise,
    rounds,
    step_of,
    trigger,
)
from shaining.models.completion import completed, interleaved, is_known_sound
from shaining.models.conversion import without_idle_gateways
from shaining.models.diagram import Complexity, Diagram, Node
from shaining.models.draft import END, OR, PASS, START, Draft, DraftNode, interrupted, repeated, single
from shaining.models.markup import by_id, check_size, named, refuse
from shaining.models.model import Model

Flows = list[tuple[Element, Element, Element | None]]  # source, target, and the flow unless it is a link


class _Context(NamedTuple):
    processes: dict[str, Element]  # of the file, by id
    drawn: dict[Element, Diagram]  # each process and subprocess that was read, as it is drawn
    around: tuple[Element, ...] = ()  # those that are being read, the outermost first
    catching: tuple[list[Element], ...] = ()  # the events that can interrupt them, the innermost first
    overlaps: bool = False  # whether two instances of a subprocess may run at once


def read_bpmn(root: Element, pool: str | None = None) -> Model:
    check_size(
        [node for element in root.iter() for node in flow_nodes(element)], root.findall(".//sequenceFlow")
    )
    normalise(root)
    process = chosen_process(root, pool)
    context = _Context({each.get("id", ""): each for each in root.findall("process")}, {})
    draft = _process(process, context)
    # Instances that overlap must not share joins. A sound diagram has none, since no flow holds two tokens.
    if len(context.drawn) > 1 and not is_known_sound(draft):
        draft = _process(process, context._replace(overlaps=True))
    diagram = draft.diagram()
    if diagram == context.drawn[process]:
        return Model(diagram)
    n_out = Counter(source for source, _ in diagram.flows)
    nodes = [Node("xor") if n == Node("task") and n_out[at] == 1 else n for at, n in enumerate(diagram.nodes)]
    size, cfc = map(sum, zip(*(part.complexity() for part in context.drawn.values()), strict=True))
    return Model(without_idle_gateways(nodes, list(diagram.flows)), drawn=Complexity(size, cfc))


def _process(process: Element, outside: _Context) -> Draft:
    """Read a process or subprocess into a draft in which each case ends with one token."""
    if process in outside.around or len(outside.around) > MAX_DEPTH:
        refuse(process, f"calls itself, or lies {MAX_DEPTH} calls deep", "Draw a loop instead.")
    elements = flow_nodes(process)
    flows = _flows(process, elements)
    number = {element: at for at, element in enumerate(elements)}
    nodes = tuple(Node(*step_of(element)[:2]) for element in elements)
    outside.drawn[process] = Diagram(nodes, tuple((number[a], number[b]) for a, b, _ in flows))
    handlers = {_trigger_of(each): each for each in elements if each.get("triggeredByEvent") == "true"}
    inside = outside._replace(around=(*outside.around, process))
    steps = [element for element in elements if element.get("triggeredByEvent") != "true"]
    draft = _connected(steps, flows, inside._replace(catching=([*handlers], *outside.catching)))
    if outside.around and draft.steps.count(START) > 1:
        refuse(process, "has several start events", "Give it one, and a gateway.")
    # A plain diagram with one way to its end is read as miners mean it: a second token there is a fault.
    n_last = sum(draft.steps[target].kind == "end" for _, target in draft.flows)
    if outside.around or n_last > 1 or draft.stops() or draft.diagram() != outside.drawn[process]:
        draft = completed(draft, process, outermost=not (outside.around or handlers))
    if handlers:
        body, draft = _interruptible(draft, [*handlers], process), Draft([START])
        entry, done = draft.embed(body)
        draft.flows.append((0, entry))
        draft.add(END, done)
        for event, handler in handlers.items():
            entry, done = draft.embed(_process(handler, inside))
            draft.catch(event, entry)
            draft.add(END, done)
    draft.steps = [END if step.stops is process else step for step in draft.steps]
    return draft


def _trigger_of(handler: Element) -> Element:
    starts = handler.findall("startEvent")
    if len(starts) != 1 or starts[0].get("isInterrupting") == "false":
        refuse(
            handler, "may run beside its process any number of times", "Give it one interrupting start event."
        )
    return starts[0]


def _flows(process: Element, elements: list[Element]) -> Flows:
    known, flows = by_id(elements), Flows()
    for flow in process.findall("sequenceFlow"):
        source, target = known.get(flow.get("sourceRef", "")), known.get(flow.get("targetRef", ""))
        if (
            source is None
            or target is None
            or source.tag == "endEvent"
            or target.tag in ("startEvent", "boundaryEvent")
            or "true" in (source.get("triggeredByEvent"), target.get("triggeredByEvent"))
        ):
            raise InputError(f"The {named(flow)} lacks a source or a target that it may have. Connect it.")
        flows.append((source, target, flow))
    return flows + [(source, target, None) for source, target in links(elements)]


def _connected(elements: list[Element], flows: Flows, context: _Context) -> Draft:
    hosts = {element.get("id"): element for element in elements if element.tag in ACTIVITIES}
    attached = defaultdict(list)
    for event in (element for element in elements if element.tag == "boundaryEvent"):
        if (host := hosts.get(local_name(event.get("attachedToRef", "")))) is None:
            raise InputError(f"The {named(event)} is attached to no activity. Attach it.")
        attached[host].append(event)
    draft, entry, done = Draft(), dict[Element, int](), dict[Element, int]()
    for element in elements:
        if element.tag not in ACTIVITIES:
            entry[element] = done[element] = _add_event_or_gateway(draft, element, context)
        elif (part := _activity(element, attached[element], context)) == single(step_of(element)):
            entry[element] = done[element] = draft.add(step_of(element))
        else:
            entry[element], done[element] = draft.embed(part)
    ways: dict[Element, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for source, target, flow in flows:
        ways[source][_when(source, flow)].append(entry[target])
    choosing = [at for at, way in ways.items() if "conditional" in way and sum(map(len, way.values())) > 1]
    for source in choosing:
        draft.branch(done[source], *(ways[source][when] for when in ("always", "conditional", "default")))
    chosen = set(choosing)
    draft.flows += [(done[source], entry[target]) for source, target, _ in flows if source not in chosen]
    exits = {event: (entry[event], done[host]) for host, events in attached.items() for event in events}
    for event in exits:
        draft.catch(event, entry[event])
    _check_joins(draft, exits)
    _add_starts_and_ends(draft, flows, entry, done)
    return draft


def _add_event_or_gateway(draft: Draft, element: Element, context: _Context) -> int:
    kind, stops = trigger(element), None
    if element.tag in ("endEvent", "intermediateThrowEvent"):
        caught = (event for events in context.catching for event in catches(events, element))
        whole = {"terminate": context.around[-1], "error": context.around[0], "cancel": context.around[0]}
        stops = next(caught, whole.get(kind))
    if stops is None:
        return draft.add(step_of(element))
    if element.tag != "endEvent":
        refuse(element, "interrupts the flow that it goes on in", "Make it an end event.")
    return draft.add(DraftNode("end", stops=stops))


def _activity(activity: Element, events: list[Element], context: _Context) -> Draft:
    content = context.processes.get(local_name(activity.get("calledElement", "")) or "#", activity)
    if expanded := has_activities(content):
        part = _process(content, context._replace(catching=(events, *context.catching)))
        part = interleaved(part, activity) if context.overlaps else part
    else:
        part = single(step_of(activity))
    if (counts := rounds(activity, expanded)) != (1, 1):
        part = repeated(part, *counts)
    return _interruptible(part, events, activity)


def _interruptible(part: Draft, events: list[Element], owner: Element) -> Draft:
    """Let the events interrupt the part. One that nothing inside throws can come at any time."""
    thrown = part.stops()
    external = [event for event in events if event not in thrown]
    return interrupted(interleaved(part, owner), external) if external else part


def _when(source: Element, flow: Element | None) -> str:
    """Tell when a flow is taken. An empty condition, as tools write it, counts only beside a default flow."""
    if flow is None or (source.tag.endswith("Gateway") and source.tag != "inclusiveGateway"):
        return "always"
    default, condition = source.get("default"), flow.find("conditionExpression")
    if default and default == flow.get("id"):
        return "default"
    if source.tag == "inclusiveGateway":
        return "conditional" if default else "always"
    stated = condition is not None and (default or "".join(condition.itertext()).strip())
    return "conditional" if stated else "always"


def _check_joins(draft: Draft, exits: dict[Element, tuple[int, int]]) -> None:
    """Refuse an inclusive join that could see too early whether an activity will be interrupted."""
    if exits and OR in draft.steps and draft.forks():
        import networkx as nx

        graph = nx.MultiDiGraph(draft.flows)
        for join in (at for at in draft.positions(OR) if at in graph and graph.in_degree(at) > 1):
            before = nx.ancestors(graph, join)
            for event in (
                each for each, (caught, done) in exits.items() if caught in before and done not in before
            ):
                refuse(
                    event, "leads to an inclusive join that its activity does not", "Join both ways first."
                )


def _add_starts_and_ends(
    draft: Draft, flows: Flows, entry: dict[Element, int], done: dict[Element, int]
) -> None:
    """Add the start and end events that a process leaves out.

    Without a start event, all that no flow enters starts at once. What no flow leaves is an end.
    """
    sources, targets = ({flow[side] for flow in flows} for side in (0, 1))
    first = [
        each for each in entry if each not in targets and each.tag not in ("startEvent", "boundaryEvent")
    ]
    for element in [each for each in first if each.get("instantiate") == "true"]:
        draft.flows.append((draft.add(START), entry[element]))
        first.remove(element)
    if START not in draft.steps:
        if not first:
            raise InputError("A process has no start event, and no step that comes first. Add one.")
        fork = draft.add(PASS, draft.add(START))
        draft.flows += [(fork, entry[element]) for element in first]
    elif lost := [element for element in first if step_of(element).kind == "task"]:
        raise InputError(f"The {named(lost[0])} lacks an incoming flow. Connect it.")
    has_end = any(element.tag == "endEvent" for element in done)
    for element, at in done.items():
        if element not in sources and (step_of(element).kind == "task" or not has_end):
            draft.add(END, at)
