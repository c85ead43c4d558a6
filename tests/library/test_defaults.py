"""None for an optional argument stands for its default."""

import inspect

import pytest

import shaining
from shaining import Feature, InputError, Log, Metric, Miner, Parameter
from shaining.advice.request import AdviceRequest
from shaining.analyses import ANALYSES
from shaining.defaults import none_as_default
from shaining.files.options import ReadOptions
from shaining.measuring.evaluation import EvaluationRequest
from shaining.studies.join import JoinRequest
from shaining.studies.request import MasksRequest, StudyRequest
from tests.library.parts import identity, mean_length, mined_events, scored_events

LOG = Log.from_traces(["abc", "acb", "abc", "ad"])


def nothing(call, request=None):
    """None for each optional argument of the call, and for each key of the request that it takes."""
    optional = (one for one in inspect.signature(call).parameters.values() if one.default is not one.empty)
    keys = set(request.model_fields) - {"log_id", "model_ids"} if request else ()
    return dict.fromkeys([*(one.name for one in optional), *keys])


@pytest.fixture(scope="module")
def study(quiet):
    parts = {"miners": [identity], "metrics": [mean_length]}
    return shaining.run_study(features={"nusa": [1, 2]}, base_sample=10, **parts, **quiet)


def test_none_is_left_out_by_position_or_by_name_unless_the_argument_is_required():
    @none_as_default
    def call(needed, first=1, second=2, **more):
        return needed, first, second, more

    assert call(None, None, 0, gone=None, kept=False) == (None, 1, 0, {"kept": False})
    assert call(needed=None, second=None) == (None, 1, 2, {})
    with pytest.raises(TypeError, match="positional"):
        call(1, 2, 3, None)


@pytest.mark.parametrize(
    ("call", "request_type", "arguments", "given", "answer"),
    [
        (
            shaining.evaluate,
            EvaluationRequest,
            [LOG],
            {"metrics": [scored_events]},
            lambda f: f["score"].to_json(),
        ),
        (shaining.advise, AdviceRequest, [LOG], {"trials": 4}, lambda advice: advice.model_dump()),
        (shaining.explain, MasksRequest, [LOG], {"miners": [identity], "metrics": [mined_events]}, None),
        (
            shaining.run_study,
            StudyRequest,
            [],
            {"features": {"nusa": [1]}, "logs": [LOG], "miners": [identity], "metrics": [mean_length]},
            None,
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_call_with_none_everywhere_answers_as_without(quiet, call, request_type, arguments, given, answer):
    answer = answer or (lambda results: (results.study.spec, results.utilities().to_json()))
    with_none = call(*arguments, **nothing(call, request_type) | given | quiet)
    assert answer(with_none) == answer(call(*arguments, **given, **quiet))


def test_a_join_takes_none_and_then_shows_its_bar(study, quiet, capsys):
    miner, options = Miner("again", identity), nothing(shaining.join_study, JoinRequest)
    options = {name: None for name in options if name != "miners"} | {"workers": quiet["workers"]}
    joined = shaining.join_study(study, miner, **options)
    assert "measuring: 100%" in capsys.readouterr().err
    assert joined.study.spec == shaining.join_study(study, miner, **quiet).study.spec


def test_none_does_not_override_a_key_of_the_spec():
    with pytest.raises(InputError, match="nobody"):
        shaining.run_study({"preset": "quick", "miners": ["nobody"]}, miners=None, workers=0)


def test_results_and_their_files_take_none(study, tmp_path):
    for name, analysis in ANALYSES.items():
        assert study.table(name, **dict.fromkeys(analysis.filters)).equals(study.table(name))
    assert study.method(None) == study.method()
    shaining.save_study(study.study, tmp_path / "study.zip", None, None)
    assert shaining.load_study(tmp_path / "study.zip", None, None).summaries


def test_logs_and_parts_take_none():
    assert shaining.read_log([["a", "b"]], **nothing(shaining.read_log, ReadOptions)) == Log.from_traces(
        ["ab"]
    )
    assert shaining.compute_features(LOG, None, None) == shaining.compute_features(LOG)
    for part in (Feature, Metric, Miner):
        assert part("name", identity, **nothing(part)) == part("name", identity)
    assert Parameter(0.5, None, None, None) == Parameter(0.5)
    assert shaining.command_miner("name", "true {log} {model}", description=None).description == ""
