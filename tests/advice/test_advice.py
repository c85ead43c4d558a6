import re
from functools import partial
from itertools import permutations, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import shaining
from shaining import InputError, Log, Miner, Parameter
from shaining.advice.alternatives import alternatives
from shaining.advice.request import AdviceRequest
from shaining.advice.search import AdviceSearch
from shaining.advice.space import parameter_values, thresholds_on
from shaining.advice.trials import Setting
from shaining.advice.wording import describe, number
from shaining.execution import Batch, LocalExecutor
from shaining.logs.masks import GENERAL_MASKS, MASKS, Thresholds
from shaining.metrics import Absent, Cause
from shaining.metrics.generalization import folds
from shaining.miners import MINERS
from shaining.models import Net, Transition
from tests import definitions
from tests.logs.plain_masks import masked
from tests.pacing import hang

# Advice allows each step 10 seconds, which a busy machine may need.
pytestmark = pytest.mark.usefixtures("clock")
TRACES = ["abcde"] * 40 + ["acbde"] * 25 + ["abbcde"] * 9 + ["abde"] * 6 + ["abcdxe"] * 3 + ["abc"] * 2
TRACES += ["eabcd", "abcdbcde", "aydcbe", "badce", "abcdeabcde", "ade"]
LOG = Log.from_traces(TRACES)


@pytest.fixture(scope="module")
def advice(quiet):
    return shaining.advise(LOG, trials=90, **quiet)


def repeated(candidate, quiet, params=None, masks=None):
    miner = {"name": candidate.miner, "params": candidate.params if params is None else params}
    return shaining.evaluate(LOG, [miner], masks=candidate.masks if masks is None else masks, **quiet).iloc[0]


def fitting(net):
    return sum(n for trace, n in LOG.variants() if definitions.alignment_cost(net, trace) == 0) / len(TRACES)


def sequence(steps):
    moves = tuple(Transition(step, ((at, 1),), ((at + 1, 1),)) for at, step in enumerate(steps))
    return Net(len(steps) + 1, moves, ((0, 1),), ((len(steps), 1),))


def test_an_evaluation_repeats_each_recommendation(advice, quiet):
    assert len(advice.front) > 2
    for candidate in advice.candidates:
        row = repeated(candidate, quiet)
        assert {name: row[name] for name in candidate.metrics} == candidate.metrics
        assert row["model"].id == candidate.model_id == advice.model(candidate).id
        left = Log.from_traces(masked(TRACES, candidate.masks))
        assert advice.log(candidate) == left and candidate.log_id == left.id
        assert candidate.share_cases_mined == left.n_cases / len(TRACES)


def test_models_are_scored_on_the_whole_log_by_the_plain_definitions(advice):
    for candidate in advice.front:
        net = advice.model(candidate).net
        assert candidate.metrics["fitness"] == pytest.approx(definitions.fitness(net, LOG))
        assert candidate.metrics["precision"] == pytest.approx(definitions.precision(net, LOG))
        assert candidate.share_fitting == pytest.approx(fitting(net))
        labels = {transition.label for transition in net.transitions}
        assert set(candidate.missing_activities) == set(LOG.activities) - labels
        assert candidate.share_activities == pytest.approx(len(labels - {None}) / 7)
    assert any(candidate.missing_activities for candidate in advice.front)


def test_the_floor_is_the_quality_of_the_most_frequent_variant(advice):
    assert advice.floor == pytest.approx(definitions.quality(sequence("abcde"), LOG, size=7))
    assert advice.best.score > advice.floor


def test_the_score_on_unseen_cases_is_that_of_models_of_the_other_cases(advice, quiet):
    best, traces, found = advice.best, [trace for trace, _ in LOG.variants()], []
    for fold in folds(LOG):
        seen, unseen = (
            [t for t, n in zip(traces, ns, strict=True) for _ in range(n)] for ns in (LOG.counts - fold, fold)
        )
        miner = {"name": best.miner, "params": best.params}
        mined = shaining.evaluate(seen, [miner], masks=best.masks, metrics=["size"], **quiet).iloc[0]
        found.append(definitions.quality(mined["model"].net, Log.from_traces(unseen), mined["size"]))
    assert best.unseen.score == pytest.approx(np.mean(found))
    assert all(one.unseen.score for one in advice.alternatives)


