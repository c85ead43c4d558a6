"""The command that explains what miners do on a log."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from app.cli import options
from app.cli.backends import backend_for
from app.cli.folders import file_stem, matching_files, refuse_results, save_model, write_report
from app.cli.options import LogFile, Masks, Metrics, SharedOptions, feature_names, out_folder
from app.cli.run_folder import RECORD
from app.cli.terminal import bars, cell, fail_unless, marked, print_json, print_table, say
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.analyses.explanation import Explanation, MetricExplanation
    from shaining.analyses.explanation.answer import Check
    from shaining.specs.spec import StudySpec

_MODELS = r"models/best-\d+-.+\.(pnml|bpmn|ptml)"


def explain(
    log: LogFile,
    kind: Annotated[
        Literal["masks", "features", "activities"],
        Option(
            help="masks takes rare behaviour out of the log. features compares it with realistic logs. "
            "activities names those that cost the most."
        ),
    ] = "masks",
    metric: Metrics = None,
    mask: Masks = None,
    feature: Annotated[list[str] | None, feature_names("By default the players of real-life.")] = None,
    attribution: options.Attribution = None,
    out: Annotated[Path | None, out_folder("Write a report, its tables and the best models there.")] = None,
    *,
    shared: SharedOptions,
) -> None:
    """Find which characteristics of a log make miners do as they do on it."""
    if feature and kind != "features":
        raise InputError("--feature chooses the players of --kind features. Add that, or leave it out.")
    if attribution and kind != "features":
        raise InputError("--attribution applies to --kind features. Add that, or leave it out.")
    if mask and kind != "masks":
        raise InputError("--mask chooses the players of --kind masks. Leave one of them out.")
    request = shared.keywords(
        metrics=options.shown_metrics(metric, shared.as_json),
        features=options.names(feature),
        masks=options.masks(mask),
        attribution=attribution,
    )
    if out:
        if (out / RECORD).exists():
            raise InputError(f"{out} holds other results already, such as {RECORD}. Choose another --out.")
        refuse_results(out, rf"report\.html|{_MODELS}", shared.overwrite, log.path)
    with backend_for(log, shared.server, shared.workers) as backend:
        with bars(shared.quiet) as progress:
            study = backend.explain(kind=kind, progress=progress, **request)
        found: Explanation = study.explanation
        files = []
        if out:
            results = backend.results(study)
            files += write_report(results, out, shared.quiet)
            files += _write_models(backend, results.study.spec, found, out)
    if shared.as_json:
        print_json(
            {"log": backend.about, **found.model_dump(), "log_id": backend.about["id"], "files": files}
        )
    else:
        {"masks": _print_masks, "features": _print_features, "activities": _print_activities}[kind](found)
        for line in found.notes:
            say(line)
        if files:
            say(f"Report: {files[0]}")
    fail_unless(any(value is not None for r in found.results for value in r.contributions.values()))


def _write_models(backend: Any, spec: "StudySpec", found: "Explanation", out: Path) -> list[Path]:
    """Mine each miner's model again with its best masks, and save it."""
    files = []
    for earlier in matching_files(out, _MODELS):
        earlier.unlink()
    for number, best in enumerate(found.best, 1):
        if not (miner := spec.miners[spec.labels.index(best.miner)]).external:
            request = {"miners": [miner], "masks": best.masks, "metrics": ["size"], "limits": spec.limits}
            for _, write in backend.model_writers(backend.evaluate(progress=False, **request)):
                files += save_model(write, out / "models" / f"best-{number}-{file_stem(best.miner)}")
    return files


def _by_miner(found: "Explanation") -> dict[str, list["MetricExplanation"]]:
    return {r.miner: [one for one in found.results if one.miner == r.miner] for r in found.results}


def _measured(result: "MetricExplanation") -> str:
    return marked(result.cause or result.measured, result.estimated, dict(result.bounds or ()).values())


def _print_removals(found: "Explanation") -> None:
    from shaining.studies.kinds.words import percent

    for effect in found.masks:
        extent = effect.dropped or f"That is {percent(effect.events_removed)} of the events."
        say(f"{effect.mask}: {effect.description} {extent}")


