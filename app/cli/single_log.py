"""The commands on one log."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Exit, Option

from app.cli import options
from app.cli.backends import Writer, backend_for
from app.cli.folders import refuse_results, write_report
from app.cli.options import AsJson, LogFile, Metrics, Miners, Overrides, Overwrite, Quiet, Server, Workers
from app.cli.terminal import bars, cell, note, print_json, print_table, say
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.analyses.explanation import Explanation

Features = Annotated[
    list[str] | None,
    Option(
        "--feature", "-f", metavar="NAME", help="Repeat it, or join by commas. By default the paper's eight."
    ),
]


@options.reads_a_log
def features(
    log: LogFile,
    feature: Features = None,
    server: Server = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Compute a log's features. --feature all gives every fast one."""
    with backend_for(log, server) as backend, bars(quiet) as progress:
        values = backend.features(options.names(feature) or [], progress)
    if as_json:
        print_json({"log": backend.about, "features": values})
    else:
        print_table(["feature", "value"], values.items())


@options.reads_a_log
def evaluate(
    log: LogFile,
    miner: Miners = None,
    command: options.Commands = None,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A PNML, BPMN or PTML model to score. It can be repeated."),
    ] = None,
    pool: Annotated[
        str | None, Option(metavar="NAME", help="The pool to read of a BPMN model that has several.")
    ] = None,
    metric: Metrics = None,
    weight: Annotated[
        list[str] | None,
        Option(metavar="METRIC=N", help="For the ranking. By default fitness=1,precision=1."),
    ] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FOLDER", help="Save each model there, as PNML, BPMN and PTML."),
    ] = None,
    overwrite: Overwrite = False,
    overrides: Overrides = None,
    server: Server = None,
    workers: Workers = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Score and rank miners, or finished models, on a log."""
    from shaining.measuring.scores import COLUMNS

    weights = dict(map(options.assignment, options.names(weight) or [])) or None
    chosen = {"miners": options.miners(miner), "metrics": options.names(metric), "weights": weights}
    request = options.as_keywords(options.request_of({}, overrides, **chosen))
    request = options.with_programs(request, options.programs(command, server))
    if out and not overwrite:
        refuse_results(out, "*.pnml", "*.bpmn", "*.ptml")
    with backend_for(log, server, workers) as backend:
        with bars(quiet) as progress:
            scores = backend.evaluate(models=model or [], pool=pool, progress=progress, **request)
        if out:
            _save_models(backend.model_writers(scores), out)
    metrics = list(scores.columns[: list(scores.columns).index("score")])
    results = [
        {"miner": name, "metrics": {key: row[key] for key in metrics}} | {key: row[key] for key in COLUMNS}
        for name, (_, row) in zip(
            scores.index, scores.astype(object).where(scores.notna(), None).iterrows(), strict=True
        )
    ]
    if as_json:
        print_json({"log": backend.about, "results": results})
    else:
        _print_scores(results, metrics)
    _fail_unless(any(value is not None for result in results for value in result["metrics"].values()))


def _save_models(writers: Iterable[tuple[str, Writer]], folder: Path) -> None:
    for rank, (name, write) in enumerate(writers, 1):
        folder.mkdir(parents=True, exist_ok=True)
        stem = f"{rank}-" + re.sub(r"[^A-Za-z0-9._-]+", "_", name)[:100]
        for format in ("pnml", "bpmn", "ptml"):
            path = folder / f"{stem}.{format}"
            try:
                path.write_bytes(write(format))
            except InputError as error:
                path.unlink(missing_ok=True)  # an earlier run's file would pass for this model's
                if format != "ptml":  # which only trees have
                    note(f"{name}: {error}")


def _print_scores(results: list[dict[str, Any]], metrics: list[str]) -> None:
    from shaining.models.labels import some

    rows = [[key, *(result[key] for result in results)] for key in ("rank", "score", "pareto")]
    rows += [[name, *(r["causes"].get(name, r["metrics"][name]) for r in results)] for name in metrics]
    print_table(["", *(result["miner"] for result in results)], rows)
    for result in results:
        if result["error"]:
            note(f"{result['miner']}: {result['error']}")
        if labels := result["unmatched_labels"]:
            note(f"{result['miner']}: The log lacks these labels: {some(labels, 20)}.")
        if activities := result["unmatched_activities"]:
            note(f"{result['miner']}: The model lacks these activities: {some(activities, 20)}.")


@options.reads_a_log
def explain(
    log: LogFile,
    kind: Annotated[
        Literal["masks", "features"],
        Option(help="masks takes rare behaviour out of the log. features compares it with realistic logs."),
    ] = "masks",
    miner: Miners = None,
    metric: Metrics = None,
    feature: Annotated[
        list[str] | None,
        Option(
            "--feature", "-f", metavar="NAME", help="The players. By default those of the study real-life."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FOLDER", help="Write tables, figures and a report there.")
    ] = None,
    overwrite: Overwrite = False,
    overrides: Overrides = None,
    server: Server = None,
    workers: Workers = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Find which characteristics of a log make miners do as they do on it."""
    if feature and kind != "features":
        raise InputError("--feature chooses the players of --kind features. Add that, or leave it out.")
    lists = {"metrics": options.names(metric), "features": options.names(feature)}
    request = options.as_keywords(options.request_of({}, overrides, miners=options.miners(miner), **lists))
    if out:
        refuse_results(out, "run.json", mend="Choose another --out.")
        refuse_results(out, *[] if overwrite else ["report.html"])
    with backend_for(log, server, workers) as backend:
        with bars(quiet) as progress:
            study = backend.explain(kind=kind, progress=progress, **request)
        found: Explanation = study.explanation
        files = write_report(backend.results(study), out, quiet) if out else []
    if as_json:
        print_json(
            {"log": backend.about, **found.model_dump(), "log_id": backend.about["id"], "files": files}
        )
    else:
        _print_explanation(found)
        if files:
            say(f"Report: {files[0]}")
    _fail_unless(any(value is not None for r in found.results for value in r.contributions.values()))


