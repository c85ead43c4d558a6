"""A BPMN process on its way to a flat diagram: its parts are embedded, repeated and interrupted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from shaining import limits
from shaining.errors import LimitError
from shaining.models.diagram import Diagram, Kind, Node


class DraftNode(NamedTuple):
    kind: Kind
    label: str | None = None
    waits: bool = False  # it takes time, as a task or a catching event does
    # Of an end that stops all other branches: the event that catches it, or the process that it ends.
    stops: Element | None = None


START, END, XOR, AND, OR = (
    DraftNode("start"),
    DraftNode("end"),
    DraftNode("xor"),
    DraftNode("and"),
    DraftNode("or"),
)
# Like any task, these take each token that arrives, and send one along each outgoing flow.
PASS, WAIT = DraftNode("task"), DraftNode("task", waits=True)


@dataclass
class Draft:
    steps: list[DraftNode] = field(default_factory=list)
    flows: list[tuple[int, int]] = field(default_factory=list)

    def add(self, step: DraftNode, *sources: int) -> int:
        if len(self.steps) >= limits.MAX_MODEL_ARCS or len(self.flows) > 2 * limits.MAX_MODEL_ARCS:
            raise LimitError(
                f"Written out, its subprocesses and loops pass the limit of {limits.MAX_MODEL_ARCS:,} nodes."
            )
        self.flows += [(source, len(self.steps)) for source in sources]
        self.steps.append(step)
        return len(self.steps) - 1

    def copy(self) -> "Draft":
        return Draft(self.steps.copy(), self.flows.copy())

    def positions(self, step: DraftNode) -> list[int]:
        return [at for at, other in enumerate(self.steps) if other == step]

    def diagram(self) -> Diagram:
        return Diagram(tuple(Node(step.kind, step.label) for step in self.steps), tuple(self.flows))

    def forks(self) -> bool:
        n_out = Counter(source for source, _ in self.flows)
        return any(n > 1 and self.steps[at].kind != "xor" for at, n in n_out.items())

    def stops(self) -> set[Element]:
        return {step.stops for step in self.steps if step.stops is not None}

    def reopen(self, step: DraftNode) -> list[int]:
        """Turn these start or end events into plain steps that flows can join, and return their positions."""
        found = self.positions(step)
        for at in found:
            self.steps[at] = PASS
        return found

    def embed(self, part: "Draft") -> tuple[int, int]:
        """Add a copy of a part, and return the nodes where a token enters it and where it leaves."""
        part, first = part.copy(), len(self.steps)
        starts, ends = part.reopen(START), part.reopen(END)
        self.steps += part.steps
        self.flows += [(source + first, target + first) for source, target in part.flows]
        entry = self.add(XOR)
        self.flows += [(entry, start + first) for start in starts]
        return entry, self.add(PASS, *(end + first for end in ends))

    def catch(self, event: Element, target: int) -> None:
        self.flows += [(end, target) for end in self.reopen(DraftNode("end", stops=event))]

    def branch(self, source: int, always: list[int], conditional: list[int], default: list[int]) -> None:
        """Add flows that give a token to any of the conditional targets, or else to the default."""
        choice = self.add(XOR, source)
        merges = [self.add(XOR) for _ in always]
        self.flows += zip(merges, always, strict=True)
        some = self.add(OR if len(conditional) > 1 else XOR)
        self.flows += [(some, target) for target in conditional]
        for targets in ([*merges, some], [*merges, *default]):
            if targets:
                fork = self.add(AND if len(targets) > 1 else XOR, choice)
                self.flows += [(fork, target) for target in targets]


def single(step: DraftNode) -> Draft:
    return Draft([START, step, END], [(0, 1), (1, 2)])


def repeated(part: Draft, least: int, most: int | None) -> Draft:
    """Repeat a part from `least` to `most` times, where None allows any number."""
    whole = Draft([START, XOR, END], [(1, 2)])
    last, done = 0, 1
    for n in range(1 if most is None else most):
        if n >= least:
            whole.flows.append((last := whole.add(XOR, last), done))
        entry, after = whole.embed(part)
        whole.flows.append((last, entry))
        last = after
        if most is None:
            whole.flows.append((last := whole.add(XOR, last), entry))
    whole.flows.append((last, done))
    return whole


def interrupted(part: Draft, events: Iterable[Element]) -> Draft:
    """A part that has one token, changed so that each event may stop it whenever that token waits."""
    whole = part.copy()
    choices = {at: whole.add(XOR) for at, step in enumerate(part.steps) if step.waits}
    whole.flows = [(source, choices.get(target, target)) for source, target in part.flows]
    whole.flows += [(choice, at) for at, choice in choices.items()]
    for event in events:
        whole.add(DraftNode("end", stops=event), whole.add(WAIT, *choices.values()))
    return whole
