"""Python, the client and HTTP name the same wrong fields, all at once."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shaining
from shaining.measuring.evaluation import EvaluationRequest
from shaining.specs.validation import MAX_MISTAKES, parse
from tests.service.inputs import TRACES

LOG = [list(trace) for trace in TRACES]
MISSPELT = {"miners": ["split", "indutive"], "metrics": ["size", "fitnes"]}
# Each is a key of a request, a wrong value for it, and the fields that are then wrong.
MINERS = [
    ("miners", ["indutive", "split", 3], ["/miners/0", "/miners/2"]),
    ("miners", [{"name": "splitt", "lable": "a"}], ["/miners/0/name", "/miners/0/lable"]),
    (
        "miners",
        [{"name": "split", "params": {"eta": 7, "x": 1}}],
        ["/miners/0/params/eta", "/miners/0/params/x"],
    ),
]
OF_ALL = [
    *MINERS,
    ("metrics", ["fitnes", "size", None], ["/metrics/0", "/metrics/2"]),
    ("limits", {"states": 0, "second": 1}, ["/limits/states", "/limits/second"]),
    ("colour", 1, ["/colour"]),
]
MASKS = [
    ("masks", ["repeat", "repeats", 1], ["/masks/0", "/masks/2"]),
    (
        "masks",
        {"top_variants": 0, "repeats": "x", "no": True},
        ["/masks/top_variants", "/masks/repeats", "/masks/no"],
    ),
]
WEIGHTS = [("weights", {"sise": 1, "size": -1}, ["/weights/sise", "/weights/size"])]
SAMPLING = [("seed", -1, ["/seed"]), ("max_players", 9, ["/max_players"])]
GENERATING = [
    *SAMPLING,
    ("generator", {"name": "nativ"}, ["/generator/name"]),
    ("generator", {"traces": [5, 0], "x": 1}, ["/generator/traces/1", "/generator/x"]),
    ("tolerance", {"ekbr3": 1, "no": 1}, ["/tolerance/ekbr3", "/tolerance/no"]),
    ("predictors", ["tlv", "trace_len_variance", "no"], ["/predictors/1", "/predictors/2"]),
]
GRID = [
    ("features", {"nusa": [0, 1, "x"], "no": [1]}, ["/features/nusa/0", "/features/nusa/2", "/features/no"]),
    (
        "features",
        {"tlv": [], "rt5v": {"min": 0, "max": 5}},
        ["/features/tlv", "/features/rt5v/max", "/features/rt5v/steps"],
    ),
]
FACTORS = [("factors", {"noise": [0, 5], "nois": [1]}, ["/factors/noise/1", "/factors/nois"])]
# Per call: its URL, the keys that only HTTP needs, the keys of a right request, and its possible mistakes.
CALLS = {
    "grid": ("studies", {}, {"preset": "quick"}, OF_ALL + GENERATING + GRID),
    "factors": ("studies", {}, {"preset": "factors"}, OF_ALL + SAMPLING + FACTORS),
    "features": ("studies", {"log_id"}, {"kind": "features"}, OF_ALL + GENERATING),
    "masks": ("studies", {"log_id"}, {"kind": "masks"}, OF_ALL + MASKS),
    "evaluate": ("evaluations", {"log_id"}, {}, OF_ALL + MASKS + WEIGHTS),
    "advise": ("advice", {"log_id"}, {}, OF_ALL + MASKS + WEIGHTS),
    "join": (
        "studies/paper/join",
        {},
        {"miners": ["split"]},
        [*OF_ALL, *SAMPLING, ("against", ["no"], ["/against/0"])],
    ),
}


@pytest.fixture
def refusals(server, log, reference):
    """Makes one wrong call in Python and over HTTP, and returns the pointers and details of each."""
    in_python = {
        "grid": shaining.run_study,
        "factors": shaining.run_study,
        "features": lambda request: shaining.explain(LOG, **request),
        "masks": lambda request: shaining.explain(LOG, **request),
        "evaluate": lambda request: shaining.evaluate(LOG, **request),
        "advise": lambda request: shaining.advise(LOG, **request),
        "join": lambda request: shaining.join_study(reference, **request),
    }

    def refuse(call, wrong):
        url, ids, right, _ = CALLS[call]
        with pytest.raises(shaining.InputError) as raised:
            in_python[call](right | wrong)
        answer = server.http.post(f"/v1/{url}", json=right | wrong | dict.fromkeys(ids, log["id"]))
        assert answer.status_code == 422 and answer.json()["detail"] == str(raised.value)
        return (
            {"".join(f"/{part}" for part in path): detail for path, detail in raised.value.mistakes},
            {error["pointer"]: error["detail"] for error in answer.json()["errors"]},
        )

    return refuse


@pytest.mark.parametrize("call", CALLS)
def test_a_misspelt_miner_and_metric_are_two_mistakes(refusals, call):
    in_python, over_http = refusals(call, MISSPELT)
    assert in_python == over_http and list(in_python) == ["/miners/1", "/metrics/1"]
    assert "Did you mean 'inductive'" in in_python["/miners/1"]
    assert "Did you mean 'fitness'" in in_python["/metrics/1"]


@pytest.mark.parametrize("call", CALLS)
def test_any_mix_of_mistakes_has_the_same_fields_in_python_and_over_http(refusals, call):
    @settings(max_examples=20)
    @given(st.lists(st.sampled_from(CALLS[call][3]), min_size=1, unique_by=lambda mistake: mistake[0]))
    def check(mistakes):
        in_python, over_http = refusals(call, {key: value for key, value, _ in mistakes})
        assert in_python == over_http
        assert set(in_python) == {field for *_, fields in mistakes for field in fields}

    check()


def test_the_client_has_the_mistakes_of_the_library(server):
    request = {"features": {"a/~b": [1]}} | MISSPELT
    with pytest.raises(shaining.InputError) as here:
        shaining.run_study(request)
    with shaining.Client(server.url, api_key="") as client, pytest.raises(shaining.InputError) as there:
        client.plan(request)
    assert there.value.mistakes == here.value.mistakes
    assert [path for path, _ in here.value.mistakes] == [("features", "a/~b"), ("miners", 1), ("metrics", 1)]


def test_an_answer_lists_no_more_mistakes_than_its_limit(server):
    request = {"preset": "quick", "metrics": [f"metric {n}" for n in range(20 * MAX_MISTAKES)]}
    problem = server.http.post("/v1/studies", json=request).json()
    assert [error["pointer"] for error in problem["errors"]] == [f"/metrics/{n}" for n in range(MAX_MISTAKES)]
    assert problem["detail"].endswith(f"Further mistakes: {MAX_MISTAKES - 10}.")


@pytest.mark.parametrize(
    ("url", "body", "status", "fields"),
    [
        ("evaluations", {"log_id": "no", "model_ids": ["no"]}, 404, ["/log_id", "/model_ids/0"]),
        ("evaluations", {"log_id": "no", "miners": ["no"]}, 422, ["/miners/0", "/log_id"]),
        ("studies/no/join", {"miners": ["split"]}, 404, ["/id"]),
        ("studies/paper/lookup", {"log_id": "no"}, 404, ["/log_id"]),
        (
            "studies",
            {"preset": "quick", "generator": {"name": "stored", "log_ids": ["no", "nor"]}},
            404,
            ["/generator/log_ids/0", "/generator/log_ids/1"],
        ),
    ],
)
def test_the_status_is_404_where_nothing_is_wrong_but_ids(server, url, body, status, fields):
    answer = server.http.post(f"/v1/{url}", json=body)
    assert (answer.status_code, [error["pointer"] for error in answer.json()["errors"]]) == (status, fields)


def test_models_for_an_unknown_study_are_not_read(server):
    answer = server.http.post("/v1/studies/no/models", data={"miner": "a"}, files={"files": ("a.pnml", b"<")})
    assert (answer.status_code, [error["pointer"] for error in answer.json()["errors"]]) == (404, ["/id"])


def test_an_unknown_kind_is_checked_as_the_kind_that_has_its_keys(server, log):
    answer = server.http.post("/v1/studies", json={"kind": "mask", "log_id": log["id"], "masks": ["no"]})
    assert [error["pointer"] for error in answer.json()["errors"]] == ["/kind", "/masks/0"]


def test_the_generator_stored_needs_no_ids_on_a_server_also_beside_empty_options(server, log):
    request = {"preset": "quick", "generator": {"name": "stored", "traces": None}}
    assert log["id"] in server.post("/v1/studies?dry_run=true", request)["spec"]["generator"]["log_ids"]


def test_a_stored_request_opens_without_what_it_names():
    stored = {"log_id": "gone", "miners": [{"name": "uninstalled"}], "weights": {"uninstalled": 1}}
    assert parse(EvaluationRequest, stored).model_dump(exclude_unset=True) == stored
