"""Past a limit, the answer names it. The server here has little memory."""

import gzip
import resource
import socket

import pytest

from tests.pacing import PATIENCE_SECONDS
from tests.service.inputs import PNML, SMALL, refused, table, xes
from tests.service.server import Server, until


@pytest.fixture(scope="module")
def tight(tmp_path_factory, plugged, paper_file):
    limits = {
        "max_upload_bytes": 3_000_000,
        "max_json_bytes": 100_000,
        "max_unpacked_bytes": 5_000_000,
        "max_events": 1000,
        "max_activities": 50,
        "max_queued_jobs": 2,
        "max_running_jobs": 1,
        "request_memory_mb": 600,
        "max_memory_mb": 1000,
    }
    folder = tmp_path_factory.mktemp("tight")
    with Server(folder, plugged, warm_up=False, workers=1, paper_file=paper_file, **limits) as server:
        room = server.process.memory_info().data + (700 << 20)
        server.process.rlimit(resource.RLIMIT_DATA, (room, room))
        yield server


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: bytes(3_000_001), "MAX_UPLOAD_BYTES"),
        (lambda: gzip.compress(b"<log>") + gzip.compress(b"<a/>" * (1 << 22)) * 150, "max_unpacked_bytes"),
        (lambda: xes(["a" * 1001]), "max_events"),
        (lambda: table(["a" * 1001]), "max_events"),
        (lambda: table([map(str, range(51))]), "max_activities"),
        (lambda: b"<log>" + b"<list>" * 100_000, "max_xml_depth"),
    ],
)
def test_an_upload_past_a_limit_gets_a_413_that_names_it(tight, make, limit):
    assert limit in refused(tight.http.post("/v1/logs", files={"file": make()}), 413)


def test_a_body_is_cut_off_whether_or_not_it_states_its_length(tight):
    unstated = tight.http.post("/v1/studies", content=(b" " * 1000 for _ in range(101)))
    assert "MAX_JSON_BYTES" in refused(unstated, 413)
    with socket.create_connection(("127.0.0.1", tight.http.base_url.port), PATIENCE_SECONDS) as connection:
        connection.sendall(
            b"POST /v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000000\r\n"
            b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        )
        assert b" 413 " in connection.recv(100)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"preset": "paper", "max_players": 8}, "coalitions, and the limit is 1,000,000"),
        ({"preset": "paper", "replicates": 1000}, "coalitions times replicates"),
        ({"replicates": 10**9}, "replicates: Input should be less than or equal to 1000"),
        ({"features": {"tlv": {"min": 0, "max": 1, "steps": 10**12}}}, "less than or equal to 1000"),
        ({"limits": {"seconds": 86400}}, "SHAINING_MAX_SECONDS"),
        ({"limits": {"memory_mb": 1 << 20}}, "SHAINING_MAX_MEMORY_MB"),
    ],
)
def test_a_spec_is_sized_before_anything_is_allocated(tight, change, words):
    assert words in refused(tight.http.post("/v1/studies", json={"preset": "quick"} | change), 422)


def test_a_default_limit_above_the_operators_is_lowered_to_it(tight):
    spec = tight.post("/v1/studies", {"preset": "quick", "limits": {"seconds": 9}}, params={"dry_run": True})[
        "spec"
    ]
    assert (spec["limits"]["seconds"], spec["limits"]["memory_mb"]) == (9, 1000)


def test_xml_entities_are_neither_expanded_nor_fetched(tight, tmp_path):
    (tmp_path / "private").write_text("not-for-clients")
    nested = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    for entities in (
        f'<!ENTITY e0 "ha">{nested}',
        f'<!ENTITY e9 SYSTEM "{(tmp_path / "private").as_uri()}">',
    ):
        for url, root, document in (
            ("/v1/logs", "log", xes([["&e9;"]])),
            ("/v1/models", "pnml", PNML.replace(b">a<", b">&e9;<")),
        ):
            response = tight.http.post(
                url, files={"file": f"<!DOCTYPE {root} [{entities}]>".encode() + document}
            )
            detail = refused(response, 422)
            assert "entit" in detail.lower()
            assert "not-for-clients" not in detail


def test_a_full_queue_gets_a_429_until_there_is_room(tight):
    spec = SMALL | {"miners": ["hanging"]}
    running = tight.post("/v1/studies", spec)
    until(lambda: tight.get(running["url"])["status"] == "running")
    queued = [tight.post("/v1/studies", spec) for _ in range(2)]
    response = tight.http.post("/v1/studies", json=spec)
    assert "MAX_QUEUED_JOBS" in refused(response, 429)
    assert response.headers["retry-after"]
    tight.post(f"{running['url']}/cancel")
    until(lambda: tight.get(queued[0]["url"])["status"] == "running")
    assert tight.post("/v1/studies", spec)["status"] == "queued"
