"""Analyses run in workers, and nothing that is accepted swamps the service. Times are in benchmarks/."""

import gzip
import json
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from shaining.analyses import ANALYSES
from shaining.archive import PAPER
from shaining.features import PAPER_FEATURES
from shaining.features.formulas import FORMULAS
from tests.pacing import PATIENCE_SECONDS
from tests.service.inputs import PNML, SMALL, UTILITIES, csv_rows, refused, table
from tests.service.server import alive, until

SUMMARIES = [name for name, analysis in ANALYSES.items() if not analysis.listing]
EXTERNAL = [{"name": f"m{n}", "external": True} for n in range(32)]


def test_finished_studies_answer_with_their_summaries_after_a_restart_without_any_worker(
    launch, launch_process, reference
):
    server = launch().start()
    study = server.run("/v1/studies", SMALL)
    copy, imported = server.post(f"{study['url']}/copy"), server.upload(UTILITIES, url="/v1/studies/import")
    server.stop()
    server = launch_process().start()
    for name in SUMMARIES:
        for baseline in ("prior", "zero"):
            wanted = reference.page(name, None, baseline=baseline).items
            for job in (study, copy):
                assert server.items(f"{job['url']}/{name}", baseline=baseline) == wanted
            assert server.get(f"{imported['url']}/{name}", baseline=baseline)["baseline"] == "zero"
    assert csv_rows(server, f"{study['url']}/importance")
    assert not server.workers()
    assert not [region for region in server.process.memory_maps() if "matplotlib" in region.path]
    server.stop()

    # A study that is given more must not answer from the summaries that it had.
    server = launch().start()
    assert server.items(f"{study['url']}/importance") == reference.page("importance", None).items
    server.run(f"{study['url']}/miners", {"miners": [{"name": "freely", "label": "again"}]})
    assert {row["miner"] for row in server.items(f"{study['url']}/importance")} == {"freely", "again"}
    assert "<svg" in server.http.get(f"{study['url']}/figures/importance").text


def sent(server, url):
    connection = socket.create_connection(("127.0.0.1", server.http.base_url.port), PATIENCE_SECONDS)
    connection.sendall(f"GET {url} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return connection


@pytest.mark.slow
def test_reports_hold_nothing_up_and_stop_when_nobody_waits_for_them(launch, launch_process):
    # Another server imports it, so that no work on its summaries is left to keep a worker of this one busy.
    with launch() as earlier:
        doomed = earlier.upload(UTILITIES, url="/v1/studies/import")
    server = launch_process().start()
    server.get("/v1/studies/paper/importance")
    # A process that stands still stands for a report that takes long.
    workers = server.workers()
    for worker in workers:
        worker.suspend()
    waiting = [sent(server, "/v1/studies/paper/report") for _ in range(210)]
    waiting += [sent(server, f"/v1/studies/paper/shapley?format=csv&offset={n}") for n in range(5)]
    assert server.get("/readyz")["status"] == "ready"
    assert server.http.delete(doomed["url"]).status_code == 204
    running = sum(map(alive, workers))
    for connection in waiting:
        connection.close()
    until(lambda: sum(map(alive, workers)) < running)
    until(lambda: sum(line["status"] == 408 for line in server.logged("request")) >= 210)
    for worker in filter(alive, workers):
        with suppress(psutil.NoSuchProcess):
            worker.resume()
    assert "Feature importance" in server.http.get("/v1/studies/paper/report").text
    assert not server.logged("request failed")

    workers = server.workers()
    for worker in workers:
        worker.suspend()
    files = {"file": table(["ab"])}
    with closing(sent(server, "/v1/studies/paper/report?baseline=zero")), ThreadPoolExecutor(1) as pool:
        pool.submit(server.http.post, "/v1/logs", files=files)
        server.get("/readyz")
        server.process.terminate()
        assert server.process.wait(PATIENCE_SECONDS) == 0
    assert not any(map(alive, workers))


def test_a_download_goes_only_as_fast_as_its_client_and_ends_with_it(launch_process):
    server = launch_process(paper_file=PAPER).start()
    with closing(sent(server, "/v1/studies/paper/shapley?format=csv")) as connection:
        assert b" 200 " in connection.recv(100)
        (worker,) = server.workers()
        # The table has 500 MB, so a worker that rests is being held back.
        until(lambda: worker.cpu_percent(0.5) == 0 and worker.status() == psutil.STATUS_SLEEPING)
        assert server.process.io_counters().write_chars < 50_000_000
    until(lambda: not alive(worker))
    assert not server.logged("request failed")


def test_an_analysis_past_the_limit_of_time_is_refused_with_the_setting(launch):
    server = launch(request_seconds=0.01).start()
    assert "SHAINING_REQUEST_SECONDS" in refused(server.http.get("/v1/studies/paper/report"), 422)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (
            {
                "features": {name: {"min": 1, "max": 999, "steps": 999} for name in ("tlv", "aq1")},
                "miners": EXTERNAL,
            },
            "coalitions times miners times metrics",
        ),
        (
            {
                "features": {name: [1] for name in list(FORMULAS)[:12]},
                "max_players": 12,
                "base_sample": 100_000,
            },
            "base_sample",
        ),
        (
            {"preset": "paper", "base_sample": 1000, "tolerance": dict.fromkeys(PAPER_FEATURES, 1e9)},
            "tolerance",
        ),
        ({"preset": "paper", "replicates": 60, "max_draws": 10**9}, "possible logs"),
    ],
    ids=["miners", "base", "tolerance", "logs"],
)
def test_a_study_that_could_not_be_held_is_refused(server, spec, words):
    assert words in refused(server.http.post("/v1/studies", json=spec), 422)


