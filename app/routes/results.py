"""What a study says: a route for each of the library's tables, and its figures, report and archive."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, Self, cast

from fastapi import Body, Query, Response
from fastapi import Path as PathParameter
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, PlainTextResponse
from pydantic import AfterValidator, BaseModel, Field, create_model, model_validator

from app.actions import download_names, studies
from app.actions.context import ServerContext
from app.errors import NotFound
from app.http.downloads import disposition, file_name, inert, offers, streamed
from app.http.paging import Paged, Paging, page_of
from app.http.route import TheService, checked_in_request, new_router
from app.results import tasks
from app.routes import examples
from app.service import Service
from shaining import analyses, schemas
from shaining.analyses import ANALYSES, Analysis
from shaining.analyses.explanation import Explanation
from shaining.analyses.query import check_filters, full_name, select
from shaining.analyses.rows import Lookup
from shaining.analyses.tables.catalogue import COMMON_FILTERS
from shaining.errors import unknown_name
from shaining.limits import MAX_FEATURES
from shaining.plots import FIGURES, MEDIA_TYPES, Format, figure_of, figures_for
from shaining.plots.layout import Layout
from shaining.specs.fields import Context, LogId, checked
from shaining.specs.validation import Mistakes, Strict
from shaining.specs.valuation import AttributionMethod
from shaining.studies.arguments import as_list
from shaining.texts import latex, method

router = new_router("/v1/studies", "results")
_LATEX = "application/x-latex"
_ENDINGS = {"csv": "csv", "latex": "tex", "text": "txt"}


def _check_filter(key: str, given: str | list[str], context: ServerContext) -> None:
    """Check that the study has what a filter names, and that the path's table takes this filter."""
    if given and "/tables/" in context.route and (name := context.path["name"]) in ANALYSES:
        check_filters(cast(analyses.Filters, {key: given}), ANALYSES[name].filters, f"The table {name}")
    with Mistakes() as mistakes, suppress(NotFound):
        for value in as_list(given or []):
            spec = context.service.answers.study(context.path["id"]).spec
            with mistakes.at():
                select(spec, cast(analyses.Filters, {key: [value]}))


def _one_of(kind: str, names: Collection[str]) -> Any:
    def check(name: str) -> str:
        if name not in names:
            raise unknown_name(kind, name, names)
        return name

    return Annotated[str, PathParameter(json_schema_extra={"enum": list(names)}), AfterValidator(check)]


def _query(filters: tuple[str, ...], base: type[BaseModel] = Strict) -> Any:
    known = analyses.Query.model_fields
    fields: dict[str, Any] = {
        key: (Annotated[known[key].annotation, checked_in_request(partial(_check_filter, key))], known[key])
        for key in filters
    }
    model = create_model("Filters", __base__=base, __cls_kwargs__={"extra": "forbid"}, **fields)
    return Annotated[model, Query()]


def _filters(query: BaseModel) -> analyses.Filters:
    """Return the filters that the query sets."""
    given: Any = {key: value for key, value in query if value and key in analyses.Query.model_fields}
    return cast(analyses.Filters, given)


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json")


async def _saved_as(service: Service, id: str, ending: str, content: str = "", filters: Any = None) -> str:
    return file_name(
        ending, *await run_in_threadpool(download_names.of_study, service, id, content, filters or {})
    )


async def _table_file(
    service: Service, id: str, name: str, format: str, filters: analyses.Filters
) -> Response:
    saved_as = await _saved_as(service, id, _ENDINGS[format], name, filters)
    if format == "latex":
        text = await service.answers.analysis(id, tasks.latex, name, filters)
        return Response(text, headers=disposition(saved_as), media_type=_LATEX)
    return await streamed(await service.answers.export(id, name, filters), saved_as, "text/csv")


class _PrintablePaging(Paging):
    format: Literal["json", "csv", "latex"] = Field(  # type: ignore[assignment]
        "json", description="CSV and LaTeX have all the items, in no pages."
    )


def _add_table(name: str, analysis: Analysis) -> None:
    paging, forms = (_PrintablePaging, [_LATEX]) if name in latex.TABLES else (Paging, [])

    @router.get(
        f"/{{id}}/{name}",
        name=f"get_{name}" if name != "logs" else "get_study_logs",
        description=analysis.description,
        response_model=schemas.Table[analysis.row],  # type: ignore[name-defined]
        responses=offers("text/csv", *forms),
    )
    async def get_table(service: TheService, id: str, query: _query(analysis.filters, paging)) -> Response:  # type: ignore[valid-type]
        if query.format != "json":
            return await _table_file(service, id, name, query.format, _filters(query))
        return _json(await service.answers.page(id, name, query.limit, query.offset, _filters(query)))


for _name, _analysis in ANALYSES.items():
    _add_table(_name, _analysis)

Filters = _query(COMMON_FILTERS)


def _check_printable(format: str, context: ServerContext) -> None:
    if format == "latex" and context.path["name"] in ANALYSES:
        latex.check_printable(context.path["name"])


class _TableFile(Strict):
    format: Annotated[Literal["csv", "latex"], checked_in_request(_check_printable)] = Field(
        "csv", description="LaTeX is for tables whose own route has it."
    )


TableQuery = _query(tuple(analyses.Query.model_fields), _TableFile)


