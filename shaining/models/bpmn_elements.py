"""What single elements of a BPMN 2.0 file say."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from shaining.errors import InputError
from shaining.files.safe_xml import local_name
from shaining.models.draft import AND, END, OR, PASS, START, WAIT, XOR, DraftNode
from shaining.models.labels import some
from shaining.models.markup import named, refuse

ACTIVITIES = {
    *(f"{kind}Task" for kind in ("businessRule", "manual", "receive", "script", "send", "service", "user")),
    *("task", "callActivity", "subProcess", "adHocSubProcess", "transaction"),
}
_STEPS = {
    "startEvent": START,
    "endEvent": END,
    "exclusiveGateway": XOR,
    "eventBasedGateway": XOR,
    "parallelGateway": AND,
    "inclusiveGateway": OR,
    "intermediateCatchEvent": WAIT,
    "intermediateThrowEvent": PASS,
    "boundaryEvent": PASS,
}
_FLAGS = {
    *("cancelActivity", "instantiate", "isForCompensation", "isInterrupting", "isSequential", "testBefore"),
    "triggeredByEvent",
}
_FLOW_NODES = {*ACTIVITIES, *_STEPS, "complexGateway"}


def flow_nodes(container: Element) -> list[Element]:
    return [child for child in container if child.tag in _FLOW_NODES]


def has_activities(container: Element) -> bool:
    return any(child.tag in ACTIVITIES for child in container)


def chosen_process(root: Element, pool: str | None) -> Element:
    """The process that `pool` names, by its own or its pool's name or id; else the only uncalled one."""
    pools = defaultdict(list)
    for participant in root.iter("participant"):
        pools[local_name(participant.get("processRef", ""))].append(participant)
    names = {
        process: [
            " ".join(name.split())
            for key in ("name", "id")
            for owner in (*pools[process.get("id", "#")], process)
            if (name := owner.get(key, "")).strip()
        ]
        or [""]
        for process in root.findall("process")
        if flow_nodes(process)
    }
    if not names:
        raise InputError("The file holds no process with nodes. Export the model again.")
    called = {local_name(call.get("calledElement", "")) for call in root.iter("callActivity")}
    choices = [each for each in names if has_activities(each) and each.get("id") not in called] or [*names]
    found = choices
    if pool:
        wanted = " ".join(pool.split())
        found = [each for each in names if wanted in names[each]]
        found = found or [each for each in names if wanted.casefold() in map(str.casefold, names[each])]
    if len(found) == 1:
        return found[0]
    listed = [names[each][0] for each in choices]
    if len(set(listed)) < len(listed):
        listed = [names[each][-1] for each in choices]
    cause = f"has no single pool {pool[:100]!r} with steps" if pool else f"holds {len(choices)} pools"
    raise InputError(f"The file {cause}. Set 'pool' to one of: {some(listed, 20)}.").at("pool")


def normalise(root: Element) -> None:
    """Spell each flag as a word, and copy into each event the definition and the code that it refers to."""
    for element in root.iter():
        for flag in _FLAGS.intersection(element.attrib):
            element.set(flag, "true" if element.attrib[flag].strip().lower() in ("true", "1") else "false")
    shared = {child.get("id"): child for child in root if child.tag.endswith("EventDefinition")}
    for event in root.findall(".//eventDefinitionRef/.."):
        names = [local_name((ref.text or "").strip()) for ref in event.findall("eventDefinitionRef")]
        event.extend([shared[name] for name in names if name in shared])
    for kind in ("error", "escalation"):
        codes = {each.get("id"): each.get(f"{kind}Code", "").strip() for each in root.findall(kind)}
        for definition in root.iter(f"{kind}EventDefinition"):
            # A reference to an error that the file does not declare serves as the code.
            reference = local_name(definition.get(f"{kind}Ref", ""))
            definition.attrib |= {"reference": reference, "code": codes.get(reference, reference)}


def trigger(event: Element) -> str:
    """The kind of an event's trigger, such as 'error'. It is empty for a plain event."""
    kinds = (
        child.tag.removesuffix("EventDefinition") for child in event if child.tag.endswith("EventDefinition")
    )
    return min(kinds, key=lambda kind: kind not in ("compensate", "terminate", "error"), default="")


def step_of(element: Element) -> DraftNode:
    if element.get("cancelActivity") == "false":
        refuse(element, "may start a branch any number of times", "Make it interrupting, or draw a gateway.")
    if element.tag == "complexGateway" or element.get("eventGatewayType") == "Parallel":
        refuse(element, "follows a rule of its own", "Use exclusive, parallel or inclusive gateways.")
    if element.tag == "adHocSubProcess" and has_activities(element):
        refuse(element, "leaves the order and number of its steps open", "Make it an ordinary subprocess.")
    if trigger(element) == "compensate" or element.get("isForCompensation") == "true":
        refuse(element, "takes part in compensation", "Draw those steps as ordinary flow.")
    if {element.get("startQuantity", "1"), element.get("completionQuantity", "1")} != {"1"}:
        refuse(element, "takes or gives several tokens", "Set its quantities to 1.")
    if element.tag in ACTIVITIES:
        return DraftNode("task", element.get("name") or None, waits=True)
    return PASS if trigger(element) == "link" and element.tag != "endEvent" else _STEPS[element.tag]


def catches(events: list[Element], thrower: Element) -> list[Element]:
    """The events that catch what the thrower throws, the closest match first.

    An event that names the same error comes before one with the same code. One without a code catches all.
    """
    if (kind := trigger(thrower)) not in ("error", "escalation", "cancel"):
        return []

    def stated(event: Element, key: str) -> str:
        return event.findall(f"{kind}EventDefinition")[0].get(key, "")

    alike = [event for event in events if trigger(event) == kind]
    wanted = [(key, value) for key in ("reference", "code") if (value := stated(thrower, key))]
    # Among the events that catch all, one that names no error is meant for those that others do not name.
    wanted += [("reference", ""), ("code", "")]
    return [event for key, value in wanted for event in alike if stated(event, key) == value]


def rounds(activity: Element, expanded: bool) -> tuple[int, int | None]:
    """Return how often an activity runs, at the least and at the most. None is any number."""
    if (loop := activity.find("standardLoopCharacteristics")) is not None:
        return int(loop.get("testBefore") != "true"), _number(loop.get("loopMaximum")) or None
    if (instances := activity.find("multiInstanceLoopCharacteristics")) is None:
        return 1, 1
    if expanded and instances.get("isSequential") != "true":
        refuse(activity, "runs several instances of its steps side by side", "Make them sequential.")
    if not (n := _number(instances.findtext("loopCardinality"))):
        return 0, None
    return 1 if (instances.findtext("completionCondition") or "").strip() else n, n


def _number(text: str | None) -> int:
    """The whole number that the text states, or 0 for an expression, whose value is not known."""
    digits = (text or "").strip().strip("$#={} ")  # Camunda writes ${3} or =3
    return int(digits[:18]) if digits.isdecimal() else 0


def links(elements: list[Element]) -> list[tuple[Element, Element]]:
    """Pair each link event that throws with the one that catches, since they stand for a flow."""
    names = {
        element: link.get("name") or element.get("name")
        for element in elements
        if (link := element.find("linkEventDefinition")) is not None
    }
    caught = {name: element for element, name in names.items() if element.tag == "intermediateCatchEvent"}
    thrown = [element for element in names if element.tag == "intermediateThrowEvent"]
    for element in thrown:
        if names[element] not in caught:
            raise InputError(f"The {named(element)} links to no event of its process. Name both alike.")
    return [(element, caught[names[element]]) for element in thrown]
