"""The command `shaining`. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import os
import sys
import warnings

import typer

import shaining
from app.cli import (
    advice,
    catalogue,
    deviations,
    explanation,
    filter,
    join,
    results,
    service,
    single_log,
    studies,
)
from app.cli.options import with_groups
from app.cli.terminal import note
from app.errors import StartupError
from shaining.errors import InputError

FAILED, BAD_INPUT = 1, 2

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _command in (
    service.serve,
    studies.run,
    join.join,
    join.remove_miner,
    advice.advise,
    single_log.evaluate,
    deviations.deviations,
    explanation.explain,
    single_log.features,
    filter.filter,
    results.table,
    results.figure,
    results.report,
    results.method,
    catalogue.list_features,
    catalogue.list_factors,
    service.backup,
):
    cli.command()(with_groups(_command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"shaining {shaining.__version__}")
        raise typer.Exit


@cli.callback(epilog="Exit status: 0 done, 1 failed, 2 a mistake in the input, 130 interrupted.")
def _about(
    version: bool = typer.Option(False, "--version", help="Show the version.", callback=_show_version),
) -> None:
    """Which characteristics of an event log make a discovery algorithm do well or badly.

    To start: shaining serve, shaining advise LOG, or shaining run quick.
    """


def main(arguments: list[str] | None = None) -> None:
    # The cores are for the workers, which the threads of a linear algebra library would only hold up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Python's last search for garbage among the libraries' objects would take a quarter of a second.
    atexit.register(gc.freeze)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: note(str(message))
        try:
            cli(arguments, prog_name="shaining")
        except Exception as error:
            if not _is_foreseen(error):
                raise
            mistakes = getattr(error, "mistakes", ())
            # A message that only lists the wrong fields is cut short, and is easier to read as lines.
            for line in mistakes if mistakes and str(error).startswith(str(mistakes[0])) else [error]:
                note(f"Error: {line}")
            sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)


def _is_foreseen(error: Exception) -> bool:
    """Tell whether the error has a message for users. Any other is a fault, and keeps its traceback."""
    from shaining.client import ApiError
    from shaining.execution import WorkerFailure

    return isinstance(error, InputError | ApiError | StartupError | WorkerFailure | OSError)
