"""The command that says which miner, parameters and masks to use on a log."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import shaining
from app.cli import options
from app.cli.backends import backend_for
from app.cli.folders import matching_files, refuse_results, save_model
from app.cli.options import LogFile, Masks, SharedOptions, out_folder
from app.cli.terminal import bars, cell, fail_unless, marked, note, print_json, print_table, say

if TYPE_CHECKING:
    from shaining.advice.answer import Advice, Candidate

_FORMATS = ("pnml", "bpmn", "ptml", "svg")


def advise(
    log: LogFile,
    mask: Masks = None,
    require: Annotated[
        list[str] | None, Option(metavar="ACTIVITY", help="An activity that the model must have. Repeat it.")
    ] = None,
    weight: Annotated[
        list[str] | None, Option(metavar="METRIC=N", help="By default model_quality=1.")
    ] = None,
    min_fitness: Annotated[
        float | None, Option(metavar="X", help="By default 0, and 0.9 with --weight.")
    ] = None,
    min_fitting: Annotated[
        float | None, Option(metavar="X", help="The least share of cases that must fit exactly.")
    ] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="In nodes of the BPMN model.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="How many settings to try.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of the search. By default 0.")] = None,
    out: Annotated[
        Path | None, out_folder("Write the model, the filtered log and the alternatives there.")
    ] = None,
    *,
    shared: SharedOptions,
) -> None:
    """Find the miner, parameters and filter that give the best model of a log."""
    from shaining.advice.answer import Advice

    chosen = {"masks": options.masks(mask), "weights": options.weights(weight), "require_activities": require}
    numbers = {"min_fitness": min_fitness, "min_fitting": min_fitting, "max_size": max_size}
    request = shared.keywords(None, **chosen, **numbers, trials=trials, seed=seed)
    if out:
        refuse_results(out, _written_names(log), shared.overwrite, log.path)
    with backend_for(log, shared.server, shared.workers) as backend:
        with bars(shared.quiet) as progress:
            advice = backend.advise(progress=progress, **request)
        answer = {"log": backend.about, **advice.model_dump(mode="json", include=set(Advice.model_fields))}
        if not shared.as_json:
            _print_advice(advice, _same_input(log, shared.command))
        files = _write(backend, advice, answer, log, out) if out else []
    if shared.as_json:
        print_json(answer | {"files": files})
    elif out:
        say(f"Wrote {len(files)} files to {out}.")
    fail_unless(advice.best, "No model meets the conditions.")


def _same_input(log: LogFile, commands: list[str] | None) -> list[str]:
    """Return the options that make another command read the same log, and know the same miners."""
    reading = [f"--{name.replace('_', '-')}={value}" for name, value in log.options.items()]
    return [*reading, *(f"--command={text}" for text in commands or [])]


def _print_advice(advice: "Advice", same_input: list[str]) -> None:
    say(str(advice))
    if advice.best:
        say(advice.best.leaves_out)
    say(advice.sought)
    if advice.floor is not None:
        say(f"The most frequent variant alone, as a model, scores {cell(advice.floor)}.")
    for line in advice.notes:
        say(line)
    say()
    if advice.gain:
        rows = (
            [c.description, *(cell(v, signed=True) for v in (c.share, c.alone, c.last))] for c in advice.gain
        )
        print_table(["change", "share of the gain", "alone", "after the others"], rows)
    others = {f"{n}. {one.reason}": one for n, one in enumerate(advice.alternatives, 1)}
    if models := ({"advised": advice.best} if advice.best else {}) | others:
        header = ["model", "score", "unseen", "fitness", "cases that fit", "precision", "size", "activities"]
        print_table(header, ([name, *_cells(one)] for name, one in models.items()))
        say("'unseen' is the score on cases that the miner did not see.")
    for name, one in others.items():
        say(f"{name}: {_flags(one)}")
    if advice.best:
        say(f"To repeat it: shaining evaluate LOG {_flags(advice.best, *same_input)}")


def _cells(one: "Candidate") -> list[object]:
    from shaining.studies.kinds.words import percent

    fitting, activities = (percent(share or 0) for share in (one.share_fitting, one.share_activities))
    fitness, precision, size = (
        marked(one.metrics[name], name in one.estimated) for name in ("fitness", "precision", "size")
    )
    unseen = one.unseen and marked(one.unseen.score, one.unseen.estimated)
    return [marked(one.score, one.estimated), unseen, fitness, fitting, precision, size, activities]


def _flags(one: "Candidate", *more: str) -> str:
    miner = ":".join([one.miner, *(f"{name}={value}" for name, value in one.params.items())])
    lists = {name: value for name, value in one.masks.items() if isinstance(value, list)}
    others = (
        name if value is True else f"{name}={value}" for name, value in one.masks.items() if name not in lists
    )
    masks = [",".join(others), *(f"{name}={activity}" for name in lists for activity in lists[name])]
    return shlex.join(["-m", miner, *(part for mask in masks if mask for part in ("--mask", mask)), *more])


def _write(backend: Any, advice: Any, answer: dict[str, Any], log: LogFile, out: Path) -> list[Path]:
    out.mkdir(parents=True, exist_ok=True)
    for earlier in matching_files(out, _written_names(log)):
        earlier.unlink()
    files = [out / "advice.json"]
    print_json(answer, files[0])
    if advice.best:
        files += save_model(backend.writer(advice.model()), out / "model", _FORMATS)
        files += _write_deviations(backend, advice, out)
        if advice.best.masks:
            files += _write_filtered(advice.best, log, out)
    for number, one in enumerate(advice.alternatives, 1):
        stem = out / "alternatives" / f"{number}-{one.reason.replace(' ', '-')}"
        files += save_model(backend.writer(advice.model(one)), stem, _FORMATS, quiet=True)
    return files


def _write_deviations(backend: Any, advice: Any, out: Path) -> list[Path]:
    from shaining.logs.masks import naming_masks

    def draw(format: str) -> Any:
        return backend.find_deviations(advice.model(), **naming_masks(advice.best.masks)).picture(format)

    return save_model(draw, out / "model-deviations", ["svg"])


def _filtered_names(log: LogFile) -> list[str]:
    return [f"filtered-{log.path.name}", "removed-cases.csv"]


def _written_names(log: LogFile) -> str:
    named = map(re.escape, ["advice.json", "model-deviations.svg", *_filtered_names(log)])
    return "|".join([*named, rf"(model|alternatives/\d-[a-z-]+)\.({'|'.join(_FORMATS)})"])


def _write_filtered(best: "Candidate", log: LogFile, out: Path) -> list[Path]:
    from shaining.files.csv_export import save_csv

    filtered, removed = files = [out / name for name in _filtered_names(log)]
    reading: dict[str, Any] = log.options
    found = shaining.filter_log(log.path, best.masks, filtered, **reading)
    save_csv(found.removed, removed)
    for line in found.notes:
        note(line)
    return files
