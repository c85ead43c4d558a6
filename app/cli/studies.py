"""The command that runs a study."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import shaining
from app.cli import options
from app.cli.folders import RunFolder, run_folder, with_fingerprint, write_report
from app.cli.options import AsJson, Commands, Metrics, Miners, Overrides, Overwrite, Quiet, Server, Workers
from app.cli.terminal import bars, note, print_json, print_table, say
from shaining.errors import InputError
from shaining.studies.arguments import study_request

if TYPE_CHECKING:
    from shaining.client.plans import DryRun
    from shaining.client.studies import RemoteStudy
    from shaining.execution import Executor
    from shaining.logs import Log
    from shaining.progress import Reporting
    from shaining.results import Results
    from shaining.specs.spec import StudySpec


def run(
    spec: Annotated[
        str,
        Argument(
            metavar="SPEC",
            help="A preset (quick, paper, real-life, factors), a spec file, the authors' config, or - "
            "for stdin.",
        ),
    ],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FOLDER", help="By default SPEC's name and -results.")
    ] = None,
    miner: Miners = None,
    command: Commands = None,
    metric: Metrics = None,
    factor: options.Factors = None,
    replicates: Annotated[int | None, Option(metavar="N", help="Logs per coalition.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="By default 0.")] = None,
    log: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Use your own logs, not generated ones. Repeat it.")
    ] = None,
    overrides: Overrides = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only check it, and estimate its size and time.")
    ] = False,
    overwrite: Overwrite = False,
    server: Server = None,
    workers: Workers = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Run a study, and write its tables, figures and report. The same command resumes an interrupted one."""
    base, mapped = _read_spec(spec)
    logs: dict[str, Log] = {}

    def identify(path: Path) -> str:
        read = shaining.read_log(path)
        return logs.setdefault(read.id, read).id

    request = options.request_of(
        study_request(base, {"generator": {}} if log else {}, log, identify),
        overrides,
        miners=options.miners(miner),
        metrics=options.names(metric),
        factors=options.factors(factor),
        replicates=replicates,
        seed=seed,
    )
    programs = options.programs(command, server)
    request = options.with_programs(request, programs)
    for line in mapped:
        note(line)
    planned = _plan(request, log or [], logs, server, workers)
    planned.notes = mapped
    for line in planned.warnings:
        note(line)
    size = (
        f"{planned.coalitions:,} coalitions, {planned.games:,} games and about {planned.logs:,} logs: "
        f"about {duration(planned.seconds)} on {planned.workers} worker{'s' * (planned.workers != 1)}."
    )
    if dry_run:
        return print_json(planned) if as_json else say(size)
    out = out or Path(f"{'study' if spec == '-' else Path(spec).stem}-results")
    with run_folder(out, with_fingerprint(request, programs), overwrite) as folder:
        if folder.archive.exists():
            note(f"The study in {out} is finished already. To run it anew, add --overwrite.")
        else:
            note(f"Resuming the study in {out}." if folder.resumed else size)
            here = partial(_locally, folder, planned.spec, logs, workers)
            finish(partial(_on_server, folder, server) if server else here, server, quiet)
        folder.drop_state()
        results = shaining.Results(shaining.load_study(folder.archive))
        files = [*write_report(results, out, quiet), folder.archive]
    _print_results(results, files, mapped + planned.warnings, as_json)


def _read_spec(spec: str) -> tuple[dict[str, Any], list[str]]:
    from shaining.studies.authors import MAX_REQUEST_BYTES, read_request
    from shaining.studies.presets import PRESETS

    path = Path(spec)
    if spec in PRESETS or (spec.isidentifier() and not path.is_file()):
        return {"preset": spec}, []
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if spec == "-" else stack.enter_context(path.open("rb"))
            return read_request(file.read(MAX_REQUEST_BYTES + 1))
    except OSError as error:
        raise InputError(
            f"Cannot read {spec}: {error.strerror}. Give a spec file, or a preset: {', '.join(PRESETS)}."
        ) from None


