"""What a study says: a route for each of the library's tables, and its figures, report and archive."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Self

from fastapi import Body, Query, Response
from fastapi import Path as PathParameter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, create_model, model_validator

from app import schemas
from app.http.paging import Paged, Paging, as_csv, as_json, download, inert, offers, page_of
from app.http.route import new_router
from app.routes import examples
from app.routes.logs import features_of
from app.service import TheService
from app.storage.studies import load_errors, spec_of
from shaining import analyses
from shaining.analyses import ANALYSES, Analysis, Results
from shaining.analyses.catalogue import COMMON_FILTERS
from shaining.analyses.rows import Lookup
from shaining.features import FEATURES
from shaining.limits import MAX_FEATURES
from shaining.plots import FIGURES, MEDIA_TYPES, Format, figures_of, render
from shaining.report import html_report
from shaining.studies.archive import save_study
from shaining.studies.explain import Explanation, explanation
from shaining.studies.spec import Baseline, Id, Strict

router = new_router("/v1/studies", "results")


def _query(filters: tuple[str, ...], base: type[BaseModel] = Strict) -> Any:
    """A misspelt filter is an error, since ignoring it would give other rows than were asked for."""
    known = analyses.Query.model_fields
    fields: dict[str, Any] = {name: (known[name].annotation, known[name]) for name in filters}
    model = create_model("Filters", __base__=base, __cls_kwargs__={"extra": "forbid"}, **fields)
    return Annotated[model, Query()]


def _add_table(name: str, analysis: Analysis) -> None:
    @router.get(
        f"/{{id}}/{name}",
        name=f"get_{name}" if name != "logs" else "get_study_logs",
        description=analysis.description,
        response_model=schemas.Table[analysis.row],  # type: ignore[name-defined]
        responses=offers("text/csv"),
    )
    def get_table(service: TheService, id: str, query: _query(analysis.filters, Paging)) -> Response:  # type: ignore[valid-type]
        filters = {key: getattr(query, key) for key in analysis.filters}
        if query.format == "csv":
            results = service.shelf.results(id)
            response = as_csv(results.frames(name, **filters), f"{id}-{name}")
            response.headers["X-Baseline"] = results.attribution(query.baseline).baseline
            response.headers["X-Partial"] = str(results.partial).lower()
            return response

        def page(results: Results) -> bytes:
            found = results.page(name, query.limit, query.offset, **filters)
            return bytes(as_json({field: getattr(found, field) for field in schemas.Table.model_fields}).body)

        return Response(service.shelf.answer(id, (name, *query), page), media_type="application/json")


for _name, _analysis in ANALYSES.items():
    _add_table(_name, _analysis)

Filters = _query(COMMON_FILTERS)


class FigureInfo(schemas.Answer):
    name: str
    title: str
    description: str = Field(description="How to read it.")
    table: str = Field(description="The route that has its numbers.")
    url: str


class _Drawing(BaseModel):
    format: Format = "svg"


FigureQuery = _query((*COMMON_FILTERS, "game"), _Drawing)


@router.get("/{id}/figures", response_model=schemas.Items[FigureInfo], responses=offers("text/csv"))
def list_figures(service: TheService, id: str, paging: Paged) -> Response:
    """Those that suit this kind of study."""
    figures = [
        FigureInfo(**vars(FIGURES[name]), name=name, url=f"{router.prefix}/{id}/figures/{name}")
        for name in figures_of(service.shelf.results(id))
    ]
    return page_of(figures, paging, FigureInfo)


@router.get("/{id}/figures/{name}", response_class=Response, responses=offers(*MEDIA_TYPES.values()))
def draw_figure(
    service: TheService,
    id: str,
    name: Annotated[str, PathParameter(json_schema_extra={"enum": list(FIGURES)})],
    query: FigureQuery,  # type: ignore[valid-type]
) -> Response:
    """It takes the filters of its table. Where there is nothing to draw, the picture says why."""
    options: dict[str, Any] = dict(query)
    picture = service.shelf.answer(id, (name, *options.items()), partial(render, name=name, **options))
    return inert(picture, MEDIA_TYPES[options["format"]])


class LookupRequest(Strict):
    """Feature values, or a log whose own values are taken."""

    features: dict[str, float | None] | None = Field(None, max_length=10 * MAX_FEATURES)
    log_id: Id | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.features is None) == (self.log_id is None):
            raise ValueError("Give either 'features', as names and values, or a 'log_id'.")
        return self


@router.post("/{id}/lookup")
def look_up(
    service: TheService,
    id: str,
    request: Annotated[LookupRequest, Body(openapi_examples=examples.LOOKUPS)],
    filters: Filters,  # type: ignore[valid-type]
) -> Lookup:
    """Each miner's expected metrics and each feature's contribution, at the nearest values of the grid.

    A feature outside the study's range is left out and named.
    """
    results, values = service.shelf.results(id), request.features or {}
    if request.log_id:
        computable = [FEATURES[name] for name in results.study.spec.features if name in FEATURES]
        values = features_of(service, service.log(request.log_id), computable)
    return results.lookup(values, **dict(filters))


@router.get("/{id}/explanation")
def get_explanation(service: TheService, id: str) -> Explanation:
    """For a study of kind `features` or `masks`: the log's own metrics, and what each player adds."""
    return explanation(service.shelf.results(id).study)


@router.get("/{id}/errors", response_model=schemas.Items[schemas.Failure], responses=offers("text/csv"))
def list_errors(service: TheService, id: str, paging: Paged) -> Response:
    """What miners and metrics said as they failed. The causes of all absent values are in `measurements`."""
    with service.database.read() as session:
        job = service.job(session, "study", id)
        labels, errors = spec_of(job).labels, load_errors(session, job)
    failures = [schemas.Failure(log_id=log, miner=labels[miner], error=error) for log, miner, error in errors]
    return page_of(failures, paging, schemas.Failure)


@router.get("/{id}/report", response_class=HTMLResponse)
def get_report(service: TheService, id: str, baseline: Baseline | None = None) -> Response:
    """The findings, figures and summaries as one page, which loads nothing and can be passed on."""
    page = service.shelf.answer(id, ("report", baseline), lambda r: html_report(r, baseline).encode())
    return inert(page, "text/html")


@router.get("/{id}/archive", response_class=Response, responses=offers("application/zip"))
def download_archive(
    service: TheService,
    id: str,
    summaries: Annotated[
        bool, Query(description="Also work out every analysis, and carry it along.")
    ] = False,
) -> Response:
    """The whole study in one file, which the library opens with `load_study`."""
    study = service.shelf.results(id).study
    made_by = None if study.provenance else {"command": "POST /v1/studies"}
    with TemporaryDirectory(dir=service.database.scratch) as folder:
        save_study(study, path := Path(folder, "study.zip"), made_by, summaries)
        return download([path.read_bytes()], f"{id}.zip", "application/zip")
