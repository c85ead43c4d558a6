"""For a process tree, a net with the same language and far fewer markings than the usual translation.

Mined trees are full of blocks such as xor(tau, loop(a, tau)). The usual net remembers whether each has begun,
which doubles its markings per block, although "any number of a" needs no memory.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from shaining.models.net import Net
from shaining.models.tree import Operator, Tree
from shaining.models.tree_net import SINK, SOURCE, PlainTransition, steps_to_net


class _Block(NamedTuple):
    kind: str  # leaf, sequence, choice, parallel, loop (body, redo), or star: its child any number of times
    children: tuple["_Block", ...] = ()
    label: str | None = None
    skippable: bool = True


_SILENT = _Block("leaf")
_KINDS = {Operator.SEQUENCE: "sequence", Operator.CHOICE: "choice", Operator.PARALLEL: "parallel"}


def _simplify(tree: Tree) -> _Block:
    blocks = [_SILENT] * len(tree.nodes)
    for at, (operator, children, label) in reversed(list(enumerate(tree.nodes))):
        parts = [blocks[child] for child in children]
        if operator is None:
            blocks[at] = _SILENT if label is None else _Block("leaf", (), label, False)
        elif operator == Operator.LOOP:
            blocks[at] = _loop(parts[0], _combine("choice", parts[1:]))
        else:
            blocks[at] = _combine(_KINDS[operator], parts)
    return blocks[0]


def _loop(body: _Block, redo: _Block) -> _Block:
    if body.skippable and redo.skippable:
        return _star(_combine("choice", [body, redo]))
    return _Block("loop", (body, redo), None, body.skippable)


def _combine(kind: str, children: list[_Block]) -> _Block:
    flat = [part for child in children for part in (child.children if child.kind == kind else [child])]
    parts = [part for part in flat if part is not _SILENT]
    if kind == "choice" and len(parts) < len(flat) and not any(part.skippable for part in parts):
        if len(parts) == 1 and parts[0].kind == "loop" and parts[0].children[1] is _SILENT:
            return _star(parts[0])
        parts.append(_SILENT)
    if len(parts) <= 1:
        return parts[0] if parts else _SILENT
    return _Block(kind, tuple(parts), None, (any if kind == "choice" else all)(p.skippable for p in parts))


def _star(block: _Block) -> _Block:
    """A block that repeats `block` any number of times."""
    free: list[_Block] = []
    rounds = _rounds(block)
    while len(rounds) == 1 and rounds[0].kind == "parallel" and rounds[0].skippable:
        branches = rounds[0].children
        if all(map(_is_flower, branches)):
            rounds = _rounds(_combine("choice", list(branches)))
            break
        # Activities that are free in every round are free throughout, whatever the other branches do.
        bound: list[_Block] = []
        for branch in branches:
            (free if branch.kind == "star" and _is_flower(branch) else bound).append(branch)
        if len(bound) == len(branches):
            break
        rounds = _rounds(_combine("parallel", bound))
    star = _Block("star", (_combine("choice", rounds),)) if rounds else _SILENT
    return _combine("parallel", [*free, star])


def _rounds(block: _Block) -> list[_Block]:
    """Simpler blocks, any sequence of which is a repetition of `block`, and the other way round."""
    rounds, pending = [], [block]
    while pending:
        part = pending.pop()
        repeats = part.kind == "loop" and part.children[1] is _SILENT
        if repeats or part.kind in ("choice", "star") or (part.kind == "sequence" and part.skippable):
            pending += reversed(part.children)
        elif part is not _SILENT:
            rounds.append(part)
    return rounds


def _is_flower(block: _Block) -> bool:
    """Whether repeating it allows its activities in any order."""
    return all(part.kind == "leaf" for part in _rounds(block))


def compact_net(tree: Tree) -> Net:
    places = count(SINK + 1)
    steps: list[PlainTransition] = []
    # No arc of a block leads into its start or out of its end, so blocks can share those places.
    pending: list[PlainTransition | tuple[_Block, int, int]] = [(_simplify(tree), SOURCE, SINK)]
    while pending:
        item = pending.pop()
        if isinstance(item, PlainTransition):
            steps.append(item)
        else:
            pending += reversed(_expand(*item, places))
    return steps_to_net(steps)


def _expand(
    block: _Block, start: int, end: int, places: Iterator[int]
) -> list[PlainTransition | tuple[_Block, int, int]]:
    """A block's own steps, and its children with their start and end places, in the order of a run."""
    kind, children, label, _ = block
    if kind == "leaf":
        return [PlainTransition([start], [end], label)]
    if kind == "choice":
        return [(child, start, end) for child in children]
    if kind == "sequence":
        between = [next(places) for _ in children[1:]]
        return list(zip(children, [start, *between], [*between, end], strict=True))
    if kind == "parallel":
        starts, ends = [next(places) for _ in children], [next(places) for _ in children]
        return [
            PlainTransition([start], starts),
            *zip(children, starts, ends, strict=True),
            PlainTransition(ends, [end]),
        ]
    ready = next(places)
    if kind == "star":
        return [
            PlainTransition([start], [ready]),
            (children[0], ready, ready),
            PlainTransition([ready], [end]),
        ]
    done = next(places)
    return [
        PlainTransition([start], [ready]),
        (children[0], ready, done),
        (children[1], done, ready),
        PlainTransition([done], [end]),
    ]
