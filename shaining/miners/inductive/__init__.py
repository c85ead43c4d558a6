"""Inductive Miner and its infrequent variant (Leemans, Fahland and van der Aalst), with pm4py's trees.

A sublog becomes a node by the first of these that applies, and its parts become the children:

1. Empty traces make the rest optional, if they are more than the share `noise` of all.
2. A lone activity is a leaf.
3. A cut of the directly-follows graph: choice, strict sequence, parallel or loop.
4. With `noise`, a cut of that graph without its infrequent edges.
5. An activity goes in parallel with the rest: the first that every trace has once, or else the first
   without which the rest has a cut.
6. A loop with a silent redo part, whose rounds begin at start activities.
7. A flower: any activities in any order.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import md5
from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.models.tree import Operator, Tree


class _Subtree(NamedTuple):
    operator: Operator | None
    children: Sequence["_Subtree"]
    label: str | None
    rank: int  # among the children of a choice or a parallel node. As in pm4py, the sum of its labels' MD5.


_SILENT = _Subtree(None, (), None, 0)


def discover(log: Log, noise: float = 0.0) -> Tree:
    from shaining.miners.inductive.mining_kernels import mine

    return _tree(log, mine, noise)


def discover_robustly(log: Log, noise: float) -> Tree:
    """Mine with the rules of `robust.py`."""
    from shaining.miners.inductive.robust import mine

    return _tree(log, mine, noise)


def _tree(log: Log, mine: Callable[..., Iterable[tuple[int, int]]], noise: float) -> Tree:
    from shaining.miners.inductive import cut_kernels, mining_kernels, sublog_kernels

    occurs = log.lengths > 0
    offsets = np.append(0, log.offsets[1:][occurs])
    whole = sublog_kernels.Sublog(
        names=np.arange(-1, len(log.activities)),
        events=np.insert(log.events + 1, offsets, mining_kernels.BORDER).astype(np.uint32),
        borders=offsets + np.arange(len(offsets)),
        counts=log.counts[occurs].astype(np.int64),
        n_empty=int(log.counts[~occurs].sum()),
    )
    operators = {
        cut_kernels.CHOICE: Operator.CHOICE,
        cut_kernels.SEQUENCE: Operator.SEQUENCE,
        cut_kernels.PARALLEL: Operator.PARALLEL,
    }
    done: list[_Subtree] = []
    for symbol, n_children in reversed(list(mine(whole, float(noise)))):
        if n_children:
            done[-n_children:] = [_join(operators.get(symbol, Operator.LOOP), done[-n_children:])]
        else:
            done.append(_SILENT if symbol == mining_kernels.SILENT else _leaf(log.activities[symbol]))
    return Tree.from_nested(done[0], lambda part: (part.operator, part.children, part.label))


def _leaf(label: str) -> _Subtree:
    digest = md5(label.encode(errors="surrogatepass"), usedforsecurity=False).digest()
    return _Subtree(None, (), label, int.from_bytes(digest))


def _join(operator: Operator, children: list[_Subtree]) -> _Subtree:
    """A node without children of its own kind, or silent ones that change nothing. A loop stays as it is."""
    if operator != Operator.LOOP:
        flat = [
            part for child in children for part in (child.children if child.operator == operator else [child])
        ]
        children = [part for part in flat if part is not _SILENT]
        if operator == Operator.CHOICE and len(children) < len(flat):
            children.append(_SILENT)
        if len(children) < 2:
            return children[0] if children else _SILENT
        if operator != Operator.SEQUENCE:
            children.sort(key=lambda child: child.rank)
    return _Subtree(operator, children, None, sum(child.rank for child in children))
