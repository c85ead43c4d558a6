import pytest

from tests.service.inputs import PNML, POOLS, refused, table
from tests.service.server import until


def test_miners_are_scored_ranked_and_their_models_download(server, log):
    request = {
        "log_id": log["id"],
        "miners": ["freely", "inductive"],
        "metrics": ["fitness", "precision"],
        "weights": {"precision": 1},
    }
    response = server.http.post("/v1/evaluations", json=request)
    assert response.status_code == 202
    ended = server.ended({"url": response.headers["location"]})
    freely, inductive = ended["results"]
    assert [one["miner"] for one in ended["references"]] == ["top-variant", "flower", "prefix-tree"]
    assert freely["metrics"].items() <= ended["references"][1]["metrics"].items()
    assert "flower" in freely["shortfalls"] and "flower" not in inductive["shortfalls"]
    assert freely["metrics"]["fitness"] == inductive["metrics"]["fitness"] == 1
    assert [(r["rank"], r["pareto"]) for r in (freely, inductive)] == [(2, False), (1, True)]

    url = f"/v1/models/{inductive['model_id']}"
    assert server.http.get(f"{url}/picture", params={"format": "png"}).content.startswith(b"\x89PNG")
    assert "<svg" in server.http.get(f"{url}/picture", params={"notation": "bpmn"}).text
    for format in ("pnml", "bpmn", "ptml"):
        document = server.http.get(f"{url}/file", params={"format": format}).content
        model = server.upload(document, f"again.{format}", "/v1/models")
        again = server.run("/v1/evaluations", request | {"miners": None, "model_ids": [model["id"]]})
        assert again["results"][0]["metrics"] == inductive["metrics"]


def test_an_uploaded_model_is_scored_and_outlives_its_deletion_in_the_evaluation(server):
    log, model = server.upload(table(["ab", "abc"])), server.upload(PNML, "ab.pnml", "/v1/models")
    job = server.run("/v1/evaluations", {"log_id": log["id"], "model_ids": [model["id"]]})
    (result,) = job["results"]
    # One log move, against five events and two cheapest runs of two.
    assert result["metrics"]["fitness"] == pytest.approx(1 - 1 / 9)
    assert result["causes"] == {"exec_time": "not_measured"}
    assert [item["id"] for item in server.items("/v1/evaluations", log_id=log["id"])] == [job["id"]]

    url = f"/v1/models/{model['id']}"
    assert server.http.delete(url).status_code == 204
    assert model["id"] not in [item["id"] for item in server.items("/v1/models")]
    assert server.http.get(f"{url}/file").status_code == 200
    server.http.delete(job["url"])
    assert refused(server.http.get(url), 404)


def test_a_pool_is_chosen_and_its_labels_are_matched_or_refused(server):
    log = server.upload(table(["aab"]))
    response = server.http.post("/v1/models", files={"file": POOLS})
    assert "'other', 'Desk'" in refused(response, 422)
    assert [mistake["pointer"] for mistake in response.json()["errors"]] == ["/pool"]
    desk, other = (server.upload(POOLS, "p.bpmn", "/v1/models", pool=pool) for pool in ("Desk", "other"))
    request = {"log_id": log["id"], "model_ids": [desk["id"]], "metrics": ["fitness", "size"]}
    (result,) = server.run("/v1/evaluations", request)["results"]
    assert result["metrics"] == {"fitness": pytest.approx(1 - 2 / 5), "size": 2}
    assert (result["unmatched_labels"], result["unmatched_activities"]) == (["<b>x"], ["b"])
    response = server.http.post("/v1/evaluations", json=request | {"model_ids": [other["id"]]})
    assert "p.bpmn has no label" in refused(response, 422)
    assert "tree" in refused(server.http.get(f"/v1/models/{desk['id']}/file?format=ptml"), 422)


def test_sepsis_has_the_known_precisions(server, shared):
    log = server.upload(shared / "logs/real/sepsis.xes.gz")
    request = {"log_id": log["id"], "miners": ["inductive-infrequent", "split"]}
    request["metrics"] = ["prefix_precision", "precision", "fitting"]
    infrequent, split = (result["metrics"] for result in server.run("/v1/evaluations", request)["results"])
    found = [infrequent["prefix_precision"], split["prefix_precision"]]
    assert found == pytest.approx([0.400295, 0.980142], abs=5e-7)
    assert split["fitting"] == 0 and split["precision"] < 0.7


def test_an_unknown_log_model_or_miner_is_refused_and_leaves_no_job(server, log):
    before = server.get("/v1/evaluations")["total"]
    for change, status, word in (
        ({"log_id": "nothing"}, 404, "log 'nothing'"),
        ({"model_ids": ["nothing"]}, 404, "model 'nothing'"),
        ({"miners": ["indutive"]}, 422, "'inductive'"),
    ):
        assert word in refused(
            server.http.post("/v1/evaluations", json={"log_id": log["id"]} | change), status
        )
    assert server.get("/v1/evaluations")["total"] == before


def test_a_quick_miner_does_not_wait_behind_more_slow_ones_than_there_are_workers(server, log):
    slow = [{"name": "hanging", "label": f"slow-{n}"} for n in range(4)]
    request = {"log_id": log["id"], "miners": [*slow, "inductive"], "metrics": ["size"]}
    run = server.post("/v1/evaluations", request)
    try:
        (done,) = until(lambda: server.get(run["url"])["finished"])
    finally:
        server.http.post(f"{run['url']}/cancel")
    assert done["miner"] == "inductive"
