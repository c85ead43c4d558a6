"""A problem has a stable type, and points to every wrong field at once."""

import json

import pytest

import shaining
from app.http.problems import TYPES
from tests.service.inputs import SMALL, table
from tests.service.server import ROOT

WRONG = {"miners": ["split", "nope"], "metrics": ["size", "nope"]}
BOTH = "/miners/1 /metrics/1"
STEP = {"contestants": ["SM1", "no"], "feature_names": ["no", "n_unique_start_activities", "tlv"]}


def pointers(response):
    assert response.status_code in (404, 413, 422), response.text
    errors = response.json()["errors"]
    assert all(error["detail"] for error in errors)
    return sorted(error.get("in", "") + error["pointer"] for error in errors)


@pytest.mark.parametrize(
    ("url", "body", "expected"),
    [
        (
            "studies",
            WRONG | {"features": {"ratio_top_5_variants": {"min": 0, "max": 5, "steps": 3}}},
            f"{BOTH} /features/ratio_top_5_variants/max",
        ),
        (
            "studies",
            WRONG | {"features": {"nusa": [0, 1, "x"], "a/~b": [1], "tlv": {"min": 1}}, "seed": -1, "sed": 1},
            f"{BOTH} /features/nusa/0 /features/nusa/2 /features/a~1~0b /features/tlv/max "
            "/features/tlv/steps /seed /sed",
        ),
        (
            "studies",
            SMALL
            | {
                "miners": [{"name": "split", "params": {"eta": 7, "zeta": 1}}, {"name": "nope"}, 3],
                "tolerance": {"aq1": 1},
                "max_players": 3,
                "max_draws": 5,
                "limits": {"seconds": 9999, "states": 0},
                "generator": {"traces": [5, 0], "nope": 1},
                "predictors": ["nope"],
            },
            "/miners/0/params/eta /miners/0/params/zeta /miners/1/name /miners/2 /tolerance/aq1 /max_players "
            "/max_draws /limits/seconds /limits/states /generator/traces/1 /generator/nope /predictors/0",
        ),
        (
            "studies",
            WRONG | {"preset": "nope", "generator": {"name": "no"}},
            f"{BOTH} /preset /generator/name",
        ),
        ("studies", WRONG, f"{BOTH} /features"),
        ("studies", {"kind": "nope"}, "/kind"),
        (
            "studies",
            WRONG
            | {"kind": "nope", "features": {"no": [1], "tlv": [1]}, "seed": -1, "replicates": 1, "a": 1},
            f"{BOTH} /kind /features/no /seed /a",
        ),
        (
            "studies",
            [{"pipeline_step": "other"}, STEP | {"feature_values": [[1], [0, 1], []]}],
            "/1/contestants/1 /1/feature_names/0 /1/feature_values/1/0 /1/feature_values/2",
        ),
        (
            "studies?dry_run=maybe",
            STEP
            | {
                "feature_values": [["x"], [0], 1],
                "system_params": {"generator_params": {"config_space": {"mode": [9, 5]}}},
            },
            "/contestants/1 /feature_names/0 /feature_values/0/0 /feature_values/1/0 /feature_values/2 "
            "/system_params/generator_params/config_space/mode query/dry_run",
        ),
        ("studies", STEP | {"feature_values": []}, "/contestants/1 /feature_names/0 /feature_values"),
        ("studies/no/miners", {"miners": ["no"], "a": 1}, "path/id /miners/0 /a"),
        (
            "studies",
            WRONG | {"factors": {"noise": [0, 5], "nope": [1], "split.eta": [0.5]}, "replicates": 1},
            f"{BOTH} /factors/noise/1 /factors/nope /replicates",
        ),
        (
            "studies",
            WRONG
            | {"kind": "masks", "log_id": "no", "masks": {"top_variants": 0, "no": True, "repeats": []}},
            f"{BOTH} /log_id /masks/top_variants /masks/no /masks/repeats",
        ),
        (
            "studies",
            WRONG | {"kind": "features", "log_id": "LOG", "features": ["tlv", "no", "tlv", 1]},
            f"{BOTH} /features/1 /features/2 /features/3",
        ),
        ("studies?dry_run=maybe", SMALL | WRONG, f"{BOTH} query/dry_run"),
        ("studies?a=1&b=2", SMALL | WRONG | {"seed": "x"}, f"{BOTH} /seed query/a query/b"),
        (
            "evaluations",
            WRONG
            | {"log_id": "LOG", "model_ids": ["no"], "weights": {"cfc": 1, "size": -1}, "masks": ["no"]},
            f"{BOTH} /model_ids/0 /weights/cfc /weights/size /masks/0",
        ),
        (
            "advice",
            {"miners": [{"name": "x", "external": True}, "no"], "weights": {"no": 1}, "min_fitness": 2},
            "/log_id /miners/0/external /miners/1 /weights/no /min_fitness",
        ),
        (
            "studies/paper/join",
            WRONG | {"features": ["aq1"], "against": ["no"], "sample": "some"},
            f"{BOTH} /features/0 /against/0 /sample",
        ),
        ("studies/STUDY/miners", {"miners": ["no", "nor"]}, "/miners/0 /miners/1"),
        (
            "studies/STUDY/results",
            {"miner": "no", "results": [{"log_id": "no", "metrics": {"no": 1, "steps": 1e200}}]},
            "/miner /results/0/log_id /results/0/metrics/no /results/0/metrics/steps",
        ),
        ("studies/paper/lookup", {"features": {"no": 1, "nor": 2, "tlv": 2}}, "/features/no /features/nor"),
        ("logs/LOG/features", {"features": ["no", "tlv", "nor"]}, "/features/0 /features/2"),
        (
            "feature-selection",
            {"log_ids": ["no"], "features": ["no"], "steps": 0},
            "/log_ids/0 /features/0 /steps",
        ),
    ],
)
def test_every_wrong_field_of_a_body_is_named_at_once(server, log, study, url, body, expected):
    url = url.replace("STUDY", study["id"]).replace("LOG", log["id"])
    body = json.loads(json.dumps(body).replace("LOG", log["id"]))
    assert pointers(server.http.post(f"/v1/{url}", json=body)) == sorted(expected.split())


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (
            "studies/paper/shapley?miner=no&metric=no&limit=-1&a=1",
            "query/a query/limit query/metric query/miner",
        ),
        ("studies/paper/figures/no?miner=no&width=x", "path/name query/miner query/width"),
        ("studies/paper/explanation?miner=no", "query/miner"),
        ("studies/paper/tables/importance?log_id=a&coalition=", "query/coalition query/log_id"),
        ("studies/paper/tables/logs?format=latex", "query/format"),
        ("logs/no", "path/id"),
        ("logs/LOG/features?feature=no,average_edit_distance&feature=tlv&feature=nor", "query/feature " * 3),
        ("models/no/file?format=no", "path/id query/format"),
        ("miners?miner=no&miner=split&miner=nor", "query/miner " * 2),
    ],
)
def test_every_wrong_field_of_a_url_is_named_at_once(server, log, url, expected):
    assert pointers(server.http.get(f"/v1/{url.replace('LOG', log['id'])}")) == sorted(expected.split())


