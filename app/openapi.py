"""The OpenAPI document. `python -m app.openapi > openapi.json` brings the committed copy up to date."""

import json
from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.constants import REF_TEMPLATE

import shaining
from app.http.problems import Problem, documented

ABOUT: dict[str, Any] = {
    "title": "SHAining",
    "version": shaining.__version__,
    "summary": "Which characteristics of an event log make a process discovery algorithm do well or badly.",
    "description": (
        "Post a study or an evaluation, follow the job at the URL in `Location`, and read its results. "
        "The study `paper` is there already. Errors are RFC 9457 problems.\n\n"
        "This is free software: [get this server's source](source)."
    ),
    "license_info": {"name": "AGPL-3.0-or-later", "identifier": "AGPL-3.0-or-later"},
}

_AUTHORS_STEP = {
    "description": "A step of the authors' config.",
    "type": "object",
    "required": ["contestants", "feature_names", "feature_values"],
    "properties": {
        "contestants": {"type": "array", "items": {"type": "string"}},
        "feature_names": {"type": "array", "items": {"type": "string"}},
        "feature_values": {"type": "array", "items": {"type": "array", "items": {"type": "number"}}},
    },
}
_BYTES = "application/octet-stream"
_TRACE = {"type": "array", "items": {"type": "string"}}
_JSON_LOG = {
    "description": "Either `traces` or `variants`.",
    "type": "object",
    "properties": {
        "traces": {"type": "array", "items": _TRACE, "examples": [[["order", "pay"], ["order", "cancel"]]]},
        "variants": {"type": "array", "items": {"$ref": REF_TEMPLATE.format(model="Variant")}},
    },
}
_ANY = {
    401: "The server has API keys, and the request has none of them.",
    403: "The request comes from a page of another origin, or names an unknown host.",
}
_WITH_INPUT = {404: "An id is unknown.", 422: "The request cannot be used as it is, or is past a limit."}
_WITH_BODY = {400: "The form cannot be parsed.", 413: "The body, or the file in it, is past a limit."}
_WRITING = {
    409: "It is read-only, or not in a state for this.",
    429: "Too many jobs are queued.",
    507: "The server's disk is full.",
}


def complete_schema(app: FastAPI) -> None:
    """Add what no route declares: the key, the `Location` of what is made, and errors as problems."""
    generate = app.openapi

    @cache
    def completed() -> dict[str, Any]:
        schema = generate()
        components = schema["components"]
        for name in ("HTTPValidationError", "ValidationError"):
            del components["schemas"][name]
        components["schemas"]["Problem"] = Problem.model_json_schema(ref_template=REF_TEMPLATE)
        for name, inner in components["schemas"]["Problem"].pop("$defs").items():
            components["schemas"].setdefault(name, inner)
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        errors = _ANY | _WITH_INPUT | _WITH_BODY | _WRITING
        components["responses"] = {f"Error{status}": documented(text) for status, text in errors.items()}
        for path, methods in schema["paths"].items():
            for method, operation in methods.items() if path != "/healthz" else ():
                _complete_operation(method, operation)
        _complete_bodies(schema)
        return schema

    app.openapi = completed  # type: ignore[method-assign]


def _complete_bodies(schema: dict[str, Any]) -> None:
    """Add the authors' config and the JSON log as bodies. Client generators need a name for each."""
    known = schema["components"]["schemas"]
    known |= {"AuthorsStep": _AUTHORS_STEP, "JsonLog": _JSON_LOG}
    step, log = ({"$ref": REF_TEMPLATE.format(model=name)} for name in ("AuthorsStep", "JsonLog"))
    studies, logs = (schema["paths"][f"/v1/{path}"]["post"]["requestBody"] for path in ("studies", "logs"))
    spec = studies["content"]["application/json"]
    spec["schema"] = {"anyOf": [*spec["schema"]["oneOf"], step, {"type": "array", "items": step}]}
    logs["content"]["application/json"] = {"schema": log}
    # A generated client sends every default, and this one would replace a preset's own.
    replicates = known["StudyRequest"]["properties"]["replicates"]
    replicates["description"] = f"By default the preset's, or else {replicates.pop('default')}."


def _complete_operation(method: str, operation: dict[str, Any]) -> None:
    responses = operation["responses"]
    statuses = [
        *_ANY,
        *(_WITH_INPUT if "422" in responses else ()),
        *(_WITH_BODY if "requestBody" in operation else ()),
        *(_WRITING if method != "get" else ()),
    ]
    responses |= {str(status): {"$ref": f"#/components/responses/Error{status}"} for status in statuses}
    if _BYTES in (content := responses.get("200", {}).get("content", {})):
        # A generated client reads every answer as the first type that it knows, and bytes suit all.
        responses["200"]["content"] = {_BYTES: content[_BYTES]} | content
    for status in responses.keys() & {"201", "202"}:
        responses[status]["headers"] = {"Location": {"description": "Its URL.", "schema": {"type": "string"}}}
    operation["security"] = [{"key": []}, {}]


if __name__ == "__main__":
    from app.main import create_app

    print(json.dumps(create_app().openapi(), indent=1))