def test_a_memorised_log_does_badly_on_unseen_cases(quiet):
    found = shaining.advise(list(permutations("abcd")), ["prefix-tree"], masks=[], **quiet)
    assert (found.best.share_fitting, found.best.unseen.metrics["fitting"]) == (1, 0)
    assert "Of cases held back from the miner, 0 % fit" in found.best.leaves_out


def test_each_alternative_offers_what_its_reason_says(advice):
    best, others = advice.best, {one.reason: one for one in advice.alternatives}
    assert (
        2 <= len(others) <= 5 and len({one.model_id for one in (best, *others.values())}) == len(others) + 1
    )
    assert others["more activities"].share_activities > best.share_activities
    assert others["smaller"].metrics["size"] <= 0.7 * best.metrics["size"]
    assert all(one.score <= best.score for one in others.values())
    assert list(advice.alternatives_frame()["reason"]) == list(others)


@pytest.mark.parametrize(("fitting", "offered"), [(0.9, "some fit"), (0, "none fits")])
def test_a_model_that_no_case_fits_is_offered_only_if_none_fits_the_advised_one(fitting, offered):
    best, *others = (
        SimpleNamespace(model_id=name, metrics={"fitting": share, "precision": 1, "size": size})
        for name, share, size in (("best", fitting, 30), ("none fits", 0, 20), ("some fit", 0.4, 20))
    )
    ranking = SimpleNamespace(best=best, ranked=[best, *others])
    labels = {one.model_id: frozenset("ab") for one in ranking.ranked}
    assert alternatives(ranking, labels, "ab")["smaller"].model_id == offered


def test_a_notebook_marks_estimates_and_shows_the_front_if_there_are_no_alternatives(advice):
    one = advice.front[0].model_copy(update={"estimated": ["fitness"]})
    page = advice.model_copy(update={"alternatives": [], "front": [one]})._repr_html_()
    assert f"≈{round(one.metrics['fitness'], 3)}<" in page and page.count("≈") == 2


def test_no_mask_is_advised_for_a_negligible_gain(quiet):
    log = Log.from_variants([("abc", 5000), ("abxc", 1)])
    found = shaining.advise(log, ["inductive"], masks=["rare_variants"], **quiet)
    assert not found.best.masks and found.front[0].masks and found.front[0].score > found.best.score


def test_a_required_activity_is_in_every_model(advice, quiet):
    assert "y" in advice.best.missing_activities
    found = shaining.advise(LOG, require_activities=["y"], trials=40, **quiet)
    assert all("y" in found.model(one).labels for one in (found.best, *found.alternatives, *found.front))
    assert "includes 'y'" in found.sought and found.unscored["lacks_activities"]


def test_dropped_activities_count_against_no_model(quiet):
    masks = {"drop_activities": ["b", "x"]}
    found = shaining.advise(LOG, masks=masks, trials=40, **quiet)
    plain = shaining.advise([[a for a in trace if a not in "bx"] for trace in TRACES], trials=40, **quiet)
    assert (found.best.metrics, found.best.masks) == (plain.best.metrics, plain.best.masks | masks)
    assert "without the activities 'b', 'x'" in found.sought
    for one in (found.best, *found.alternatives):
        assert repeated(one, quiet)["score"] == one.score and found.log(one).id == one.log_id
    given = shaining.evaluate(LOG, models=[found.model()], masks=masks, **quiet)
    assert given["score"].iloc[0] == found.best.score


def leaky(log):
    """It allows the two most frequent variants, and is unsound, since its last step can never occur."""
    steps = [
        ("a", 0, 1),
        ("b", 1, 2),
        ("c", 2, 3),
        ("c", 1, 6),
        ("b", 6, 3),
        ("d", 3, 4),
        ("e", 4, 5),
        ("x", 7, 5),
    ]
    if log.n_variants == 1:
        return sequence("abcde")
    moves = tuple(Transition(label, ((at, 1),), ((to, 1),)) for label, at, to in steps)
    return Net(8, moves, ((0, 1),), ((5, 1),))


