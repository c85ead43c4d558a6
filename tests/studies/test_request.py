import math

import pytest
from pydantic import TypeAdapter

from shaining.errors import InputError, LimitError
from shaining.features import PAPER_FEATURES, find_feature
from shaining.specs.kinds import GridSpec
from shaining.studies.kinds import resolve
from shaining.studies.request import AnyStudyRequest, FeaturesRequest, MasksRequest, StudyRequest

ONE = {"features": {"tlv": [1, 2]}}


def test_only_features_are_required():
    spec = resolve({"features": {"rt5v": {"min": 0.1, "max": 0.5, "steps": 5}, "tlv": [18, 2]}})
    assert spec.features == {"ratio_top_5_variants": [0.1, 0.2, 0.3, 0.4, 0.5], "trace_len_variance": [2, 18]}
    assert (spec.max_players, spec.replicates, spec.seed, spec.base_sample) == (2, 3, 0, 100)
    assert spec.labels == ["inductive", "ilp", "split"]
    assert len(spec.metrics) == 8


def test_the_paper_preset_has_the_papers_coalitions_and_can_be_overridden():
    spec = resolve("paper")
    assert (len(spec.lattice) - 1, spec.replicates, spec.base_sample) == (80 + 2_800 + 56_000, 1, 1000)
    assert len(resolve(StudyRequest(preset="paper", max_players=2)).lattice) - 1 == 80 + 2_800
    limits = resolve({"preset": "paper", "limits": {"seconds": 9}}).limits
    assert (limits.seconds, limits.states) == (9, spec.limits.states) != (9, resolve("quick").limits.states)


@pytest.mark.parametrize(
    ("feature", "values", "tolerance"),
    [("tlv", [0, 10, 14], 2), ("tlkh", [-0.5], 0.05), ("nusa", [1, 1.2], 0.5), ("nusa", [1, 5], 2)],
)
def test_the_default_tolerance_follows_the_values(feature, values, tolerance):
    assert list(resolve({"features": {feature: values}}).tolerance.values()) == [tolerance]


def test_two_settings_of_a_miner_are_told_apart_by_their_labels():
    miners = ["split", {"name": "split", "params": {"eta": 0.9}, "label": "strict"}]
    assert [(miner.label, miner.params) for miner in resolve(ONE | {"miners": miners}).miners] == [
        ("split", {"epsilon": 0.1, "eta": 0.4}),
        ("strict", {"epsilon": 0.1, "eta": 0.9}),
    ]


@pytest.mark.parametrize("generator", [{}, {"name": "gedi"}, {"name": "stored", "log_ids": ["b", "a", "b"]}])
def test_a_spec_survives_json_and_asking_for_it_again(generator):
    spec = resolve({"preset": "quick", "generator": generator})
    assert GridSpec.model_validate_json(spec.model_dump_json()) == spec
    assert resolve(spec.model_dump(mode="json")) == spec
    assert resolve(TypeAdapter(AnyStudyRequest).validate_json(spec.model_dump_json())) == spec
    with pytest.raises(InputError, match="log_id"):
        resolve(spec.model_dump(mode="json") | {"log_id": "a"})


@pytest.mark.parametrize(
    ("request_", "mend"),
    [
        ({}, "at least one feature"),
        ({"preset": "quik"}, "Did you mean 'quick'"),
        ({"features": {"trace_len_varianse": [1]}}, "Did you mean 'trace_len_variance'"),
        ({"features": {"within_day_mean": [1]}}, "needs timestamps"),
        ({"features": {"tlv": []}}, "empty"),
        ({"features": {"tlv": [1, 1.0]}}, "value 1.0 is repeated"),
        ({"features": {"tlv": [1], "trace_len_variance": [2]}}, "repeated"),
        ({"features": {"tlv": [math.nan]}}, "features.tlv.0: .*finite"),
        ({"features": {"tlv": [math.inf]}}, "features.tlv.0: .*finite"),
        ({"features": {"tlv": ["1"]}}, "features.tlv.0: .*number"),
        ({"features": {"tlv": {"min": 2, "max": 1, "steps": 3}}}, "'min' below 'max'"),
        ({"features": {"tlv": {"min": 1, "max": 2, "steps": 10**9}}}, "steps: .*1000"),
        (ONE | {"max_players": 2}, "Set max_players to 1"),
        (ONE | {"miners": ["inductiv"]}, "Did you mean 'inductive'"),
        (ONE | {"miners": []}, "at least one miner"),
        (ONE | {"miners": ["split", "split"]}, "own 'label'"),
        (ONE | {"miners": [{"name": "split", "params": {"etta": 1}}]}, "Did you mean 'eta'"),
        (ONE | {"miners": [{"name": "split", "params": {"eta": 2}}]}, "from 0 to 1"),
        (ONE | {"metrics": ["fitnes"]}, "Did you mean 'fitness'"),
        (ONE | {"metrics": []}, "at least one metric"),
        (ONE | {"replicate": 2}, "replicate: Unknown key"),
        (ONE | {"replicates": 10**6}, "replicates: .*1000"),
        (ONE | {"tolerance": {"aq1": 1}}, "not among"),
        (ONE | {"base_sample": 10, "max_draws": 5}, "at least base_sample"),
        (ONE | {"generator": {"name": "gedy"}}, "Did you mean 'gedi'"),
        (ONE | {"generator": {"traces": [9, 3]}}, "descends"),
        (ONE | {"generator": {"n_trials": 5}}, "belongs to the generator 'gedi'"),
        (ONE | {"generator": {"name": "stored"}}, "log_ids"),
        (ONE | {"generator": {"name": "masks"}}, "'kind': 'masks'"),
    ],
)
def test_a_mistake_is_refused_with_what_to_change(request_, mend):
    with pytest.raises(InputError, match=mend):
        resolve(request_)


@pytest.mark.parametrize(
    ("steps", "others", "what"),
    [
        (1000, {"max_players": 8}, "coalitions, and the limit"),
        (10, {"replicates": 1000}, "coalitions times replicates"),
        (4, {"max_players": 7}, None),
    ],
)
def test_a_study_is_sized_without_building_it(steps, others, what):
    spans = {name: find_feature(name).paper_range for name in PAPER_FEATURES}
    grid = {name: {"min": low, "max": high, "steps": steps} for name, (low, high) in spans.items()}
    request = {"features": grid} | others
    if what:
        with pytest.raises(LimitError, match=what):
            resolve(request)
    else:
        assert "lattice" not in vars(resolve(request))


def test_the_kind_selects_the_request():
    parse = TypeAdapter(AnyStudyRequest).validate_python
    requests = [ONE, {"kind": "features", "log_id": "x"}, {"kind": "masks", "log_id": "x"}]
    assert [type(parse(request)) for request in requests] == [StudyRequest, FeaturesRequest, MasksRequest]
    for bad in ({"kind": "mask"}, {"kind": []}, [], None):
        with pytest.raises(ValueError, match="'masks' or 'activities'"):
            parse(bad)
