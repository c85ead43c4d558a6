import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import shaining
from shaining.analyses import ANALYSES
from tests.service.inputs import SMALL, csv_rows, expected, random_traces, refused, table, values
from tests.service.server import until


def test_a_study_gives_the_values_of_the_library(server, study, reference):
    assert values(server, study) == expected(reference)
    assert (study["name"], study["n_coalitions"], study["spec"]["base_sample"]) == ("small", 8, 20)


@pytest.mark.parametrize(
    "name",
    [name for name in ANALYSES if name not in ("validation", "differences", "references", "activities")],
)
def test_each_table_comes_as_json_and_as_csv(server, study, reference, name):
    url = f"{study['url']}/{name}"
    page = server.get(url, limit=10_000, baseline="zero")
    assert page["items"] == reference.page(name, None, baseline="zero").items
    assert (page["baseline"], page["partial"]) == ("zero", False)
    rows = csv_rows(server, url, limit=1, baseline="zero")
    assert len(rows) == page["total"] > 0
    assert list(rows[0]) == list(page["items"][0])


def test_tables_are_filtered_and_paged(server, study):
    url = f"{study['url']}/shapley"
    wanted = [r for r in server.items(url) if (r["metric"], r["feature"]) == ("steps", "trace_len_variance")]
    page = server.get(url, metric="steps", feature="tlv", limit=2, offset=1)
    assert (page["items"], page["total"]) == (wanted[1:3], len(wanted))
    assert "'steps'" in refused(server.http.get(url, params={"metric": "step"}), 422)
    assert "metrik" in refused(server.http.get(url, params={"metrik": "steps"}), 422)
    assert "10000" in refused(server.http.get(url, params={"limit": 10_001}), 422)


def test_a_game_leads_to_its_logs_and_their_models(server, study):
    coalition = "nusa=2;tlv=10"
    logs = server.items(f"{study['url']}/logs", coalition=coalition)
    scores = []
    for log_id in (log["log_id"] for log in logs):
        features = server.get(f"/v1/logs/{log_id}/features")
        assert features["n_unique_start_activities"] == 2
        assert abs(features["trace_len_variance"] - 10) <= 4
        job = server.run("/v1/evaluations", {"log_id": log_id, "miners": ["freely"], "metrics": ["weight"]})
        scores.append(job["results"][0]["metrics"]["weight"])
    (utility,) = server.items(f"{study['url']}/utilities", coalition=coalition, metric="weight")
    assert utility["value"] == pytest.approx(sum(scores) / len(scores))
    assert refused(server.http.delete(f"/v1/logs/{logs[0]['log_id']}"), 409)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"features": {"aq2": [1]}}', "Did you mean 'aq1'"),
        ('{"features": {"aq1": [1]}, "miners": ["spilt"]}', "Did you mean 'split'"),
        ('{"features": {"aq1": []}}', "empty"),
        ('{"features": {"rt5v": [0.5, 3]}}', "from 0 to 1"),
        ('{"features": {"aq1": [1, 1]}}', "repeated"),
        ('{"features": {"aq1": [NaN]}}', "features.aq1.0: Input should be a finite number"),
        ('{"features": {"aq1": [1]}, "max_players": 2}', "Set max_players to 1"),
        ('{"preset": "quick", "replicate": 2}', "replicate: Unknown key"),
        ('{"kind": "mask"}', "'masks'"),
        ('{"preset": "quick"', "not valid JSON"),
        ('{"preset": "\\ud800"}', "Unicode"),
        ('{"preset": "quick", "seed": 1, "seed": 2}', "repeated"),
        pytest.param("[" * 100_000, "nesting", id="nested"),
    ],
)
def test_a_bad_spec_is_told_what_to_change_and_leaves_no_study(server, body, words):
    before = server.get("/v1/studies", limit=0)["total"]
    assert words in refused(server.http.post("/v1/studies", content=body), 422)
    assert server.get("/v1/studies", limit=0)["total"] == before


def test_progress_is_a_stream_of_events_that_ends_with_the_job(server, gate):
    gate.close()
    job, events = server.post("/v1/studies", SMALL | {"miners": ["dawdling"], "base_sample": 80}), []
    with server.http.stream("GET", f"{job['url']}/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        for event in (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:")):
            events.append(event)
            # One log is measured once the stream has shown none, and the others once it has shown that one.
            if event["progress"]["done"] and event["progress"]["stage"] == "measuring":
                gate.open()
            elif event["progress"]["stage"] == "measuring":
                gate.close(after=1)
    measuring = [event["progress"] for event in events if event["progress"]["stage"] == "measuring"]
    assert len({step["done"] for step in measuring}) > 1
    assert any(step["seconds_left"] for step in measuring)
    assert events[-1]["status"] == "succeeded"
    assert refused(server.http.get("/v1/studies/nothing/events"), 404)