def test_a_higher_score_that_is_passed_over_is_explained(quiet):
    found = advised_with(
        Miner("leaky", leaky), quiet, masks={"top_variants": 1}, weights={"fitting": 1}, min_fitness=0
    )
    assert found.sentence.endswith("0.44, from 0.71 at the miner's defaults, whose model is unsound.")
    assert found.notes[0] == "leaky on the whole log has a higher score, 0.714, but it is not sound."


def test_a_higher_f_score_that_is_passed_over_is_explained(advice):
    highest = max(advice.front, key=lambda one: one.metrics["fscore"])
    assert highest.metrics["fscore"] > advice.best.metrics["fscore"]
    assert any(f"higher F-score, {highest.metrics['fscore']:.3f}, but " in note for note in advice.notes)


def test_the_gain_is_the_mean_over_all_orders_of_the_changes(quiet):
    miners = [{"name": "inductive-infrequent", "params": {"noise": 0.05}}]
    found = shaining.advise(LOG, miners, masks={"rare_activities": 0.05, "rare_variants": 2}, **quiet)
    best = found.best

    def score(changes):
        params = {c.name: c.value for c in changes if c.kind == "parameter"}
        return repeated(best, quiet, params, {c.name: c.value for c in changes if c.kind == "mask"})["score"]

    assert len(found.gain) >= 2
    for change in found.gain:
        before = [order[: order.index(change)] for order in permutations(found.gain)]
        assert change.share == pytest.approx(np.mean([score([*s, change]) - score(s) for s in before]))
        assert change.alone == pytest.approx(score([change]) - score([]))
        assert change.last == pytest.approx(best.score - score([c for c in found.gain if c != change]))
    assert sum(c.share for c in found.gain) == pytest.approx(best.score - found.default.score)
    assert sum(c.metrics["size"] for c in found.gain) == best.metrics["size"] - found.default.metrics["size"]
    assert found.sentence == (
        f"{100 * best.share_fitting:.0f} % of the cases fit the model of {best.description}: F-score "
        f"{best.metrics['fscore']:.2f}; {best.metrics['size']:g} nodes; "
        f"quality {best.score:.2f}, from {score([]):.2f} at the miner's defaults."
    )


@pytest.mark.parametrize("conditions", [{}, {"min_fitness": 0.98}, {"max_size": 11}, {"min_fitting": 0.9}])
def test_a_small_space_gives_what_trying_all_of_it_gives(quiet, conditions):
    found = shaining.advise(LOG, ["inductive"], masks=["top_variants", "repeats"], **conditions, **quiet)
    points = set()
    for k, repeats in product(range(1, 13), (False, True)):
        row = shaining.evaluate(
            LOG, ["inductive"], masks={"top_variants": k, "repeats": repeats}, **quiet
        ).iloc[0]
        if (
            row["fitness"] >= conditions.get("min_fitness", 0)
            and row["size"] <= conditions.get("max_size", 99)
            and ("min_fitting" not in conditions or fitting(row["model"].net) >= conditions["min_fitting"])
        ):
            points.add((row["score"], row["fitness"], row["precision"], -row["size"]))
    assert (found.best.score, -found.best.metrics["size"]) == pytest.approx(max((p[0], p[3]) for p in points))
    front = {p[1:] for p in points if not any(q != p and min(np.subtract(q, p)[1:]) >= 0 for q in points)}
    assert {(c.metrics["fitness"], c.metrics["precision"], -c.metrics["size"]) for c in found.front} == front


def test_of_equal_models_the_miner_that_is_named_first_is_advised(quiet):
    for miners in permutations(["split", "ilp"]):
        found = shaining.advise([list("abc")], miners, masks="repeats", trials=4, **quiet)
        assert found.best.miner == miners[0]


def test_weights_change_what_is_sought(advice, quiet):
    small = shaining.advise(LOG, weights={"size": 1}, min_fitness=0.8, trials=60, **quiet)
    assert small.best.metrics["size"] == min(one.metrics["size"] for one in small.front)
    assert small.best.metrics["size"] < advice.best.metrics["size"]
    assert f": model size {small.best.metrics['size']:g}, from " in small.sentence