@router.get(
    "/{id}/tables/{name}",
    response_class=Response,
    responses=offers("application/octet-stream", "text/csv", _LATEX),
)
async def download_table(
    service: TheService,
    id: str,
    name: _one_of("table", ANALYSES),  # type: ignore[valid-type]
    query: TableQuery,  # type: ignore[valid-type]
) -> Response:
    """Download a table as the file that its own route gives with this `format` and these filters.

    It is for generated clients, which read all answers of one route as the same type.
    """
    return await _table_file(service, id, name, cast(_TableFile, query).format, _filters(query))


class FigureInfo(schemas.Answer):
    name: str
    title: str
    description: str = Field(description="How to read it.")
    table: str = Field(description="The route that has its numbers.")
    url: str


class _Drawing(Layout):
    format: Format = "svg"


FigureQuery = _query((*COMMON_FILTERS, "game"), _Drawing)


@router.get("/{id}/figures", response_model=schemas.Items[FigureInfo], responses=offers("text/csv"))
async def list_figures(service: TheService, id: str, paging: Paged) -> Response:
    """List the figures that suit this kind of study."""
    spec = service.answers.study(id).spec
    figures = [
        FigureInfo(
            **vars(figure_of(spec, name)), name=name, url=service.url(f"{router.prefix}/{id}/figures/{name}")
        )
        for name in figures_for(spec)
    ]
    name = (
        await run_in_threadpool(download_names.of_study, service, id, "figures")
        if paging.format == "csv"
        else []
    )
    return page_of(figures, paging, FigureInfo, *name)


@router.get("/{id}/figures/{name}", response_class=Response, responses=offers(*MEDIA_TYPES.values()))
async def draw_figure(
    service: TheService,
    id: str,
    name: _one_of("figure", FIGURES),  # type: ignore[valid-type]
    query: FigureQuery,  # type: ignore[valid-type]
) -> Response:
    """Draw a figure, with the filters of its table. If there is nothing to draw, the picture says why."""
    drawing = cast(_Drawing, query)
    format, options = drawing.format, _filters(query) | drawing.model_dump(include=set(Layout.model_fields))
    picture = await service.answers.analysis(id, tasks.figure, name, format, options)
    saved_as = await _saved_as(service, id, format, name, _filters(query))
    return inert(picture, saved_as, MEDIA_TYPES[format])


def _check_feature(name: str, context: Context) -> None:
    if context.study:
        full_name(context.study, name)


class LookupRequest(Strict):
    """The log to look up, given by its feature values or by its id."""

    features: dict[Annotated[str, checked(_check_feature)], float | None] | None = Field(
        None, max_length=10 * MAX_FEATURES
    )
    log_id: LogId | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.features is None) == (self.log_id is None):
            raise ValueError("Give either 'features', as names and values, or a 'log_id'.")
        return self


@router.post("/{id}/lookup", response_model=Lookup)
async def look_up(
    service: TheService,
    id: str,
    request: Annotated[LookupRequest, Body(openapi_examples=examples.LOOKUPS)],
    filters: Filters,  # type: ignore[valid-type]
) -> Response:
    """Estimate each miner's metrics on a log, with a 90 % interval and each feature's contribution.

    For a log that is unlike the study's own, there is no number, and the answer says why.
    """
    values = request.features or {}
    if request.log_id:
        values = await run_in_threadpool(studies.features_of_log, service, id, request.log_id)
    return _json(await service.answers.quick(id, tasks.lookup, values, _filters(filters)))


_ExplanationFilters = _query(("versus", "attribution"))


@router.get("/{id}/explanation", response_model=Explanation)
async def get_explanation(service: TheService, id: str, query: _ExplanationFilters) -> Response:  # type: ignore[valid-type]
    """Explain the log of a `features` or `masks` study: its metrics, and what each player adds."""
    return _json(await service.answers.quick(id, tasks.explain, _filters(query)))


@router.get("/{id}/method", response_class=PlainTextResponse)
async def get_method(
    service: TheService, id: str, format: method.Format = "text", attribution: AttributionMethod | None = None
) -> Response:
    """Describe how the study was made, with its seed and versions, as a paragraph for a paper."""
    name = await _saved_as(service, id, _ENDINGS[format], "method", {"attribution": attribution})
    return inert(await service.answers.quick(id, tasks.method, format, attribution), name, "text/plain")


@router.get("/{id}/errors", response_model=schemas.Items[schemas.Failure], responses=offers("text/csv"))
def list_errors(service: TheService, id: str, paging: Paged) -> Response:
    """List the messages of miners and metrics that failed. `measurements` has every absent value's cause."""
    name = download_names.of_study(service, id, "errors") if paging.format == "csv" else []
    return page_of(studies.errors(service, id), paging, schemas.Failure, *name)


@router.get("/{id}/report", response_class=HTMLResponse)
async def get_report(service: TheService, id: str, filters: Filters) -> Response:  # type: ignore[valid-type]
    """Return the findings, figures and summaries as one page, which loads nothing and can be passed on."""
    name = await _saved_as(service, id, "html", "report", _filters(filters))
    return inert(await service.answers.analysis(id, tasks.report, _filters(filters)), name, "text/html")


@router.get("/{id}/archive", response_class=Response, responses=offers("application/zip"))
async def download_archive(
    service: TheService,
    id: str,
    summaries: Annotated[
        bool, Query(description="Also work out every analysis, and carry it along.")
    ] = False,
) -> Response:
    """Download the whole study as one file, which the library opens with `load_study`."""
    name = await _saved_as(service, id, "zip")
    return await streamed(service.answers.stream(id, tasks.archive, summaries), name, "application/zip")
