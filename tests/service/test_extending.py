"""The read-only study `paper`, and miners that join a study later or run elsewhere."""

import io
import zipfile

import pytest

from tests.pacing import until
from tests.service import plugins
from tests.service.inputs import PNML, SMALL, expected, refused, values

PAPER = {"url": "/v1/studies/paper"}
EXTERNAL = {"name": "mine", "external": True}


def test_the_paper_is_served_at_once_and_is_read_only(launch, reference):
    server = launch().start()
    assert values(server, PAPER) == expected(reference)
    assert server.get(PAPER["url"])["read_only"]
    for response in (
        server.http.delete(PAPER["url"]),
        server.http.post(f"{PAPER['url']}/cancel"),
        server.http.post(f"{PAPER['url']}/miners", json={"miners": ["alpha"]}),
    ):
        assert "copy" in refused(response, 409)

    (row,) = server.get(f"{PAPER['url']}/measurements", metric="weight", limit=1)["items"]
    job = server.run(
        "/v1/evaluations", {"log_id": row["log_id"], "miners": ["freely"], "metrics": ["weight"]}
    )
    assert job["results"][0]["metrics"]["weight"] == row["value"]
    server.http.delete(job["url"])
    assert server.upload(server.http.get(f"/v1/logs/{row['log_id']}/file").content)["digest"] == row["log_id"]


def test_lookup_takes_values_or_a_log(server, reference, log):
    url = f"{PAPER['url']}/lookup"
    found = server.post(url, {"features": {"nusa": 2, "tlv": 9e6}}, params={"metric": "steps"})
    assert found == reference.lookup({"nusa": 2, "tlv": 9e6}, metric="steps").model_dump(mode="json")
    assert [item["cause"] for item in found["left_out"]] == ["above_range"]
    features = server.get(
        f"/v1/logs/{log['id']}/features", feature=",".join(reference.study.spec.kept_features)
    )
    assert server.post(url, {"log_id": log["id"]}) == server.post(url, {"features": features})
    assert "either" in refused(server.http.post(url, json={}), 422)


def test_a_miner_added_to_a_copy_does_only_the_new_work(server, reference, gate):
    copy = server.post(f"{PAPER['url']}/copy")
    assert values(server, copy) == expected(reference)
    for miners in (["dawdling"], ["dawdling"], ["raising"]):
        grown = server.run(f"{copy['url']}/miners", {"miners": miners})
    assert [miner["label"] for miner in grown["spec"]["miners"]] == ["freely", "dawdling", "raising"]
    assert len(gate.calls) == copy["n_logs"]
    old, new = (server.items(f"{copy['url']}/shapley", miner=miner) for miner in ("freely", "dawdling"))
    assert [row["shapley_value"] for row in new] == [row["shapley_value"] for row in old] != []
    assert len(server.get(PAPER["url"])["spec"]["miners"]) == 1


@pytest.fixture
def waiting(server):
    """A study whose own work is done, and the ids of its logs."""
    job = server.run("/v1/studies", SMALL | {"miners": ["freely", EXTERNAL]})
    return job, list(dict.fromkeys(log["log_id"] for log in server.items(f"{job['url']}/logs")))


def test_an_external_miner_downloads_the_logs_and_posts_numbers_in_batches(server, waiting):
    job, log_ids = waiting
    assert job["awaiting"] == {"mine": len(log_ids)}
    assert server.get(f"{job['url']}/utilities")["partial"]
    with zipfile.ZipFile(io.BytesIO(server.http.get(f"{job['url']}/logs.zip").content)) as archive:
        files = {name.removesuffix(".xes"): archive.read(name) for name in archive.namelist()}
    assert list(files) == log_ids
    results = [
        {"log_id": log_id, "metrics": {"weight": xes.count(b"<event") / xes.count(b"<trace")}}
        for log_id, xes in files.items()
    ]
    for batch in (results[:10], results[10:], results[:10]):
        assert server.post(f"{job['url']}/results", {"miner": "mine", "results": batch})["accepted"] == len(
            batch
        )
    assert server.ended(job)["awaiting"] == {}
    ours, theirs = (
        server.get(f"{job['url']}/utilities", miner=m, metric="weight") for m in ("freely", "mine")
    )
    assert [row["value"] for row in theirs["items"]] == [row["value"] for row in ours["items"]]
    assert not theirs["partial"]


def test_posted_models_are_scored_and_keep_their_scores_beside_later_numbers(server, waiting):
    job, log_ids = waiting
    for batch in (log_ids[:5], log_ids, log_ids[:5]):
        files = [("files", (f"{log_id}.pnml", PNML)) for log_id in batch]
        server.post(f"{job['url']}/models", files=files, data={"miner": "mine"})
    assert server.ended(job)["awaiting"] == {}
    server.post(
        f"{job['url']}/results",
        {"miner": "mine", "results": [{"log_id": log_ids[0], "metrics": {"weight": -1}}]},
    )
    rows = server.items(f"{job['url']}/measurements", miner="mine")
    assert {row["value"] for row in rows if row["metric"] == "steps"} == {2}
    assert [row["log_id"] for row in rows if row["value"] == -1] == log_ids[:1]


def test_a_batch_with_one_mistake_is_refused_whole(server, waiting):
    job, log_ids = waiting
    good = {"log_id": log_ids[0], "metrics": {"steps": 1}}
    for miner, bad, words in (
        ("mine", {"log_id": "nothing"}, "no log 'nothing'"),
        ("mine", {"log_id": log_ids[1], "metrics": {"step": 1}}, "'steps'"),
        ("freely", {"log_id": log_ids[1]}, "no external miner"),
    ):
        response = server.http.post(f"{job['url']}/results", json={"miner": miner, "results": [good, bad]})
        assert words in refused(response, 422)
    for name, content, words in (
        (f"{log_ids[1]}.pnml", PNML[:99], log_ids[1]),
        ("x.pnml", PNML, "no log 'x'"),
    ):
        files = [("files", (f"{log_ids[0]}.pnml", PNML)), ("files", (name, content))]
        assert words in refused(
            server.http.post(f"{job['url']}/models", files=files, data={"miner": "mine"}), 422
        )
    assert server.get(job["url"]) == job
    assert {row["cause"] for row in server.items(f"{job['url']}/measurements", miner="mine")} == {"pending"}


@pytest.mark.parametrize("part", [plugins.dawdling, plugins.weight])
@pytest.mark.parametrize("version", [1, 2])
def test_a_restart_goes_on_only_with_the_work_of_the_same_version(
    launch, reference, gate, monkeypatch, part, version
):
    monkeypatch.setattr(part, "version", 1, raising=False)
    gate.close(after=3)
    server = launch(workers=1).start()
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling"]})
    until(lambda: len(gate.calls) > 3 and server.get(job["url"])["progress"]["done"] >= 3)
    server.stop()
    measured, n_before = {log_id for log_id, _ in gate.calls[:3]}, len(gate.calls)

    monkeypatch.setattr(part, "version", version)
    gate.open()
    server = launch().start()
    assert values(server, server.ended(job)) == expected(reference)
    again = measured & {log_id for log_id, _ in gate.calls[n_before:]}
    assert again == (measured if version == 2 else set())
