"""Joining a study on a server, and removing its miners."""

import numpy as np

from shaining import Client, load_study
from shaining.api.join import unmeasured_join
from tests.service.inputs import UTILITIES, refused, values

JOIN = {"miners": [{"name": "freely", "label": "new"}], "sample": 12, "seed": 3}


def without(server, study, *labels):
    answer = server.http.delete(f"{study['url']}/miners", params={"miner": labels})
    assert answer.status_code == 202, answer.text
    return server.ended(answer.json())


def test_a_shipped_study_is_joined_on_the_librarys_sample(server, paper_file):
    with Client(server.url, api_key="") as client:
        paper = client.study("paper")
        planned = paper.plan_join(["raising"], sample=12, seed=3)
        assert (planned.owed, planned.logs) == ({"raising": 12}, 12) and "no model" in planned.warnings[0]
        joined = paper.join(**JOIN, idempotency_key="joining").wait(False)
        assert paper.join(**JOIN, idempotency_key="joining").id == joined.id
        study = joined.load().study
        assert joined.remove_miners("freely").wait(False).spec.labels == ["new"]
    own = unmeasured_join(load_study(paper_file), "alpha", {"sample": 12, "seed": 3, "metrics": ["size"]})
    assert (study.sample.logs, study.spec.cut.study) == (own.sample.logs, "paper")
    assert study.provenance == load_study(paper_file).provenance
    np.testing.assert_array_equal(study.values[:, 0], study.values[:, 1])
    assert "whole study" in refused(server.http.post(f"{joined.url}/join", json=JOIN), 422)
    too_long = JOIN | {"limits": {"seconds": 7 * 86400}}
    assert "SHAINING_MAX_SECONDS" in refused(server.http.post("/v1/studies/paper/join", json=too_long), 422)


def test_removing_miners_leaves_the_others_measurements_and_errors_and_renews_the_summaries(server):
    more = ["raising", {"name": "freely", "label": "a/../b&c"}, {"name": "far", "external": True}]
    study = server.run(f"{server.post('/v1/studies/paper/copy')['url']}/miners", {"miners": more})
    url, errors = study["url"], server.items(f"{study['url']}/errors")
    assert without(server, study, "freely", "far")["awaiting"] == {}
    assert server.items(f"{url}/errors") == errors != []
    assert without(server, study, "raising")["status"] == "succeeded"
    assert values(server, study) == values(server, {"url": "/v1/studies/paper"})
    assert server.items(f"{url}/errors") == []
    assert server.items(f"{url}/ranking", metric="steps") == server.items(
        "/v1/studies/paper/ranking", metric="steps"
    )
    assert {row["miner"] for row in server.items(f"{url}/importance")} == {"a/../b&c"}
    assert "needs a miner" in refused(server.http.delete(f"{url}/miners", params={"miner": "a/../b&c"}), 422)
    refused(server.http.delete(f"{url}/miners", params={"miner": "freely"}), 404)
    refused(server.http.delete("/v1/studies/paper/miners", params={"miner": "freely"}), 409)


def test_an_imported_table_loses_only_that_miner(server):
    other = UTILITIES.split(b"\n", 1)[1].replace(b"m,", b"n,").replace(b"0.25", b"0.75")
    study = server.upload(UTILITIES + other, "table.csv", "/v1/studies/import")
    before = server.items(f"{study['url']}/utilities", miner="n")
    assert without(server, study, "m")["status"] == "succeeded"
    assert server.items(f"{study['url']}/utilities") == before


def test_a_miner_is_removed_from_a_running_study_only_after_cancelling(server):
    study = server.post("/v1/studies/paper/join", JOIN | {"miners": ["hanging", *JOIN["miners"]]})
    assert "cancel it" in refused(server.http.delete(f"{study['url']}/miners?miner=hanging"), 409)
    server.post(f"{study['url']}/cancel")
    assert without(server, study, "hanging")["status"] == "cancelled"
    assert server.run(f"{study['url']}/resume")["status"] == "succeeded"
    assert not server.get(f"{study['url']}/importance")["partial"]
