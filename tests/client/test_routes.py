"""The client has a call for each route of the API, and calls no other."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import get_args

import httpx
import pandas as pd

import shaining
from shaining import client as types
from shaining.analyses import ANALYSES
from shaining.client.client import Catalogue
from shaining.deviations.answer import Scope
from tests.service.inputs import PNML, SMALL, table
from tests.service.server import ROOT


def calls_of(client, folder):
    """Each call sends its route's request first, so that none needs an answer."""

    def stored(kind, collection):
        made = kind.model_construct(id="ID", url=f"/v1/{collection}/ID", name="name")
        made._connection = client._connection
        return made

    log, model = stored(types.RemoteLog, "logs"), stored(types.RemoteModel, "models")
    study, saved = stored(types.RemoteStudy, "studies"), folder / "saved"
    (log_file := folder / "log.csv").write_bytes(table(["ab"]))
    (model_file := folder / "model.pnml").write_bytes(PNML)
    for job in (
        study,
        stored(types.RemoteAdvice, "advice"),
        stored(types.Evaluation, "evaluations"),
        stored(types.Extraction, "extractions"),
    ):
        yield from (job.refresh, partial(next, job.events()), job.cancel, job.resume, job.delete)
    yield from (client.logs, client.models, client.studies, client.list_advice)
    yield from (client.evaluations, client.extractions, client.health, client.ready, client.prometheus)
    yield from (partial(client.catalogue, kind) for kind in get_args(Catalogue))
    yield from (log.list_variants, log.features, log.delete, model.file, model.picture, model.delete)
    found = types.RemoteDeviations.model_construct()
    found._connection, found._log, found._model, found._scope = client._connection, log, model, Scope()
    yield from (log.list_activities, found.activities, found.alignments, partial(found.cases, log_file))
    yield from (getattr(study, name) for name in ANALYSES)
    yield from (study.errors, study.contributions, study.figures, study.method, study.clone)
    for download in (log.download, study.download_report, study.download_archive, study.download_logs):
        yield partial(download, saved)
    yield from (
        partial(client.download_source, saved),
        partial(client.log, "ID"),
        partial(client.model, "ID"),
        partial(client.upload_log, log_file),
        partial(client.upload_model, model_file),
        partial(client.filter_log, log_file, ["repeats"]),
        partial(client.start_study, SMALL),
        partial(client.start_advice, log),
        partial(client.start_evaluation, log),
        partial(client.import_study, log_file),
        partial(client.select_features, pd.DataFrame({"x": [1]})),
        partial(log.start_extraction, "nusa"),
        partial(study.figure, "ID"),
        partial(study.lookup, {"nusa": 1}),
        partial(study.join, ["split"]),
        partial(study.add_miners, ["split"]),
        partial(study.remove_miners, "split"),
        partial(study.post_models, "mine", {"log": model_file}),
        partial(study.post_results, "mine", [{"log_id": "log", "metrics": {"size": 1}}]),
    )


def test_each_route_has_a_call(tmp_path):
    sent = set()

    def refuse(request):
        sent.add((request.method.lower(), request.url.path))
        return httpx.Response(404)

    http = httpx.Client(base_url="http://server.invalid", transport=httpx.MockTransport(refuse))
    for call in calls_of(shaining.Client(http=http), tmp_path):
        with suppress(types.ApiError):
            call()
    paths = json.loads((ROOT / "openapi.json").read_text())["paths"]
    # This one has the files of the other tables' routes again, for generated clients.
    del paths["/v1/studies/{id}/tables/{name}"]
    assert sent == {(method, re.sub(r"\{\w+\}", "ID", path)) for path in paths for method in paths[path]}