def test_conditions_that_no_model_meets_give_no_recommendation(quiet):
    found = shaining.advise(LOG, ["split"], masks=[], min_fitness=1, trials=8, **quiet)
    assert found.best is None and not found.gain and found.front
    conditions = "is sound, has a fitness of at least 1 and has at most 228 nodes."
    assert found.sentence == f"No trial of 8 gave a model that {conditions}" and found.sought.endswith(
        conditions
    )
    (closest,) = found.alternatives
    assert closest.metrics["fitness"] == max(one.metrics["fitness"] for one in found.front)
    with pytest.raises(InputError, match="No trial"):
        found.model()


def test_an_unfinished_search_says_that_nothing_meets_its_conditions_so_far(quiet):
    request = AdviceRequest(log_id=LOG.id, miners=["split"], min_fitting=1).resolved(LOG)
    step = next(step for step in AdviceSearch(request, LOG).run(Batch(quiet["workers"])) if step.result)
    assert str(step.advice).startswith("No trial of 1 so far gave a model that is sound, fits at least 100 %")


def test_a_seed_gives_one_answer_on_any_workers_and_after_any_interruption(advice, quiet):
    request, results = AdviceRequest(log_id=LOG.id, trials=90).resolved(LOG), []
    for step in AdviceSearch(request, LOG).run(Batch(quiet["workers"])):
        results += [step.result] * bool(step.result)
        if len(results) == 70:
            assert step.advice.best and not step.advice.gain
            break
    resumed = AdviceSearch(request, LOG, results)
    with LocalExecutor(2) as executor:
        steps = [
            step for step in resumed.run(Batch(executor)) if step.stage == "trying settings" and step.result
        ]
    assert len(steps) == 20
    assert resumed.advice().model_dump() == advice.model_dump()


def prefix(log, length):
    """The start of the most frequent variant. It hangs for one length."""
    if length == 1:
        hang()
    return sequence(max(log.variants(), key=lambda pair: pair[1])[0][:length])


def test_a_plug_in_has_its_parameters_searched_and_a_slow_trial_is_cut_off(quiet):
    miner = Miner("prefix", prefix, parameters={"length": Parameter(2, low=1, high=9)})
    try:
        found = shaining.advise(LOG, [miner], masks=[], min_fitness=0, limits={"seconds": 1}, **quiet)
    finally:
        MINERS.unregister("prefix")
    assert found.best.params == {"length": 5}
    assert (found.n_trials, found.unscored) == (9, {"timeout": 1})
    assert any("passed the limit of 1 s" in note for note in found.notes)


def test_a_miner_that_only_fails_is_given_up(quiet):
    def failing(log):
        raise ValueError("no model today")

    try:
        found = shaining.advise(LOG, [failing, "inductive"], trials=60, **quiet)
    finally:
        MINERS.unregister("failing")
    assert found.best.miner == "inductive" and 4 <= found.unscored["miner_error"] < 10
    assert any("failing was given up" in note and "no model today" in note for note in found.notes)


def test_the_default_limits_grow_with_the_log_up_to_those_of_an_evaluation():
    def limits(n_events):
        log = Log.from_codes([str(n) for n in range(900)], np.arange(n_events) % 900, np.array([0, n_events]))
        found = AdviceRequest(log_id="x").resolved(log).limits
        return found.seconds, found.states

    assert list(map(limits, (10, 200_000, 2_000_000))) == [(5, 2e6), (180, 4e6), (300, 2e7)]


def test_no_two_thresholds_remove_the_same():
    found = thresholds_on(LOG, dict.fromkeys(GENERAL_MASKS))
    assert list(found) == list(GENERAL_MASKS)
    for name, thresholds in found.items():
        left = [Log.from_traces(masked(TRACES, {name: one})) for one in thresholds]
        assert len({LOG, *left}) == len(left) + 1 and all(log.n_events for log in left)
        assert sorted(left, key=lambda log: -log.n_events) == left


