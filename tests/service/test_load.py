"""How long these take is measured in benchmarks/load.py."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Lock

from tests.service.inputs import SMALL, random_traces, table
from tests.service.server import until


def test_an_evaluation_and_an_upload_do_not_wait_for_a_study_that_holds_every_core(launch, gate):
    server = launch(workers=1, max_running_jobs=1).start()
    study = server.post("/v1/studies", SMALL | {"miners": ["hanging"]})
    until(lambda: gate.calls and server.get(study["url"])["progress"]["stage"] == "measuring")
    log = server.upload(table(["ab"]))
    job = server.run("/v1/evaluations", {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]})
    assert job["results"][0]["metrics"] == {"steps": 4}
    assert server.get(study["url"])["progress"]["done"] == 0


def test_fifty_clients_beside_a_running_study_meet_no_error(server, gate):
    gate.close()
    study = server.post("/v1/studies", SMALL | {"miners": ["dawdling"], "base_sample": 500})
    until(lambda: server.get(study["url"])["progress"]["stage"] == "measuring")
    reads = ["/v1/studies", "/v1/logs", *(study["url"] + end for end in ("", "/utilities", "/importance"))]

    sent, counting = count(), Lock()

    def read(url):
        # The study measures a log for every second read, and so never reaches its end.
        with counting:
            gate.close(after=next(sent) // 2)
        return server.http.get(url).status_code

    def client(number):
        statuses = [read(url) for url in reads * 2]
        made = server.http.post("/v1/logs", files={"file": table(random_traces(1000 + number))})
        return [*statuses, made.status_code, server.http.delete(made.headers["location"]).status_code]

    with ThreadPoolExecutor(50) as pool:
        statuses = Counter(status for found in pool.map(client, range(50)) for status in found)
    assert statuses == {200: 500, 201: 50, 204: 50}
    assert server.post(f"{study['url']}/cancel")["status"] == "cancelled"
