"""BPMN files from a short notation, and what the standard says that they do: an oracle for the reader."""

import re
from itertools import combinations, product
from xml.etree.ElementTree import fromstring

from tests.definitions import TooLarge

_TAGS = {
    **{"start": "startEvent", "xor": "exclusiveGateway", "and": "parallelGateway", "or": "inclusiveGateway"},
    **{"wait": "intermediateCatchEvent", "sub": "subProcess", "call": "callActivity"},
    **dict.fromkeys(("end", "terminate", "error", "escalation"), "endEvent"),
}
_DEFINED = ("terminate", "error", "escalation", "timer")
_CONDITIONS = {"?": "<conditionExpression>x</conditionExpression>", "_": "<conditionExpression/>"}
LOOP = "<standardLoopCharacteristics/>"


def process(text, attributes=None, **contents):
    """From flows such as 'start>a a?>b a!>c timer@a>end'.

    A letter is a task, and `timer@a` is on its boundary. `?` marks a condition, `_` an empty one, and `!` the
    default. `contents` is the XML inside nodes.
    """
    flows = [re.fullmatch(r"([\w@]+?)([?!_]?)>([\w@]+)", flow) for flow in text.split() if ">" in flow]
    defaults = {flow[1]: f"f{at}" for at, flow in enumerate(flows) if flow[2] == "!"}
    parts = []
    for name in dict.fromkeys(re.findall(r"[a-z\d@]+", text)):
        own, _, host = name.partition("@")
        kind = own.rstrip("0123456789")
        tag = "boundaryEvent" if host else _TAGS.get(kind, "task")
        more = f' attachedToRef="{host}"' * bool(host) + f' default="{defaults.get(name)}"' * (
            name in defaults
        )
        inside = contents.get(own, f"<{kind}EventDefinition/>" * (kind in _DEFINED))
        parts.append(
            f'<{tag} id="{name}" name="{own}"{more} {(attributes or {}).get(own, "")}>{inside}</{tag}>'
        )
    for at, (source, mark, target) in enumerate(flow.groups() for flow in flows):
        condition = _CONDITIONS.get(mark, "")
        parts.append(
            f'<sequenceFlow id="f{at}" sourceRef="{source}" targetRef="{target}">{condition}</sequenceFlow>'
        )
    return "".join(parts)


def file_of(main, more=""):
    return f'<definitions><process id="main">{main}</process>{more}</definitions>'.encode()


class Instance:
    """A state is a sorted tuple of tokens. A token is a node's id, and a flow or the state inside the node.

    It has no inclusive gateways, and only errors without codes.
    """

    def __init__(self, element):
        self.nodes = {
            node.get("id"): node for node in element if node.tag.endswith(("task", "Event", "Gateway"))
        }
        self.nodes |= {node.get("id"): node for node in element.findall("subProcess")}
        self.flows = element.findall("sequenceFlow")
        self.inner = {node.get("id"): Instance(node) for node in element.findall("subProcess")}
        self.initial = tuple((name, "") for name, node in self.nodes.items() if node.tag == "startEvent")

    def leaving(self, name):
        node, flows = self.nodes[name], [flow for flow in self.flows if flow.get("sourceRef") == name]
        ways = [[flow] for flow in flows]
        if node.tag != "exclusiveGateway":
            conditional = [flow for flow in flows if len(flow)]
            default = [flow for flow in flows if flow.get("id") == node.get("default")]
            always = [flow for flow in flows if flow not in conditional + default]
            ways = [[*always, *true] for n in range(len(flows)) for true in combinations(conditional, n + 1)]
            ways += [always + default] * bool(always or default or not flows)
        return [[self.entering(flow.get("targetRef"), flow.get("id")) for flow in way] for way in ways]

    def entering(self, name, flow=""):
        return name, self.inner[name].initial if name in self.inner else flow

    def moves(self, state):
        """Triples: whether it takes time, the label, and the next state or else 'error'."""
        for at, (name, inside) in enumerate(state):
            node, rest = self.nodes[name], state[:at] + state[at + 1 :]
            events = {
                event: own[0].tag for event, own in self.nodes.items() if own.get("attachedToRef") == name
            }
            onward = self.leaving(name)
            if node.find("standardLoopCharacteristics") is not None:
                onward = [*onward, [self.entering(name)]]
            found = []
            if name in self.inner:
                found = [(False, None, way) for way in onward if not inside]
                catching = [event for event, kind in events.items() if kind == "errorEventDefinition"]
                for slow, label, later in self.inner[name].moves(inside):
                    if later != "error":
                        found.append((slow, label, [(name, later)]))
                    elif catching:
                        found.append((slow, label, [(catching[0], "")]))
                    else:
                        yield slow, label, later
            elif node.tag == "parallelGateway":
                needed = [(name, flow.get("id")) for flow in self.flows if flow.get("targetRef") == name]
                if set(needed) <= set(state):
                    rest, found = list(state), [(False, None, onward[0])]
                    for token in needed:
                        rest.remove(token)
            elif node.tag == "endEvent" and len(node):
                yield False, None, "error" if node[0].tag == "errorEventDefinition" else ()
            else:
                slow = node.tag in ("task", "intermediateCatchEvent")
                found = [(slow, name if node.tag == "task" else None, way) for way in onward]
            found += [
                (True, None, [(event, "")]) for event, kind in events.items() if kind.startswith("timer")
            ]
            for slow, label, tokens in found:
                yield slow, label, tuple(sorted([*rest, *tokens]))

    def next_moves(self, state):
        """What takes no time comes first."""
        moves = [] if state == "error" else list(self.moves(state))
        return [move[1:] for move in moves if not move[0]] or [move[1:] for move in moves]


