"""What a request may hold in its URL, and what an upload is."""

import json

import pytest

from tests.service.inputs import PNML, SMALL, refused, table
from tests.service.server import ROOT


def test_every_route_refuses_an_unknown_key_in_its_query(server):
    paths = json.loads((ROOT / "openapi.json").read_text())["paths"]
    for path, method in [(each, method) for each in paths for method in paths[each]]:
        response = server.http.request(method, path.replace("{id}", "paper"), params={"dryrun": "true"})
        assert "not 'dryrun'" in refused(response, 422), path


def test_a_dry_run_is_refused_where_there_is_none(server, study, log):
    before = server.get("/v1/evaluations")["total"], server.get(study["url"])
    for url, body in (
        ("/v1/evaluations", {"log_id": log["id"]}),
        (f"{study['url']}/miners", {"miners": ["alpha"]}),
    ):
        assert "dry_run" in refused(server.http.post(url, json=body, params={"dry_run": True}), 422)
    assert (server.get("/v1/evaluations")["total"], server.get(study["url"])) == before


@pytest.mark.parametrize("name", ["shapley", "importance", "utilities"])
def test_a_filter_takes_several_values(server, name):
    miners = [{"name": "freely", "label": label} for label in ("a", "b,c", "d")]
    job = server.run("/v1/studies", SMALL | {"miners": miners}, headers={"Idempotency-Key": "three"})
    everything = server.items(f"{job['url']}/{name}")
    found = server.items(f"{job['url']}/{name}", miner=["b,c", "a"], feature=["tlv", "nusa"])
    assert found == [row for row in everything if row["miner"] != "d" and row.get("coalition") != {}]
    assert {row["miner"] for row in found} == {"a", "b,c"}


def test_lists_and_catalogues_take_several_values_and_other_keys_only_one(server, study):
    assert [item["name"] for item in server.items("/v1/miners", miner=["ilp", "split"])] == ["ilp", "split"]
    assert study["id"] in [job["id"] for job in server.items("/v1/studies", status=["succeeded", "failed"])]
    for key, values in (("baseline", ["zero", "prior"]), ("limit", [1, 2])):
        assert "one value" in refused(
            server.http.get(f"{study['url']}/importance", params={key: values}), 422
        )


@pytest.mark.parametrize(
    ("url", "content"), [("/v1/logs", table(["jf", "fj"])), ("/v1/models", PNML)], ids=["log", "model"]
)
def test_an_upload_is_neither_renamed_nor_removed_by_another_with_the_same_content(server, url, content):
    names = "january", "february", "january"
    january, *others = (server.upload(content, name, url) for name in names)
    assert len({upload["id"] for upload in (january, *others)}) == 3
    january.get("reading", {}).update(preview=[])
    assert server.get(f"{url}/{january['id']}") == january
    for other in others:
        assert server.http.delete(f"{url}/{other['id']}").status_code == 204
        assert refused(server.http.get(f"{url}/{other['id']}"), 404)
    assert january in server.items(url)
    assert server.http.get(f"{url}/{january['id']}/file").status_code == 200

    again = [server.post(url, files={"file": content}, headers={"Idempotency-Key": "once"}) for _ in range(2)]
    assert again[0] == again[1]
    for upload in (january, again[0]):
        server.http.delete(f"{url}/{upload['id']}")


def test_a_job_keeps_a_deleted_upload_under_its_id_and_apart_from_its_twin(server):
    first, second = (server.upload(table(["twin"]), name) for name in ("first", "second"))
    job = server.run("/v1/evaluations", {"log_id": first["id"], "miners": ["freely"], "metrics": ["steps"]})
    server.http.delete(f"/v1/logs/{first['id']}")
    assert server.get(f"/v1/logs/{first['id']}")["digest"] == second["digest"]
    jobs = [server.items("/v1/evaluations", log_id=id) for id in (first["id"], first["digest"], second["id"])]
    assert jobs == [[job], [job], []]


def test_a_script_that_uploads_its_files_anew_finds_its_job_and_the_log_in_its_tables(server):
    def script():
        log, model = server.upload(table(["ab", "anew"])), server.upload(PNML, "anew.pnml", "/v1/models")
        request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
        bodies = {
            "evaluations": request | {"model_ids": [model["id"]]},
            "studies": request | {"kind": "masks"},
        }
        return log, [
            server.run(f"/v1/{url}", body, headers={"Idempotency-Key": url + "!"})
            for url, body in bodies.items()
        ]

    (log, jobs), (_, again) = script(), script()
    assert again == jobs
    assert {row["log_id"] for row in server.items(f"{jobs[1]['url']}/logs", log_id=log["id"])} == {
        log["digest"]
    }