def test_a_study_cannot_grow_past_the_limit_by_more_miners_or_through_a_restart(launch):
    server = launch().start()
    grid = {name: {"min": 1, "max": 999, "steps": 999} for name in ("tlv", "aq1")}
    job = server.post("/v1/studies", {"features": grid, "miners": EXTERNAL[:1], "replicates": 1})
    assert "limit" in refused(server.http.post(f"{job['url']}/miners", json={"miners": EXTERNAL[1:]}), 422)
    server.stop()
    # As the last release would have stored it.
    spec = job["spec"] | {"miners": [job["spec"]["miners"][0] | {"label": str(n)} for n in range(32)]}
    with closing(sqlite3.connect(server.data_dir / "shaining.db")) as connection, connection:
        connection.execute("UPDATE job SET status = 'running', request = ?", [json.dumps(spec)])
    assert "limit" in server.start().ended(job)["error"]


def test_a_sparse_or_long_import_stores_little_more_than_its_numbers(launch):
    server = launch().start()
    rows = [f"tlv={n % 700};aq1={n // 700},m{n % 32},k{n // 22},{n}" for n in range(1400)]
    study = server.upload(
        "\n".join(["coalition,miner,metric,value", *rows]).encode(), url="/v1/studies/import"
    )
    found = server.items(f"{study['url']}/utilities", coalition="tlv=33;aq1=1")
    assert [(row["miner"], row["metric"], row["value"]) for row in found if row["value"]] == [
        ("m29", "k33", 733)
    ]
    assert len(found) == 32 * 64
    long = server.upload(
        gzip.compress(b"coalition,miner,size\n" + b"tlv=1,m,2\n" * 90_000), url="/v1/studies/import"
    )
    assert server.items(f"{long['url']}/logs", offset=89_999)[0]["log_id"] == "row-90000"
    server.stop()
    assert (server.data_dir / "shaining.db").stat().st_size < 3_500_000


def test_a_copy_is_whole_whatever_is_added_to_its_original_meanwhile_and_keeps_the_errors(server):
    study = server.run("/v1/studies", SMALL | {"miners": ["raising", "freely"]})
    for round in range(3):
        miners = {"miners": [{"name": "freely", "label": f"added {round}"}]}
        with ThreadPoolExecutor(3) as pool:
            copies = [pool.submit(server.http.post, f"{study['url']}/copy") for _ in range(2)]
            time.sleep(0.004 * round)
            server.post(f"{study['url']}/miners", miners)
        server.ended(study)
        for response in (*(copy.result() for copy in copies), server.http.post(f"{study['url']}/copy")):
            if response.status_code != 409:
                url = response.headers["location"]
                assert not server.get(f"{url}/utilities", limit=0)["partial"]
                assert server.items(f"{url}/errors") == server.items(f"{study['url']}/errors") != []


def test_a_posted_cause_takes_the_earlier_numbers_out_of_the_utilities_also_in_a_copy(server):
    study = server.run("/v1/studies", SMALL | {"miners": EXTERNAL[:1]})
    log_ids = list(dict.fromkeys(row["log_id"] for row in server.items(f"{study['url']}/logs")))

    def post(job, **result):
        server.post(
            f"{job['url']}/results", {"miner": "m0", "results": [{"log_id": id, **result} for id in log_ids]}
        )
        server.ended(job)
        return {
            (row["metric"], row["value"], row["cause"]) for row in server.items(f"{job['url']}/utilities")
        }

    post(study, metrics={"steps": 1})
    for job in (server.post(f"{study['url']}/copy"), study):
        assert post(job, metrics={"weight": 2}) == {("steps", 1, None), ("weight", 2, None)}
        server.post(
            f"{job['url']}/models", files=[("files", (f"{log_ids[0]}.pnml", PNML))], data={"miner": "m0"}
        )
        assert post(job, cause="timeout") == {("steps", None, "timeout"), ("weight", None, "timeout")}
