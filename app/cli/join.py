"""The commands that join a finished study with a miner, and that remove a miner from one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import shaining
from app.cli import options
from app.cli.folders import write_report
from app.cli.options import Quiet, ResumeOptions, Server, SharedOptions, feature_names, out_folder
from app.cli.results import StudyName
from app.cli.run_folder import ARCHIVE, RECORD, RunFolder, executor_of, locked
from app.cli.studies import duration
from app.cli.terminal import bars, cell, fail_unless, marked, note, print_json, print_table, say
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.results import Results
    from shaining.studies.join_plan import JoinPlan


def _names(flag: str, meaning: str) -> Any:
    return Option(flag, metavar="NAME", help=f"Repeat it, or join by commas. {meaning}")


def join(
    study: StudyName,
    feature: Annotated[list[str] | None, feature_names("By default all of the study's.")] = None,
    metric: Annotated[
        list[str] | None, _names("--metric", "By default the study's, without generalization and exec_time.")
    ] = None,
    against: Annotated[list[str] | None, _names("--against", "The study's miners to keep.")] = None,
    sample: Annotated[
        str | None, Option(metavar="N", help="The most logs to measure, or all. By default 1500.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of the sample. By default 0.")] = None,
    out: Annotated[Path | None, out_folder("By default STUDY's name and -joined.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only time the miners on a few logs, and estimate the whole.")
    ] = False,
    *,
    shared: SharedOptions,
    resuming: ResumeOptions,
) -> None:
    """Compare your miner with those of a finished study, on a sample of its logs."""
    request = shared.keywords(
        resuming.command_version,
        features=options.names(feature),
        metrics=options.names(metric),
        against=options.names(against),
        sample=int(sample) if sample and sample.isdecimal() else sample,
        seed=seed,
    )
    if not request.get("miners"):
        raise InputError("Name the miner that joins, with --miner or --command.")
    if dry_run:
        planned = _plan(study, request, shared)
        return print_json(planned) if shared.as_json else _say_plan(planned, say)
    folder = RunFolder(out or Path(f"{Path(study).stem}-joined"), {"join": study, **request}, shared)
    if shared.server:
        _say_plan(_plan(study, request, shared), note)
        with shaining.Client(shared.server) as client:
            source = client.study(study)
            results, files = folder.fill_by_server(lambda _, **names: source.join(**request, **names))
    else:
        from shaining.api.join import unmeasured_join

        start = unmeasured_join(study, request["miners"], request)
        results, files = folder.fill_here("shaining join", start, {}, resuming)
    _print_comparison(results, files, shared.as_json)


def _plan(study: str, request: dict[str, Any], shared: SharedOptions) -> "JoinPlan":
    if shared.server:
        with shaining.Client(shared.server) as client:
            return client.study(study).plan_join(**request)
    with executor_of(shared.workers) as executor, bars(shared.quiet) as progress:
        return shaining.plan_join(study, workers=executor, progress=progress, **request)


def _say_plan(planned: "JoinPlan", tell: Callable[[str], None]) -> None:
    for line in planned.warnings:
        note(line)
    tell(
        f"{planned.games:,} games on {planned.logs:,} logs, to be measured for {', '.join(planned.owed)}: "
        f"about {duration(planned.seconds)} on {planned.workers} worker{'s' * (planned.workers != 1)}, "
        f"by the time of {planned.timed_logs} of them."
    )


def _print_comparison(results: "Results", files: list[Path], as_json: bool) -> None:
    spec = results.study.spec
    assert spec.cut
    joining = [label for label in spec.labels if label not in spec.cut.taken_over]
    page, references = (results.page(name, None, miner=joining) for name in ("differences", "references"))
    if as_json:
        print_json(
            {
                "spec": spec,
                "differences": page.items,
                "references": references.items,
                "files": files,
                "notes": page.notes,
            }
        )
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
                "not scored",
                "estimated",
            )
            print_table([" minus ".join(pair), *header], rows)
        say(
            "Differences are means over the base sample's logs that both scored. Better needs p <= 0.05, "
            "and a lead that the other logs and the estimates cannot reverse."
        )
        for line in page.notes:
            say(line)
        _print_references(references.items)
        say(f"Report: {files[0]}")
    scored = any(row["n_scored"] for row in page.items)
    fail_unless(scored, "The miners scored no log together, so there is no comparison.")


def _print_references(rows: list[dict[str, Any]]) -> None:
    means: dict[str, dict[str, str]] = {}
    for row in rows:
        if row["miner"] is None:
            shown = marked(row["mean_reference"], row["n_estimated"])
            if row["n_scored"] < row["n_logs"]:
                shown += f" ({row['n_scored']:,} of {row['n_logs']:,} logs)"
            means.setdefault(row["reference"], {})[row["metric"]] = shown
    if means:
        print()
        header = ["no mining (unranked)", *next(iter(means.values()))]
        print_table(header, [[name, *of_reference.values()] for name, of_reference in means.items()])
    for row in rows:
        if row["verdict"]:
            say(row["verdict"])


def _line(row: dict[str, Any]) -> list[Any]:
    from shaining.studies.kinds.words import percent

    return [
        row["metric"],
        marked(row["mean_difference"], row["n_estimated"], signed=True),
        *(cell(row[name], signed=True) for name in ("ci_low", "ci_high")),
        row["better"],
        *(
            percent(row[name], brief=True) if row["n_scored"] else None
            for name in ("share_wins", "share_losses")
        ),
        row["n_scored"],
        *(row[name] + row["n_both_failed"] for name in ("n_only_miner_failed", "n_only_versus_failed")),
        row["n_unscored"],
        row["n_estimated"],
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
            results = _without(path / ARCHIVE, labels)
            # The command that made the folder no longer describes it.
            (path / RECORD).unlink(missing_ok=True)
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
