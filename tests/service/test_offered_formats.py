"""Each format that the OpenAPI document offers is served."""

import json

import pytest

from tests.service.inputs import SMALL
from tests.service.server import ROOT

PATHS = json.loads((ROOT / "openapi.json").read_text())["paths"]
TREE = b"""<ptml><processTree root="s"><sequence id="s"/>
<manualTask id="a" name="a"/><manualTask id="b" name="b"/>
<parentsNode id="1" sourceId="s" targetId="a"/><parentsNode id="2" sourceId="s" targetId="b"/>
</processTree></ptml>"""
# What an answer in each format is called, and how it starts.
FORMATS = {
    "json": ("application/json", b"{"),
    "csv": ("text/csv", b""),
    "latex": ("", b""),
    "text": ("text/plain", b""),
    "svg": ("image/svg+xml", b"<?xml"),
    "png": ("image/png", b"\x89PNG"),
    "pdf": ("application/pdf", b"%PDF"),
} | dict.fromkeys(("pnml", "bpmn", "ptml"), ("application/xml", b"<?xml"))
OFFERS = [
    (path, format)
    for path, methods in PATHS.items()
    for parameter in methods.get("get", {}).get("parameters", [])
    if parameter["name"] == "format"
    for format in parameter["schema"]["enum"]
]


@pytest.fixture(scope="module")
def ids(server, log):
    study = server.run("/v1/studies", SMALL | {"miners": ["freely", "dawdling"]})
    return {"logs": log["id"], "studies": study["id"], "models": server.upload(TREE, "t", "/v1/models")["id"]}


@pytest.mark.parametrize(("path", "format"), OFFERS)
def test_an_offered_format_is_served(server, ids, path, format):
    url = path.format(id=ids.get(path.split("/")[2]), name="importance")
    needed = [one["name"] for one in PATHS[path]["get"]["parameters"] if one["required"]]
    of_log = {"log_id": ids["logs"]} if "log_id" in needed else {}
    answer = server.http.get(url, params={"format": format} | of_log)
    assert answer.status_code == 200, answer.text
    media_type, start = FORMATS[format]
    assert answer.headers["content-type"].startswith(media_type)
    assert (
        answer.headers["content-type"].partition(";")[0] in PATHS[path]["get"]["responses"]["200"]["content"]
    )
    assert answer.content.startswith(start)
