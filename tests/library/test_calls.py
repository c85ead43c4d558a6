import subprocess
import sys

import pytest

import shaining
from shaining import InputError, Log, Miner, evaluate, run_study
from shaining.measuring.evaluation import EvaluationRequest, rank
from shaining.measuring.trials import Measurement
from shaining.metrics import Cause
from shaining.models import Diagram, Model, Node
from shaining.models.files import write_bpmn, write_pnml
from tests.library.parts import broken, identity, mean_length, scored_events

LOG = Log.from_traces(["abc", "acb", "abc", "ad"])


def python(script, *arguments):
    return subprocess.run([sys.executable, *arguments, script], capture_output=True, text=True, check=True)


def test_importing_the_package_loads_nothing_and_its_calls_neither_pm4py_nor_numba():
    script = """import sys, shaining
print({'numpy', 'pydantic', 'pandas'} & set(sys.modules))
[getattr(shaining, name) for name in shaining.__all__]
print({'pm4py', 'numba', 'gedi', 'distributed'} & set(sys.modules))"""
    assert python(script, "-c").stdout.split() == ["set()", "set()"]
    assert not hasattr(shaining, "nothing")


def test_a_script_needs_no_main_guard_and_may_define_its_own_parts(tmp_path):
    (script := tmp_path / "study.py").write_text(
        """import shaining
def starts(log):
    print("a miner's chatter")
    return {trace[0] for trace, _ in log.variants() if trace}
def count(run):
    return len(run.output)
print("once")
results = shaining.run_study(features={"nusa": [2]}, miners=[starts], metrics=[count], base_sample=5)
print(results.utilities(coalition="n_unique_start_activities=2")["value"].item())"""
    )
    done = python(script)
    assert done.stdout.split() == ["once", "2.0"]
    assert "measuring: 100%" in done.stderr


def test_a_downloaded_model_scores_as_it_did_when_it_was_discovered(quiet, tmp_path):
    metrics = ["fitness", "precision", "soundness"]
    mined = evaluate(LOG, ["inductive", "split"], metrics=metrics, **quiet)
    (tmp_path / "a.pnml").write_bytes(write_pnml(mined.loc["inductive", "model"]))
    (tmp_path / "b.bpmn").write_bytes(write_bpmn(mined.loc["split", "model"]))
    given = evaluate(LOG, models=[tmp_path / "a.pnml", tmp_path / "b.bpmn"], metrics=metrics, **quiet)
    assert mined.loc["inductive", metrics].tolist() == given.loc["a.pnml", metrics].tolist() == [1, 1, 1]
    assert mined.loc["split", metrics].tolist() == given.loc["b.bpmn", metrics].tolist()


def test_a_model_file_may_have_any_name_that_a_disk_holds(quiet, tmp_path):
    path = tmp_path / f"{'m' * 250}.pnml"
    path.write_bytes(write_pnml(evaluate(LOG, ["inductive"], **quiet).loc["inductive", "model"]))
    assert evaluate(LOG, models=[path], **quiet).loc[path.name, "fitness"] == 1


def test_an_unmatched_inclusive_join_gets_every_metric(quiet):
    nodes = (Node("start"), Node("or"), Node("xor"), Node("task", "a"), Node("or"), Node("end"))
    model = Model(Diagram(nodes, ((0, 1), (1, 2), (1, 3), (2, 4), (2, 5), (3, 4), (4, 5))))
    row = evaluate(LOG, models={"mine": model}, **quiet).loc["mine"]
    assert (row["size"], row["cfc"]) == (6, 3 + 2)
    assert set(row["causes"]) == {"exec_time"}
    assert row["soundness"] == 0


def test_a_failing_miner_is_named_with_its_error(quiet):
    with pytest.warns(UserWarning, match="'broken'.*no such column") as warned:
        results = run_study(
            features={"nusa": [1]}, logs=[LOG], miners=[broken, identity], metrics=[mean_length], **quiet
        )
    assert warned[0].filename == __file__
    assert results.utilities(miner="identity")["value"].tolist() == [2.75, 2.75]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"miners": [lambda log: log]}, r"Miner\('name', function\)"),
        ({"miners": [Miner("split", identity)]}, "another name"),
        ({"logs": "one.xes"}, "list of logs"),
        ({"logs": []}, "needs logs"),
        ({"generator": {"name": "stored", "log_ids": ["x"]}}, "Pass the logs"),
        ({"workers": 0}, "1 or more"),
    ],
)
def test_a_call_with_a_mistake_says_what_to_change(options, cause):
    with pytest.raises(InputError, match=cause):
        run_study("quick", **options)


def ranked(rows, weights):
    request = EvaluationRequest(log_id="x", model_ids=list("abcde")[: len(rows)], weights=weights)
    results = rank(request, [Measurement(dict(zip(weights, row, strict=True))) for row in rows])
    return [(result.score, result.rank, result.pareto) for result in results]


def test_weights_rank_the_results_and_the_pareto_front_is_marked():
    rows = [(1.0, 30), (0.8, 10), (0.8, 20), (Cause.BUDGET, 10), (Cause.MINER_ERROR, Cause.MINER_ERROR)]
    assert ranked(rows, {"fitness": 3, "size": 1}) == [
        (0.75, 2, True),
        (0.85, 1, True),
        (0.725, 3, False),
        (None, None, False),
        (None, None, False),
    ]
    assert ranked(rows[:3], {"fitness": 1, "size": 0}) == [(1, 1, True), (0.8, 2, False), (0.8, 2, False)]
    assert ranked([(5,), (5,)], {"size": 2}) == [(1, 1, True)] * 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": {"fitnes": 1}}, "Did you mean 'fitness'"),
        ({"weights": {"size": 1}, "metrics": ["fitness"]}, "not measured"),
        ({"weights": {"size": 0}}, "above 0"),
        ({"weights": {"size": -1}}, "weights.size"),
        ({"miners": [{"name": "outside", "external": True}]}, "external"),
    ],
)
def test_an_evaluation_with_a_mistake_says_what_to_change(options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(LOG, **options)


def test_the_quickest_miners_of_an_evaluation_run_first(quiet):
    submitted = []

    class Recording:
        workers, abort = 1, quiet["workers"].abort

        def submit(self, task, urgent=False):
            submitted.append(task.args[-1].miner.name)
            return quiet["workers"].submit(task, urgent)

    miners = [identity, "split", "inductive"]
    scores = evaluate(LOG, miners, metrics=[scored_events], workers=Recording(), progress=False)
    assert submitted == ["inductive", "split", "identity"]
    assert scores.index.tolist() == ["identity", "split", "inductive"]
