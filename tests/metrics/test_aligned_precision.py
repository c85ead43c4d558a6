"""Precision over whole cases: the runs that it rests on, the rule for ties, and the cheats that lose."""

import random
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import pytest
from pm4py.algo.conformance.alignments.petri_net import algorithm as their_alignments

from shaining.errors import InputError
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.logs.reading import read_log
from shaining.metrics import Absent, Run
from shaining.metrics.alignments import alignments
from shaining.metrics.inclusive.game import has_game
from shaining.models import as_model
from shaining.models.files import parse_model, write_bpmn, write_pnml
from shaining.models.pm4py import net_to_pm4py
from tests import definitions
from tests.definitions import TooLarge, drawn_logs, noisy_log, random_net, random_tree
from tests.metrics.test_conformance import mined, outcome
from tests.metrics.test_searches import net_of


def runs_of(log, model):
    found = alignments(Run(log, model, max_states=300_000))
    events, offsets = found.runs()
    return [tuple(found.activities[code] for code in events[start:stop]) for start, stop in pairwise(offsets)]


def distance(trace, run):
    """The fewest insertions and deletions that turn one sequence into the other."""
    row = list(range(len(run) + 1))
    for event in trace:
        before, row = row, [row[0] + 1]
        for at, step in enumerate(run):
            row.append(before[at] if step == event else 1 + min(before[at + 1], row[at]))
    return row[-1]


def trace_then_anything(trace, activities):
    steps = [(activity, [at], [at + 1]) for at, activity in enumerate(trace)]
    steps += [(activity, [len(trace)], [len(trace)]) for activity in activities]
    return net_of(len(trace) + 2, [*steps, (None, [len(trace)], [len(trace) + 1])], final=[len(trace) + 1])


def test_each_run_of_any_net_is_complete_and_nearest_to_its_case():
    rng, agree = random.Random(1), Counter()
    for net in (random_net(rng) for _ in range(250)):
        log = noisy_log(rng, net)
        with suppress(TooLarge, Absent):
            expected = definitions.aligned_runs(net, log, limit=1000)
            for (trace, _), ours, theirs in zip(log.variants(), runs_of(log, net), expected, strict=True):
                assert definitions.alignment_cost(net, ours) == 0
                assert distance(trace, ours) == distance(trace, theirs)
                assert sorted(ours) == sorted(theirs)
                agree[ours == theirs] += 1
    # Where a place holds several tokens, skips that could swap may keep their order.
    assert agree[True] > 300 and agree[False] <= 2


def test_the_runs_of_diagrams_with_inclusive_joins_follow_the_rule_for_ties():
    compared = 0
    for log in drawn_logs(60, (5, 9), (10, 25), max_events=250):
        if has_game(Run(log, model := as_model(mined("split", log)))):
            with suppress(TooLarge):
                expected = definitions.aligned_runs(model.net, log, limit=1500)
                assert runs_of(log, model) == expected
                compared += len(expected)
    assert compared > 40


@pytest.mark.parametrize(
    ("steps", "traces", "run"),
    [
        # Either event may be the inserted one: the earlier event is kept.
        ([("a", [0], [1]), ("b", [0], [1])], ["ba"], "b"),
        # Skipping "b" and inserting "a" both cost one: the case keeps its event.
        ([("a", [0], [2]), ("b", [2], [1]), (None, [0], [1])], ["a"], "ab"),
        # Of two branches, the one that is more frequent in the log is skipped.
        ([("a", [0], [2]), ("b", [2], [1]), ("c", [2], [1])], ["a", "ab", "ac", "ac"], "ac"),
        # A concurrent activity is skipped as late as possible.
        ([(None, [0], [2, 3]), ("a", [2], [4]), ("b", [3], [5]), (None, [4, 5], [1])], ["b"], "ba"),
        # Concurrent activities that are both skipped come by their frequency.
        ([(None, [0], [2, 3]), ("a", [2], [4]), ("b", [3], [5]), (None, [4, 5], [1])], ["", "b"], "ba"),
    ],
)
def test_ties_are_broken_by_the_stated_rule(steps, traces, run):
    for listed in (steps, steps[::-1]):
        assert runs_of(Log.from_traces(traces), net_of(6, listed))[0] == tuple(run)


def test_endless_ties_leave_an_optimal_alignment():
    # Silent steps add and remove tokens for ever, at no cost.
    steps = [(None, [0], [0, 2]), (None, [0, 2], [0]), ("a", [0], [3]), ("b", [3], [1]), (None, [2, 3], [3])]
    assert runs_of(Log.from_traces(["ba", "a"]), net_of(4, steps)) == [("a", "b"), ("a", "b")]


def test_a_model_and_its_files_have_one_precision():
    rng, compared = random.Random(2), 0
    trees = [as_model(random_tree(rng, "abcdefgh")) for _ in range(60)]
    cases = [(tree, noisy_log(rng, tree.net, "abcdefghx")) for tree in trees]
    for log in drawn_logs(12, (5, 12), (20, 60)):
        cases += [(as_model(mined(miner, log)), log) for miner in ("split", "inductive-infrequent")]
    for model, log in cases:
        for write in (write_pnml, write_bpmn):
            with suppress(InputError):
                copy = parse_model(write(model))
                assert outcome("precision", log, copy) == outcome("precision", log, model)
                compared += 1
    assert compared > 140


@pytest.mark.filterwarnings("ignore:the matrix subclass")  # from pm4py
def test_precision_is_that_of_pm4pys_alignments_but_for_ties():
    gaps, same = [], Counter()
    for log in drawn_logs(14, (5, 9), (10, 25), max_events=200):
        model = as_model(mined("split", log))
        if outcome("soundness", log, model) == 1 and outcome("fitness", log, model) < 1:
            theirs = their_alignments.apply_log(
                to_pm4py(log), *net_to_pm4py(model.net), parameters={"show_progress_bar": False}
            )
            runs = [tuple(step for _, step in one["alignment"] if step not in (None, ">>")) for one in theirs]
            for (trace, _), ours, first in zip(
                log.variants(), runs_of(log, model), log.counts.cumsum() - log.counts, strict=True
            ):
                assert distance(trace, ours) == distance(trace, runs[first])
                same[ours == runs[first]] += 1
            expected = definitions.prefix_precision(model.net, Log.from_traces(runs))
            gaps.append(abs(outcome("precision", log, model) - expected))
    assert len(gaps) >= 4 and same[True] > same[False]
    assert min(gaps) == 0 and sum(gaps) / len(gaps) < 0.03


def test_where_all_cases_fit_both_precisions_are_equal():
    for log in drawn_logs(6):
        model = mined("inductive", log)
        assert outcome("precision", log, model) == outcome("prefix_precision", log, model) < 1


def test_a_loop_that_allows_everything_cannot_hide_behind_an_early_deviation():
    log = Log.from_traces(["abcdef"] * 30 + ["abdcef"] * 20 + ["ax"])
    cheat = trace_then_anything("ax", log.activities)
    assert outcome("prefix_precision", log, cheat) == 1
    assert outcome("precision", log, cheat) < 0.25


def test_a_model_that_no_case_of_sepsis_fits_is_not_near_perfect(shared):
    log = read_log(shared / "logs/real/sepsis.xes.gz")
    model = mined("split", log)
    assert outcome("fitting", log, model) == 0
    sample = Log.from_variants(variant for variant in log.variants()[::8] if len(variant[0]) < 20)
    expected = definitions.precision(as_model(model).net, sample)
    assert outcome("precision", sample, model) == pytest.approx(expected)
    assert 0.55 < outcome("precision", log, model) < 0.7
