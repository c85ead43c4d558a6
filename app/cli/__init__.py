"""The command `shaining`."""

from typing import Annotated

import typer

cli = typer.Typer(no_args_is_help=True, add_completion=False)


@cli.callback()
def shaining() -> None:
    """Which characteristics of an event log make a discovery algorithm do well or badly."""


@cli.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Where to listen.")] = None,
    port: Annotated[int | None, typer.Option(help="The port.")] = None,
) -> None:
    """Serve the API and the dashboard."""
    from app.errors import StartupError
    from app.server import serve
    from app.settings import Settings

    given = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    try:
        serve(Settings(**given))  # type: ignore[arg-type]
    except StartupError as error:
        raise SystemExit(str(error)) from None


def main() -> None:
    cli()
