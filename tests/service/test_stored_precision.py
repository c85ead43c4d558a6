"""Jobs from before precision over whole cases keep their numbers, say so, and go on by prefixes.

The release of that time made `formats/prefix_precision/0003.db`, which stays as it is. Its jobs are
`evaluation`, `study` and `advice`, and a cancelled twin of each, such as `half study`. A name is also the
job's Idempotency-Key.
"""

import shutil
from pathlib import Path

import pytest

from shaining.specs.precision import NOTES, PREFIXES
from tests.service.server import InProcessServer

NOTE = NOTES[PREFIXES]
EVALUATION = {"miners": ["split", "inductive-infrequent"], "masks": {"top_variants": 3}}


@pytest.fixture(scope="module")
def old(tmp_path_factory, paper_file):
    folder = tmp_path_factory.mktemp("old")
    shutil.copy(Path(__file__).parent / "formats/prefix_precision/0003.db", folder / "shaining.db")
    with InProcessServer(folder, workers=1, warm_up=False, paper_file=paper_file) as server:
        listed = (job for kind in ("evaluations", "studies", "advice") for job in server.items(f"/v1/{kind}"))
        server.jobs = {job["name"]: server.get(job["url"]) for job in listed}
        server.log_id = server.jobs["evaluation"]["request"]["log_id"]
        yield server


def scores(evaluation, *metrics):
    rows = (row for row in evaluation["results"] if row["rank"])
    return {row["miner"]: [row["rank"], *(row["metrics"][name] for name in metrics)] for row in rows}


def measured(server, study, miner="split"):
    rows = server.items(f"{study['url']}/measurements", miner=miner)
    return {(row["log_id"], row["metric"]): row["value"] for row in rows}


def test_an_old_evaluation_keeps_its_ranking_and_goes_on_by_prefixes(old):
    stored = old.jobs["evaluation"]
    assert stored["request"]["precision"] == "prefixes"
    assert scores(stored, "precision") == {
        "split": [2, 0.9719101123595506],
        "inductive-infrequent": [1, 0.9154929577464789],
    }
    resumed = old.run(f"{old.jobs['half evaluation']['url']}/resume")
    assert scores(resumed, "precision", "fscore") == scores(stored, "precision", "fscore")


def test_a_new_evaluation_is_over_whole_cases_unless_it_asks_for_prefixes(old):
    request, stored = EVALUATION | {"log_id": old.log_id}, old.jobs["evaluation"]
    new = old.run("/v1/evaluations", request)
    assert new["request"]["precision"] == "whole_cases"
    narrow = old.run("/v1/evaluations", request | {"metrics": ["fitness", "precision"]})
    for evaluation in (new, narrow):
        assert list(evaluation["results"][0]["metrics"])[:3] == ["fitness", "fitting", "precision"]
    assert scores(new, "precision")["split"][1] != scores(stored, "precision")["split"][1]
    assert scores(old.run("/v1/evaluations", stored["request"]), "fscore") == scores(stored, "fscore")
    named = old.run(
        "/v1/evaluations", request | {"metrics": ["fitness", "prefix_precision", "prefix_fscore"]}
    )
    assert scores(named, "prefix_precision", "prefix_fscore") == scores(stored, "precision", "fscore")


def test_a_retry_finds_the_old_job_and_a_request_for_another_precision_does_not(old):
    def retry(url, name, request):
        sent = {"params": {"name": name}, "headers": {"Idempotency-Key": name}}
        return old.http.post(url, json=request | {"log_id": old.log_id}, **sent)

    again = retry("/v1/evaluations", "evaluation", EVALUATION).json()
    assert (again["id"], again["request"]["precision"]) == (old.jobs["evaluation"]["id"], "prefixes")
    advice = {"miners": ["split"], "masks": ["top_variants"], "trials": 12, "min_fitness": 0}
    assert retry("/v1/advice", "advice", advice).json()["id"] == old.jobs["advice"]["id"]
    request = {"miners": ["split"], "metrics": ["size"]}
    assert retry("/v1/evaluations", "new", request).is_success
    assert retry("/v1/evaluations", "new", request | {"precision": "prefixes"}).status_code == 422


def test_old_advice_says_so_and_goes_on_by_prefixes(old):
    stored = old.jobs["advice"]
    assert stored["sentence"] == "Split Miner on the whole log: F-score 0.91."
    resumed = old.run(f"{old.jobs['half advice']['url']}/resume")
    for advice in (stored, resumed):
        assert advice["precision"] == advice["request"]["precision"] == "prefixes"
        assert advice["notes"].count(NOTE) == 1
    assert not resumed["unscored"]
    front = {one["model_id"]: one["metrics"] for one in resumed["front"]}
    request = {"log_id": old.log_id, "model_ids": list(front), "metrics": ["prefix_precision", "fitting"]}
    found = {row["model_id"]: row["metrics"] for row in old.run("/v1/evaluations", request)["results"]}
    for model, metrics in front.items():
        assert found[model] == {"prefix_precision": metrics["precision"], "fitting": metrics["fitting"]}


def test_an_old_study_goes_on_by_prefixes_also_for_a_copy_and_for_every_kind_of_added_miner(old):
    study = old.jobs["study"]
    expected = measured(old, study)
    assert measured(old, old.run(f"{old.jobs['half study']['url']}/resume")) == expected

    twin, external = {"name": "split", "label": "twin"}, {"name": "mine", "external": True}
    copy = old.run(f"{study['url']}/copy")
    old.ended(old.post(f"{copy['url']}/miners", {"miners": [twin, external]}))
    joined = old.run(f"{study['url']}/join", {"miners": [twin]})
    assert copy["spec"]["precision"] == joined["spec"]["precision"] == "prefixes"
    assert measured(old, copy, "twin") == measured(old, joined, "twin") == expected

    log_id = next(log for log, _ in expected)
    request = {"log_id": log_id, "miners": ["split"], "metrics": ["precision"]}
    mined = old.run("/v1/evaluations", request)["results"][0]
    assert mined["metrics"]["precision"] != expected[log_id, "precision"]
    model = old.http.get(f"/v1/models/{mined['model_id']}/file").content
    old.post(f"{copy['url']}/models", files=[("files", (f"{log_id}.pnml", model))], data={"miner": "mine"})
    old.ended(copy)
    posted = measured(old, copy, "mine")
    assert all(posted[log_id, name] == expected[log_id, name] for name in study["spec"]["metrics"])


def test_an_old_study_says_so_wherever_it_shows_a_precision(old):
    url = old.jobs["study"]["url"]
    for table in ("utilities", "importance", "differences"):
        assert NOTE in old.get(f"{url}/{table}", metric="true_fscore")["notes"]
        assert NOTE not in old.get(f"{url}/{table}", metric="fitness")["notes"]
    assert NOTE in old.post(f"{url}/lookup", {"log_id": old.log_id})["notes"]
    assert "prefix precision" in old.http.get(f"{url}/importance", params={"format": "latex"}).text
    assert "up to its first deviation" in old.http.get(f"{url}/method").text
