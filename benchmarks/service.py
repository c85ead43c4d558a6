"""The service as a client sees it: from its start to the paper's pages, a study, and two real logs.

python -m benchmarks.service [FOLDER WITH sepsis.xes.gz AND bpic2012.xes.gz]
"""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import numpy as np

from shaining.analyses import ANALYSES
from shaining.measuring.warming import kernels_compiled, warm_all
from tests.service.server import ROOT, Server, until

LOGS = ROOT.parent / "shared/logs/real"
MINERS = ["inductive", "inductive-infrequent", "split"]


def prepared(folder: str, archive: str = "") -> Server:
    """A server with compiled kernels, and with the paper's study or this archive in its place."""
    if not kernels_compiled():
        warm_all()
    return Server(Path(folder, "data"), workers=2, paper_file=archive)


def wait_until_warm(server: Server) -> None:
    until(lambda: server.http.get("/readyz").json().get("warm"), 600, 0.2)


def most_memory(server: Server) -> float:
    """The most that the API process has held so far, in MB, as the kernel counts it."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def random_page(study: dict[str, Any], name: str, rng: random.Random) -> str:
    """The URL of a page of a table, under filters drawn at random."""
    spec = study["spec"]
    choices = {
        "baseline": ["prior", "zero"],
        "miner": [miner["label"] for miner in spec["miners"]],
        "metric": spec["metrics"],
        "feature": list(spec["features"]),
    }
    query: dict[str, Any] = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.6}
    if ANALYSES[name].listing:
        query["offset"] = rng.randrange(5000)
    return f"{study['url']}/{name}?{urlencode(query)}"


@contextmanager
def timed(what: str, target: float) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - began:.1f} s (target {target:g})")


def follow(server: Server, url: str, body: dict[str, Any]) -> dict[str, Any]:
    job = server.post(url, body)
    server.http.get(f"{job['url']}/events", timeout=None)
    job = server.get(job["url"])
    assert job["status"] == "succeeded", job["error"]
    return job


def measure_pages(server: Server) -> None:
    paper, rng = server.get("/v1/studies/paper"), random.Random(0)
    for name in ANALYSES:
        for baseline in ("prior", "zero"):
            server.get(f"{paper['url']}/{name}", baseline=baseline, limit=1)
        # Each URL once, so that no answer comes from the service's cache of pages.
        urls = dict.fromkeys(random_page(paper, name, rng) for _ in range(80))
        times = [server.http.get(url).raise_for_status().elapsed.total_seconds() for url in urls]
        print(f"  {name}: {1000 * np.percentile(times, 95):.0f} ms at the 95th percentile (target 100)")
    print(f"memory of the API process: {server.process.memory_info().rss / 1e6:.0f} MB (target 400)")
    for figure in server.items(f"{paper['url']}/figures"):
        seconds = server.http.get(figure["url"]).raise_for_status().elapsed.total_seconds()
        print(f"  figure {figure['name']}, all panels: {seconds:.1f} s")
    print(f"memory after all figures: {server.process.memory_info().rss / 1e6:.0f} MB (target 400)")


def evaluate(server: Server, log_id: str) -> list[dict[str, Any]]:
    results: list[dict[str, Any]] = follow(server, "/v1/evaluations", {"log_id": log_id, "miners": MINERS})[
        "results"
    ]
    return results


def main(logs: str | Path = LOGS) -> None:
    with TemporaryDirectory() as folder:
        server = prepared(folder)
        try:
            with timed("from the start to the first answer on `paper`", 5):
                server.start().get("/v1/studies/paper/importance")
            wait_until_warm(server)
            measure_pages(server)
            with timed("the preset `quick`", 30):
                follow(server, "/v1/studies", {"preset": "quick"})
            for name, target in (("sepsis", 5), ("bpic2012", 20)):
                if (path := Path(logs, f"{name}.xes.gz")).exists():
                    with timed(f"{name}, from upload to all metrics of three miners", target):
                        results = evaluate(server, server.upload(path)["id"])
                    for result in results:
                        print(
                            f"  {result['miner']}: precision {result['metrics']['precision']}",
                            result["causes"],
                        )
        finally:
            server.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
