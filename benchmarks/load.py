"""Fifty readers and small evaluations, while a study of the paper's size generates and while it measures.

python -m benchmarks.load [SECONDS PER ROUND [ARCHIVE]]. The clients share the cores with the server and its
workers. ARCHIVE stands in for the study `paper`.
"""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.service import follow, most_memory, prepared, random_page, wait_until_warm
from tests.service.inputs import TRACES, table
from tests.service.server import Server, until

CLIENTS = 50
TABLES = ("utilities", "shapley", "logs", "importance", "effects", "correlations", "feasibility")


def read(port: int, plain: list[str], studies: list[Any], seed: int, pause: float, end: float) -> list[Any]:
    """Half of the requests are jobs and lists, and half are pages of results under random filters."""
    rng, answers = random.Random(seed), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        while time.sleep(rng.uniform(0, 2 * pause)) or time.perf_counter() < end:
            page = random_page(rng.choice(studies), rng.choice(TABLES), rng)
            began = time.perf_counter()
            connection.request("GET", rng.choice([page, rng.choice(plain)]))
            response = connection.getresponse()
            response.read()
            answers.append((response.status, time.perf_counter() - began))
    return answers


def measure(server: Server, study: dict[str, Any], log_id: str, seconds: float) -> None:
    studies = [server.get("/v1/studies/paper"), study]
    plain = [study["url"], "/v1/studies", "/v1/logs", f"/v1/logs/{log_id}/variants"]
    # The first round also waits for the summaries of the running study, and for workers to load it.
    for pause in (0, 0, 0.25):
        end, cpu = time.perf_counter() + seconds, sum(server.process.cpu_times()[:2])
        with ThreadPoolExecutor(CLIENTS) as pool:
            arguments = server.http.base_url.port, plain, studies
            clients = [
                pool.submit(read, *arguments, random.getrandbits(32), pause, end) for _ in range(CLIENTS)
            ]
            time.sleep(seconds / 2)
            posted = time.time()
            job = follow(server, "/v1/evaluations", {"log_id": log_id})
        statuses, times = zip(*(answer for client in clients for answer in client.result()), strict=True)
        cpu = sum(server.process.cpu_times()[:2]) - cpu
        started, ended = (
            datetime.fromisoformat(job[f"{e}_at"]).timestamp() - posted for e in ("started", "finished")
        )
        print(
            f"  pause {pause:g} s: {len(times) / seconds:.0f} requests/s, {dict(Counter(statuses))}, "
            f"median {1000 * np.median(times):.0f} ms, "
            f"95th percentile {1000 * np.percentile(times, 95):.0f} ms (target 150), "
            f"{1000 * cpu / len(times):.1f} ms of CPU each; "
            f"an evaluation started after {started:.1f} s (target 5) and ended after {ended:.1f} s"
        )
    assert server.get(study["url"])["status"] == "running"
    total = sum(process.memory_info().rss for process in (server.process, *server.workers()))
    print(f"  memory: at most {most_memory(server):.0f} MB in the API, {total / 1e6:.0f} MB in all")
    server.http.delete(study["url"])


def main(seconds: str = "15", archive: str = "") -> None:
    random.seed(0)
    with TemporaryDirectory() as folder, prepared(folder, archive) as server:
        wait_until_warm(server)
        log_id = server.upload(table(TRACES))["id"]
        print("while the preset `paper` generates")
        measure(server, server.post("/v1/studies", {"preset": "paper"}), log_id, float(seconds))
        print("while a copy of `paper` measures one more miner")
        copy = server.post("/v1/studies/paper/copy")
        study = server.post(f"{copy['url']}/miners", {"miners": [{"name": "ilp", "label": "again"}]})
        until(lambda: server.get(study["url"])["progress"]["stage"] == "measuring")
        measure(server, study, log_id, float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
