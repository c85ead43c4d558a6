"""The dashboard: static files that use the public API and hold no data, so they need no key."""

import json
import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from shaining.analyses import names
from shaining.analyses.explanation.answer import VERDICT_NAMES
from shaining.analyses.explanation.display import ABOUT_ACTIVITIES, ABOUT_CHECKS
from shaining.analyses.tables.feasibility import ABSENCE_NAMES
from shaining.specs.estimates import MARK, MARK_MEANING, SHARED_RANKS
from shaining.specs.precision import FOLLOW_PRECISION, NOTES
from shaining.specs.valuation import LEAST_MARGINAL_LOGS
from shaining.studies.kinds import KINDS

_PREFIX = "/dashboard"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    # A browser must not mix the modules of two releases.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


# The library's names, colours and kinds of study, as a module.
_SHARED = "FEATURE_NAMES", "METRIC_NAMES", "MINER_NAMES", "CAUSE_NAMES", "COLOURS", "MINUS"
_DESIGN = "sampled", "has_logs", "causal", "is_survey", "drifts"
_KINDS = {
    name: {"words": kind.words.by_name(), "names": kind.names}
    | {key: getattr(kind.spec_type, key) for key in _DESIGN}
    for name, kind in KINDS.items()
}
_EXPORTS = {name: getattr(names, name) for name in _SHARED} | {
    "KINDS": _KINDS,
    "ABSENCE_NAMES": ABSENCE_NAMES,
    "ABOUT_ACTIVITIES": ABOUT_ACTIVITIES,
    "ABOUT_CHECKS": ABOUT_CHECKS,
    "VERDICT_NAMES": VERDICT_NAMES,
    "ATTRIBUTION_NAMES": names.ATTRIBUTION_NAMES,
    "ATTRIBUTION_MEANINGS": names.ATTRIBUTION_MEANINGS,
    "WITHHELD_TRENDS": names.WITHHELD_TRENDS,
    "LEAST_MARGINAL_LOGS": LEAST_MARGINAL_LOGS,
    "MARK": MARK,
    "MARK_MEANING": MARK_MEANING,
    "SHARED_RANKS": SHARED_RANKS,
    "FOLLOW_PRECISION": FOLLOW_PRECISION,
    "PRECISION_NOTES": NOTES,
}
_NAMES = "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in _EXPORTS.items())


async def _names(request: Request) -> Response:
    return Response(_NAMES, headers=_HEADERS, media_type="text/javascript")


def is_dashboard(path: str) -> bool:
    return path == "/" or path.startswith(f"{_PREFIX}/")


def add_dashboard(app: FastAPI) -> None:
    # Windows may call it plain text, which no browser runs as a module.
    mimetypes.add_type("text/javascript", ".js")
    files = _Files(directory=Path(__file__).with_name("static"))

    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.add_route("/", page, include_in_schema=False)
    app.add_route(f"{_PREFIX}/names.js", _names, include_in_schema=False)
    app.mount(_PREFIX, files)
