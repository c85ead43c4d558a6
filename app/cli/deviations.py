"""The command that shows where a log's cases deviate from a model."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from app.cli import options
from app.cli.backends import backend_for
from app.cli.folders import refuse_results, save_model
from app.cli.options import AsJson, LogFile, Overwrite, Quiet, Server, out_folder
from app.cli.terminal import bars, marked, note, print_json, print_table, say
from shaining.errors import InputError

_FILES = r"(deviations|alignments|cases)\.csv|deviations\.svg"
_SHOWN_ACTIVITIES, _SHOWN_VARIANTS, _SHOWN_NAMES = 20, 5, 4


def deviations(
    log: LogFile,
    model: Annotated[Path, Argument(metavar="MODEL", help="A PNML, BPMN or PTML file.")],
    pool: options.Pool = None,
    mask: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=ACTIVITY",
            help="Compare only some activities. Repeat 'keep_activities=NAME' or 'drop_activities=NAME'.",
        ),
    ] = None,
    notation: Annotated[Literal["bpmn", "petri"], Option(help="Of the picture.")] = "bpmn",
    out: Annotated[
        Path | None, out_folder("Write the picture, and the deviations by activity, variant and case.")
    ] = None,
    overwrite: Overwrite = False,
    server: Server = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Show which activities the cases of a log skip or insert, compared with a model."""
    from shaining.logs.masks import NAMING_MASKS

    masks = options.masks(mask) or {}
    for name in masks.keys() - NAMING_MASKS:
        raise InputError(f"Only {' and '.join(NAMING_MASKS)} apply to deviations, and not {name[:100]!r}.")
    if out:
        refuse_results(out, _FILES, overwrite, log.path)
    with backend_for(log, server) as backend:
        with bars(quiet) as progress:
            found = backend.find_deviations(model, progress, pool=pool, **masks)
        tables = {"deviations": found.activities(), "alignments": found.alignments()}
        files = (
            _write(found, tables | {"cases": found.cases(log.path, **log.options)}, out, notation)
            if out
            else []
        )
    activities, alignments = (table.to_dict("records") for table in tables.values())
    if as_json:
        listed = {"activities": activities, "alignments": alignments}
        print_json({"log": backend.about, **found.model_dump(), **listed, "files": files})
        return
    _print(found, activities, alignments)
    if files:
        say(f"Wrote {', '.join(path.name for path in files)} to {out}.")
    elif found.n_deviating:
        say("Add --out for the picture, all rows, and the ids of the deviating cases.")


def _write(found: Any, tables: dict[str, Any], out: Path, notation: str) -> list[Path]:
    from shaining.deviations.cases import with_json_lists
    from shaining.files.csv_export import save_csv

    files = save_model(lambda format: found.picture(format, notation), out / "deviations", ["svg"])
    for name, table in tables.items():
        files.append(out / f"{name}.csv")
        save_csv(table if name == "deviations" else with_json_lists(table), files[-1])
    return files


def _print(found: Any, activities: list[dict[str, Any]], alignments: list[dict[str, Any]]) -> None:
    from shaining.models.labels import some

    fitness, ends = found.metrics["fitness"], dict(found.bounds.get("fitness", ())).values()
    say(f"{found} Fitness: {marked(fitness, 'fitness' in found.estimated, ends)}.")
    say()
    if rows := [row for row in activities if row["skipped"] or row["inserted"]]:
        keys = "activity", "skipped", "skipped_cases", "inserted", "inserted_cases"
        header = ["activity", "skipped", "in cases", "inserted", "in cases"]
        print_table(header, [[row[key] for key in keys] for row in rows[:_SHOWN_ACTIVITIES]])
    if len(rows) > _SHOWN_ACTIVITIES:
        say(f"Further activities with deviations: {len(rows) - _SHOWN_ACTIVITIES:,}.")
    for one in [one for one in alignments if one["deviations"]][:_SHOWN_VARIANTS]:
        verbs = {"skipped": "skips", "inserted": "inserts"}
        does = " and ".join(
            f"{verb} {some(one[key], _SHOWN_NAMES)}" for key, verb in verbs.items() if one[key]
        )
        say(f"Variant {one['variant']:,} ({one['cases']:,} case{'s' * (one['cases'] > 1)}) {does}.")
    if labels := found.unmatched_labels:
        note(f"The log lacks these labels: {some(labels, 20)}.")
    if lacking := found.unmatched_activities:
        note(f"The model lacks these activities: {some(lacking, 20)}.")
