"""Discovery algorithms. Each implementation is imported only when it runs."""

from shaining.miners.base import Miner, Parameter
from shaining.registry import Registry

DEFAULT_MINERS = ("inductive", "ilp", "split")

_AUTOMATA = "shaining.miners.automata"
_KEEP = Parameter(0.8, "The least share of the cases that is kept. Those with the rarest edges are dropped.")
# What no mining achieves. References are always these, even if a user's miner has taken one of the names.
TRIVIAL_MINERS = (
    Miner("top-variant", f"{_AUTOMATA}:top_variant", "No mining: the most frequent variant alone."),
    Miner("flower", f"{_AUTOMATA}:flower", "No mining: the activities in any order, any number of times."),
    Miner("prefix-tree", f"{_AUTOMATA}:prefix_tree", "No mining: exactly the traces of the log."),
)
_TRANSITION_SYSTEMS = (
    Miner(
        "directly-follows",
        f"{_AUTOMATA}:directly_follows",
        "The directly-follows graph of the common cases, as a sound model.",
        {"keep": _KEEP},
    ),
    Miner(
        "history",
        f"{_AUTOMATA}:history",
        "A minimal automaton of the common cases, in which the last few activities decide what may follow.",
        {
            "order": Parameter(
                2, "How many of the last activities count. It is rounded down.", low=1, high=10
            ),
            "keep": _KEEP,
        },
    ),
    Miner(
        "refined",
        f"{_AUTOMATA}:refined",
        "The directly-follows graph, refined: an activity gets a second place where that pays, and an edge "
        "goes where it costs more precision than its cases are worth.",
        {
            "strictness": Parameter(0.6, "How much precision counts against the cases that fit.", high=3.0),
            "node_cost": Parameter(0.003, "The share of the cases that a node must be worth.", high=0.02),
        },
    ),
)

MINERS = Registry(
    "miner",
    [
        Miner(
            "inductive",
            "shaining.miners.inductive:discover",
            "Inductive Miner: a sound, block-structured model that replays every trace.",
        ),
        Miner(
            "ilp",
            "shaining.miners.ilp:discover",
            "ILP Miner: one place per causal pair, from an integer program. It replays every trace.",
        ),
        Miner(
            "split",
            "shaining.miners.split:discover",
            "Split Miner: a BPMN model from the filtered directly-follows graph.",
            {
                "epsilon": Parameter(0.1, "How unbalanced two directions may be and still be concurrent."),
                "eta": Parameter(0.4, "The percentile of edge frequencies above which edges are kept."),
            },
        ),
        Miner(
            "inductive-infrequent",
            "shaining.miners.inductive:discover",
            "Inductive Miner that leaves out infrequent behaviour.",
            {"noise": Parameter(0.2, "The relative frequency below which behaviour is left out.")},
        ),
        Miner(
            "inductive-robust",
            "shaining.miners.inductive:discover_robustly",
            "Inductive Miner for noisy logs: it filters before every cut, and tests for concurrency.",
            {"noise": Parameter(0.06, "The relative frequency below which behaviour is noise.", high=0.3)},
        ),
        Miner(
            "heuristics",
            "shaining.miners.classic:heuristics",
            "Heuristics Miner: keeps the dependencies that are frequent enough.",
            {
                "dependency_threshold": Parameter(0.5, "The least dependency measure of an edge."),
                "and_threshold": Parameter(0.65, "The least measure at which two branches are parallel."),
                "loop_two_threshold": Parameter(0.5, "The least measure of a loop of length two."),
            },
        ),
        Miner("alpha", "shaining.miners.classic:alpha", "Alpha Miner: places from the ordering relations."),
        Miner(
            "ilp-pm4py",
            "shaining.miners.classic:ilp",
            "pm4py's ILP Miner: the same programs as ilp, solved slowly.",
            {"alpha": Parameter(1.0, "Below 1, infrequent prefixes are left out.")},
        ),
        *_TRANSITION_SYSTEMS,
        *TRIVIAL_MINERS,
    ],
    Miner,
    # Their names are plain words, which a user may well have chosen for a miner too.
    yielding=(*_TRANSITION_SYSTEMS, *TRIVIAL_MINERS),
)

__all__ = ["DEFAULT_MINERS", "MINERS", "TRIVIAL_MINERS", "Miner", "Parameter"]
