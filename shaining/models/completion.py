"""A BPMN process is complete when its last token has ended, or when one token stops the others.

A diagram is complete when its one token ends. This module gives a process that form, and keeps its traces.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from shaining import limits
from shaining.errors import LimitError
from shaining.models.blocks import matching_blocks
from shaining.models.diagram import Diagram, Node
from shaining.models.diagram_net import inclusive_net, translate
from shaining.models.draft import END, OR, PASS, START, XOR, Draft, DraftNode
from shaining.models.markup import named
from shaining.models.token_game import Marking, TokenGame, after, distances_to, is_sound

_MAX_TOKENS = 300_000  # of all the markings that a check of soundness meets

State = Marking | DraftNode  # the tokens of a running process, or the end that it has come to


def completed(draft: Draft, process: Element, outermost: bool = False) -> Draft:
    """Rewrite a draft so that each case ends with one token, unless it does so already."""
    if not draft.forks():
        return draft
    # A loop around a subprocess would let its inclusive joins count on tokens of the next round.
    if outermost or OR not in draft.steps or matching_blocks(draft.diagram()) is not None:
        if is_known_sound(draft):
            return draft
        joined = _with_one_end(draft, OR)
        if sound := is_known_sound(joined):
            return joined
        if outermost and sound is False and not draft.stops():
            # Tokens may pile up. After an inclusive split that is never joined, any number may end.
            merged = _with_one_end(draft, XOR)
            split = merged.add(OR, *merged.reopen(END))
            merged.add(END, merged.add(XOR, split, split))
            return merged
    return interleaved(draft, process)


def is_known_sound(draft: Draft) -> bool | None:
    """Whether the draft is sound, or None if it has too many markings to tell."""
    return is_sound(translate(draft.diagram()), _MAX_TOKENS)


def _with_one_end(draft: Draft, gateway: DraftNode) -> Draft:
    """The draft with its plain end events replaced by this gateway, which leads to a single end."""
    ends = set(draft.positions(END))
    if not ends:
        return draft
    kept = {old: new for new, old in enumerate(at for at in range(len(draft.steps)) if at not in ends)}
    flows = [(kept[source], kept.get(target, len(kept))) for source, target in draft.flows]
    return Draft([*(draft.steps[at] for at in kept), gateway, END], [*flows, (len(kept), len(kept) + 1)])


def interleaved(draft: Draft, process: Element) -> Draft:
    """The draft rewritten to hold one token, with an exclusive gateway per joint state of its branches."""
    if not draft.forks():
        return draft
    moves = _moves(draft, process)
    whole = Draft([START])
    first = _at_rest([next(iter(moves))], moves)
    gateways, agenda = {first: whole.add(XOR, 0)}, [first]
    nodes: dict[tuple[DraftNode, int | None], int] = {}

    def lead_to(step: DraftNode, onward: int | None, source: int) -> None:
        if (step, onward) not in nodes:
            nodes[step, onward] = whole.add(step)
            whole.flows += [] if onward is None else [(nodes[step, onward], onward)]
        whole.flows.append((source, nodes[step, onward]))

    for states in agenda:
        following = defaultdict(list)
        for state in states:
            if isinstance(state, DraftNode):
                lead_to(state, None, gateways[states])
            for at, later in moves[state]:
                following[draft.steps[at]].append(later)
        for step, reached in following.items():
            if (resting := _at_rest(reached, moves)) not in gateways:
                gateways[resting] = whole.add(XOR)
                agenda.append(resting)
            lead_to(step, gateways[resting], gateways[states])
        if len(whole.steps) > limits.MAX_MODEL_NODES:
            raise _too_many_states(process)
    _keep_flaws(whole, draft, moves)
    return whole


# Per state: each step that can come next, by its position or else _AT_ONCE, and the state after it.
Moves = dict[State, list[tuple[int, State]]]
_AT_ONCE = -1


def _moves(draft: Draft, process: Element) -> Moves:
    """Explore a process's states. No task is completed while a gateway or an end event can go on."""
    # An end event becomes a task without a way out. Each task is labelled with its position.
    nodes = (
        Node("task", str(at)) if step.kind in ("task", "end") else Node(step.kind)
        for at, step in enumerate(draft.steps)
    )
    inclusive = inclusive_net(Diagram(tuple(nodes), tuple(draft.flows)))
    taker = {consumes[0][0]: int(label) for label, consumes, _ in inclusive.net.transitions if label}
    waiting = {place: at for place, at in taker.items() if draft.steps[at].waits}
    stopping = {place: draft.steps[at] for place, at in taker.items() if draft.steps[at].stops is not None}
    game = TokenGame(inclusive)

    def moves_from(marking: Marking) -> Iterator[tuple[int, State]]:
        steps = game.enabled_steps(marking) + [step for *_, step in game.enabled_joins(marking)]
        for step in [step for step in steps if step.inputs[0] not in waiting] or steps:
            for later in after(marking, [step]):
                yield waiting.get(step.inputs[0], _AT_ONCE), stopping.get(step.inputs[0], later or END)

    moves: Moves = {game.initial: []}
    agenda: list[State] = [game.initial]
    for state in agenda:
        if not isinstance(state, DraftNode):
            if len(moves) > limits.MAX_MODEL_STATES or len(state) > limits.MAX_MODEL_TOKENS:
                raise _too_many_states(process)
            moves[state] = list(moves_from(state))
            for _, later in moves[state]:
                if later not in moves:
                    moves[later] = []
                    agenda.append(later)
    return moves


def _at_rest(states: Iterable[State], moves: Moves) -> tuple[State, ...]:
    """The states that steps without duration can lead to, in an order that does not vary between runs."""
    agenda = list(dict.fromkeys(states))
    seen = set(agenda)
    for state in agenda:
        for at, later in moves[state]:
            if at == _AT_ONCE and later not in seen:
                seen.add(later)
                agenda.append(later)
    resting = [state for state in agenda if all(at != _AT_ONCE for at, _ in moves[state])]
    ends = [state for state in resting if isinstance(state, DraftNode)]
    return (*sorted(state for state in resting if not isinstance(state, DraftNode)), *ends)


def _keep_flaws(whole: Draft, draft: Draft, moves: Moves) -> None:
    """An unsound process gets a loop that no token reaches, through its dead tasks, and so stays unsound."""
    earlier: dict[State | None, list[State | None]] = {state: [] for state in moves}
    earlier[None] = [state for state in moves if isinstance(state, DraftNode)]
    for state, onward in moves.items():
        for _, later in onward:
            earlier[later].append(state)
    fired = {at for onward in moves.values() for at, _ in onward}
    dead = [step for at, step in enumerate(draft.steps) if step.waits and at not in fired]
    resting = (state for state, onward in moves.items() if onward and onward[0][0] != _AT_ONCE)
    doubled = any(len(set(state)) < len(state) for state in resting)
    if dead or doubled or len(distances_to(None, earlier)) < len(earlier):
        gateway = whole.add(XOR)
        whole.flows += [(whole.add(step, gateway), gateway) for step in (*dead, PASS, PASS)]


def _too_many_states(process: Element) -> LimitError:
    return LimitError(
        f"The parallel branches of the {named(process)} are interrupted or end apart, and their states "
        f"pass the limit of {limits.MAX_MODEL_STATES:,} markings or {limits.MAX_MODEL_NODES:,} nodes. "
        "Join them before they end, and let nothing interrupt them."
    )
