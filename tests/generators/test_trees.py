"""The native generator's trees and their play-out, against GEDI's own functions."""

import random
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from gedi.generation.model import create_PTLG
from gedi.generation.scheduler import play_log
from pm4py.objects.process_tree.obj import Operator, ProcessTree
from scipy import stats

from shaining.errors import InputError
from shaining.features import compute_features
from shaining.generators import build_log
from shaining.generators.draws import play
from shaining.generators.native_prior import nodes_of, packed
from shaining.generators.play_kernels import play_out
from shaining.generators.recipes import CHOICE, LOOP, PARALLEL, SEQUENCE, SILENT, ProcessRecipe
from shaining.generators.tree_kernels import mutate_tree
from shaining.logs import Log
from shaining.specs.sample import Recipe
from tests.definitions import native_draw

OPERATORS = {
    SEQUENCE: Operator.SEQUENCE,
    CHOICE: Operator.XOR,
    PARALLEL: Operator.PARALLEL,
    LOOP: Operator.LOOP,
}
CODES = {operator: code for code, operator in OPERATORS.items()}
NAMES = "abcdefghijklmnop"


def as_pm4py(nodes, parent=None):
    code = next(nodes)
    tree = ProcessTree(OPERATORS.get(code), parent, label=NAMES[code] if code >= 0 else None)
    tree.children.extend(as_pm4py(nodes, tree) for _ in range(2 * (code < SILENT)))
    return tree


def as_codes(tree):
    if tree.operator is None:
        return [SILENT if tree.label is None else 0]
    return [CODES[tree.operator], *(code for child in tree.children for code in as_codes(child))]


def recipe(nodes, n_traces, seed=0):
    return ProcessRecipe(packed(nodes), n_traces, seed)


def gedi_tree(rng, low, high):
    weights = {name: rng.uniform(0.01, 1) for name in ("sequence", "choice", "parallel", "loop", "silent")}
    unused = dict.fromkeys(("lt_dependency", "duplicate", "or"), 0)
    return create_PTLG({"mode": rng.randint(low, high), **weights, **unused}, rng.getrandbits(32))


def gedi_log(tree, n_traces):
    traces = play_log(tree, {"num_traces": n_traces})
    return Log.from_traces([event["concept:name"] for event in trace] for trace in traces)


def shape(nodes):
    nodes = np.array(nodes)
    counts = [(nodes == code).sum() for code in (SILENT, *OPERATORS)]
    leftmost_depth = np.argmax(nodes >= SILENT)
    silent_first_children = ((nodes[:-1] < SILENT) & (nodes[1:] == SILENT)).sum()
    return [*counts, (nodes >= 0).sum(), leftmost_depth, silent_first_children]


def assert_same_distribution(ours, theirs):
    for column, (a, b) in enumerate(zip(np.transpose(ours), np.transpose(theirs), strict=True)):
        assert stats.ks_2samp(a, b, nan_policy="omit", method="asymp").pvalue > 0.001, column


def test_trees_are_distributed_like_gedis():
    rng = random.Random(0)
    theirs = [shape(as_codes(gedi_tree(rng, 5, 14))) for _ in range(1500)]
    ours = [shape(nodes_of(native_draw(0, number, (5, 14), (1, 1)).process)) for number in range(10_000)]
    assert_same_distribution(ours, theirs)


def interleavings(first, second):
    length = len(first) + len(second)
    for chosen in combinations(range(length), len(first)):
        sources = iter(second), iter(first)
        yield "".join(next(sources[at in chosen]) for at in range(length))


def runs(nodes, longest):
    """The exact probability of each sequence of at most `longest` leaves. A silent leaf is a dot."""
    code = next(nodes)
    if code >= SILENT:
        return {"." if code == SILENT else NAMES[code]: 1.0}
    first, second, result = runs(nodes, longest), runs(nodes, longest), Counter()

    def pairs(left, right):
        return [(a, b, left[a] * right[b]) for a, b in product(left, right) if len(a + b) <= longest]

    def joined(left, right, factor=1.0):
        both = Counter()
        for a, b, chance in pairs(left, right):
            both[a + b] += chance * factor
        return both

    if code == SEQUENCE:
        return joined(first, second)
    if code == CHOICE:
        return joined(first, {"": 0.5}) + joined(second, {"": 0.5})
    if code == LOOP:
        rounds = first
        while rounds:
            result += joined(rounds, {"": 0.5})
            rounds = joined(joined(rounds, second, 0.5), first)
        return result
    for a, b, chance in pairs(first, second):
        orders = list(interleavings(a, b))
        for order in orders:
            result[order] += chance / len(orders)
    return result


