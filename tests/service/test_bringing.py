"""Work that exists already: tables of utilities and of features, and the authors' config."""

import csv
import json

import pytest

from tests.service.inputs import UTILITIES, random_traces, refused, table


def test_an_imported_table_is_a_finished_study(server):
    files, key = {"file": ("mine.csv", UTILITIES)}, {"Idempotency-Key": "import-1"}
    response = server.http.post("/v1/studies/import", files=files, headers=key)
    study = server.get(response.headers["location"])
    assert (response.status_code, study["status"], study["name"]) == (201, "succeeded", "mine.csv")
    page = server.get(f"{study['url']}/shapley")
    assert ([row["shapley_value"] for row in page["items"]], page["baseline"]) == ([0.375, 0.625], "zero")
    assert server.post("/v1/studies/import", files=files, headers=key)["id"] == study["id"]
    assert refused(
        server.http.post("/v1/studies/import", files={"file": UTILITIES + b"\n"}, headers=key), 422
    )
    assert "no logs" in refused(server.http.post(f"{study['url']}/miners", json={"miners": ["alpha"]}), 422)
    assert "no logs" in refused(server.http.get(f"{study['url']}/logs.zip"), 422)


def test_an_export_imports_again_without_loss(server, study):
    exported = server.http.get(f"{study['url']}/utilities", params={"format": "csv"}).content
    imported = server.upload(exported, "export.csv", "/v1/studies/import")
    for again in (imported, server.post(f"{imported['url']}/copy")):
        for name in ("utilities", "shapley"):
            # The export has means and no logs, so its errors are estimated otherwise.
            ours, theirs = (
                [row | {"std_error": 0, "unclear": False} for row in server.items(f"{job['url']}/{name}")]
                for job in (again, study)
            )
            assert ours == theirs


def test_the_authors_benchmark_table_imports_with_its_features(server, shared):
    features = {
        "mean_variant_occurrence": [1.0, 2.14, 7.13],
        "ratio_variants_per_number_of_traces": [0.0, 0.47, 0.95],
        "trace_len_coefficient_variation": [0.0, 0.84, 1.01],
    }
    file = shared / "paper/authors_genTriangle_benchmark.csv"
    study = server.upload(file, url="/v1/studies/import", features=json.dumps(features))
    assert study["spec"]["features"] == features
    broken = server.http.post("/v1/studies/import", files={"file": file.read_bytes()}, data={"features": "{"})
    assert "features" in refused(broken, 422)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dry_run_of_the_authors_config_says_what_it_is_and_starts_nothing(server, shared, encoding):
    before = server.get("/v1/studies")["total"]
    config = (shared / "paper/authors_8fts_SHAiningTask.json").read_text().encode(encoding)
    found = server.post("/v1/studies", content=config, params={"dry_run": True})
    assert found["coalitions"] == 58_880
    assert found["seconds"] > 0
    assert "trace_len_kurtosis" in found["spec"]["features"]
    assert any("trace_len_kurtosis_hist" in note for note in found["notes"])
    assert server.get("/v1/studies")["total"] == before


def test_a_target_beyond_the_space_is_named_before_the_work_starts(server):
    spec = {"features": {"nusa": [1, 2, 40]}, "miners": ["freely"], "metrics": ["steps"]}
    (warning,) = server.post("/v1/studies", spec, params={"dry_run": True})["warnings"]
    assert "generator.activities" in warning
    study = server.post("/v1/studies", spec)
    server.http.delete(study["url"])
    assert study["notes"] == [warning]
    assert "?dry_run=" in refused(server.http.post("/v1/studies", json=spec | {"dry_run": True}), 422)


def test_feature_selection_from_a_table_reproduces_the_authors_order(server, shared):
    found = server.upload(shared / "paper/real_log_features.csv", url="/v1/feature-selection")
    with (shared / "paper/greedy_expected.csv").open() as file:
        published = [float(row["criterion_value"]) for row in csv.DictReader(file)]
    assert [item["criterion"] for item in found["items"]][: len(published)] == pytest.approx(published)


def test_feature_selection_from_stored_logs_proposes_a_spec_that_can_be_posted(server):
    log_ids = [server.upload(table(random_traces(seed, 10 + 7 * seed)))["id"] for seed in range(6)]
    found = server.post("/v1/feature-selection", {"log_ids": log_ids})
    assert list(found["spec"]["features"]) == [item["feature"] for item in found["items"][: found["elbow"]]]
    assert server.post("/v1/studies", found["spec"], params={"dry_run": True})["coalitions"] > 0
    assert server.post("/v1/feature-selection", data={"log_ids": ",".join(log_ids)}) == found
    counts = server.post("/v1/feature-selection", {"log_ids": log_ids, "features": ["n_traces"], "steps": 2})
    assert counts["spec"]["features"] == {"n_traces": [10, 34.5]}
    assert "either" in refused(server.http.post("/v1/feature-selection", json={}), 422)