@pytest.mark.parametrize(
    ("url", "form", "expected"),
    [
        ("logs?a=1", {"header_row": "x", "no": "1"}, "/header_row /no query/a"),
        ("logs", {"case_column": "no"}, "/case_column"),
        ("models", {}, "/file"),
        ("filter", {"masks": '["no", "repeats", "nor"]', "log_id": "no"}, "/log_id /masks/0 /masks/2"),
        (
            "filter",
            {"masks": '{"no": 1, "top_variants": 0}', "answer": "a"},
            "/answer /masks/no /masks/top_variants",
        ),
        ("filter?a=1", {"masks": "[", "header_row": "x"}, "/header_row /masks query/a"),
        ("studies/import", {"features": "[1", "no": "1"}, "/features /no"),
        ("feature-selection?a=1", {"steps": "0"}, "/steps query/a"),
    ],
)
def test_every_wrong_field_of_a_form_is_named_at_once(server, url, form, expected):
    answer = server.http.post(f"/v1/{url}", files={"file": table(["ab"])}, data=form)
    assert pointers(answer) == expected.split()


def test_a_body_that_cannot_be_read_hides_no_other_mistake(server):
    answer = server.http.post("/v1/studies?a=1&dry_run=maybe", content="{")
    assert pointers(answer) == ["", "query/a", "query/dry_run"]


def test_each_wrong_model_of_a_batch_is_named(server):
    job = server.run("/v1/studies", SMALL | {"miners": [{"name": "mine", "external": True}]})
    first, second, *_ = {row["log_id"] for row in server.items(f"{job['url']}/logs")}

    def post(miner, *names):
        files = [("files", (f"{name}.pnml", b"<")) for name in names]
        return pointers(server.http.post(f"{job['url']}/models", files=files, data={"miner": miner}))

    assert post("no", "no", first, first) == ["/files/0", "/files/2", "/miner"]
    assert post("mine", first, second) == ["/files/0", "/files/1"]


def test_the_client_raises_with_the_type_the_fields_and_each_cause(server):
    with shaining.Client(server.url, api_key="") as client, pytest.raises(shaining.InputError) as raised:
        client.plan(SMALL | WRONG)
    assert raised.value.type == "urn:shaining:problem:invalid-request"
    assert [error["pointer"] for error in raised.value.errors] == BOTH.split()
    assert "Unknown miner 'nope'" in str(raised.value) and "Unknown metric 'nope'" in str(raised.value)


def test_types_tell_problems_of_one_status_apart_and_are_in_the_manual(server):
    answers = {
        "past-limit": server.http.post("/v1/studies", json=SMALL | {"limits": {"seconds": 9999}}),
        "columns-needed": server.http.post("/v1/logs", files={"file": b"x,y\n1,2\n3,4\n"}),
    }
    for name, answer in answers.items():
        assert (answer.status_code, answer.json()["type"]) == (422, f"urn:shaining:problem:{name}")
    manual = (ROOT / "docs/api.md").read_text()
    assert [name for name in TYPES.values() if f"`{name}`" not in manual] == ["abandoned"]


def test_a_405_lists_all_methods_of_the_path(server):
    for path, methods in json.loads((ROOT / "openapi.json").read_text())["paths"].items():
        answer = server.http.put(path.replace("{id}", "paper"))
        allowed = set(answer.headers["Allow"].lower().split(", "))
        expected = {*methods, *["head"] * ("get" in methods)}
        # `import` is also an id.
        assert answer.status_code == 405 and (allowed == expected or path.endswith("/import")), path
    assert server.http.head("/v1/logs").status_code == 200
    for path in ("/", "/dashboard/main.js"):
        assert server.http.put(path).headers["Allow"] == "GET, HEAD"