def test_a_cancelled_study_answers_from_what_it_has_and_resumes_to_the_same_values(server, reference, gate):
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling", "hanging"], "limits": {"seconds": 3000}})
    until(lambda: any(row["value"] for row in server.items(f"{job['url']}/measurements")))
    assert server.get(f"{job['url']}/importance")["partial"]
    assert refused(server.http.post(f"{job['url']}/copy"), 409)
    assert server.post(f"{job['url']}/cancel")["status"] == "cancelled"
    assert any(row["value"] for row in server.items(f"{job['url']}/measurements"))
    assert server.http.delete(job["url"]).status_code == 204
    assert refused(server.http.get(f"{job['url']}/utilities"), 404)

    gate.close()
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling"]})
    assert server.post(f"{job['url']}/cancel")["status"] == "cancelled"
    gate.open()
    assert server.run(f"{job['url']}/resume")["error"] is None
    assert values(server, job) == expected(reference)


def test_an_idempotency_key_makes_a_repeated_post_harmless(server, log):
    request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
    for url, body in (("/v1/studies", SMALL), ("/v1/evaluations", request), ("/v1/studies/paper/copy", None)):
        before, key = server.get(url.removesuffix("/paper/copy"))["total"], {"Idempotency-Key": url}
        with ThreadPoolExecutor(6) as pool:
            jobs = [pool.submit(server.post, url, body, headers=key) for _ in range(6)]
        assert len({job.result()["id"] for job in jobs}) == 1
        assert server.get(url.removesuffix("/paper/copy"))["total"] == before + 1
        other = server.http.post(url, json=body, headers=key, params={"name": "another"})
        assert "Idempotency-Key" in refused(other, 422)


def test_studies_are_listed_after_the_shipped_ones_newest_first(server, study):
    newest = server.post(f"{study['url']}/copy")
    everything = [item["id"] for item in server.items("/v1/studies")]
    assert everything[:3] == ["paper", "real-life", newest["id"]]
    paged = [server.get("/v1/studies", limit=1, offset=at)["items"] for at in range(len(everything) + 1)]
    assert [item["id"] for page in paged for item in page] == everything
    assert "paper" not in [item["id"] for item in server.items("/v1/studies", status="failed")]


def test_the_archive_opens_in_the_library(server, study, reference, tmp_path):
    (tmp_path / "study.zip").write_bytes(server.http.get(f"{study['url']}/archive").content)
    assert shaining.Results(shaining.load_study(tmp_path / "study.zip")).shapley().equals(reference.shapley())


