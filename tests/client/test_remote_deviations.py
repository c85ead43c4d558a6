"""The server's deviations are the library's, and it aligns a log with a model only once."""

import json

import pandas as pd
import pytest

import shaining
from app.results import deviations as tasks
from shaining.client import Refused
from tests.library.conftest import quiet
from tests.library.test_deviations import MODEL, TRACES, texts
from tests.service.inputs import PNML, csv_rows, refused, table

__all__ = ["quiet"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "orders.csv"
    path.write_bytes(table([[name.replace("x", "=x, y") for name in trace] for trace in TRACES]))
    return path


@pytest.mark.parametrize("scope", [{}, {"drop_activities": ["=x, y"]}])
def test_the_client_has_the_tables_of_the_library(client, original, quiet, scope):
    here, there = (
        shaining.find_deviations(original, MODEL, **scope, **quiet),
        client.find_deviations(original, MODEL, **scope),
    )
    assert there.model_dump() == here.model_dump()
    for ask in (
        lambda found: found.activities(),
        lambda found: found.alignments(),
        lambda found: found.alignments(activity="b"),
        lambda found: found.cases(original),
        lambda found: found.cases(pd.read_csv(original)),
    ):
        assert ask(there).to_dict("split") == ask(here).to_dict("split")
    assert "skip it" in "".join(texts(there.picture()))


def test_pages_files_and_pictures_reuse_one_alignment(client, server, original, monkeypatch):
    aligning, calls = tasks._aligned, []
    monkeypatch.setattr(tasks, "_aligned", lambda *given: calls.append(1) or aligning(*given))
    log = client.upload_log(original)
    mined = client.evaluate(log, "inductive", masks={"top_variants": 2}, progress=False).iloc[0]
    url, query = f"/v1/models/{mined.model_id}", {"log_id": log.id}
    page = server.get(f"{url}/deviations", limit=1, offset=1, **query)
    assert (page["total"], page["items"][0]["inserted"], page["items"][0]["inserted_cases"]) == (5, 9, 6)
    assert page["metrics"] == mined[["fitness", "fitting"]].to_dict()
    assert csv_rows(server, f"{url}/deviations", **query)[1]["activity"] == "'=x, y"
    variants = server.get(f"{url}/alignments", deviating=True, limit=2, offset=1, **query)
    assert (variants["total"], [one["variant"] for one in variants["items"]]) == (4, [4, 5])
    assert json.loads(csv_rows(server, f"{url}/alignments", **query)[3]["inserted"]) == ["=x, y"] * 2
    assert (
        csv_rows(server, f"{url}/alignments", keep_activities=[], activity="a", **query)[0]["variant"] == "6"
    )
    assert "10 skip it" in texts(server.http.get(f"{url}/picture", params=query).content)
    sent = {"params": query | {"format": "csv"}, "files": {"file": original.read_bytes()}}
    cases = server.http.post(f"{url}/deviating-cases", **sent)
    assert cases.text.splitlines()[1] == '30,122,3,1,"[""b""]",[],False'
    assert "deviating-cases.csv" in cases.headers["content-disposition"]
    assert len(calls) == 1
    assert log.list_activities().iloc[0].tolist() == ["=x, y", 9, 6]


def test_the_traces_of_a_deleted_log_do_not_stay_in_memory(client, monkeypatch):
    aligning, calls = tasks._aligned, []
    monkeypatch.setattr(tasks, "_aligned", lambda *given: calls.append(1) or aligning(*given))
    for n_calls in (1, 2):
        log = client.upload_log([["a", "private"]], "to be deleted")
        assert (client.find_deviations(log, MODEL).n_deviating, len(calls)) == (1, n_calls)
        log.delete()


def test_mistakes_are_named(client, server, original):
    log, model = client.upload_log(original), client.upload_model(MODEL)
    for ending, query, status, message in [
        ("deviations", {}, 422, "log_id"),
        ("deviations", {"log_id": "none"}, 404, "none"),
        ("alignments", {"log_id": log.id, "activity": "B", "format": "csv"}, 422, "Did you mean 'b'"),
        ("picture", {"log_id": log.id, "keep_activities": "B"}, 422, "Did you mean 'b'"),
        ("picture", {"keep_activities": "b"}, 422, "Give 'log_id' too"),
    ]:
        assert message in refused(server.http.get(f"/v1/models/{model.id}/{ending}", params=query), status)
    stuck = server.upload(
        PNML.replace(b'source="tb" target="p2"', b'source="tb" target="p0"'), "s", "/v1/models"
    )
    with pytest.raises(Refused, match="no complete run"):
        client.find_deviations(log, client.model(stuck["id"]))
    (other := original.with_name("other.csv")).write_bytes(table(["ab"]))
    with pytest.raises(Refused, match="not those of this log"):
        client.find_deviations(log, model).cases(other)
