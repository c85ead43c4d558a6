"""The commands that measure one log."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from app.cli import options
from app.cli.backends import backend_for
from app.cli.folders import file_stem, refuse_results, save_model
from app.cli.options import (
    AsJson,
    LogFile,
    Masks,
    Metrics,
    Quiet,
    Server,
    SharedOptions,
    feature_names,
    out_folder,
)
from app.cli.terminal import bars, fail_unless, marked, note, print_json, print_table, say


def features(
    log: LogFile,
    feature: Annotated[list[str] | None, feature_names("By default the paper's eight.")] = None,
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


def evaluate(
    log: LogFile,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A PNML, BPMN or PTML model to score. It can be repeated."),
    ] = None,
    pool: options.Pool = None,
    mask: Masks = None,
    metric: Metrics = None,
    weight: Annotated[
        list[str] | None,
        Option(metavar="METRIC=N", help="For the ranking. By default model_quality=1."),
    ] = None,
    out: Annotated[Path | None, out_folder("Save each model there, as PNML, BPMN and PTML.")] = None,
    *,
    shared: SharedOptions,
) -> None:
    """Score and rank miners, or finished models, on a log."""
    from shaining.measuring.score_frame import COLUMNS

    request = shared.keywords(
        metrics=options.shown_metrics(metric, shared.as_json),
        masks=options.masks(mask),
        weights=options.weights(weight),
    )
    if out:
        refuse_results(out, r"[^/]*\.(pnml|bpmn|ptml)", shared.overwrite)
    with backend_for(log, shared.server, shared.workers) as backend:
        with bars(shared.quiet) as progress:
            scores = backend.evaluate(models=model or [], pool=pool, progress=progress, **request)
        if out:
            for rank, (name, write) in enumerate(backend.model_writers(scores), 1):
                save_model(write, out / f"{rank}-{file_stem(name)}")
    metrics = list(scores.columns[: list(scores.columns).index("score")])
    results = [
        {"miner": name, "metrics": {key: row[key] for key in metrics}} | {key: row[key] for key in COLUMNS}
        for name, (_, row) in zip(
            scores.index, scores.astype(object).where(scores.notna(), None).iterrows(), strict=True
        )
    ]
    references = scores.attrs["references"]
    if shared.as_json:
        print_json(
            {
                "log": backend.about,
                "precision": scores.attrs["precision"],
                "results": results,
                "references": references,
            }
        )
    else:
        _print_scores(results, references, metrics)
    fail_unless(any(value is not None for result in results for value in result["metrics"].values()))


def _print_scores(
    results: list[dict[str, Any]], references: list[dict[str, Any]], metrics: list[str]
) -> None:
    from shaining.models.labels import some
    from shaining.specs.estimates import MARK_MEANING, SHARED_RANKS

    def shown(result: dict[str, Any], name: str) -> str:
        value, ends = result["metrics"][name], result["bounds"].get(name, {}).values()
        return marked(result["causes"].get(name, value), name in result["estimated"], ends)

    rows = [[key, *(result[key] for result in results)] for key in ("rank", "pareto")]
    rows.insert(1, ["score", *(marked(r["score"], r["score_span"], r["score_span"] or ()) for r in results)])
    rows += [[name, *(shown(result, name) for result in results)] for name in metrics]
    print_table(["", *(result["miner"] for result in results)], rows)
    if references:
        names = list(references[0]["metrics"])
        rows = [[one["miner"], *(shown(one, name) for name in names)] for one in references]
        print_table(["no mining (unranked)", *names], rows)
    for result in results:
        for sentence in result["shortfalls"].values():
            say(f"{result['miner']}: {sentence}")
    if any(result["estimated"] for result in results + references):
        say(f"{MARK_MEANING} {SHARED_RANKS}")
    for result in results:
        if result["error"]:
            note(f"{result['miner']}: {result['error']}")
        if labels := result["unmatched_labels"]:
            note(f"{result['miner']}: The log lacks these labels: {some(labels, 20)}.")
        if activities := result["unmatched_activities"]:
            note(f"{result['miner']}: The model lacks these activities: {some(activities, 20)}.")
