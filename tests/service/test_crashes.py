"""What the service promises when processes die. KILLS=20 in the environment runs the long version."""

import os
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
import pytest

from shaining.generators.sampling_state import SamplingState
from tests.pacing import PATIENCE_SECONDS
from tests.service.inputs import SMALL, expected, random_traces, refused, table, values
from tests.service.server import alive, until

KILLS = int(os.environ.get("KILLS", "4"))
pytestmark = pytest.mark.slow


def stored_logs(server, job):
    return {row["log_id"] for row in server.items(f"{job['url']}/measurements") if row["cause"] != "pending"}


def test_random_kills_lose_nothing_and_change_no_value(launch_process, server, gate):
    rng = random.Random(KILLS)
    spec = SMALL | {"base_sample": 50 * KILLS, "features": {"nusa": [1, 3, 6], "tlv": [2, 60], "svo": [2, 9]}}
    unbroken = values(server, server.run("/v1/studies", spec))
    gate.close()
    victim = launch_process().start()
    job = victim.post("/v1/studies", spec | {"miners": ["dawdling"]})
    accepted, safe = [], {}
    for number in range(KILLS):
        # The first kills strike while it starts and generates, and the others while it measures.
        if number >= KILLS // 3:
            goal = len(stored_logs(victim, job)) + 15
            gate.close(after=len(gate.calls) + 20)
            until(lambda goal=goal: len(stored_logs(victim, job)) >= goal)
            gate.close(after=len(gate.calls) + rng.randint(1, 8))
        # Where the kill strikes is left to chance, and nothing below depends on it.
        time.sleep(rng.uniform(0, 0.6))
        assert victim.get(job["url"])["status"] in ("queued", "running")
        if (KILLS - number) % 2 == 0 and (workers := victim.workers()):
            with suppress(psutil.NoSuchProcess):
                rng.choice(workers).kill()
            continue
        log = victim.upload(table(random_traces(number)))
        request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["weight"]}
        accepted.append((log, victim.post("/v1/evaluations", request)))
        stored, workers = stored_logs(victim, job), victim.workers()
        victim.kill()
        until(lambda workers=workers: not any(map(alive, workers)))
        runs = Counter(log_id for log_id, _ in gate.calls)
        safe = {log_id: runs[log_id] for log_id in stored} | safe
        victim.start()
        assert stored <= stored_logs(victim, job)

    gate.open()
    done = victim.ended(job)
    assert done["status"] == "succeeded"
    assert values(victim, job) == unbroken
    for log, evaluation in accepted:
        assert victim.ended(evaluation)["results"][0]["metrics"]["weight"] == log["events"] / log["cases"]
    runs = Counter(log_id for log_id, _ in gate.calls)
    assert safe and {log_id: runs[log_id] for log_id in safe} == safe
    assert runs.total() - done["n_logs"] <= 16 * KILLS


def test_generation_goes_on_from_its_checkpoint(launch_process):
    server = launch_process().start()
    # No log has 25 start activities among at most 6, so the stream runs to its end.
    spec = {"features": {"nusa": [25]}, "generator": {"activities": [5, 6]}, "max_draws": 10**9}
    job = server.post("/v1/studies", SMALL | spec)

    def checkpoints():
        with closing(sqlite3.connect(server.data_dir / "shaining.db")) as connection:
            return connection.execute("SELECT done, content FROM checkpoint JOIN job ON key = job").fetchall()

    until(checkpoints, pause=0.1)
    server.kill()
    ((last, checkpoint),) = checkpoints()
    server.start()
    resumed = until(lambda: (now := server.get(job["url"])["progress"]["done"]) != last and now)
    assert resumed >= SamplingState.from_bytes(checkpoint).drawn > 0


def test_a_miner_that_hangs_eats_memory_or_segfaults_costs_one_measurement(server, log, clock):
    miners = ["hanging", "greedy", "crashing", "freely"]
    request = {"log_id": log["id"], "metrics": ["steps"], "miners": miners}
    job = server.run("/v1/evaluations", request | {"limits": {"seconds": 3, "memory_mb": 600}})
    assert [result["causes"].get("steps") for result in job["results"]] == [
        "timeout",
        "memory",
        "miner_error",
        None,
    ]


def test_cancel_frees_the_cores_and_no_worker_outlives_its_server(launch_process, gate):
    server = launch_process().start()
    job = server.post("/v1/studies", SMALL | {"miners": ["hanging"]})

    def hanging(start):
        until(lambda: len(gate.calls) == start + 2)
        return [psutil.Process(pid) for _, pid in gate.calls[start:]]

    workers = hanging(0)
    server.post(f"{job['url']}/cancel")
    until(lambda: not any(map(alive, workers)))

    server.post(f"{job['url']}/resume")
    workers = hanging(2)
    server.kill()
    until(lambda: not any(map(alive, workers)))


def test_sigterm_stops_cleanly_and_the_study_goes_on_at_the_next_start(launch_process, reference, gate):
    gate.close(after=5)
    server = launch_process().start()
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling"]})
    until(lambda: stored_logs(server, job))
    workers = server.workers()
    with server.http.stream("GET", f"{job['url']}/events") as events:
        server.process.terminate()
        assert b'"succeeded"' not in events.read()
    assert server.process.wait(PATIENCE_SECONDS) == 0
    server.stop()
    assert not any(map(alive, workers))
    assert all('"level": "INFO"' in line for line in server.lines), server.lines
    assert not (server.data_dir / "shaining.db-wal").exists()
    gate.open()
    assert values(server.start(), server.ended(job)) == expected(reference)


def test_a_job_whose_plug_in_is_gone_fails_with_the_cause_and_can_be_resumed(
    launch, launch_process, reference, gate
):
    gate.close()
    server = launch().start()
    job = server.post("/v1/studies", SMALL | {"miners": ["dawdling"]})
    server.stop()
    with launch_process({"PYTHONPATH": ""}) as bare:
        failed = bare.ended(job)
        assert failed["status"] == "failed"
        assert "Unknown" in failed["error"]
        assert refused(bare.http.post(f"{job['url']}/copy"), 409)
    gate.open()
    server = launch().start()
    assert values(server, server.run(f"{job['url']}/resume")) == expected(reference)
