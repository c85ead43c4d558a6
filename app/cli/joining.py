"""The commands that join a finished study with a miner, and that remove a miner from one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import shaining
from app.cli import options, showing
from app.cli.folders import RunFolder, locked, run_folder, with_fingerprint, write_report
from app.cli.options import AsJson, Commands, Miners, Overrides, Overwrite, Quiet, Server, Workers
from app.cli.studies import duration, executor_of, finish, followed
from app.cli.terminal import bars, cell, note, print_json, print_table, say
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.progress import Reporting
    from shaining.results import Results
    from shaining.specs.study import Study
    from shaining.studies.join_plan import JoinPlan


def _names(flag: str, meaning: str, *short: str) -> Any:
    return Option(flag, *short, metavar="NAME", help=f"Repeat it, or join by commas. {meaning}")


def join(
    study: showing.Study,
    miner: Miners = None,
    command: Commands = None,
    feature: Annotated[list[str] | None, _names("--feature", "By default all of the study's.", "-f")] = None,
    metric: Annotated[
        list[str] | None, _names("--metric", "By default the study's, without generalization and exec_time.")
    ] = None,
    against: Annotated[list[str] | None, _names("--against", "The study's miners to keep.")] = None,
    sample: Annotated[
        str | None, Option(metavar="N", help="The most logs to measure, or all. By default 1500.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of the sample. By default 0.")] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FOLDER", help="By default STUDY's name and -joined.")
    ] = None,
    overrides: Overrides = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only time the miners on a few logs, and estimate the whole.")
    ] = False,
    overwrite: Overwrite = False,
    server: Server = None,
    workers: Workers = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Compare your miner with those of a finished study, on a sample of its logs."""
    programs = options.programs(command, server)
    lists = {
        "features": options.names(feature),
        "metrics": options.names(metric),
        "against": options.names(against),
    }
    size = int(sample) if sample and sample.isdecimal() else sample
    request = options.request_of({}, overrides, miners=options.miners(miner), sample=size, seed=seed, **lists)
    request = options.as_keywords(
        options.with_programs(request, programs), "study", "keep", "idempotency_key"
    )
    if not request.get("miners"):
        raise InputError("Name the miner that joins, with --miner or --command.")
    if dry_run:
        planned = _plan(study, request, server, workers, quiet)
        return print_json(planned) if as_json else _say_plan(planned, say)
    # A mistake shows before anything is written.
    work: Callable[[RunFolder, Reporting], dict[str, str]]
    if server:
        _say_plan(_plan(study, request, server, workers, quiet), note)
        work = partial(_on_server, server, study, request)
    else:
        from shaining.api.joining import cut_for

        work = partial(_locally, cut_for(study, request["miners"], request), workers)
    out = out or Path(f"{Path(study).stem}-joined")
    with run_folder(out, with_fingerprint({"join": study, **request}, programs), overwrite) as folder:
        if folder.archive.exists():
            note(f"The study in {out} is finished already. To run it anew, add --overwrite.")
        else:
            finish(partial(work, folder), server, quiet)
        folder.drop_state()
        results = shaining.Results(shaining.load_study(folder.archive))
        files = [*write_report(results, out, quiet), folder.archive]
    _print_comparison(results, files, as_json)


def _plan(
    study: str, request: dict[str, Any], server: str | None, workers: int | None, quiet: bool
) -> "JoinPlan":
    if server:
        with shaining.Client(server) as client:
            return client.study(study).plan_join(**request)
    with executor_of(workers) as executor, bars(quiet) as progress:
        return shaining.plan_join(study, workers=executor, progress=progress, **request)


def _say_plan(planned: "JoinPlan", tell: Callable[[str], None]) -> None:
    for line in planned.warnings:
        note(line)
    tell(
        f"{planned.games:,} games on {planned.logs:,} logs, to be measured for {', '.join(planned.owed)}: "
        f"about {duration(planned.seconds)} on {planned.workers} worker{'s' * (planned.workers != 1)}, "
        f"by the time of {planned.timed_logs} of them."
    )


def _on_server(
    server: str, study: str, request: dict[str, Any], folder: RunFolder, progress: "Reporting"
) -> dict[str, str]:
    with shaining.Client(server) as client:
        started = client.study(study).join(name=folder.name, idempotency_key=folder.key, **request)
        return followed(started, folder, progress)


def _locally(start: "Study", workers: int | None, folder: RunFolder, progress: "Reporting") -> dict[str, str]:
    """The library warns of the miners' errors itself."""
    from shaining.api.joining import resumed
    from shaining.api.session import session

    with executor_of(workers) as executor, session(executor, progress) as running:
        study = resumed(running, start, folder.state)
    shaining.save_study(study, folder.archive, {"command": "shaining join"}, summaries=False)
    return {}


def _print_comparison(results: "Results", files: list[Path], as_json: bool) -> None:
    spec = results.study.spec
    assert spec.cut
    page = results.page("differences", None, miner=[m for m in spec.labels if m not in spec.cut.taken_over])
    if as_json:
        print_json({"spec": spec, "differences": page.items, "files": files, "notes": page.notes})
    else:
        for pair in dict.fromkeys((row["miner"], row["versus"]) for row in page.items):
            rows = [_line(row) for row in page.items if (row["miner"], row["versus"]) == pair]
            header = (
                "difference",
                "95 % from",
                "to",
                "better",
                "wins",
                "losses",
                "logs",
                "failed",
                "other failed",
            )
            print_table([" minus ".join(pair), *header], rows)
        say("Differences are means over the base sample's logs that both scored. Better needs p <= 0.05.")
        for line in page.notes:
            say(line)
        say(f"Report: {files[0]}")
    if not any(row["n_scored"] for row in page.items):
        note("Error: The miners scored no log together, so there is no comparison.")
        raise Exit(1)


def _line(row: dict[str, Any]) -> list[Any]:
    return [
        row["metric"],
        *(cell(row[name], signed=True) for name in ("mean_difference", "ci_low", "ci_high")),
        row["better"],
        *(f"{row[name]:.0%}" if row["n_scored"] else None for name in ("share_wins", "share_losses")),
        row["n_scored"],
        *(row[name] + row["n_both_failed"] for name in ("n_only_miner_failed", "n_only_versus_failed")),
    ]


def remove_miner(
    study: Annotated[
        str,
        Argument(metavar="STUDY", help="The folder of a run or a join, an archive, or with --server an id."),
    ],
    labels: Annotated[list[str], Argument(metavar="LABEL...", help="What results call each miner.")],
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Remove miners from a study, with their measurements, and renew its results."""
    if server:
        with shaining.Client(server) as client, bars(quiet) as progress:
            changed = client.study(study).remove_miners(labels)
            if changed.status not in ("cancelled", "failed"):
                changed.wait(progress)
        left = changed.spec.labels
    elif (path := Path(study)).is_dir():
        with locked(path):
            results = _without(path / "study.zip", labels)
            # The command that made the folder no longer describes it.
            (path / "run.json").unlink(missing_ok=True)
            write_report(results, path, quiet)
        left = results.study.spec.labels
    else:
        left = _without(path, labels).study.spec.labels
    say(f"The study now has: {', '.join(left)}.")


def _without(archive: Path, labels: list[str]) -> "Results":
    before = shaining.load_study(archive)
    results = shaining.remove_miners(before, labels)
    shaining.save_study(results.study, archive, summaries=bool(before.summaries))
    return results