def test_masks_explain_a_log_and_add_up(server, log):
    request = {"kind": "masks", "log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
    found = server.get(f"{server.run('/v1/studies', request)['url']}/explanation")
    (result,) = found["results"]
    # Six activities and two silent steps, of which `e` and `x` are masked.
    assert (result["measured"], result["masked"]) == (8, 6)
    assert sum(result["contributions"].values()) == pytest.approx(-2)
    assert {m["mask"]: m["traces_removed"] for m in found["masks"]}["rare_variants"] == 3 / 40


def test_features_explain_a_log_next_to_its_own_metrics(server, log, study):
    request = SMALL | {"kind": "features", "log_id": log["id"], "features": ["nusa", "tlv"]}
    found = server.get(f"{server.run('/v1/studies', request)['url']}/explanation")
    assert [result["measured"] for result in found["results"]] == [8, log["events"] / log["cases"]]
    assert [feature["status"] for feature in found["features"]] == ["explained"] * 2
    assert "explains no log" in refused(server.http.get(f"{study['url']}/explanation"), 422)


def test_a_grid_runs_on_stored_logs(server):
    logs = [server.upload(table(random_traces(seed, n))) for seed, n in enumerate((10, 10, 20))]
    generator = {"name": "stored", "log_ids": [log["id"] for log in logs]}
    request = {"features": {"n_traces": [10, 20]}, "generator": generator}
    job = server.run("/v1/studies", request | {"miners": ["freely"], "metrics": ["weight"]})
    found = [row["value"] for row in server.items(f"{job['url']}/utilities", feature="n_traces")]
    assert found == pytest.approx([(logs[0]["events"] + logs[1]["events"]) / 20, logs[2]["events"] / 20])


def test_a_miner_that_raises_is_recorded_with_its_message(server):
    job = server.run("/v1/studies", SMALL | {"miners": ["raising", "freely"]})
    causes = {(row["miner"], row["cause"]) for row in server.items(f"{job['url']}/measurements")}
    assert causes == {("raising", "miner_error"), ("freely", None)}
    errors = server.items(f"{job['url']}/errors")
    assert {(row["miner"], row["error"]) for row in errors} == {("raising", "ValueError: no model today")}
    assert len(errors) == job["n_logs"]


def test_figures_are_listed_and_drawn_and_follow_their_filters(server, study):
    listed = {figure["name"]: figure["url"] for figure in server.items(f"{study['url']}/figures")}
    assert {"importance", "beeswarm", "effects", "ranking", "feasibility_map"} <= listed.keys()
    both, one = (server.http.get(listed["importance"], params=p).text for p in ({}, {"metric": "steps"}))
    both, one = (" ".join(re.findall(r">([^<]+)</text>", svg)) for svg in (both, one))
    assert ("weight" in both, "weight" in one, "steps" in one) == (True, False, True)
    picture = server.http.get(listed["importance"], params={"format": "png", "metric": "steps"})
    assert (picture.headers["content-type"], picture.content[:4]) == ("image/png", b"\x89PNG")
    assert "'beeswarm'" in refused(server.http.get(f"{study['url']}/figures/beswarm"), 422)


@pytest.mark.parametrize("key", ["dryrun", "seed"])
def test_an_unknown_key_in_the_url_starts_no_study(server, key):
    before = server.get("/v1/studies")["total"]
    response = server.http.post("/v1/studies", json={"preset": "quick"}, params={key: 1})
    assert f"dry_run and name, not {key!r}" in refused(response, 422)
    assert server.get("/v1/studies")["total"] == before


def test_stored_logs_are_all_uploads_unless_some_are_listed(server, log):
    def ask(**options):
        request = {"features": {"nusa": [1, 2]}, "generator": {"name": "stored", **options}}
        return server.http.post("/v1/studies", json=request, params={"dry_run": True})

    other = server.upload(table(["ab", "ba"]))
    uploads = sorted(item["id"] for item in server.items("/v1/logs"))
    assert {log["id"], other["id"]} <= set(uploads)
    assert ask().json()["spec"]["generator"]["log_ids"] == uploads
    assert ask(log_ids=[log["id"]]).json()["spec"]["generator"]["log_ids"] == [log["id"]]
    assert "needs logs" in refused(ask(log_ids=[]), 422)


def test_real_life_is_read_only_and_answers_lookups_and_explanations_of_a_log(server):
    traces = ["abcde"] * 90 + ["acbde"] * 30 + ["abcbcde"] * 12 + ["abe"] * 9
    log, cell = server.upload(table(traces), "cases.csv"), {"miner": "split", "metric": "precision"}
    assert server.get("/v1/studies/real-life")["read_only"]
    assert server.http.delete("/v1/studies/real-life").status_code == 409
    assert len(csv_rows(server, "/v1/studies/real-life/validation", **cell)) == 21
    assert server.get("/v1/studies/paper/validation")["total"] == 0
    (expected,) = server.post("/v1/studies/real-life/lookup", {"log_id": log["id"]}, params=cell)["expected"]
    assert expected["low"] <= expected["value"] <= expected["high"]

    request = {"kind": "features", "log_id": log["id"], "miners": ["split"], "metrics": ["precision"]}
    assert server.post("/v1/studies", request, params={"dry_run": True})["logs"] == 1
    study = server.run("/v1/studies", request)
    shipped = server.get("/v1/studies/real-life")["provenance"]
    assert study["provenance"]["versions"] == shipped["versions"]
    assert study["provenance"]["shipped_times"] == ["split"]
    found = server.get(study["url"] + "/explanation")
    (result,) = found["results"]
    assert (found["source"], found["partial"], result["expected"]) == ("real-life", False, expected["value"])
    assert result["rest"] == pytest.approx(result["measured"] - expected["value"])


def test_bins_are_resolved_from_uploads_and_an_impossible_target_is_refused(server):
    ids = [server.upload(table(["abcdefgh"[:n]] * 2), "cases.csv")["id"] for n in range(1, 9)]
    request = {
        "features": {"n_unique_activities": {"bins": 2}},
        "generator": {"name": "stored", "log_ids": ids},
    }
    spec = server.post("/v1/studies", request, params={"dry_run": True})["spec"]
    assert (spec["edges"], spec["features"]) == (
        {"n_unique_activities": [None, 5, None]},
        {"n_unique_activities": [2, 6]},
    )
    refused = server.http.post("/v1/studies", json={"features": {"detour_share": {"edges": [0, 1, 3]}}})
    assert (refused.status_code, "from 0 to 1" in refused.text) == (422, True)


def test_a_preset_keeps_its_own_limits(server):
    request = {"preset": "real-life", "features": {"tlv": [1]}}
    limits = server.post("/v1/studies", request, params={"dry_run": True})["spec"]["limits"]
    assert (limits["seconds"], limits["states"]) == (15, 500_000)
