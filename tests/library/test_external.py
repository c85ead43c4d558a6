import io
import zipfile

import numpy as np
import pytest

from shaining import InputError, Log, extend_study, read_log, run_study
from shaining.execution import Batch
from shaining.metrics import Cause
from shaining.models import Model, Net, Transition
from shaining.specs.parts import MinerSpec
from shaining.specs.study import CAUSE_CODES
from shaining.studies.external import ExternalResult, add_miners, archive_logs, score_models, take_numbers
from tests.library.parts import identity, mined_events

OUTSIDE = {"name": "outside", "external": True}
LOGS = [Log.from_traces(traces) for traces in (["a"], ["a", "b"], ["a", "aa"])]
ONLY_A = Model(Net(2, (Transition("a+complete", ((0, 1),), ((1, 1),)),), ((0, 1),), ((1, 1),)))


@pytest.fixture
def study(quiet):
    request = {"features": {"nusa": [1, 2]}, "miners": [OUTSIDE], "metrics": ["fitness", "exec_time"]}
    return run_study(request, logs=LOGS, **quiet).study


def column(study, metric):
    values = study.values[:, 0, study.spec.metrics.index(metric)]
    return [values[[log.log_id for log in study.sample.logs].index(log.id)] for log in LOGS]


def test_the_archive_holds_each_generated_log_once_under_its_id(quiet, tmp_path):
    study = run_study(features={"nusa": [1, 2]}, miners=[OUTSIDE], base_sample=4, **quiet).study
    zipfile.ZipFile(io.BytesIO(b"".join(archive_logs(study, Batch(quiet["workers"]))))).extractall(tmp_path)
    assert {path.name: read_log(path).id for path in tmp_path.iterdir()} == {
        f"{log.log_id}.xes": log.log_id for log in study.sample.logs
    }


def test_models_and_numbers_complete_a_study_in_any_order_and_twice_is_harmless(study, quiet):
    assert study.partial
    times = [ExternalResult(log_id=log.id, metrics={"exec_time": n}) for n, log in enumerate(LOGS)]
    take_numbers(study, "outside", times[:1])
    assert study.partial
    for _ in range(2):
        list(score_models(study, "outside", {log.id: ONLY_A for log in LOGS}, Batch(quiet["workers"])))
        assert column(study, "exec_time")[0] == 0
        take_numbers(study, "outside", times[1:])
        assert column(study, "fitness") == pytest.approx([1, 1 - 2 / 4, 1 - 1 / 5])
        assert column(study, "exec_time") == [0, 1, 2]
    assert not study.partial


def test_a_miners_failure_is_recorded_and_a_later_number_replaces_it(study):
    (failed,) = take_numbers(study, "outside", [ExternalResult(log_id=LOGS[0].id, cause="timeout")])
    assert (study.states[failed.logs] == CAUSE_CODES[Cause.TIMEOUT]).all()
    take_numbers(study, "outside", [ExternalResult(log_id=LOGS[0].id, metrics={"fitness": 0.5})])
    assert column(study, "fitness")[0] == 0.5


def test_a_cause_replaces_the_earlier_numbers_that_are_not_given_with_it(study):
    for result in (
        {"metrics": {"fitness": 0.5, "exec_time": 1}},
        {"metrics": {"exec_time": 9}, "cause": "timeout"},
    ):
        (posted,) = take_numbers(study, "outside", [ExternalResult(log_id=LOGS[0].id, **result)])
    assert study.states[posted.logs, 0, 0] == CAUSE_CODES[Cause.TIMEOUT]
    assert column(study, "exec_time")[0] == 9
    assert np.isnan(study.utilities().value[..., 0]).all()


@pytest.mark.parametrize(
    ("miner", "bad", "cause"),
    [
        ("inside", {"log_id": LOGS[1].id}, "It has: outside"),
        ("outside", {"log_id": "nothing"}, "no log 'nothing'"),
        ("outside", {"log_id": LOGS[0].id}, "repeated"),
        ("outside", {"log_id": LOGS[1].id, "metrics": {"fitnes": 1}}, "Did you mean 'fitness'"),
        ("outside", {"log_id": LOGS[1].id, "metrics": {"exec_time": 1.7e308}}, "null and a 'cause'"),
    ],
)
def test_a_batch_with_a_mistake_is_refused_whole(study, miner, bad, cause):
    good = ExternalResult(log_id=LOGS[0].id, metrics={"fitness": 1})
    with pytest.raises(InputError, match=cause):
        take_numbers(study, miner, [good, ExternalResult(**bad)])
    assert np.isnan(study.values).all()


def test_an_added_miner_gets_the_same_values_as_from_the_start_and_only_its_work_is_done(quiet):
    def first_variant(log):
        return Log.from_variants(log.variants()[:1])

    request = {"features": {"nusa": [1, 2]}, "metrics": [mined_events], "base_sample": 6}
    before, steps = run_study(request, miners=[identity], **quiet), []
    after = extend_study(before, [first_variant], workers=quiet["workers"], progress=steps.append)
    together = run_study(request, miners=[identity, first_variant], **quiet)
    np.testing.assert_array_equal(after.study.values, together.study.values)
    assert steps[-1][:3] == ("measuring", len(before.study.sample.logs), len(before.study.sample.logs))
    assert {step.stage for step in steps} == {"measuring"}
    assert before.study.spec.labels == ["identity"]
    assert not add_miners(after.study, ["first_variant"]).partial
    with pytest.raises(InputError, match="own 'label'"):
        add_miners(after.study, [MinerSpec(name="split", label="identity")])
