"""The names of downloads. Functions return a name's parts: its study or log, its content, its filters."""

import re
from collections.abc import Mapping
from typing import Any

from sqlmodel import Session

from app.service import Service
from app.storage.logs import find_model
from app.storage.owners import job_of_log, score_of_model, upload_of
from app.storage.studies import spec_of
from app.storage.tables import JobRow
from shaining.analyses.names import feature_name
from shaining.analyses.query import feature_names
from shaining.logs.masks import MaskChoice
from shaining.specs.spec import StudySpec
from shaining.studies.arguments import as_list

_ENDING = re.compile(r"(?<=.)(\.([a-z]{2,4}|parquet))?(\.gz|\.zip)?$", re.IGNORECASE)


def split_ending(name: str) -> tuple[str, str]:
    """Split a file's name: `a.xes.gz` becomes `a` and `.xes.gz`."""
    at = found.start() if (found := _ENDING.search(name)) else len(name)
    return name[:at], name[at:]


def of_study(
    service: Service, study_id: str, content: str = "", filters: Mapping[str, Any] = {}
) -> list[str]:
    job = service.job("study", study_id)
    with service.database.read() as session:
        owner = [study_id] if study_id in service.shipped else _of_job(session, job)
    return [*owner, content, *(_of_filters(spec_of(job), filters) if filters else ())]


def of_log(service: Service, log_id: str) -> list[str]:
    """Name a log after its upload, or else after its job and its digest."""
    with service.database.read() as session:
        if upload := upload_of(session, log_id):
            return [split_ending(upload.name)[0]]
        for study_id, study in service.shipped.items():
            if log_id in study.logs:
                return [study_id, "log", log_id]
        job = job_of_log(session, log_id)
        return [*(_of_job(session, job) if job else []), "log", log_id]


def of_model(service: Service, model_id: str) -> list[str]:
    """Name a model after its upload, or else after the latest job that has it and its settings there."""
    with service.database.read() as session:
        name, scored = find_model(session, model_id).name, score_of_model(session, model_id)
        if name or not scored:
            return [split_ending(name or model_id)[0]]
        job, score = scored
        owner = _of_job(session, job)
    if job.type == "advice":
        setting = score.outcomes["setting"]
        return [*owner, setting["miner"], *of_settings(setting["params"]), *of_settings(setting["masks"])]
    miners, masks = job.request["miners"], job.request.get("masks") or {}
    if score.position >= len(miners):
        return [*owner, "model", model_id[:6]]
    return [*owner, miners[score.position]["label"], *of_settings(masks)]


def of_settings(chosen: MaskChoice | Mapping[str, Any]) -> list[str]:
    """Name each of the masks or parameters, with its value."""
    values = chosen if isinstance(chosen, Mapping) else dict.fromkeys(chosen, True)
    return [
        name if value is True else "-".join(map(str, [name, *as_list(value)]))
        for name, value in values.items()
        if value is not False
    ]


def _of_job(session: Session, job: JobRow) -> list[str]:
    if job.name:
        return [split_ending(job.name)[0]]
    upload = upload_of(session, log_id) if (log_id := job.request.get("log_id")) else None
    log = [split_ending(upload.name)[0]] if upload else []
    if job.type != "study":
        return log or [job.type, job.id[:6]]
    return [*log, job.request["kind"], "study", job.id[:6]]


def _of_filters(spec: StudySpec, filters: Mapping[str, Any]) -> list[str]:
    known = feature_names(spec)

    def given(*keys: str) -> list[str]:
        return [value for key in keys for value in as_list(filters.get(key) or [])]

    def feature(name: str) -> str:
        return feature_name(known[name], spec) if name in known else name

    def player(text: str) -> str:
        name, _, value = text.partition("=")
        # A hyphen parts words here, so it cannot be a sign too.
        return f"{feature(name.strip())} {value.replace('-', ' minus ')}" if text else "any log"

    return [
        *given("metric", "miner"),
        *(f"vs {label}" for label in given("versus")),
        *map(feature, given("feature")),
        *given("baseline", "attribution"),
        *(player(text) for players in given("coalition", "game") for text in players.split(";")),
        *given("log_id"),
    ]
