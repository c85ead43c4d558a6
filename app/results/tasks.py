"""The functions that workers run on a study. Each returns what the response sends, or what is stored."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any, TypeVar

from pydantic_core import to_json

from app.results.sources import Source, results_of
from app.storage.studies import FinishedStudy
from app.storage.summaries import MAX_SUMMARY_BYTES, PackedUtilities, Summaries
from shaining.analyses import ANALYSES, Filters, Page
from shaining.analyses.explanation import explanation
from shaining.analyses.shipped_sample import borrowed_study
from shaining.analyses.tables.pages import FilteredTable
from shaining.analyses.tables.stored import COVERAGE, STORED
from shaining.archive import write_archive
from shaining.execution import Limits, Worker
from shaining.files.csv_export import csv_chunks
from shaining.generators import build_log
from shaining.logs import Log
from shaining.logs.xes import write_xes
from shaining.plots import render
from shaining.plots.layout import FigureOptions
from shaining.report import html_report
from shaining.specs.spec import StudySpec
from shaining.specs.valuation import AttributionMethod, Valuation
from shaining.studies.external import log_sources, zipped

Result = TypeVar("Result")
_LEAST_ROW_BYTES = 80
_PIECE_BYTES = 1 << 20


def page_json(page: Page) -> bytes:
    return to_json({"items": page.items, "total": page.total, **page.about}, inf_nan_mode="null")


def csv_steps(table: FilteredTable) -> Iterator[Any]:
    """Yield the headers of a table's CSV, and then its pieces."""
    coverage = table.coverage
    yield {
        "X-Baseline": coverage.baseline,
        "X-Attribution": coverage.attribution,
        "X-Partial": str(coverage.partial).lower(),
    }
    yield from (chunk.encode() for chunk in csv_chunks(table.frames()))


def timed(function: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """Call a function, and return its result and its CPU seconds."""
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def page(source: Source, name: str, limit: int, offset: int, filters: Filters) -> bytes:
    return page_json(results_of(source).page(name, limit, offset, **filters))


def export(source: Source, name: str, filters: Filters) -> Iterator[Any]:
    return csv_steps(results_of(source).filtered(name, **filters))


def latex(source: Source, name: str, filters: Filters) -> bytes:
    return results_of(source).latex(name, **filters).encode()


def figure(source: Source, name: str, format: str, options: FigureOptions) -> bytes:
    return bytes(render(results_of(source), name, format, **options))


def method(source: Source, format: str, attribution: AttributionMethod | None) -> bytes:
    return results_of(source).method(format, attribution).encode()


def report(source: Source, filters: Filters) -> bytes:
    return html_report(results_of(source), **filters).encode()


def lookup(source: Source, values: Mapping[str, float | None], filters: Filters) -> bytes:
    return to_json(results_of(source).lookup(values, **filters))


def explain(source: Source, filters: Filters) -> bytes:
    return to_json(explanation(results_of(source), **filters))


def borrowed(source: Source, name: str, spec: StudySpec, log: Log) -> FinishedStudy:
    return FinishedStudy.of(borrowed_study(spec, log, results_of(source), name))


def prepare_lookups(source: Source) -> None:
    results_of(source).prepare_lookups()


def archive(source: Source, with_summaries: bool) -> Iterator[Any]:
    """Yield an empty dict of HTTP headers, and then the pieces of the study's archive."""
    results, file = results_of(source), BytesIO()
    write_archive(results.study, file, None, results.summaries() if with_summaries else {})
    file.seek(0)
    yield {}
    yield from iter(partial(file.read, _PIECE_BYTES), b"")


def logs_archive(source: Source) -> Iterator[Any]:
    """Yield an empty dict of HTTP headers, and then the pieces of a zip file with the study's logs."""
    sources = log_sources(results_of(source).study)
    yield {}
    yield from zipped((log_id, write_xes(build_log(source))) for log_id, source in sources.items())


def summary(source: Source, asked: Valuation, names: Sequence[str]) -> Summaries:
    """Return these summaries in their stored form, or none if one is too large to hand over."""
    found = dict(_each_summary(source, asked, names))
    return found if {name for _, name in found} >= set(names) else {}


def utilities(source: Source) -> PackedUtilities:
    return PackedUtilities.of(results_of(source).study)


def summaries(source: Source, asked: Valuation, limits: Limits, worker: Worker) -> Summaries:
    """Work out all summaries. After one fails or passes a limit, the rest wait for a request."""
    found = {}
    with suppress(Exception):
        for key, content in worker.stream(partial(_each_summary, source, asked, STORED), limits):
            found[key] = content
    return found


def _each_summary(
    source: Source, asked: Valuation, names: Sequence[str]
) -> Iterator[tuple[tuple[Valuation, str], bytes]]:
    """Yield the summaries under the valuation that applies. The coverage of the one asked for names it."""
    results = results_of(source)
    spec, used = results.study.spec, results.coverage(asked).valuation
    rows_per_value = sum(map(len, spec.features.values())) * len(spec.miners) * len(spec.metrics)
    for name in names:
        # Where it is plain beforehand that a summary is too large to store, it is not worked out.
        by_value = name in ANALYSES and "feature_value" in ANALYSES[name].columns
        if by_value and rows_per_value * _LEAST_ROW_BYTES > MAX_SUMMARY_BYTES:
            continue
        if len(content := results.stored(name, used)) <= MAX_SUMMARY_BYTES:
            yield (asked if name == COVERAGE else used, name), content
