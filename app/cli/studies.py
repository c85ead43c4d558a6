"""The command that runs a study."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import shaining
from app.cli import options
from app.cli.options import Metrics, ResumeOptions, SharedOptions, out_folder
from app.cli.run_folder import RunFolder
from app.cli.terminal import fail_unless, note, print_json, print_table, say
from shaining.errors import InputError
from shaining.studies.arguments import study_request

if TYPE_CHECKING:
    from shaining.logs import Log
    from shaining.results import Results
    from shaining.schemas import DryRun


def run(
    spec: Annotated[
        str,
        Argument(
            metavar="SPEC",
            help="A preset (quick, paper, real-life, factors), a spec file, the authors' config, or - "
            "for stdin.",
        ),
    ],
    out: Annotated[Path | None, out_folder("By default SPEC's name and -results.")] = None,
    metric: Metrics = None,
    factor: options.Factors = None,
    replicates: Annotated[int | None, Option(metavar="N", help="Logs per coalition.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="By default 0.")] = None,
    log: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Use your own logs, not generated ones. Repeat it.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only check it, and estimate its size and time.")
    ] = False,
    *,
    shared: SharedOptions,
    resuming: ResumeOptions,
) -> None:
    """Run a study, and write its tables, figures and report. The same command resumes an interrupted one."""
    base, mapped = _read_spec(spec)
    logs: dict[str, Log] = {}

    def identify(path: Path) -> str:
        read = shaining.read_log(path)
        return logs.setdefault(read.id, read).id

    request = shared.request(
        study_request(base, {"generator": {}} if log else {}, log, identify),
        resuming.command_version,
        metrics=options.names(metric),
        factors=options.factors(factor),
        replicates=replicates,
        seed=seed,
    )
    for line in mapped:
        note(line)
    planned = _plan(request, log or [], logs, shared.server, shared.workers)
    planned.notes = mapped
    for line in planned.warnings:
        note(line)
    size = (
        f"{planned.coalitions:,} coalitions, {planned.games:,} games and about {planned.logs:,} logs: "
        f"about {duration(planned.seconds)} on {planned.workers} worker{'s' * (planned.workers != 1)}."
    )
    if dry_run:
        return print_json(planned) if shared.as_json else say(size)
    out = out or Path(f"{'study' if spec == '-' else Path(spec).stem}-results")
    note(size)
    folder = RunFolder(out, request, shared)
    if shared.server:
        with shaining.Client(shared.server) as client:
            results, files = folder.fill_by_server(client.start_study)
    else:
        results, files = folder.fill_here("shaining run", planned.spec, logs, resuming)
    _print_results(results, files, mapped + planned.warnings, shared.as_json)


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
    """Check and estimate the study. That comes first, so that a mistake leaves no folder behind."""
    from shaining.client.uploads import REUSED
    from shaining.execution.local import count_cores
    from shaining.schemas import DryRun
    from shaining.studies.bins import sample_of
    from shaining.studies.kinds import resolve, with_given_logs
    from shaining.studies.plan import plan

    if server:
        with shaining.Client(server) as client:
            for path in paths:
                client.upload_log(path, idempotency_key=REUSED)
            return client.plan(request)

    known = partial(with_given_logs, given=logs, mend="Give each file with --log, or add --server.")
    spec = known(resolve(request, lambda trial: sample_of(known(trial), logs=logs)))
    return DryRun(**dict(plan(spec, workers or count_cores())), spec=spec, notes=[])


def _print_results(results: "Results", files: list[Path], notes: list[str], as_json: bool) -> None:
    from shaining.analyses.names import ATTRIBUTION_MEANINGS
    from shaining.analyses.query import short_name
    from shaining.studies.kinds import kind_of

    spec, page = results.study.spec, results.page("importance", None)
    if as_json:
        shown = {"spec": spec, **page.valuation._asdict(), "importance": page.items, "files": files}
        print_json(shown | {"notes": notes + page.notes})
    else:
        shares = {
            (row["miner"], row["metric"], row["feature"]): "entangled"
            if row["share"] is None
            else f"{row['share']:.0%}"
            for row in page.items
        }
        player = kind_of(spec).words.player
        say(f"Each {player}'s share of the mean absolute Shapley value (baseline: {page.baseline}).")
        if spec.drifts:
            say(ATTRIBUTION_MEANINGS[page.attribution])
        if spec.causal:
            say("+ and - mark a clear rise and fall of the metric with the factor.")
            for row in results.page("findings", None).items:
                mark = {"rises": "+", "falls": "-", None: " "}[row["trend"]]
                shares[row["miner"], row["metric"], row["feature"]] += f" {mark}"
        say()
        for label in spec.labels:
            rows = [
                [short_name(f), *(shares.get((label, m, f)) for m in spec.metrics)] for f in spec.features
            ]
            print_table([label, *spec.metrics], rows)
        entangled = {f"Entangled: {row['note']}" for row in page.items if row["share"] is None}
        for line in (*entangled, *page.notes):
            say(line)
        say(f"Report: {files[0]}")
    reason = "No game is complete, so there are no Shapley values. The report's feasibility says why."
    fail_unless(page.total, reason)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
