"""A client that openapi-python-client makes from the OpenAPI document."""

import json
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from io import BytesIO

import pytest

from tests.service.inputs import SMALL, table
from tests.service.server import ROOT


@pytest.mark.skipif(
    not find_spec("openapi_python_client"), reason="needs the generator, as .ci/run installs it"
)
def test_a_generated_client_has_every_route_and_runs_a_study(server, study, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--meta=none", "--output-path=generated", "--config=config.json", "--fail-on-warning"]
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--path", ROOT / "openapi.json"]
    done = subprocess.run(command + options, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    paths = json.loads((ROOT / "openapi.json").read_text())["paths"]
    routes = {path.stem: path.parent.name for path in tmp_path.glob("generated/api/*/[a-z]*.py")}
    assert set(routes) == {own["operationId"] for methods in paths.values() for own in methods.values()}

    monkeypatch.syspath_prepend(tmp_path)
    models, types = import_module("generated.models"), import_module("generated.types")
    with import_module("generated").Client(server.url, httpx_args={"trust_env": False}) as client:

        def call(route, *arguments, **options):
            module = import_module(f"generated.api.{routes[route]}.{route}")
            return module.sync(*arguments, client=client, **options)

        job = call("create_study", body=models.StudyRequest.from_dict(SMALL))
        call("follow_study", job.id)
        assert call("get_study", job.id).status == "succeeded"
        rows = [row.to_dict() for row in call("get_importance", job.id).items]
        assert rows == server.items(f"{study['url']}/importance")
        file = call("download_table", job.id, models.DownloadTableName.SHAPLEY, metric=["steps"])
        assert (
            file.payload.read() == server.http.get(f"{study['url']}/shapley?format=csv&metric=steps").content
        )
        assert "shaining_jobs" in call("scrape_metrics")
        archive = types.File(call("download_archive", job.id).payload, "study.zip")
        assert call("import_study", body=models.UtilitiesUpload(archive)).n_logs == study["n_logs"]

        log = call("upload_log", body=models.JsonLog(traces=[["a", "b"], ["a", "b"], ["b"]]))
        assert b'value="b"' in call("download_log", log.id).payload.read()
        form = models.FilterUpload(
            types.File(BytesIO(table(["ab", "ab", "b"])), "l.csv"), '["rare_variants"]'
        )
        assert call("filter_log", body=form).payload.read().splitlines() == table(["ab", "ab"]).splitlines()
        refusal = call("create_study", body=models.StudyRequest(preset="quick", miners=["nope"]))
        assert [error.pointer for error in refusal.errors] == ["/miners/0"]
