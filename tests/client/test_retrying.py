"""What the client does when the way to the server fails."""

import httpx
import pytest

import shaining
from shaining.client import ApiError, JobFailed, Refused, Unreachable, connection
from tests.service.inputs import SMALL, TRACES, table


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "sleep", taken.append)
    return taken


def behind(handler, url="http://server.invalid", **options):
    return shaining.Client(http=httpx.Client(base_url=url, transport=httpx.MockTransport(handler)), **options)


def problem(status, detail, **headers):
    headers["Content-Type"] = "application/problem+json"
    return httpx.Response(status, json={"detail": detail, "request_id": "r1"}, headers=headers)


def test_a_lost_answer_neither_doubles_nor_fails_a_request(server, client, pauses, tmp_path):
    sent = []

    def lose_every_other_answer(request):
        response = server.http.send(request)
        sent.append(request)
        if len(sent) % 2:
            raise httpx.ReadError("reset")
        return httpx.Response(response.status_code, headers=response.headers, content=response.content)

    lossy = behind(lose_every_other_answer, server.url)
    (path := tmp_path / "log.csv").write_bytes(table(TRACES))
    assert lossy.upload_log(path).cases == len(TRACES)
    studies = [lossy.start_study(SMALL, name="twice") for _ in range(2)]
    assert list(client.studies()["name"]).count("twice") == 2
    for study in studies:
        study.delete()
    assert "twice" not in set(client.studies()["name"])
    assert len(pauses) == 5


def test_a_busy_server_is_asked_again_when_it_says(pauses):
    answers = [
        problem(429, "Full.", **{"Retry-After": "7"}),
        httpx.Response(502),
        httpx.Response(200, json={"a": 1}),
    ]
    assert behind(lambda _: answers.pop(0)).health() == {"a": 1}
    assert pauses[0] == 7
    assert 0 < pauses[1] < 1


def test_a_refusal_is_not_repeated_and_carries_the_servers_words(pauses):
    with pytest.raises(Refused, match=r"^Mend it\.$") as caught:
        behind(lambda _: problem(422, "Mend it.")).plan("quick")
    assert (caught.value.status, caught.value.request_id, pauses) == (422, "r1", [])


def test_retrying_ends_and_shows_no_password(pauses):
    def refuse(request):
        raise httpx.ConnectError("refused")

    with pytest.raises(Unreachable, match=r"from http://server\.invalid") as caught:
        behind(refuse, "http://me:secret@server.invalid", retries=2).health()
    assert len(pauses) == 2
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("status", [200, 302, 404])
def test_another_program_at_the_address_is_named(status):
    with pytest.raises(ApiError, match="did not come from SHAining"):
        behind(lambda _: httpx.Response(status, html="<p>Hello")).health()


def test_the_key_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("SHAINING_API_KEY", "sesame\n")
    echoing = behind(lambda request: httpx.Response(200, json=dict(request.headers)))
    assert echoing.health()["authorization"] == "Bearer sesame"


@pytest.mark.parametrize("url", ["ftp://server.invalid", "http://", "http://server.invalid:port"])
def test_a_wrong_address_is_a_mistake(url):
    with pytest.raises(shaining.InputError, match="no HTTP URL"):
        shaining.Client(url)


def test_a_broken_download_leaves_the_earlier_file(pauses, tmp_path):
    def half():
        yield b"half"
        raise httpx.ReadError("reset")

    (path := tmp_path / "source.tgz").write_bytes(b"earlier")
    with pytest.raises(Unreachable):
        behind(lambda _: httpx.Response(200, content=half())).download_source(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_waiting_outlasts_an_outage_and_tells_why_a_job_failed(server, study):
    def waiting_for(*answers, **options):
        job, left = server.get(study.url) | {"a_later_field": 1}, [{}, *answers]

        def answer(request):
            now = left.pop(0)
            return httpx.Response(503) if now is None else httpx.Response(200, json=job | now)

        steps = []
        behind(answer, retries=0).study(study.id).wait(steps.append, **options)
        return [step.stage for step in steps]

    stages = waiting_for({"status": "running", "waiting": "Compiling."}, None, {})
    assert stages == ["Compiling.", "waiting for the server to answer again"]
    with pytest.raises(ApiError, match="503"):
        waiting_for(None, outage=0)
    with pytest.raises(JobFailed, match="failed: No room"):
        waiting_for({"status": "failed", "error": "No room."})


@pytest.mark.parametrize("following", [{"status": "running"}, {"status": "succeeded"}])
def test_a_stage_that_ends_between_two_polls_is_reported_as_complete(server, study, following):
    job, steps = server.get(study.url), []
    drawing = {"status": "running", "progress": {"stage": "drawing", "done": 3, "total": 10}}
    answers = [job, job | drawing, job | following, job]
    behind(lambda _: httpx.Response(200, json=answers.pop(0))).study(study.id).wait(steps.append)
    assert [step.done for step in steps if step.stage == "drawing"] == [3, 10]
