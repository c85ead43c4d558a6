"""An estimate keeps its mark and its bounds wherever the service stores or sends it."""

import shutil
from pathlib import Path

from shaining import Results, load_study
from tests.service.inputs import SMALL, TRACES, table

COLUMNS = "log_id", "metric", "value", "estimated", "low", "high"


def measured(server, study, miner="freely"):
    rows = server.items(f"{study['url']}/measurements", miner=miner)
    return [[row[name] for name in COLUMNS] for row in rows]


def test_an_evaluation_stores_its_estimates(server):
    log = server.upload(table(TRACES))
    request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps", "guess"]}
    (result,) = server.run("/v1/evaluations", request)["results"]
    assert result["metrics"] == {"steps": 8, "guess": 6}
    assert (result["estimated"], result["bounds"]) == (["guess"], {"guess": {"low": 5.5, "high": None}})


def test_a_study_keeps_its_estimates_when_it_is_copied_changed_saved_and_imported(server, tmp_path):
    study = server.run(
        "/v1/studies", SMALL | {"miners": ["raising", "freely"], "metrics": ["steps", "guess"]}
    )
    rows = measured(server, study)
    for _, metric, value, *rest in rows:
        is_guess = metric == "guess" and value % 2 == 0
        assert rest == ([True, value - 0.5, None] if is_guess else [False, None, None])
    assert {row[3] for row in rows if row[1] == "guess"} == {True, False}

    copy = server.post(f"{study['url']}/copy")
    assert server.http.delete(f"{copy['url']}/miners", params={"miner": "raising"}).is_success
    assert measured(server, server.ended(copy)) == rows

    (path := tmp_path / "study.zip").write_bytes(server.http.get(f"{copy['url']}/archive").content)
    saved = Results(load_study(path)).page("measurements", None).items
    assert [[row[name] for name in COLUMNS] for row in saved] == rows
    imported = server.http.post("/v1/studies/import", files={"file": path.read_bytes()}).json()
    assert measured(server, imported) == rows

    exported = server.http.get(f"{copy['url']}/utilities", params={"format": "csv"}).content
    from_csv = server.http.post("/v1/studies/import", files={"file": ("u.csv", exported)}).json()
    utilities = server.items(f"{copy['url']}/utilities")
    assert any(row["n_estimated"] and row["low"] < row["value"] for row in utilities)
    assert server.items(f"{from_csv['url']}/utilities") == utilities


def test_a_database_of_format_0004_opens_with_its_estimate(launch, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(Path(__file__).parent / "formats/0004.db", tmp_path / "data/shaining.db")
    server = launch().start()
    (study,) = (one for one in server.items("/v1/studies") if one["name"] == "masks")
    assert [row[2:] for row in measured(server, study, "flower") if row[3]] == [[8, True, 7, None]]
