"""Process trees as arrays, for the algorithms that work on a tree itself."""

from typing import NamedTuple

from shaining.numerics.arrays import Ints

LEAF, SEQUENCE, CHOICE, PARALLEL, LOOP = 0, 1, 2, 3, 4
NO_NODE = -1


class PackedTree(NamedTuple):
    """A binary tree in which no two leaves have the same label. Each array has a number per node.

    The nodes are in postorder, with the larger child first, so a subtree runs from `lowest` to its root.
    """

    kinds: Ints
    lefts: Ints  # of a loop: its body
    rights: Ints  # of a loop: the way back
    parents: Ints
    lowest: Ints
    shortest: Ints  # the labels in its shortest run
    n_labels: Ints
    n_first: Ints  # the labels that a run can start with