def test_settings_and_numbers_read_as_an_analyst_says_them():
    setting = Setting(miner="split", params={"epsilon": 0.1, "eta": 0.8}, masks={"top_variants": 20})
    request = AdviceRequest(log_id=LOG.id)
    assert describe(setting, request) == "Split Miner with eta 0.8 on the 20 most frequent variants"
    assert [number(value) for value in (0.954, 0.9996, 1.0, 31.0)] == ["0.95", "0.99", "1", "31"]
    assert number(0.00042) == "0.00042"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"masks": ["top"]}, "Unknown mask"),
        ({"require_activities": ["A"]}, "Did you mean 'a'"),
        ({"masks": {"keep_activities": ["A"]}}, "Did you mean 'a'"),
        ({"require_activities": ["a"], "masks": {"drop_activities": ["a"]}}, "a mask removes it"),
        ({"masks": {"keep_activities": ["a"], "drop_activities": ["a"]}}, "No activity is left"),
        ({"miners": []}, "at least one miner"),
        ({"miners": [{"name": "x", "external": True}]}, "external"),
        ({"miners": [{"name": "split", "params": {"eta": 2}}]}, "from 0 to 1"),
        ({"weights": {"fitnes": 1}}, "Did you mean 'fitness'"),
        ({"weights": {"fitness": 0}}, "above 0"),
        ({"trials": 10**6}, "trials"),
    ],
)
def test_a_mistake_is_named(quiet, options, message):
    with pytest.raises(InputError, match=message):
        shaining.advise(LOG, **options, **quiet)


def test_masks_that_leave_nothing_are_refused_in_an_evaluation(quiet):
    with pytest.raises(InputError, match="leave no events"):
        shaining.evaluate(LOG, masks={"rare_variants": 100}, **quiet)


def test_receipt_gets_a_far_better_model_than_its_defaults_give(shared, quiet):
    found = shaining.advise(shared / "logs/real/receipt.xes.gz", trials=100, **quiet)
    assert (
        found.best.metrics["fscore"] > 0.96 > found.floor_metrics["fscore"] and found.best.share_fitting > 0.8
    )