def fits(log, chances):
    """Whether the log passes as a sample of these traces. Rare and unlisted ones are counted together."""
    seen = {"".join(trace): n for trace, n in log.variants()}
    common = [trace for trace, chance in chances.items() if chance * log.n_cases >= 10]
    observed = np.array([seen.get(trace, 0) for trace in common])
    expected = np.array([chances[trace] * log.n_cases for trace in common])
    rest = (log.n_cases - observed.sum(), max(log.n_cases - expected.sum(), 1e-6))
    deviation = ((observed - expected) ** 2 / expected).sum() + (rest[0] - rest[1]) ** 2 / rest[1]
    return stats.chi2.sf(deviation, len(common)) > 1e-4


@pytest.mark.parametrize(
    "nodes",
    [
        [PARALLEL, SEQUENCE, 0, SEQUENCE, 1, 2, 3],
        [PARALLEL, 0, SEQUENCE, SILENT, SEQUENCE, SILENT, 1],
        [PARALLEL, PARALLEL, 0, CHOICE, 1, SILENT, SEQUENCE, 2, PARALLEL, 3, 4],
        [CHOICE, SILENT, CHOICE, 0, LOOP, SILENT, 1],
        [PARALLEL, LOOP, 0, 1, SEQUENCE, 2, CHOICE, 3, SILENT],
        [LOOP, PARALLEL, 0, CHOICE, SILENT, 1, 2],
        [LOOP, LOOP, 0, 1, 2],
    ],
)
def test_our_traces_and_gedis_have_the_same_exact_distribution(nodes):
    chances = Counter()
    for run, chance in runs(iter(nodes), longest=17).items():
        chances[run.replace(".", "")] += chance
    random.seed(0)
    assert fits(gedi_log(as_pm4py(iter(nodes)), 5000), chances)
    assert fits(play(recipe(nodes, 100_000).stored("native")), chances)


def test_features_of_plain_draws_are_distributed_like_gedis():
    rng = random.Random(1)
    theirs = [gedi_log(gedi_tree(rng, 5, 10), rng.randint(10, 40)) for _ in range(600)]
    ours = [play(native_draw(1, number, (5, 10), (10, 40)).stored("native")) for number in range(3000)]
    names = ["aq1", "nusa", "saq1", "ekbr3", "rt5v", "svo", "tlkh", "tlv", "n_variants", "n_events"]
    assert_same_distribution(
        *(
            np.array([[*compute_features(log, names).values()] for log in logs], float)
            for logs in (ours, theirs)
        )
    )


@pytest.mark.parametrize(
    ("version", "variants", "long_log_id"),
    [
        (1, [("abbbd", 2), ("abd", 2), ("babbbbbc", 1)], "c220116ef48ec0ab109b3aef"),
        (2, [("abbbbc", 1), ("abd", 2), ("bbabbbbbbbbd", 1), ("bbabbd", 1)], "acdc9d032dc17f26788e28d2"),
    ],
)
def test_a_stored_recipe_gives_the_same_log_for_ever(version, variants, long_log_id):
    def built(nodes, n_traces):
        return build_log(
            Recipe.from_bytes(recipe(nodes, n_traces, seed=7).stored("native", version).to_bytes())
        )

    short = [SEQUENCE, PARALLEL, 0, LOOP, 1, SILENT, CHOICE, 2, 3]
    assert [("".join(trace), n) for trace, n in built(short, 5).variants()] == variants
    assert (
        built([LOOP, PARALLEL, *short, PARALLEL, SILENT, LOOP, 4, 5, CHOICE, SILENT, 6], 5000).id
        == long_log_id
    )


def test_new_recipes_have_version_2_and_a_later_version_is_refused():
    assert native_draw(0, 0, (5, 9), (1, 1)).stored("native").version == 2
    with pytest.raises(InputError, match="version 3"):
        play(recipe([0], 1).stored("native", 3))


def test_a_log_is_given_up_only_past_the_limit_of_events():
    tree = np.array([PARALLEL, 0, SEQUENCE, 1, 2], np.int16)
    assert [len(play_out(tree, 10_000, 0, limit)[1]) for limit in (30_000, 29_999)] == [10_001, 0]


def test_mutants_are_trees_of_the_space_with_unique_labels():
    tree = nodes_of(native_draw(0, 0, (5, 9), (1, 1)).process)
    for seed in range(500):
        tree = mutate_tree(tree, seed, (5, 9))
        open_slots = 1 + np.cumsum(np.where(tree < SILENT, 1, -1))
        assert open_slots[-1] == 0 and open_slots[:-1].min() > 0
        assert 5 <= len(set(tree[tree >= 0])) == (tree >= 0).sum() <= 9