def _print_masks(found: "Explanation") -> None:
    for label, results in _by_miner(found).items():
        rows = [["on the log", *map(_measured, results)]]
        for mask in results[0].contributions:
            rows.append(
                [f"{mask} alone", *(marked(r.alone[mask], r.share_estimated, signed=True) for r in results)]
            )
            rows.append(
                [
                    "  its share",
                    *(marked(r.contributions[mask], r.share_estimated, signed=True) for r in results),
                ]
            )
        rows.append(["all removed", *(marked(r.masked, r.share_estimated) for r in results)])
        for best in (best for best in found.best if best.miner == label):
            values = (marked(value, name in best.estimated) for name, value in best.metrics.items())
            rows.append(["best combination", *values])
        print_table([label, *(result.metric for result in results)], rows)
    _print_removals(found)
    say(
        "'alone' is what a mask changes as the only one. 'its share' is its Shapley value: the shares add up "
        f"to the change with all removed. Models are scored on the {found.score_on} log."
    )
    for best in found.best:
        unsound = " That model is not sound." * (best.metrics.get("soundness") == 0)
        value, little = (
            f"{best.metric} {marked(best.value, best.metric in best.estimated)}",
            f"{best.negligible:.2g}",
        )
        if best.unclear:
            say(
                f"No clear best for {best.miner}, since some combinations are estimated or not scored. "
                f"None is known to beat {' + '.join(best.masks) or 'no mask'}, with {value}.{unsound}"
            )
        elif best.masks:
            say(f"Best for {best.miner}: {' + '.join(best.masks)}, with {value}.{unsound}")
        else:
            say(f"Nothing helps {best.miner}: no masks improve its {value} by more than {little}.{unsound}")


def _print_activities(found: "Explanation") -> None:
    from shaining.analyses.explanation.display import ABOUT_ACTIVITIES, activity_summary, activity_tables

    for result in found.results:
        say(activity_summary(result))
        say()
        for rows in activity_tables(found, result):
            print_table(list(rows[0]), (list(row.values()) for row in rows))
    say(ABOUT_ACTIVITIES)


def _print_features(found: "Explanation") -> None:
    from shaining.analyses.explanation.sentences import mask_phrase
    from shaining.analyses.names import FEATURE_NAMES
    from shaining.analyses.query import short_name
    from shaining.studies.kinds.words import percent

    if found.warning:
        say(found.warning)
        say()
    for label, results in _by_miner(found).items():
        rows: list[list[Any]] = [["explanation holds", *(result.holds for result in results)]]
        rows.append(["on the log", *map(_measured, results)])
        rows.append(["baseline", *(result.empty for result in results)])
        for player in dict.fromkeys(player for result in results for player in result.contributions):
            shares = (
                cell(r.contributions.get(player), signed=True) + "?" * (player in r.unclear) for r in results
            )
            rows.append([short_name(player), *shares])
            if player in results[0].checks:
                checks = [result.checks[player] for result in results]
                rows.append([f"  {mask_phrase(checks[0].mask)}", *map(_acted, checks)])
        rows.append(
            ["expected", *(r.expected_cause or marked(r.expected, r.share_estimated) for r in results)]
        )
        absent = [0 if r.share_measured is None else 1 - r.share_measured for r in results]
        for name, gaps in (("absent", absent), ("estimated", [r.share_estimated or 0 for r in results])):
            if any(gaps):
                rows.append([f"  similar logs {name}", *(percent(n, brief=True) if n else "" for n in gaps)])
        rows.append(["90 % from", *(result.low for result in results)])
        rows.append(["90 % to", *(result.high for result in results)])
        rows.append(["rest", *(marked(result.rest, result.estimated, signed=True) for result in results)])
        for mask, feature in {check.mask: name for name, check in results[0].checks.items()}.items():
            expected = (cell(r.checks[feature].expected_change, signed=True) for r in results)
            rows.append([f"expected {mask_phrase(mask)}", *expected])
        print_table([label, *(result.metric for result in results)], rows)
        for result in (result for result in results if result.metric == found.leading_metric):
            said = [result.caution, result.finding]
            said += [
                f"{short_name(name)}: {check.sentence}"
                for name, check in result.checks.items()
                if check.contradicts and check.sentence not in (result.finding or "")
            ]
            for line in filter(None, said):
                say(line)
        say()
    for one in found.features:
        status = "" if one.status == "explained" else f" ({one.status.replace('_', ' ')})"
        name = FEATURE_NAMES.get(one.feature, one.feature)
        if check := found.results[0].checks.get(one.feature):
            status += f", and {cell(check.value_after)} {mask_phrase(check.mask)}"
        say(f"{short_name(one.feature)}: {name} = {cell(one.value)}{status}")
    _print_removals(found)
    say(
        "The signed values add up from the baseline to what is expected of logs like this one, and the "
        "rest to the value on the log. A ? marks one whose sign is unclear. The attribution is "
        f"{found.attribution}."
    )
    if found.results[0].checks:
        say(
            "Below a contribution stands the measured change under the mask that acts on it, with the model "
            "mined from the masked log and scored on that log. A ! marks one that contradicts the "
            "contribution: do not act on that."
        )


def _acted(check: "Check") -> str:
    return marked(check.cause or check.change, check.estimated, signed=True) + "!" * check.contradicts