def _plan(
    request: dict[str, Any],
    paths: list[Path],
    logs: dict[str, "Log"],
    server: str | None,
    workers: int | None,
) -> "DryRun":
    """It comes before anything is written, so a mistake leaves no folder behind."""
    from shaining.client.plans import DryRun
    from shaining.client.uploads import REUSED
    from shaining.execution.local import count_cores
    from shaining.studies.bins import sample_of
    from shaining.studies.planning import plan
    from shaining.studies.resolving import resolve, with_given_logs

    if server:
        with shaining.Client(server) as client:
            for path in paths:
                client.upload_log(path, idempotency_key=REUSED)
            return client.plan(request)

    known = partial(with_given_logs, given=logs, mend="Give each file with --log, or add --server.")
    spec = known(resolve(request, lambda trial: sample_of(known(trial), logs=logs)))
    return DryRun(**dict(plan(spec, workers or count_cores())), spec=spec, notes=[])


def finish(work: Callable[["Reporting"], dict[str, str]], server: str | None, quiet: bool) -> None:
    """The work writes a folder's archive, and gives each miner's first error."""
    try:
        with bars(quiet) as progress:
            errors = work(progress)
    except KeyboardInterrupt:
        where = "The server goes on with the study" if server else "What is done is kept"
        note(f"Interrupted. {where}: run the same command again to get the results.")
        raise
    for miner, error in errors.items():
        note(f"Some measurements of {miner!r} are absent. The first: {error}")


def _on_server(folder: RunFolder, server: str, progress: "Reporting") -> dict[str, str]:
    with shaining.Client(server) as client:
        study = client.start_study(folder.request, name=folder.name, idempotency_key=folder.key)
        return followed(study, folder, progress)


def followed(study: "RemoteStudy", folder: RunFolder, progress: "Reporting") -> dict[str, str]:
    study.resume().wait(progress).download_archive(folder.archive, summaries=True)
    errors = study.errors().drop_duplicates("miner")
    return dict(zip(errors["miner"], errors["error"], strict=True))


def _locally(
    folder: RunFolder, spec: "StudySpec", logs: dict[str, "Log"], workers: int | None, progress: "Reporting"
) -> dict[str, str]:
    from app.cli.local_run import run_in
    from shaining.api.session import session

    with executor_of(workers) as executor, session(executor, progress) as running:
        study, errors = run_in(folder, spec, logs, running)
    shaining.save_study(study, folder.archive, {"command": "shaining run"}, summaries=False)
    return errors


def executor_of(workers: int | None) -> "closing[Executor]":
    from app.cli.operating import settings_with
    from app.workers.processes import executor_for

    return closing(executor_for(settings_with(workers=workers)))


def _print_results(results: "Results", files: list[Path], notes: list[str], as_json: bool) -> None:
    from shaining.analyses.query import short_name

    spec, page = results.study.spec, results.page("importance", None)
    if as_json:
        shown = {"spec": spec, "baseline": page.baseline, "importance": page.items, "files": files}
        print_json(shown | {"notes": notes + page.notes})
    else:
        shares = {(row["miner"], row["metric"], row["feature"]): f"{row['share']:.0%}" for row in page.items}
        say(f"Each {spec.player}'s share of the mean absolute Shapley value (baseline: {page.baseline}).")
        if spec.kind == "factors":
            say("+ and - mark a significant rise and fall of the metric with the factor.")
            for row in results.page("correlations", None).items:
                mark = " " if not row["significant"] else "+" if row["rho"] > 0 else "-"
                shares[row["miner"], row["metric"], row["feature"]] += f" {mark}"
        say()
        for label in spec.labels:
            rows = [
                [short_name(f), *(shares.get((label, m, f)) for m in spec.metrics)] for f in spec.features
            ]
            print_table([label, *spec.metrics], rows)
        for line in page.notes:
            say(line)
        say(f"Report: {files[0]}")
    if not page.total:
        note("Error: No game is complete, so there are no Shapley values. The report's feasibility says why.")
        raise Exit(1)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
