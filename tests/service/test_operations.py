import asyncio
import io
import json
import re
import socket
import subprocess
import sys
import tarfile

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.main import create_app
from app.settings import Settings
from tests.service.inputs import SMALL, expected, refused, table, values
from tests.service.server import ROOT, until


def test_log_lines_are_json_with_request_and_job_ids_and_no_request_can_forge_one(launch_process):
    server = launch_process(workers=1).start()
    request = {"log_id": server.upload(table(["ab"]))["id"], "miners": ["freely"], "metrics": ["steps"]}
    job = server.run("/v1/evaluations", request, headers={"X-Request-ID": "mine-1"})
    response = server.http.get(
        "/v1/logs/x%0A%7B%22message%22:%22forged%22%7D", headers={"X-Request-ID": 'a"b'}
    )
    assert response.headers["x-request-id"].isalnum()
    server.stop()
    assert "forged" not in [json.loads(line)["message"] for line in server.lines]
    (accepted,) = [line for line in server.logged("job accepted") if line["request_id"] == "mine-1"]
    assert accepted["job_id"] == job["id"]
    assert job["id"] in [line["job_id"] for line in server.logged("job succeeded")]
    (answered,) = [line for line in server.logged("request") if line["request_id"] == "mine-1"]
    assert (answered["path"], answered["status"]) == ("/v1/evaluations", 202)


def test_prometheus_counts_requests_by_route_and_jobs_by_status(server, study):
    def sample(name, **labels):
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        return sum(s.value for f in families for s in f.samples if (s.name, s.labels) == (name, labels))

    labels = {"method": "GET", "route": "/v1/models/{id}", "status": "404"}
    before = sample("shaining_request_seconds_count", **labels)
    server.http.get("/v1/models/one"), server.http.get("/v1/models/two")
    assert sample("shaining_request_seconds_count", **labels) == before + 2
    assert sample("shaining_jobs", type="study", status="succeeded") >= 1
    assert sample("shaining_workers") == 2


def test_the_catalogues_list_built_in_parts_and_plug_ins(server):
    names = {kind: {item["name"]: item for item in server.get(f"/v1/{kind}")["items"]}
             for kind in ("features", "miners", "metrics", "generators", "presets")}  # fmt: skip
    assert names["features"]["activities_q1"]["short"] == "aq1"
    assert [names["features"]["self_loop_share"][end] for end in ("low", "high")] == [0, 1]
    assert 5 <= names["features"]["n_unique_activities"]["usual"]["native"]["high"] <= 30
    assert len(names["features"]) == server.get("/v1/features")["total"]
    assert names["miners"]["split"]["parameters"]["eta"]["default"] == 0.4
    assert [name for name, miner in names["miners"].items() if miner["default"]] == [
        "inductive",
        "ilp",
        "split",
    ]
    assert "freely" in names["miners"]
    assert not names["metrics"]["size"]["higher_is_better"]
    assert names["metrics"]["size"]["default"] and not names["metrics"]["generalization"]["default"]
    assert {"native", "gedi", "stored"} <= names["generators"].keys()
    assert names["presets"].keys() == {"quick", "paper", "real-life", "factors"}


def test_a_catalogue_is_filtered_by_name(server):
    for kind, given, name in (
        ("feature", "aq1", "activities_q1"),
        ("miner", "ilp", "ilp"),
        ("metric", "cfc", "cfc"),
    ):
        assert [item["name"] for item in server.items(f"/v1/{kind}s", **{kind: given})] == [name]
    assert "Did you mean 'split'" in refused(server.http.get("/v1/miners?miner=splt"), 422)


def test_the_service_offers_the_source_that_it_runs(server):
    packed = server.http.get(server.get("/healthz")["source"]).content
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        files = {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive if m.isfile()}
    for name in ("app/server.py", "shaining/logs/log.py", "alembic/env.py", "LICENSE"):
        assert files[name] == (ROOT / name).read_bytes()


def test_the_application_runs_in_process_and_links_to_a_given_source(tmp_path, paper_file):
    settings = Settings(
        data_dir=tmp_path, warm_up=False, paper_file=paper_file, source_url="https://git.example/x"
    )
    app = create_app(settings)

    async def ask(*urls):
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
        async with app.router.lifespan_context(app), client:
            return [await client.get(url) for url in urls]

    source, nothing = asyncio.run(ask("/source", "/v2"))
    assert source.headers["location"] == "https://git.example/x"
    assert "/docs" in refused(nothing, 404)


def test_the_docs_page_loads_nothing_from_elsewhere(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(links) >= 2
    assert all(re.match(r"/\w", link) and server.http.get(link).status_code == 200 for link in links)


def test_a_warm_server_runs_a_default_study_and_draws_it_without_heavy_libraries_of_its_own(launch_process):
    server = launch_process(warm_up=True, workers=1).start()
    until(lambda: server.http.get("/readyz").json().get("warm"), 600)
    assert not server.logged("warming up failed")
    job = server.run("/v1/studies", {"features": {"nusa": [1]}, "base_sample": 3, "replicates": 1})
    assert len(server.items(f"{job['url']}/utilities")) == 2 * 3 * 8
    log_id = server.items(f"{job['url']}/logs")[0]["log_id"]
    server.get(f"/v1/logs/{log_id}/features"), server.upload(table(["ab"]))
    assert "<svg" in server.http.get(f"{job['url']}/figures/importance", params={"metric": "size"}).text
    loaded = " ".join(region.path for region in server.process.memory_maps())
    assert "pydantic_core" in loaded
    assert "llvmlite" not in loaded and "matplotlib" not in loaded
    imports = "import sys, app.server; print({'pm4py', 'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", imports], cwd=ROOT, text=True) == "set()\n"


@pytest.mark.slow
def test_without_its_scheduler_the_service_is_alive_but_not_ready_and_the_study_waits(
    launch_process, reference, tmp_path
):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    server = launch_process(dask_scheduler=address).start()
    assert address in refused(server.http.get("/readyz"), 503)
    job = server.post("/v1/studies", SMALL)
    assert address in server.get(job["url"])["waiting"]
    assert server.upload(table(["ab"]))["cases"] == 1

    on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    cluster = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *on_loopback],
            env=server.env | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)},
            cwd=ROOT,
            stderr=subprocess.DEVNULL,
        )
        for arguments in (
            ["scheduler", "--port", str(port)],
            ["worker", address, "--nthreads", "2", "--no-nanny"],
        )
    ]
    try:
        assert values(server, server.ended(job)) == expected(reference)
        assert server.get("/readyz")["workers"] == 2
    finally:
        for process in cluster:
            process.kill()
            process.wait()
