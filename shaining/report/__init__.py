"""A study as one self-contained web page, and as a folder of tables and figures."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from isal import igzip
from jinja2 import Environment, StrictUndefined

from shaining import __version__
from shaining.analyses import ANALYSES, Filters, StudyTables
from shaining.analyses.explanation import explanation
from shaining.analyses.explanation.display import (
    ABOUT_ACTIVITIES,
    ABOUT_CHECKS,
    activity_summary,
    activity_tables,
    check_rows,
)
from shaining.analyses.games.gaps import basis_text, gaps_text
from shaining.analyses.names import (
    ATTRIBUTION_MEANINGS,
    WITHHELD_TRENDS,
    feature_name,
    in_plain_names,
    metric_name,
    miner_name,
)
from shaining.analyses.query import asked_valuation, check_filters, select
from shaining.analyses.tables.catalogue import COMMON_FILTERS
from shaining.analyses.tables.stored import STORED
from shaining.execution import Executor, calling
from shaining.features import FEATURES
from shaining.files.csv_export import csv_chunks
from shaining.metrics import METRICS
from shaining.plots import FIGURES, draw, figure_of, figures_for, render
from shaining.specs.estimates import MARK, MARK_MEANING, Bounds
from shaining.specs.valuation import AttributionMethod, Baseline
from shaining.studies.factors import factors_of
from shaining.studies.kinds import kind_of
from shaining.texts.method import describe_method

_Drawings = dict[str, dict[str, bytes]]  # by figure and format
_SHOWN_ROWS = 300
_GZIP_ROWS = 500_000


def write_results(
    results: StudyTables,
    folder: str | Path,
    baseline: Baseline | None = None,
    executor: Executor | None = None,
    attribution: AttributionMethod | None = None,
) -> list[Path]:
    """Write `report.html`, `tables/` and `figures/`, and return the files, the report first.

    A table of more than half a million rows is gzipped. Other files in the folder are left alone.
    With an `executor`, one of its workers draws half of the figures.
    """
    folder, written = Path(folder), []
    filters: Filters = {"baseline": baseline, "attribution": attribution}
    asked_valuation(results.study.spec, filters)  # refuses an unknown one before anything is written
    if executor:
        # It loads matplotlib while the tables are written.
        executor.submit(calling(_load_plots))
    for part in ("tables", "figures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for name in ANALYSES:
        plain, packed = (folder / "tables" / f"{name}{suffix}" for suffix in (".csv", ".csv.gz"))
        long = results.page(name, 0, **filters).total > _GZIP_ROWS
        # An earlier run may have left the same table in the other form.
        (plain if long else packed).unlink(missing_ok=True)
        opened: Callable[..., Any] = partial(igzip.open, packed) if long else plain.open
        with opened(mode="wt", encoding="utf-8", newline="") as file:
            file.writelines(csv_chunks(results.frames(name, **filters)))
        written.append(packed if long else plain)
    drawings = _drawings(results, filters, executor)
    # An earlier run may have left a figure that no longer suits, such as that of a removed miner.
    for name, format in product(FIGURES.keys() - drawings.keys(), ("svg", "png")):
        (folder / "figures" / f"{name}.{format}").unlink(missing_ok=True)
    for name, formats in drawings.items():
        for format, drawing in formats.items():
            written.append(folder / "figures" / f"{name}.{format}")
            written[-1].write_bytes(drawing)
    report = folder / "report.html"
    svgs = {name: formats["svg"] for name, formats in drawings.items()}
    report.write_text(_page(results, filters, svgs), encoding="utf-8")
    return [report, *written]


def _drawings(results: StudyTables, filters: Filters, executor: Executor | None) -> _Drawings:
    names = figures_for(results.study.spec)
    if not (executor and names):
        return _draw(results, names, filters)
    asked = asked_valuation(results.study.spec, filters)
    summaries = {results.stored_key(name, asked): results.stored(name, asked) for name in STORED}
    study = replace(results.study, summaries=summaries)
    theirs = executor.submit(calling(lambda: _draw(StudyTables(study), names[::2], filters)))
    drawn = _draw(results, names[1::2], filters) | theirs.result()
    return {name: drawn[name] for name in names}


def _draw(results: StudyTables, names: list[str], filters: Filters) -> _Drawings:
    figures = ((name, draw(results, name, **filters)) for name in names)
    return {name: {format: figure.encoded(format) for format in ("svg", "png")} for name, figure in figures}


def _load_plots() -> None:
    import_module("shaining.plots.chart")


def html_report(results: StudyTables, baseline: Baseline | None = None, **narrowing: Any) -> str:
    """Return a page with the findings, figures and summaries. It loads nothing and runs no script.

    It takes the filters `attribution`, `miner`, `versus`, `metric` and `feature`, as the tables do.
    """
    filters: Any = {"baseline": baseline, **narrowing}
    check_filters(filters, COMMON_FILTERS, "The report")
    svgs = {name: render(results, name, "svg", **filters) for name in figures_for(results.study.spec)}
    return _page(results, filters, svgs)


def _page(results: StudyTables, filters: Filters, svgs: Mapping[str, bytes]) -> str:
    study, spec = results.study, results.study.spec
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "cell": _cell,
        "marked": _marked,
        "gaps": gaps_text,
        "basis": lambda result: basis_text(result.share_measured, result.share_estimated),
        "checks": partial(check_rows, spec=spec),
        "activity_summary": activity_summary,
        "activity_tables": activity_tables,
        "miner": miner_name,
        "metric": metric_name,
        "feature": partial(feature_name, spec=spec),
        "plainly": partial(in_plain_names, spec=spec),
    }
    template = environment.from_string(files("shaining.report").joinpath("report.html").read_text("utf-8"))
    # The waterfall shows the table of the importance bars, and the beeswarm's is too long for a page.
    tables = {name: results.page(name, _SHOWN_ROWS, **filters) for name in svgs if name in ANALYSES}
    of_all: Filters = {"baseline": filters.get("baseline"), "attribution": filters.get("attribution")}
    whole = results.page("feasibility", 0, **filters)
    return template.render(
        spec=spec,
        words=kind_of(spec).words,
        n_logs=len(study.sample.logs),
        total=results.page("feasibility", 1, **of_all).items[0],
        whole=whole,
        attribution_meaning=ATTRIBUTION_MEANINGS[whole.attribution],
        scope=_scope(results, filters),
        findings=_findings(results, filters),
        references=results.page("references", None, **filters).items,
        explained=explanation(results, **filters) if spec.explained_log else None,
        figures=[(name, figure_of(spec, name), b64encode(svg).decode()) for name, svg in svgs.items()],
        tables=tables,
        features=[FEATURES[name] for name in spec.features if name in FEATURES],
        factors=factors_of(spec) if spec.causal else [],
        metrics=[
            (name, spec.scales[name], METRICS[name].description if name in METRICS else "")
            for name in spec.metrics
            if name in spec.scales
        ],
        stored=json.dumps(spec.model_dump(mode="json"), indent=2, ensure_ascii=False),
        provenance=json.dumps(study.provenance, indent=2, ensure_ascii=False) if study.provenance else None,
        method=describe_method(study, whole.valuation),
        about_activities=ABOUT_ACTIVITIES,
        about_checks=ABOUT_CHECKS,
        withheld_trends=WITHHELD_TRENDS,
        mark_meaning=MARK_MEANING,
        version=__version__,
    )


def _scope(results: StudyTables, filters: Filters) -> list[str]:
    """Return the filters in words."""
    spec = results.study.spec
    chosen, features = select(spec, filters), sorted(spec.features)
    return [
        *(metric_name(spec.metrics[at]) for at in chosen.metric),
        *(miner_name(spec.labels[at]) for at in chosen.miner),
        *([] if chosen.versus is None else [f"versus {miner_name(spec.labels[chosen.versus])}"]),
        *(feature_name(features[at], spec) for at in chosen.feature),
    ]


def _findings(results: StudyTables, filters: Filters) -> list[dict[str, Any]]:
    """Return a line of the report per metric and miner, made of its rows in the table `findings`."""
    chosen = results.table("findings", **filters).sort_values("rho", key=abs, ascending=False)
    # The leader is that of all features, also where one is chosen.
    firsts = results.table("findings", **filters | {"feature": None}).drop_duplicates(["miner", "metric"])
    lines = []
    for first in firsts.to_dict("records"):
        rows = chosen[(chosen["miner"] == first["miner"]) & (chosen["metric"] == first["metric"])]
        ways = {way: list(rows["feature"][rows["trend"] == way]) for way in ("rises", "falls")}
        fates = rows["held_equal"].mask(rows["effect"] == "entangled", "entangled")
        withheld = {fate: list(rows["feature"][fates == fate]) for fate in WITHHELD_TRENDS}
        lines.append(first | ways | {"withheld": {fate: names for fate, names in withheld.items() if names}})
    return sorted(lines, key=lambda line: results.study.spec.metrics.index(line["metric"]))


def _marked(value: Any, estimated: object, bounds: Bounds | None = None) -> Any:
    """Return an estimate as text with its mark and bounds, and any other value as it is."""
    if not estimated or not isinstance(value, float):
        return value
    return MARK + _cell(value) + (f" ({_cell(bounds.low)} to {_cell(bounds.high)})" if bounds else "")


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {n:,}" for key, n in value.items()) or "–"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        value = round(value, 12)  # so that a rounding error shows as 0
    if pd.isna(value):
        return "–"
    return (
        f"{value:z.4g}"
        if isinstance(value, float)
        else f"{value:,}"
        if isinstance(value, int)
        else str(value)
    )
