"""A download is named for whose it is, what it is, and its filters."""

import re
from email.message import Message
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from app.http.downloads import disposition, file_name
from tests.service.inputs import TRACES, table


def saved_as(response):
    assert response.is_success, response.text
    header = Message()
    header["Content-Disposition"] = response.headers["content-disposition"]
    return header.get_filename()


def test_the_files_of_a_study_have_its_name_and_their_filters(server, study):
    names = {
        "archive": "small.zip",
        "logs.zip": "small-logs.zip",
        "errors?format=csv": "small-errors.csv",
        "method?format=latex": "small-method.tex",
        "importance?format=latex&baseline=zero": "small-importance-zero.tex",
        "tables/effects?miner=freely&feature=tlv": "small-effects-freely-Trace-length-variance.csv",
        "logs?format=csv&coalition=tlv=10&coalition=": "small-logs-Trace-length-variance-10-any-log.csv",
        "figures/importance?format=png&metric=steps": "small-importance-steps.png",
    }
    assert {path: saved_as(server.http.get(f"{study['url']}/{path}")) for path in names} == names
    assert saved_as(server.http.get("/v1/studies/paper/archive")) == "paper.zip"
    assert saved_as(server.http.get("/v1/studies?format=csv")) == "studies.csv"


def test_a_log_and_its_models_have_the_name_of_its_upload(server):
    log = server.upload(table([*TRACES, "naming"]), "Aufträge 2024.csv")
    header = server.http.get(f"/v1/logs/{log['id']}/file").headers["content-disposition"]
    assert header == "attachment; filename=\"Auftrage-2024.xes\"; filename*=UTF-8''Auftr%C3%A4ge-2024.xes"
    request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"], "masks": {"top_variants": 9}}
    model = f"/v1/models/{server.run('/v1/evaluations', request)['results'][0]['model_id']}"
    file = server.http.get(f"{model}/file")
    own = server.upload(file.content, "mine.v2.pnml", "/v1/models")
    names = {
        f"/v1/logs/{log['digest']}/variants?format=csv": "Auftrage-2024-variants.csv",
        f"{model}/file": "Auftrage-2024-freely-top_variants-9.pnml",
        f"/v1/models/{own['id']}/picture?notation=petri": "mine.v2-petri.svg",
    }
    assert {path: saved_as(server.http.get(path)) for path in names} == names


@given(st.lists(st.text() | st.sampled_from(["../..", "-rf", "\u202e", "名" * 99, "⒈/", "a\r\nb: c"])))
def test_any_text_gives_a_short_name_that_is_no_path_and_no_header(parts):
    name = file_name("csv", *parts)
    (header,) = disposition(name).values()
    found = re.fullmatch(
        r"""attachment; filename="(\w[\w.-]*)"(?:; filename\*=UTF-8''([\w.%-]+))?""", header, re.A
    )
    assert found and unquote(found[2] or found[1]) == name
    assert len(name.encode()) <= 255 >= len(found[1]) and name.endswith(".csv") and name.isprintable()
    assert name[0] not in ".-" and not set(name) & set('/\\:"')