def _print_explanation(found: "Explanation") -> None:
    from shaining.analyses.query import short_name

    for label in dict.fromkeys(result.miner for result in found.results):
        own = [result for result in found.results if result.miner == label]
        rows = [["on the log", *(result.cause or result.measured for result in own)]]
        if found.kind == "features":
            rows.append(["baseline", *(result.empty for result in own)])
        for player in dict.fromkeys(player for result in own for player in result.contributions):
            shares = (
                cell(r.contributions.get(player), signed=True) + "?" * (player in r.unclear) for r in own
            )
            rows.append([short_name(player), *shares])
        if found.kind == "features":
            rows.append(["expected", *(result.expected_cause or result.expected for result in own)])
            rows.append(["90 % from", *(result.low for result in own)])
            rows.append(["90 % to", *(result.high for result in own)])
            rows.append(["rest", *(cell(result.rest, signed=True) for result in own)])
        if found.kind == "masks":
            rows.append(["all removed", *(result.masked for result in own)])
        print_table([label, *(result.metric for result in own)], rows)
    for mask in found.masks:
        effect = mask.dropped or f"That is {mask.events_removed:.1%} of the events."
        say(f"{mask.mask}: {mask.description} {effect}")
    for one in found.features:
        status = "" if one.status == "explained" else f" ({one.status.replace('_', ' ')})"
        say(f"{short_name(one.feature)}: {one.feature} = {cell(one.value)}{status}")
    if found.kind == "masks":
        say("A signed value is what removing that does to the metric: its Shapley value.")
    else:
        say(
            "The signed values add up from the baseline to what is expected of logs like this one, and the "
            "rest to the value on the log. A ? marks one whose sign is unclear."
        )
    for line in found.notes:
        say(line)


def _fail_unless(found_anything: bool) -> None:
    if not found_anything:
        note("Error: Every value is absent. The output names the causes.")
        raise Exit(1)