def traces(file, longest):
    """Per prefix, whether it is a complete trace."""
    top = Instance(fromstring(file).find("process"))
    found, level = {}, {(): {top.initial}}
    for _ in range(longest + 1):
        level, before = {}, level
        for prefix, states in before.items():
            agenda = list(states)
            for state in agenda:
                for label, later in top.next_moves(state):
                    if label:
                        level.setdefault((*prefix, label), set()).add(later)
                    elif later not in states:
                        states.add(later)
                        agenda.append(later)
                if len(agenda) > 1000:
                    raise TooLarge
            found[prefix] = bool({(), "error"} & states)
    return found


def random_process(rng, depth=0):
    """Nested choices, parallel branches and conditions. Any branch may end on its own."""
    flows, contents, numbers = [], {}, map(str, range(1, 999))
    letters = (a + b for b, a in product(["", *"123456789"], "abcdefg"))

    def block(last, size, mark=""):
        """Returns its last node, or None if it has ended."""
        kind = rng.choice(
            ["task", "and", "xor", "if", "sub", "sequence"] if size > 1 else ["task"] * 5 + ["wait"]
        )
        if kind == "sequence":
            return (last := block(last, size // 2, mark)) and block(last, size // 2)
        is_task = kind in ("task", "if") or (kind == "sub" and depth == 2)
        node = next(letters) if is_task else kind + next(numbers)
        flows.append(f"{last}{mark}>{node}")
        if node.startswith("sub"):
            contents[node] = random_process(rng, depth + 1)
        if kind in ("task", "sub"):
            contents[node] = contents.get(node, "") + LOOP * (rng.random() < 0.15)
            events = ["timer"] * (rng.random() < 0.25)
            events += ["error"] * (_throws(contents[node]) and rng.random() < 0.7)
            for event in events:
                end(block(f"{event}{next(numbers)}@{node}", 1))
        if kind in ("task", "sub", "wait"):
            return node
        marks = rng.choice(["?!", "??", ["?", ""], ["?", "!", ""]]) if kind == "if" else ["", ""]
        branches = [branch for mark in marks if (branch := block(node, size // 2, mark))]
        if len(branches) < 2 or rng.random() < 0.45:
            for branch in branches[1:]:
                end(branch)
            return branches[0] if branches else None
        join = ("and" if kind == "and" else "xor") + next(numbers)
        flows.extend(f"{branch}>{join}" for branch in branches)
        return join

    def end(last):
        flows.append(f"{last}>{rng.choice(['end', 'end', 'end1', 'terminate', 'error'])}")

    flows.append(f"start>{(first := next(letters))}")
    end(block(first, rng.choice([2, 3] if depth else [2, 4])))
    return process(" ".join(flows), **contents)


def _throws(content):
    """Whether an error end lies directly in it."""
    return fromstring(f"<x>{content}</x>").find("endEvent/errorEventDefinition") is not None
