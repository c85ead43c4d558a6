"""The OpenAPI document and the manual say what the service does."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from app.main import create_app
from app.routes.examples import LOG_ID
from app.settings import Settings
from tests.service.inputs import PNML, TRACES, table
from tests.service.server import ROOT

COMMITTED = json.loads((ROOT / "openapi.json").read_text())
API, OPERATING = ((ROOT / f"docs/{name}.md").read_text() for name in ("api", "operating"))


def test_the_committed_openapi_document_is_current():
    assert create_app().openapi() == COMMITTED, "Run: python -m app.openapi > openapi.json"


def test_each_route_is_in_the_manual():
    for path in COMMITTED["paths"]:
        ending = re.sub(r"^/v1/(studies|evaluations|extractions|advice)(/\{id\}|$)", "", path)
        assert re.search(rf"{re.escape(ending or '/{id}')}[` ]", API + OPERATING), path


def test_each_setting_is_in_the_manual_and_nothing_else_is():
    named = set(re.findall(r"^\| `SHAINING_(\w+)`(?:, `SHAINING_(\w+)`)?", OPERATING, re.MULTILINE))
    assert {name.lower() for pair in named for name in pair if name} == {*Settings.model_fields, "cache_dir"}
    for name, stated in re.findall(r"^\| `SHAINING_(\w+)` \| ([\d,]+) \|", OPERATING, re.MULTILINE):
        assert Settings.model_fields[name.lower()].default == int(stated.replace(",", "")), name


def test_each_example_request_is_accepted(server, log):
    sent = 0
    for path, methods in COMMITTED["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        for example in content.get("application/json", {}).get("examples", {}).values():
            body = json.dumps(example["value"]).replace(LOG_ID, log["id"])
            params = {"dry_run": True} if path == "/v1/studies" else {}
            answer = server.post(path.replace("{id}", "paper"), content=body, params=params)
            if "url" in answer:
                server.http.delete(answer["url"])
            sent += 1
    assert sent >= 10


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_examples_of_the_api_guide_run(server, tmp_path):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", API, re.DOTALL))
    env = os.environ | {"URL": server.url, "no_proxy": "127.0.0.1"}
    command = ["bash", "-euo", "pipefail", "-c", script]
    output = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True).stdout
    assert '"fitness": 1' in output
    assert '"share"' in output
    assert output.endswith("1\n1\n")
    assert (tmp_path / "shapley.csv").read_text().startswith("game,miner,metric")


def test_schemathesis_finds_no_server_error_and_no_breach_of_the_schema(launch, tmp_path):
    """EXAMPLES=100 in the environment searches for longer."""
    server = launch(workers=1).start()
    log, model = server.upload(table(TRACES)), server.upload(PNML, "ab.pnml", "/v1/models")
    request = {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
    ids = {
        "logs": log["id"],
        "models": model["id"],
        "studies": server.post("/v1/studies/paper/copy")["id"],
        "evaluations": server.run("/v1/evaluations", request)["id"],
        "advice": server.run("/v1/advice", {"log_id": log["id"], "miners": ["freely"], "trials": 1})["id"],
        "extractions": server.run(f"/v1/logs/{log['id']}/features", {"features": ["nusa"]})["id"],
    }
    server.stop()
    # Real ids take it past the 404s. With no scheduler at that port, the studies that it posts cost nothing.
    server = launch(dask_scheduler=f"tcp://127.0.0.1:{server.http.base_url.port}").start()
    config = "".join(
        f'[[operations]]\ninclude-path-regex = "^/v1/{kind}/\\\\{{id"\nexclude-method = "DELETE"\n'
        f'parameters = {{ "path.id" = "{own}" }}\n'
        for kind, own in ids.items()
    )
    (tmp_path / "schemathesis.toml").write_text(config)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", ROOT / "openapi.json", "--url", server.url]
    options = {
        "checks": f"{checks},response_headers_conformance",
        "phases": "examples,fuzzing",
        "max-examples": os.environ.get("EXAMPLES", "5"),
        "seed": "1",
        "suppress-health-check": "all",
        # Its made-up keys hold control characters, which is not HTTP and never reaches the application.
        "generation-with-security-parameters": "false",
        # Readiness is rightly 503 here, and the events of a job that waits never end.
        "exclude-path-regex": "readyz|studies/.*/events",
    }
    done = subprocess.run(
        command + [f"--{name}={value}" for name, value in options.items()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr + str(server.logged("request failed"))
