"""For a process tree, a net with the same language and far fewer markings than the usual translation.

Mined trees are full of blocks such as xor(tau, loop(a, tau)). The usual net remembers whether each has begun,
which doubles its markings per block, although "any number of a" needs no memory.
"""

from itertools import count, pairwise
from typing import NamedTuple

from pm4py.objects.process_tree.obj import Operator, ProcessTree

from shaining.models.net import Net, Transition


class _Block(NamedTuple):
    kind: str  # leaf, sequence, choice, parallel, loop (body, redo), or star: its child any number of times
    children: tuple["_Block", ...] = ()
    label: str | None = None
    skippable: bool = True


_SILENT = _Block("leaf")
_KINDS = {Operator.SEQUENCE: "sequence", Operator.XOR: "choice", Operator.PARALLEL: "parallel"}


def _simplify(tree: ProcessTree) -> _Block:
    if tree.operator is None:
        return _Block("leaf", (), tree.label, tree.label is None)
    children = [_simplify(child) for child in tree.children]
    if tree.operator != Operator.LOOP:
        return _combine(_KINDS[tree.operator], children)
    body, redo = children[0], _combine("choice", children[1:])
    if body.skippable and redo.skippable:
        return _star(_combine("choice", [body, redo]))
    return _Block("loop", (body, redo), None, body.skippable)


def _combine(kind: str, children: list[_Block]) -> _Block:
    flat = [part for child in children for part in (child.children if child.kind == kind else [child])]
    parts = [part for part in flat if part != _SILENT]
    if kind == "choice" and len(parts) < len(flat) and not any(part.skippable for part in parts):
        if len(parts) == 1 and parts[0].kind == "loop" and parts[0].children[1] == _SILENT:
            return _star(parts[0])
        parts.append(_SILENT)
    if len(parts) <= 1:
        return parts[0] if parts else _SILENT
    return _Block(kind, tuple(parts), None, (any if kind == "choice" else all)(p.skippable for p in parts))


def _star(block: _Block) -> _Block:
    rounds = _rounds(block)
    if len(rounds) == 1 and rounds[0].kind == "parallel" and rounds[0].skippable:
        branches = rounds[0].children
        if all(map(_is_flower, branches)):
            return _star(_combine("choice", list(branches)))
        # Activities that are free in every round are free throughout, whatever the other branches do.
        if free := [branch for branch in branches if branch.kind == "star" and _is_flower(branch)]:
            bound = [branch for branch in branches if branch not in free]
            return _combine("parallel", [*free, _star(_combine("parallel", bound))])
    return _Block("star", (_combine("choice", rounds),)) if rounds else _SILENT


def _rounds(block: _Block) -> list[_Block]:
    """Simpler blocks, any sequence of which is a repetition of `block`, and the other way round."""
    repeats = block.kind == "loop" and block.children[1] == _SILENT
    if repeats or block.kind in ("choice", "star") or (block.kind == "sequence" and block.skippable):
        return [part for child in block.children for part in _rounds(child)]
    return [] if block == _SILENT else [block]


def _is_flower(block: _Block) -> bool:
    return all(part.kind == "leaf" for part in _rounds(block))


def lean_net(tree: ProcessTree) -> Net:
    places = count(2)
    transitions: list[Transition] = []

    def step(before: list[int], after: list[int], label: str | None = None) -> None:
        transitions.append(Transition(label, tuple((p, 1) for p in before), tuple((p, 1) for p in after)))

    def build(block: _Block, start: int, end: int) -> None:
        """No arc of a block leads into its start or out of its end, so blocks can share those places."""
        if block.kind == "leaf":
            step([start], [end], block.label)
        elif block.kind == "choice":
            for child in block.children:
                build(child, start, end)
        elif block.kind == "sequence":
            between = [next(places) for _ in block.children[1:]]
            for child, (before, after) in zip(block.children, pairwise([start, *between, end]), strict=True):
                build(child, before, after)
        elif block.kind == "parallel":
            starts, ends = ([next(places) for _ in block.children] for _ in range(2))
            step([start], starts)
            for branch in zip(block.children, starts, ends, strict=True):
                build(*branch)
            step(ends, [end])
        else:
            before = next(places)
            after = before if block.kind == "star" else next(places)
            step([start], [before])
            build(block.children[0], before, after)
            if block.kind == "loop":
                build(block.children[1], after, before)
            step([after], [end])

    build(_simplify(tree), 0, 1)
    return Net(next(places), tuple(transitions), ((0, 1),), ((1, 1),))