def test_the_example_of_the_manual_runs(quiet, monkeypatch, capsys):
    for name in ("advise", "evaluate"):
        monkeypatch.setattr(shaining, name, partial(getattr(shaining, name), **quiet))
    page = (Path(__file__).parents[2] / "docs/advice.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    assert ": F-score 0.9" in capsys.readouterr().out
    for name, value in Thresholds().of(GENERAL_MASKS).items():
        ending = "| | |" if value is True else f"| `{MASKS[name].threshold}` | {value} |"
        assert re.search(rf"^\| `{name}` .*{re.escape(ending)}$", page, re.MULTILINE), name


def advised_with(miner, quiet, *others, **options):
    try:
        return shaining.advise(LOG, [miner, *others], **quiet | options)
    finally:
        MINERS.unregister(miner.name)


def fussy(log, x):
    """It fails on all but very few variants, which the grid comes to late."""
    if log.n_variants > 3:
        raise ValueError("too many variants")
    return sequence("abcde")


def test_a_miner_is_given_up_at_the_same_trial_on_any_workers_and_after_a_restart(quiet):
    def search(workers, earlier=()):
        """`workers` sets how many trials are under way at once."""
        ahead = SimpleNamespace(workers=workers, submit=quiet["workers"].submit, abort=quiet["workers"].abort)
        running = AdviceSearch(request, LOG, earlier)
        return [step.result for step in running.run(Batch(ahead)) if step.result], running.advice()

    MINERS.register(Miner("fussy", fussy, parameters={"x": Parameter(0.5)}))
    try:
        request = AdviceRequest(log_id=LOG.id, miners=["fussy", "inductive"], trials=50).resolved(LOG)
        (_, narrow), (results, wide) = search(1), search(20)
        assert narrow == wide == search(1, results[:-1])[1]
    finally:
        MINERS.unregister("fussy")
    assert narrow.unscored == {"miner_error": 4}


def test_a_parameter_that_is_set_stays_set_and_a_better_default_is_explained(quiet):
    miner = Miner("prefix", prefix, parameters={"length": Parameter(5, low=2, high=9)})
    MINERS.register(miner)
    try:
        fixed = [{"name": "prefix", "params": {"length": 4}}]
        found = shaining.advise(LOG, fixed, masks=[], min_fitness=0, **quiet)
        small = shaining.advise(LOG, ["prefix"], masks=[], min_fitness=0, max_size=6, **quiet)
    finally:
        MINERS.unregister("prefix")
    assert [one.params for one in (found.best, *found.front, small.best)] == [{"length": 4}] * 3
    assert found.notes[0].endswith(", but the request sets its parameters.")
    assert small.notes[0].endswith(", but what is sought is a model that has at most 6 nodes.")


def test_a_miners_labels_are_scored_as_an_evaluation_scores_them(quiet):
    miner = Miner("shouting", lambda log: sequence("ABcde"))
    best = advised_with(miner, quiet, masks=[], min_fitness=0).best
    assert best.metrics["fitness"] == pytest.approx(definitions.fitness(sequence("ABcde"), LOG))


def test_the_keywords_of_a_function_are_named(quiet):
    entries = [{"name": prefix, "params": {"length": n}} for n in (4, 5)]
    try:
        found = shaining.advise(LOG, entries, masks=[], min_fitness=0, **quiet)
    finally:
        MINERS.unregister("prefix")
    assert [one.description for one in found.front] == [
        f"prefix with length {n} on the whole log" for n in (5, 4)
    ]


def too_hard(run):
    raise Absent(Cause.BUDGET)


def test_an_estimate_is_marked_in_the_sentence(quiet):
    found = shaining.advise(LOG, ["ilp"], masks=[], limits={"states": 1}, **quiet)
    assert "quality ≈" in found.sentence and "model_quality" in found.best.estimated


def test_trials_without_a_score_are_not_blamed_on_the_conditions(quiet):
    found = shaining.advise(LOG, ["ilp"], masks=[], metrics=[too_hard], **quiet)
    assert found.sentence == "No trial of 1 could be scored (budget)." and "limits.states" in found.notes[0]
    found = advised_with(Miner("modelless", lambda log: 3), quiet, "split", trials=20, max_size=2)
    assert found.sentence.endswith("2 nodes. 4 more could not be scored (metric_error).")


@pytest.mark.parametrize(
    ("parameter", "some", "most"),
    [
        (Parameter(1, low=1, high=2), {1, 2}, 2),
        (Parameter(1.0, low=-1e308, high=1e308), {-3, 1.4, 5}, 21),
        (Parameter(1), {0, 0.05, 1}, 21),
        (Parameter(5, low=0, high=10**6), {0, 1, 2, 5, 9, 10**6}, 23),
        (Parameter(1000.5, low=1000, high=1001), {1000.05, 1001}, 21),
        (Parameter(1e-14, low=1e-15, high=1e-9), {1e-15, 1e-9}, 22),
    ],
)
def test_a_parameter_gets_values_that_suit_its_range(parameter, some, most):
    MINERS.register(Miner("ranged", prefix, parameters={"length": parameter}))
    try:
        values = parameter_values(AdviceRequest(log_id=LOG.id, miners=["ranged"]))["ranged"]["length"]
    finally:
        MINERS.unregister("ranged")
    assert some <= set(values) and len(values) <= most


def n_labels(run):
    return len(set(run.model.labels))


FEW_LABELS = shaining.Metric("few_labels", n_labels, higher_is_better=False)
# With these masks, the models have 5, 6 or all 7 activities.
BY_LABELS = {"miners": ["inductive"], "masks": ["rare_activities"], "min_fitness": 0}


@pytest.mark.parametrize(
    ("options", "name", "value"),
    [
        ({"weights": {n_labels: 1}}, "n_labels", 7),
        ({"weights": {FEW_LABELS: 1}}, "few_labels", 5),
        ({"metrics": [n_labels], "weights": {"n_labels": 1}, "at_most": {"n_labels": 6}}, "n_labels", 6),
        ({"weights": {FEW_LABELS: 1}, "at_least": {n_labels: 6}}, "n_labels", 6),
        ({"metrics": n_labels, "weights": {"fitness": 1}}, "n_labels", 7),
    ],
)
def test_a_metric_of_the_caller_is_weighted_bounded_or_only_shown(quiet, options, name, value):
    found = shaining.advise(LOG, **BY_LABELS, **options, **quiet)
    assert found.best.metrics[name] == value == len(set(found.model().labels))


def test_a_bound_that_no_model_keeps_is_named(quiet):
    found = shaining.advise(LOG, at_least={n_labels: 8}, **BY_LABELS, **quiet)
    assert found.best is None and not found.unscored
    assert "nodes and has at least 8 in n_labels" in found.sentence
    with pytest.raises(InputError, match="Did you mean 'fitness'"):
        shaining.advise(LOG, at_most={"fitnes": 1}, **quiet)
